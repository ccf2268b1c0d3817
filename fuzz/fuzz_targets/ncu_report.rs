//! Nsight Compute's reports.

#![no_main]

use std::sync::LazyLock;

use sasslens_fuzz::{Sample, answer_everything, testdata};

const FILES: [&str; 1] = ["recordings/mesh.ncu-repz"];

static SAMPLES: LazyLock<[Sample; FILES.len()]> =
    LazyLock::new(|| FILES.map(|file| Sample::whole(testdata(file))));

libfuzzer_sys::fuzz_target!(|input: &[u8]| answer_everything(Sample::changed(&*SAMPLES, input)));
