//! What a cubin says about its functions: `.nv.info`, notes, symbols and the call graph.

#![no_main]

use std::sync::LazyLock;

use sasslens_fuzz::{Sample, answer_everything};

const FILES: [&str; 4] = ["causes.cubin", "unlinked.cubin", "linked.cubin", "producers/sm_61.cubin"];
const PARTS: [&str; 7] =
    [".nv.info", ".nv.compat", ".nv.callgraph", ".note", ".symtab", ".strtab", ".rela.text"];

static SAMPLES: LazyLock<[Sample; FILES.len()]> =
    LazyLock::new(|| FILES.map(|file| Sample::sections(file, &PARTS)));

libfuzzer_sys::fuzz_target!(|input: &[u8]| answer_everything(Sample::changed(&*SAMPLES, input)));
