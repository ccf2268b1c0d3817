//! Decodes instruction words, for each family of chips.

#![no_main]

use std::sync::LazyLock;

use sasslens::model::Arch;
use sasslens::sass::Decoder;

static DECODERS: LazyLock<[Decoder; 5]> =
    LazyLock::new(|| [75, 80, 90, 100, 120].map(|number| Decoder::for_arch(Arch::sm(number)).unwrap()));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for &word in input.as_chunks().0 {
        for decoder in &*DECODERS {
            _ = decoder.decode(u128::from_le_bytes(word), 0x100);
        }
    }
});
