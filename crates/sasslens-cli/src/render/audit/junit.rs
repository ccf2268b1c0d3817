//! JUnit XML: a test case for each kernel, so that a CI's own history shows when each one broke.

use std::collections::BTreeMap;

use super::phrases;
use crate::render::page::printable;
use sasslens::audit::{Finding, KernelName, Level, Report};

/// The lines that each element of a test case has.
#[derive(Default)]
struct Case {
    errors: Vec<String>,
    failures: Vec<String>,
    output: Vec<String>,
}

pub fn junit(report: &Report) -> String {
    let key = |kernel: &KernelName| (kernel.arch.to_string(), kernel.name.clone());
    let whole = || ("audit".to_owned(), "inputs and configuration".to_owned());
    let mut cases: BTreeMap<_, Case> =
        report.kernels.iter().map(|kernel| (key(kernel), Case::default())).collect();
    cases.entry(whole()).or_default().output = phrases::notes(report, 20);
    for finding in report.findings.iter().chain(&report.waived) {
        let kernels = finding.kernels.iter().map(|each| (key(&each.kernel), each.figures()));
        for (key, figures) in kernels.chain(finding.kernels.is_empty().then(|| (whole(), String::new()))) {
            let case = cases.entry(key).or_default();
            let fails = finding.level == Level::Deny && finding.waiver.is_none();
            if fails { &mut case.failures } else { &mut case.output }.push(line(finding, &figures));
        }
    }
    for each in &report.unjudged {
        for key in each.kernels.iter().map(key).chain(each.kernels.is_empty().then(whole)) {
            cases.entry(key).or_default().errors.push(format!("{}; {}", phrases::unjudged(each), each.help));
        }
    }
    let errors = cases.values().filter(|case| !case.errors.is_empty()).count();
    let failures = cases.values().filter(|case| case.errors.is_empty() && !case.failures.is_empty()).count();
    let counts =
        format!(r#"name="sasslens" tests="{}" failures="{failures}" errors="{errors}""#, cases.len());
    let cases: String = cases.into_iter().map(|((class, name), case)| case.xml(&class, &name)).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite {counts}>\n{cases}  \
         </testsuite>\n</testsuites>\n"
    )
}

fn line(finding: &Finding, figures: &str) -> String {
    let severity = if finding.waiver.is_some() { "waived" } else { phrases::severity(finding.level) };
    let place = finding.place.as_ref().map_or(String::new(), |place| format!(" at {place}"));
    let figures = if figures.is_empty() { String::new() } else { format!(": {figures}") };
    format!("{severity}[{}]: {}{place}{figures}", finding.rule, finding.message)
}

impl Case {
    /// Readers expect at most one of `error` and `failure`.
    fn xml(self, class: &str, name: &str) -> String {
        let start = format!(r#"    <testcase classname="sasslens.{class}" name="{}""#, escaped(name));
        let text = |lines: &[String]| lines.iter().map(|line| escaped(line)).collect::<Vec<_>>().join("\n");
        let tag = if self.errors.is_empty() { "failure" } else { "error" };
        let problems = [self.errors, self.failures].concat();
        let mut inner = problems.first().map_or(String::new(), |first| {
            format!("      <{tag} message=\"{}\">{}</{tag}>\n", escaped(first), text(&problems))
        });
        if !self.output.is_empty() {
            inner += &format!("      <system-out>{}</system-out>\n", text(&self.output));
        }
        if inner.is_empty() { format!("{start}/>\n") } else { format!("{start}>\n{inner}    </testcase>\n") }
    }
}

fn escaped(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
