//! SARIF 2.1.0, for code scanning and editors.

use serde_json::{Value, json};

use super::phrases;
use sasslens::audit::{Finding, Level, Place, Report, Rule, Verdict};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const KERNELS: usize = 20;

pub fn sarif(report: &Report) -> String {
    let notification = |level, text: &str| json!({ "level": level, "message": message(text) });
    let unjudged = report.unjudged.iter().map(|each| format!("{}; {}", phrases::unjudged(each), each.help));
    let notes = phrases::notes(report, KERNELS).into_iter().map(|note| notification("note", &note));
    let results = report.findings.iter().chain(&report.waived).map(|finding| result(finding, report));
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "sasslens",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": Rule::ALL.map(rule),
            } },
            "invocations": [{
                "executionSuccessful": report.verdict != Verdict::Unjudged,
                "toolExecutionNotifications":
                    unjudged.map(|text| notification("error", &text)).chain(notes).collect::<Vec<_>>(),
            }],
            "results": results.collect::<Vec<_>>(),
        }],
    });
    format!("{log:#}\n")
}

fn rule(rule: Rule) -> Value {
    json!({
        "id": rule.code(),
        "shortDescription": { "text": rule.summary() },
        "fullDescription": { "text": rule.summary() },
        "help": { "text": rule.help() },
        "defaultConfiguration": { "enabled": rule.level() != Level::Allow, "level": phrases::severity(rule.level()) },
        "properties": { "tags": ["performance"] },
    })
}

fn result(finding: &Finding, report: &Report) -> Value {
    let mut lines = vec![phrases::headline(finding)];
    // Code scanning drops a result that is in no file of the repository.
    let physical = match (&finding.place, &report.anchor) {
        (Some(place), anchor) if place.in_repository || anchor.is_none() => Some(physical(place)),
        (place, anchor) => {
            lines.extend(place.iter().map(|place| format!("at {place}")));
            anchor
                .as_ref()
                .map(|path| json!({ "artifactLocation": artifact(path), "region": { "startLine": 1 } }))
        }
    };
    lines.extend(phrases::body(finding, KERNELS));
    let kernels = finding.kernels.iter().take(KERNELS).enumerate().map(|(position, each)| {
        let kernel = &each.kernel;
        json!({ "fullyQualifiedName": kernel.name, "kind": "function", "properties": { "arch": kernel.arch, "rank": position } })
    });
    let mut location = json!({ "logicalLocations": kernels.collect::<Vec<_>>() });
    physical.into_iter().for_each(|physical| location["physicalLocation"] = physical);
    let inlined_at =
        finding.cause.iter().flat_map(|cause| &cause.inlined_at).filter(|place| place.in_repository);
    let related = (1..).zip(inlined_at).map(|(id, place)| {
        json!({ "id": id, "physicalLocation": self::physical(place), "message": message("inlined here") })
    });
    let suppressions =
        finding.waiver.iter().map(|reason| json!({ "kind": "external", "justification": reason }));
    json!({
        "ruleId": finding.rule.code(),
        "ruleIndex": finding.rule as usize,
        "level": phrases::severity(finding.level),
        "message": message(&lines.join("\n")),
        "locations": [location],
        "relatedLocations": related.collect::<Vec<_>>(),
        "partialFingerprints": { "sasslens/v1": finding.fingerprint, "primaryLocationLineHash": finding.fingerprint },
        "suppressions": suppressions.collect::<Vec<_>>(),
    })
}

/// Braces would be placeholders, and brackets links.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]") })
}

fn physical(place: &Place) -> Value {
    let mut region = json!({ "startLine": place.line.max(1) });
    place.text.iter().for_each(|text| region["snippet"] = json!({ "text": text }));
    json!({ "artifactLocation": artifact(&place.path), "region": region })
}

fn artifact(path: &str) -> Value {
    let encoded = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let uri: String = path.bytes().map(encoded).collect();
    if path.starts_with('/') {
        json!({ "uri": format!("file://{uri}") })
    } else {
        json!({ "uri": uri, "uriBaseId": "%SRCROOT%" })
    }
}
