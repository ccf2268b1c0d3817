//! What the page shows before a function is picked: the table, the warnings, and what was left out.

use std::collections::BTreeSet;

use sasslens::report::{Choice, PageContent, USUAL_FUNCTIONS, USUAL_INSTRUCTIONS};
use serde::Serialize;

use super::findings::PageAudit;
use super::rows::{PageRow, rows};
use super::{Document, Stored};
use crate::render::words::counted;
use crate::render::{summary, timings};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct PageOverview<'a> {
    version: &'static str,
    inputs: Vec<String>,
    /// Those that the command for one more kernel repeats.
    options: &'a [String],
    has_sources: bool,
    rows: Vec<PageRow<'a>>,
    /// What the rows add up to.
    totals: String,
    /// What the marks in the rows mean.
    legend: Vec<String>,
    warnings: Vec<String>,
    /// What is worth knowing about the input, and no reason for doubt.
    remarks: Vec<String>,
    omissions: Vec<String>,
    /// The devices, and what their times mean.
    recording: BTreeSet<String>,
    audit: Option<PageAudit>,
}

impl<'a> PageOverview<'a> {
    pub fn of(document: &Document<'a>) -> Self {
        let (report, summaries) = (document.report, &document.report.summaries);
        let mut recording = BTreeSet::new();
        for recorded in document.session.recordings() {
            recording.extend(recorded.recording.devices.iter().map(timings::device));
            recording.insert(format!("times run {}", recorded.recording.recorder.timed_interval()));
        }
        let (remarks, warnings) =
            document.session.diagnostics().into_iter().partition(|each| each.problem.is_note());
        let words_of = |all: Vec<_>| all.iter().map(crate::render::diagnostic).collect();
        Self {
            version: env!("CARGO_PKG_VERSION"),
            inputs: document.inputs.iter().map(|input| input.display().to_string()).collect(),
            options: document.options,
            has_sources: report.settings.has_sources,
            rows: rows(
                summaries,
                |row| report.details.contains_key(&row.id),
                document.session.lost_samples(),
            ),
            totals: summary::totals(sasslens::summary::Totals::of(summaries), summaries.len()),
            legend: summary::legend(summaries),
            warnings: words_of(warnings),
            remarks: words_of(remarks),
            omissions: omissions(report),
            recording,
            audit: document.audit.map(|audit| PageAudit::of(audit, summaries, report.settings.has_sources)),
        }
    }
}

fn omissions(report: &PageContent<Stored>) -> Vec<String> {
    let count = |test: fn(&Stored) -> bool| report.details.values().filter(|each| test(each)).count();
    let about =
        |count: usize, text: String| (count > 0).then(|| format!("{}: {text}", counted(count, "function")));
    let limit = match report.settings.choice {
        Choice::Usual => {
            format!("a page holds the worst {USUAL_FUNCTIONS}, up to {USUAL_INSTRUCTIONS} instructions")
        }
        Choice::First(count) => format!("--details asked for {count}"),
    };
    let omissions = [
        about(
            report.summaries.len() - report.details.len(),
            format!("figures only, with no code, since {limit}; -k picks others, and --details N shows more"),
        ),
        about(
            count(|each| !each.has_all_values),
            "the values in the registers are given at the high points and calls only; `sasslens explain --at` \
             gives them at any line"
                .into(),
        ),
        about(
            count(|each| !each.has_nvdisasm_text),
            "instructions show only their registers; their full text needs nvdisasm (`pip install \
             nvidia-cuda-nvdisasm`), which is run for the worst few functions and not on huge cubins"
                .into(),
        ),
        (!report.settings.has_sources).then(|| "all source text, the names of variables and the folders of absolute paths (--no-sources)".into()),
    ];
    omissions.into_iter().flatten().collect()
}
