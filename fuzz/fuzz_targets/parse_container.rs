//! Finds and unpacks the cubins in fatbins, objects, archives and wheels.

#![no_main]

use std::sync::LazyLock;

use sasslens::container::Contents;
use sasslens_fuzz::{Sample, testdata};

const FILES: [&str; 7] = [
    "containers/lz4.fatbin",
    "containers/concat.fatbin",
    "containers/zstd.o",
    "containers/libplain.a",
    "containers/in_data.o",
    "containers/plain.whl",
    "containers/ptx_only.fatbin",
];

static SAMPLES: LazyLock<[Sample; FILES.len()]> =
    LazyLock::new(|| FILES.map(|file| Sample::whole(testdata(file))));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for cubin in Contents::of_bytes("input", Sample::changed(&*SAMPLES, input).into()).cubins {
        _ = cubin.unpack();
    }
});
