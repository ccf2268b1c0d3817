//! Baselines and `sasslens.toml`. A baseline that reads is written and read again, and judged against a build.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use sasslens::audit::{Audit, Config, Snapshot};
use sasslens::{Filter, Options, Session};

static BUILD: LazyLock<Session> = LazyLock::new(|| {
    let cubin = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/lambdas.cubin");
    Session::open([cubin], Options::default()).unwrap()
});
static BASELINE: LazyLock<String> =
    LazyLock::new(|| Snapshot::of(&BUILD, &Filter::default()).unwrap().to_string());

/// The first three bytes say which stretch of a real baseline the rest replaces.
fn spliced(input: &[u8]) -> Option<String> {
    let (&[low, high, length], text) = input.split_first_chunk()?;
    let (before, after) =
        BASELINE.split_at_checked(usize::from(u16::from_le_bytes([low, high])) % BASELINE.len())?;
    Some([before, str::from_utf8(text).ok()?, after.get(usize::from(length)..).unwrap_or("")].concat())
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let config = Config::parse("sasslens.toml", &String::from_utf8_lossy(input)).unwrap_or_default();
    let Some(Ok(baseline)) = spliced(input).map(|text| Snapshot::parse("baseline", &text)) else { return };
    Snapshot::parse("written again", &baseline.to_string()).unwrap();
    _ = Audit { baseline: Some((&baseline, Path::new("baseline"))), ..Audit::new(&config) }
        .run_and_tighten(&BUILD, &Filter::default());
});
