//! An audit's findings, as the page's data.

use rustc_hash::FxHashMap;
use sasslens::audit::{self, KernelName, Unjudged};
use sasslens::model::FunctionId;
use sasslens::summary::Function;
use serde::Serialize;

use crate::render::audit::phrases;

const NAMES_IN_A_NOTE: usize = 10;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct PageAudit {
    verdict: &'static str,
    is_passed: bool,
    grounds: String,
    notes: Vec<String>,
    /// What could not be judged, then errors, warnings, and what was waived.
    findings: Vec<PageFinding>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PageFinding {
    severity: PageSeverity,
    rule: Option<String>,
    headline: String,
    place: Option<PagePlace>,
    /// Each with its label.
    facts: Vec<(&'static str, String)>,
    kernels: Vec<PageAffected>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
enum PageSeverity {
    #[serde(rename = "not judged")]
    NotJudged,
    Error,
    Warning,
    Waived,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PagePlace {
    name: String,
    /// As a link names it. Null for a line of the configuration.
    line: Option<String>,
    text: Option<String>,
}

/// A finding as it is for one of its kernels.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PageAffected {
    /// Null for a kernel that only the baseline has.
    row: Option<usize>,
    name: String,
    figures: String,
    place: Option<PagePlace>,
    facts: Vec<(&'static str, String)>,
}

struct AuditView {
    rows: FxHashMap<FunctionId, usize>,
    has_sources: bool,
}

impl PageAudit {
    pub fn of(report: &audit::Report, summaries: &[Function], has_sources: bool) -> Self {
        let rows = summaries.iter().map(|row| row.id).zip(0..).collect();
        let context = AuditView { rows, has_sources };
        let unjudged = report.unjudged.iter().map(|each| context.unjudged(each));
        let findings = report.findings.iter().chain(&report.waived).map(|each| context.finding(each));
        let (verdict, grounds) = phrases::verdict(report);
        let notes = phrases::notes(report, NAMES_IN_A_NOTE);
        Self {
            verdict,
            is_passed: report.verdict == audit::Verdict::Passed,
            grounds,
            notes,
            findings: unjudged.chain(findings).collect(),
        }
    }
}

impl AuditView {
    fn finding(&self, finding: &audit::Finding) -> PageFinding {
        let severity = match (&finding.waiver, finding.level) {
            (Some(_), _) => PageSeverity::Waived,
            (None, audit::Level::Deny) => PageSeverity::Error,
            (None, _) => PageSeverity::Warning,
        };
        let kernels = finding.kernels.iter().map(|each| self.in_kernel(finding, each));
        PageFinding {
            severity,
            rule: Some(finding.rule.to_string()),
            headline: phrases::headline(finding),
            place: finding.place.as_ref().map(|place| self.place(place)),
            facts: facts(finding),
            kernels: kernels.collect(),
        }
    }

    fn unjudged(&self, unjudged: &Unjudged) -> PageFinding {
        let facts = vec![("help", unjudged.help.clone())];
        let kernels = unjudged
            .kernels
            .iter()
            .map(|kernel| PageAffected { facts: facts.clone(), ..self.affected(kernel) });
        PageFinding {
            severity: PageSeverity::NotJudged,
            rule: None,
            headline: phrases::unjudged(unjudged),
            place: None,
            kernels: kernels.collect(),
            facts,
        }
    }

    /// One cause can stand on another line in each kernel. What the finding says of its own line is then left out.
    fn in_kernel(&self, finding: &audit::Finding, affected: &audit::Affected) -> PageAffected {
        let shared = finding.place.as_ref();
        let own =
            affected.place.as_ref().filter(|own| shared.is_none_or(|shared| shared.location != own.location));
        PageAffected {
            figures: affected.figures(),
            place: own.or(shared).map(|place| self.place(place)),
            facts: if own.is_some() { vec![advice(finding)] } else { facts(finding) },
            ..self.affected(&affected.kernel)
        }
    }

    fn place(&self, place: &audit::Place) -> PagePlace {
        let text = place.text.as_ref().filter(|_| self.has_sources);
        PagePlace {
            name: place.to_string(),
            line: place.location.as_ref().map(ToString::to_string),
            text: text.map(|text| phrases::cut(text.trim(), 400)),
        }
    }

    fn affected(&self, kernel: &KernelName) -> PageAffected {
        PageAffected {
            row: kernel.id.and_then(|id| self.rows.get(&id).copied()),
            name: format!("{} ({})", kernel.name, kernel.arch),
            figures: String::new(),
            place: None,
            facts: Vec::new(),
        }
    }
}

fn facts(finding: &audit::Finding) -> Vec<(&'static str, String)> {
    let facts = [
        ("cause", phrases::cause_detail(finding).map(str::to_owned)),
        ("values", phrases::values(finding).map(str::to_owned)),
        ("inlined at", phrases::inlined_at(finding)),
    ];
    facts.into_iter().filter_map(|(label, text)| Some((label, text?))).chain([advice(finding)]).collect()
}

fn advice(finding: &audit::Finding) -> (&'static str, String) {
    match &finding.waiver {
        Some(reason) => ("reason", reason.clone()),
        None => ("help", finding.help.clone()),
    }
}
