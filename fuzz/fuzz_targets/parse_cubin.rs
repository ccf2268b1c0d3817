//! Reads a cubin's sections, attributes, line tables and embedded PTX.

#![no_main]

use std::sync::LazyLock;

use sasslens::cubin::Cubin;
use sasslens_fuzz::{Sample, testdata};

const FILES: [&str; 6] = [
    "known.cubin",
    "unlinked.cubin",
    "producers/debug.cubin",
    "producers/nvrtc.cubin",
    "producers/clang.cubin",
    "producers/sm_61.cubin",
];

static SAMPLES: LazyLock<[Sample; FILES.len()]> =
    LazyLock::new(|| FILES.map(|file| Sample::whole(testdata(file))));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let bytes = Sample::changed(&*SAMPLES, input);
    if let Ok(cubin) = Cubin::parse(&bytes) {
        _ = (cubin.line_table(), cubin.ptx(), cubin.ptx_lines());
    }
});
