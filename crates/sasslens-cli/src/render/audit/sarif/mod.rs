//! SARIF 2.1.0, for code scanning and editors.

mod format;

use format::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sasslens::audit::{Finding, Level, Place, Report, Rule, Verdict};

use super::phrases;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const KERNELS: usize = 20;
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn sarif(report: &Report) -> String {
    let driver = ToolComponent {
        name: "sasslens",
        semantic_version: env!("CARGO_PKG_VERSION"),
        rules: Rule::ALL.map(descriptor).into(),
    };
    let invocation = Invocation {
        execution_successful: report.verdict != Verdict::Unjudged,
        tool_execution_notifications: notifications(report),
    };
    let results = report.findings.iter().map(|finding| result(finding, report)).collect();
    let log = Log {
        schema: SCHEMA,
        version: "2.1.0",
        runs: [Run { tool: Tool { driver }, invocations: [invocation], results }],
    };
    serde_json::to_string_pretty(&log).expect("all keys are text") + "\n"
}

fn descriptor(rule: Rule) -> ReportingDescriptor {
    ReportingDescriptor {
        id: rule.code(),
        short_description: SarifText { text: rule.summary().into() },
        full_description: SarifText { text: rule.summary().into() },
        help: SarifText { text: rule.help().into() },
        default_configuration: ReportingConfiguration {
            enabled: rule.level() != Level::Allow,
            level: phrases::severity(rule.level()),
        },
        properties: RuleProperties { tags: ["performance"] },
    }
}

fn notifications(report: &Report) -> Vec<Notification> {
    let mut all = Vec::new();
    let mut add = |level, text: String| all.push(Notification { level, message: message(&text) });
    for each in &report.unjudged {
        add("error", format!("{}; {}", phrases::unjudged(each), each.help));
    }
    for note in phrases::notes(report, KERNELS) {
        add("note", note);
    }
    // GitHub ignores suppressions, and would open an alert for a waived result.
    for finding in &report.waived {
        let reason = finding.waiver.as_deref().unwrap_or_default();
        add("note", format!("waived {}: {} ({reason})", finding.rule, phrases::headline(finding)));
    }
    all
}

fn result(finding: &Finding, report: &Report) -> SarifResult {
    let mut lines = vec![phrases::headline(finding)];
    // Code scanning drops a result that is in no file of the repository.
    let physical_location = match &finding.place {
        Some(place) if place.in_repository || report.anchor.is_none() => at_place(place),
        place => {
            lines.extend(place.iter().map(|place| format!("at {place}")));
            at_line(stand_in(report), 1, None)
        }
    };
    lines.extend(phrases::body(finding, KERNELS));

    let kernels = finding.kernels.iter().take(KERNELS).enumerate().map(|(rank, each)| LogicalLocation {
        fully_qualified_name: each.kernel.name.clone(),
        kind: "function",
        properties: KernelProperties { arch: each.kernel.arch.to_string(), rank },
    });
    let inlined_at =
        finding.cause.iter().flat_map(|cause| &cause.inlined_at).filter(|place| place.in_repository);
    let related = (1..).zip(inlined_at).map(|(id, place)| RelatedLocation {
        id,
        physical_location: at_place(place),
        message: message("inlined here"),
    });
    SarifResult {
        rule_id: finding.rule.code(),
        rule_index: finding.rule as usize,
        level: phrases::severity(finding.level),
        message: message(&lines.join("\n")),
        locations: [SarifLocation { physical_location, logical_locations: kernels.collect() }],
        related_locations: related.collect(),
        partial_fingerprints: Fingerprints { own: finding.fingerprint.clone() },
    }
}

/// A file for a finding without a line: one of the repository if possible, and else any that was read.
fn stand_in(report: &Report) -> &str {
    let inputs = report.kernels.iter().filter_map(|kernel| kernel.file.as_ref());
    let mut files = report.anchor.iter().chain(&report.baseline).chain(&report.config).chain(inputs);
    files.next().map_or(".", String::as_str)
}

/// Braces would be placeholders, and brackets links.
fn message(text: &str) -> SarifText {
    SarifText { text: text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]") }
}

fn at_place(place: &Place) -> PhysicalLocation {
    at_line(&place.path, place.line.max(1), place.text.clone())
}

fn at_line(path: &str, start_line: u32, text: Option<String>) -> PhysicalLocation {
    let uri = utf8_percent_encode(path, IN_PATH);
    let artifact_location = match path.starts_with('/') {
        true => ArtifactLocation { uri: format!("file://{uri}"), uri_base_id: None },
        false => ArtifactLocation { uri: uri.to_string(), uri_base_id: Some("%SRCROOT%") },
    };
    PhysicalLocation {
        artifact_location,
        region: LineRegion { start_line, snippet: text.map(|text| SarifText { text }) },
    }
}
