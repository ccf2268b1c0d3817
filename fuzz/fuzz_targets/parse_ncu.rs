//! Reads Nsight Compute's reports.

#![no_main]

use std::sync::LazyLock;

use sasslens::ncu;
use sasslens_fuzz::{Sample, is_one_in_64, testdata};

const FILES: [&str; 1] = ["recordings/linked.ncu-repz"];

static SAMPLES: LazyLock<[Sample; FILES.len()]> =
    LazyLock::new(|| FILES.map(|file| Sample::whole(testdata(file))));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Whole files are slow to read, so most inputs stand for themselves.
    if is_one_in_64(input) {
        _ = ncu::read(&Sample::changed(&*SAMPLES, input), None);
    }
    _ = ncu::read(&[b"NVR\0", input].concat(), None);
});
