//! Fatbins, and the files around them.

#![no_main]

use std::sync::LazyLock;

use sasslens_fuzz::{Sample, answer_everything, testdata};

const FILES: [&str; 7] = [
    "containers/lz4.fatbin",
    "containers/concat.fatbin",
    "containers/zstd.o",
    "containers/libplain.a",
    "containers/in_data.o",
    "containers/plain.whl",
    "known.cubin",
];

static SAMPLES: LazyLock<[Sample; FILES.len()]> =
    LazyLock::new(|| FILES.map(|file| Sample::whole(testdata(file))));

libfuzzer_sys::fuzz_target!(|input: &[u8]| answer_everything(Sample::changed(&*SAMPLES, input)));
