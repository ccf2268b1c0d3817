//! An audit's findings, as the page's data.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::render::audit::phrases;
use sasslens::audit::{self, KernelName, Unjudged};
use sasslens::model::Arch;
use sasslens::summary::Summary;

const NAMES_IN_A_NOTE: usize = 10;

#[derive(Serialize)]
pub(super) struct Audit {
    verdict: &'static str,
    grounds: String,
    notes: Vec<String>,
    /// What could not be judged, then errors, warnings, and what was waived.
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    severity: &'static str,
    rule: Option<String>,
    headline: String,
    place: Option<Place>,
    facts: Vec<(&'static str, String)>,
    kernels: Vec<Affected>,
}

#[derive(Serialize)]
struct Place {
    name: String,
    /// As a link names it. Null for a line of the configuration.
    line: Option<String>,
    text: Option<String>,
}

#[derive(Serialize)]
struct Affected {
    kernel: Kernel,
    figures: String,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Kernel {
    Row(usize),
    /// The name of one that only the baseline has.
    Gone(String),
}

struct Context<'a> {
    rows: FxHashMap<(&'a str, Arch, &'a str), usize>,
    has_sources: bool,
}

impl Audit {
    pub fn of(report: &audit::Report, summaries: &[Summary], has_sources: bool) -> Self {
        let rows = summaries.iter().map(|row| (&*row.symbol, row.arch, &*row.file)).zip(0..).collect();
        let context = Context { rows, has_sources };
        let unjudged = report.unjudged.iter().map(|each| context.unjudged(each));
        let findings = report.findings.iter().chain(&report.waived).map(|each| context.finding(each));
        let (verdict, grounds) = phrases::verdict(report);
        let notes = phrases::notes(report, NAMES_IN_A_NOTE);
        Self { verdict, grounds, notes, findings: unjudged.chain(findings).collect() }
    }
}

impl Context<'_> {
    fn finding(&self, finding: &audit::Finding) -> Finding {
        let facts = [
            ("cause", phrases::cause_detail(finding).map(str::to_owned)),
            ("inlined at", phrases::inlined_at(finding)),
            ("reason", finding.waiver.clone()),
            ("help", finding.waiver.is_none().then(|| finding.help.clone())),
        ];
        Finding {
            severity: if finding.waiver.is_some() { "waived" } else { phrases::severity(finding.level) },
            rule: Some(finding.rule.to_string()),
            headline: phrases::headline(finding),
            place: finding.place.as_ref().map(|place| Place {
                name: place.to_string(),
                line: place.location.as_ref().map(ToString::to_string),
                text: place
                    .text
                    .as_ref()
                    .filter(|_| self.has_sources)
                    .map(|text| phrases::cut(text.trim(), 400)),
            }),
            facts: facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect(),
            kernels: finding.kernels.iter().map(|each| self.affected(&each.kernel, each.figures())).collect(),
        }
    }

    fn unjudged(&self, unjudged: &Unjudged) -> Finding {
        Finding {
            severity: "not judged",
            rule: None,
            headline: phrases::unjudged(unjudged),
            place: None,
            facts: vec![("help", unjudged.help.clone())],
            kernels: unjudged.kernels.iter().map(|kernel| self.affected(kernel, String::new())).collect(),
        }
    }

    fn affected(&self, kernel: &KernelName, figures: String) -> Affected {
        let known = kernel.symbol.as_deref().zip(kernel.file.as_deref());
        let row = known.and_then(|(symbol, file)| self.rows.get(&(symbol, kernel.arch, file)).copied());
        let gone = || Kernel::Gone(format!("{} ({})", kernel.name, kernel.arch));
        Affected { kernel: row.map_or_else(gone, Kernel::Row), figures }
    }
}
