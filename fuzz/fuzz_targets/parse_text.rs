//! Reads baselines, `sasslens.toml`, saved variants and mangled names.

#![no_main]

use std::sync::LazyLock;

use sasslens::audit::{Config, Snapshot};
use sasslens::{demangle, variants};
use sasslens_fuzz::{Sample, testdata};

static TEXTS: LazyLock<[String; 2]> = LazyLock::new(|| {
    ["audit/v1.baseline", "audit/v1.toml"].map(|file| String::from_utf8(testdata(file)).unwrap())
});
const SYMBOL: &str = "_Z6launchIZ4stepPdiEUliE0_EvT_i";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choice, input)) = input.split_first() else { return };
    let spliced = |text| Sample::spliced(text, input).unwrap_or_default();
    match choice % 4 {
        0 => _ = Snapshot::parse("baseline", &spliced(&TEXTS[0])),
        1 => _ = Config::parse("sasslens.toml", &spliced(&TEXTS[1])),
        2 => _ = demangle::name(&spliced(SYMBOL)),
        _ => _ = variants::results::read(input),
    }
});
