//! Instruction words, and the control flow and liveness that follow from them.

#![no_main]

use std::sync::LazyLock;

use sasslens_fuzz::{Sample, answer_everything};

const FILES: [&str; 5] =
    ["causes.cubin", "lambdas.cubin", "unlinked.cubin", "producers/sm_120.cubin", "producers/clang.cubin"];
const PARTS: [&str; 1] = [".text."];

static SAMPLES: LazyLock<[Sample; FILES.len()]> =
    LazyLock::new(|| FILES.map(|file| Sample::sections(file, &PARTS)));

libfuzzer_sys::fuzz_target!(|input: &[u8]| answer_everything(Sample::changed(&*SAMPLES, input)));
