//! The records of a capture.

#![no_main]

use std::sync::LazyLock;

use sasslens_capture::frames;
use sasslens_fuzz::{Sample, answer_everything};

static SAMPLES: LazyLock<[Sample; 1]> = LazyLock::new(|| [Sample::records("recordings/mesh.capture", true)]);

libfuzzer_sys::fuzz_target!(|input: &[u8]| answer_everything(
    [frames::header(), frames::pack(&Sample::changed(&*SAMPLES, input))].concat()
));
