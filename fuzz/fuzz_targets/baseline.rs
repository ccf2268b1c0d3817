//! A baseline that reads is written and read again, and judged against a build.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use sasslens::audit::{Audit, Config, Snapshot};
use sasslens::{Filter, Session};
use sasslens_fuzz::{Sample, testdata};

static BUILD: LazyLock<Session> = LazyLock::new(|| {
    let mut session = Session::new();
    session.add_bytes("lambdas.cubin", testdata("lambdas.cubin")).unwrap();
    session
});
static BASELINE: LazyLock<String> =
    LazyLock::new(|| Snapshot::of(&BUILD, &Filter::default()).unwrap().to_string());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(Ok(baseline)) = Sample::spliced(&BASELINE, input).map(|text| Snapshot::parse("baseline", &text))
    else {
        return;
    };
    Snapshot::parse("written again", &baseline.to_string()).unwrap();
    let config = Config::default();
    let audit = Audit { baseline: Some((&baseline, Path::new("baseline"))), ..Audit::new(&config) };
    _ = audit.run_and_tighten(&BUILD, &Filter::default());
});
