//! Line programs, and the inlining in `.debug_info`.

#![no_main]

use std::sync::LazyLock;

use sasslens_fuzz::{Sample, answer_everything};

const FILES: [&str; 4] =
    ["lambdas.cubin", "producers/debug.cubin", "producers/nvrtc.cubin", "producers/triton.cubin"];
const PARTS: [&str; 2] = [".debug_", ".rela.debug_"];

static SAMPLES: LazyLock<[Sample; FILES.len()]> =
    LazyLock::new(|| FILES.map(|file| Sample::sections(file, &PARTS)));

libfuzzer_sys::fuzz_target!(|input: &[u8]| answer_everything(Sample::changed(&*SAMPLES, input)));
