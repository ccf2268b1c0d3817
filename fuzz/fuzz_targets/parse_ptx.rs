//! Reads PTX, and the statements of each function.

#![no_main]

use std::sync::LazyLock;

use sasslens::cubin::Cubin;
use sasslens::ptx::Ptx;
use sasslens_fuzz::{Sample, testdata};

static TEXT: LazyLock<String> = LazyLock::new(|| {
    Cubin::parse(&testdata("producers/called.cubin")).unwrap().ptx().unwrap()[0].text().into()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(Ok(ptx)) = Sample::spliced(&TEXT, input).map(Ptx::parse) else { return };
    for function in &ptx.functions {
        _ = ptx.body(function);
    }
});
