//! JUnit XML: a test case for each kernel, so that a CI's own history shows when each one broke.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use sasslens::audit::{Finding, KernelName, Level, Report};

use super::phrases;
use crate::render::page::printable;

const NAMES: usize = 20;

/// The lines of one test case.
#[derive(Default)]
struct CaseLines {
    errors: Vec<String>,
    failures: Vec<String>,
    output: Vec<String>,
}

/// A test case's class and name.
type CaseName = (String, String);

pub fn junit(report: &Report) -> String {
    let mut cases: BTreeMap<_, _> =
        report.kernels.iter().map(|kernel| (case_of(kernel), CaseLines::default())).collect();
    cases.entry(whole_audit()).or_default().output = phrases::notes(report, NAMES);
    for finding in report.findings.iter().chain(&report.waived) {
        if finding.kernels.is_empty() {
            cases.entry(whole_audit()).or_default().add(finding, "");
        }
        for each in &finding.kernels {
            cases.entry(case_of(&each.kernel)).or_default().add(finding, &each.figures());
        }
    }
    for each in &report.unjudged {
        let names = if each.kernels.is_empty() {
            vec![whole_audit()]
        } else {
            each.kernels.iter().map(case_of).collect()
        };
        let line = format!("{}; {}", phrases::unjudged(each), each.help);
        for name in names {
            cases.entry(name).or_default().errors.push(line.clone());
        }
    }

    let mut suite = TestSuite::new("sasslens");
    suite.add_test_cases(cases.into_iter().map(|(name, lines)| lines.into_case(name)));
    let mut junit = quick_junit::Report::new("sasslens");
    junit.add_test_suite(suite);
    junit.to_string().expect("text can be written to a string")
}

fn case_of(kernel: &KernelName) -> CaseName {
    (kernel.arch.to_string(), kernel.name.clone())
}

fn whole_audit() -> CaseName {
    ("audit".into(), "inputs and configuration".into())
}

impl CaseLines {
    fn add(&mut self, finding: &Finding, figures: &str) {
        let severity = if finding.waiver.is_some() { "waived" } else { phrases::severity(finding.level) };
        let mut line = format!("{severity}[{}]: {}", finding.rule, finding.message);
        if let Some(place) = &finding.place {
            line += &format!(" at {place}");
        }
        if !figures.is_empty() {
            line += &format!(": {figures}");
        }
        if finding.level == Level::Deny && finding.waiver.is_none() {
            &mut self.failures
        } else {
            &mut self.output
        }
        .push(line);
    }

    /// Readers expect at most one of `error` and `failure`.
    fn into_case(self, (class, name): CaseName) -> TestCase {
        let kind = if self.errors.is_empty() { NonSuccessKind::Failure } else { NonSuccessKind::Error };
        let problems = [self.errors, self.failures].concat();
        let mut status = TestCaseStatus::success();
        if !problems.is_empty() {
            status = TestCaseStatus::non_success(kind);
            status.set_message(xml_text(&problems[..1])).set_description(xml_text(&problems));
        }
        let mut case = TestCase::new(xml_text(&[name]), status);
        case.set_classname(format!("sasslens.{class}"));
        if !self.output.is_empty() {
            case.set_system_out(xml_text(&self.output));
        }
        case
    }
}

/// XML has no way to write these two characters.
fn xml_text(lines: &[String]) -> String {
    let lines: Vec<String> = lines.iter().map(|line| printable(line)).collect();
    lines.join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
