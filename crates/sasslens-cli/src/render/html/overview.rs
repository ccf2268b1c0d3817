//! What the page shows before a function is picked: the table, the warnings, and what was left out.

use std::collections::BTreeSet;

use serde::Serialize;

use super::findings::Audit;
use super::{Document, Stored};
use crate::render::names;
use crate::render::words::{self, counted, duration};
use crate::render::{summary, timings};
use sasslens::model::{BlockSource, FunctionKind, LocalAccessKind, OccupancyStep};
use sasslens::report::{Choice, Report, USUAL_FUNCTIONS, USUAL_INSTRUCTIONS};
use sasslens::summary::{Summary, Timing};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Overview<'a> {
    version: &'static str,
    inputs: Vec<String>,
    options: &'a [String],
    has_sources: bool,
    rows: Vec<Row<'a>>,
    /// What the rows add up to, and then what their marks mean.
    legend: Vec<String>,
    warnings: Vec<String>,
    omissions: Vec<String>,
    /// The devices, and what their times mean.
    recording: BTreeSet<String>,
    audit: Option<Audit>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    name: String,
    full_name: &'a str,
    symbol: &'a str,
    is_kernel: bool,
    arch: String,
    file: &'a str,
    has_details: bool,
    is_linked: bool,
    registers: Option<u16>,
    peak: Option<u16>,
    is_estimate: bool,
    /// Bytes stored and loaded, in local and shared memory together.
    spills: Option<(u32, u32)>,
    stack: Option<u32>,
    is_unbounded: bool,
    instructions: usize,
    calls: Option<usize>,
    spikes: Option<usize>,
    occupancy: Option<Occupancy>,
    samples: Option<u64>,
    top_stall: Option<String>,
    time: Option<Time>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Occupancy {
    percent: f64,
    threads: u32,
    is_assumed: bool,
    source: &'static str,
    limiter: &'static str,
    next_step: Option<OccupancyStep>,
}

#[derive(Serialize)]
struct Time {
    nanoseconds: u64,
    launches: u64,
    total: String,
    mean: String,
}

impl<'a> Overview<'a> {
    pub fn of(document: &Document<'a>) -> Self {
        let (report, summaries) = (document.report, &document.report.summaries);
        let rows = summaries.iter().zip(names::apart(summaries)).zip(&report.details);
        let recordings = document.program.recordings.iter().map(|each| &each.recording);
        let recording = recordings.flat_map(|recording| {
            let interval = format!("times run {}", recording.recorder.timed_interval());
            recording.devices.iter().map(timings::device).chain([interval])
        });
        Self {
            version: env!("CARGO_PKG_VERSION"),
            inputs: document.inputs.iter().map(|input| input.display().to_string()).collect(),
            options: document.options,
            has_sources: report.settings.has_sources,
            rows: rows.map(|((summary, name), details)| Row::of(summary, name, details.is_some())).collect(),
            legend: summary::notes(summaries, summaries),
            warnings: document.program.warnings(),
            omissions: omissions(report),
            recording: recording.collect(),
            audit: document.audit.map(|audit| Audit::of(audit, summaries, report.settings.has_sources)),
        }
    }
}

impl<'a> Row<'a> {
    fn of(summary: &'a Summary, name: String, has_details: bool) -> Self {
        let shared = summary.traffic.get(&LocalAccessKind::SharedSpill).copied().unwrap_or_default();
        let spills = summary.spill_store_bytes.zip(summary.spill_load_bytes);
        let stalls =
            summary.recorded.as_ref().map(|recorded| &recorded.stalls).filter(|stalls| !stalls.is_empty());
        Self {
            name,
            full_name: &summary.name,
            symbol: &summary.symbol,
            is_kernel: summary.kind == FunctionKind::Kernel,
            arch: summary.arch.to_string(),
            file: &summary.file,
            has_details,
            is_linked: summary.linked,
            registers: summary.registers,
            peak: summary.peak_live,
            is_estimate: summary.peak_estimated == Some(true),
            spills: spills.map(|(stores, loads)| (stores + shared.store_bytes, loads + shared.load_bytes)),
            stack: summary.stack_bytes,
            is_unbounded: summary.stack_unbounded,
            instructions: summary.instruction_count,
            calls: Some(summary.calls.len()).filter(|&calls| summary.decoded || calls > 0),
            spikes: summary.decoded.then(|| summary.spikes()),
            occupancy: summary.occupancy.map(|occupancy| Occupancy {
                percent: occupancy.percent,
                threads: occupancy.block_threads,
                is_assumed: occupancy.block_source == BlockSource::Assumed,
                source: words::block_source(occupancy.block_source),
                limiter: words::limiter(occupancy.limiter),
                next_step: occupancy.next_step,
            }),
            samples: summary.samples(),
            top_stall: stalls
                .map(|stalls| words::top_stalls(stalls, 1, |reason| reason.plain_words().into())),
            time: summary.time().map(Time::of),
        }
    }
}

impl Time {
    fn of(timing: Timing) -> Self {
        Self {
            nanoseconds: timing.total_ns,
            launches: timing.count,
            total: duration(timing.total_ns as f64),
            mean: duration(timing.mean_ns),
        }
    }
}

fn omissions(report: &Report<Stored>) -> Vec<String> {
    let count = |test: fn(&Stored) -> bool| report.details.iter().flatten().filter(|each| test(each)).count();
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
            report.details.len() - count(|_| true),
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
