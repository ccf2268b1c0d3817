//! What sasslens 0.1 wrote, and what users wrote for it, keeps working.

use std::path::Path;

use sasslens::audit::{Audit, Config, Report, Snapshot, Verdict};
use sasslens::model::CallCause;
use sasslens::{Filter, Session};

use crate::auditing::*;
use crate::common::{list, ok, testdata};

const INPUTS: [&str; 6] = ["causes", "calls", "lambdas", "linked", "memory", "known"];
const BASELINE: &str = include_str!("../../testdata/audit/v1_calls.baseline");
/// Each line has a fingerprint, a rule, and the cause as it was spelt.
const FINDINGS: &str = include_str!("../../testdata/audit/v1_findings.txt");

fn released_findings() -> impl Iterator<Item = [&'static str; 3]> {
    FINDINGS.lines().map(|line| line.split('\t').collect::<Vec<_>>().try_into().unwrap())
}

fn session() -> Session {
    Session::open(INPUTS.map(|name| testdata(&format!("{name}.cubin"))), Default::default()).unwrap()
}

fn reworded(cause: CallCause) -> &'static str {
    cause.code().to_uppercase().chars().rev().collect::<String>().leak()
}

fn check_reworded(config: &Config, baseline: Option<&Snapshot>) -> Report {
    let baseline = baseline.map(|snapshot| (snapshot, Path::new("baseline")));
    Audit { baseline, words: reworded, ..Audit::new(config) }.run(&session(), &Filter::default()).unwrap()
}

#[test]
fn a_released_baseline_passes_with_every_cause_reworded() {
    let mut strict = Config::default();
    strict.denies_warnings = true;
    let report = check_reworded(&strict, Some(&Snapshot::parse("v1", BASELINE).unwrap()));
    assert_eq!((report.verdict, report.findings.len(), report.improved), (Verdict::Passed, 0, 0));

    let without_divisions = BASELINE.replace("    call double division, slow path", "#");
    let report = check_reworded(&strict, Some(&Snapshot::parse("v1", &without_divisions).unwrap()));
    assert!(!report.findings.is_empty());
    assert!(report.findings.iter().all(|finding| finding.message.starts_with("46F-VID (slow path)")));
}

#[test]
fn released_fingerprints_and_waivers_hold_with_every_cause_reworded() {
    let report = check_reworded(&Config::default(), None);
    assert!(report.findings.len() > 12);
    for finding in &report.findings {
        assert!(
            released_findings().any(|[fingerprint, ..]| fingerprint == finding.fingerprint),
            "{}",
            finding.message
        );
    }

    let spikes = released_findings().filter(|[_, rule, _]| *rule == "call-spike");
    let waiver = |[_, _, cause]: [&str; 3]| {
        format!("[[waiver]]\nrule = 'call-spike'\ncause = '^{}$'\nreason = 'x'\n", regex::escape(cause))
    };
    let report = check_reworded(&Config::parse("v1", &spikes.map(waiver).collect::<String>()).unwrap(), None);
    let left: Vec<_> = report.findings.iter().map(|finding| finding.rule.code()).collect();
    assert!(!left.contains(&"call-spike") && !left.contains(&"unused-waiver"), "{left:?}");
}

#[test]
fn a_waiver_may_name_a_cause_by_its_code() {
    let project = Project::new();
    project.configure("[[waiver]]\nrule = 'call-spike'\ncause = 'div-i64'\nreason = 'rare'");
    let report = project.check("calls.cubin", "-k quotient -D warnings", 0);
    assert_eq!(list(&report["waived"])[0]["cause"]["code"], "div-i64");
}

/// Format 1 did not say how a cap was set, so those lines are all that a fresh baseline has more.
#[test]
fn a_migrated_baseline_is_what_the_build_gives_today() {
    let inputs = INPUTS.map(|name| format!("testdata/{name}.cubin")).join(" ");
    let fresh = ok(&format!("baseline {inputs}")).stdout;
    // How the peak and the spills are shared among the parts is only a hint for causes, and may improve.
    let settled = |text: &str| -> Vec<String> {
        let is_hint = |line: &str| {
            ["capped_by", "min_blocks", "body:", "part", "lambdas", "helper"]
                .contains(&line.split_whitespace().next().unwrap_or_default())
        };
        text.lines().filter(|line| !is_hint(line)).map(str::to_owned).collect()
    };
    let migrated = Snapshot::parse("v1", BASELINE).unwrap().to_string();
    assert_eq!(settled(&migrated), settled(&fresh));
    for line in ["  lambdas step: holds=2\n", "    call div-f64: count=1 need=21 holds=21\n"] {
        assert!(migrated.contains(line), "{line}");
    }
}

#[test]
fn a_file_of_version_2_is_read_whole() {
    let text = include_str!("../../testdata/audit/v2.baseline");
    assert_eq!(Snapshot::parse("v2", text).unwrap().to_string(), text);
}
