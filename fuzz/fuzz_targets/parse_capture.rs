//! Reads a capture's records, and its frames.

#![no_main]

use std::sync::LazyLock;

use sasslens::capture;
use sasslens_capture::frames;
use sasslens_fuzz::{Sample, is_one_in_64};

static SAMPLES: LazyLock<[Sample; 1]> = LazyLock::new(|| [Sample::records("recordings/mesh.capture", false)]);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Whole files are slow to read, so most inputs stand for themselves.
    if is_one_in_64(input) {
        _ = capture::read(&[frames::header(), frames::pack(&Sample::changed(&*SAMPLES, input))].concat());
    }
    _ = capture::read(&[frames::header(), frames::pack(input)].concat());
    _ = capture::read(&[&frames::header(), input].concat());
});
