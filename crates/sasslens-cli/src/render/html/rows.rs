//! The page's table: a projection of each function's summary.

use rustc_hash::FxHashMap;
use sasslens::model::{BlockSource, Limiter, LocalAccessKind, Occupancy};
use sasslens::summary::{Function, Timing};
use serde::Serialize;

use super::figure::PageFigure;
use crate::render::names;
use crate::render::words::{self, duration, percent};

/// Enough of a cubin's hash to tell builds apart in a link.
const CUBIN_DIGITS: usize = 8;

/// What is unknown is null.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct PageRow<'a> {
    /// As short as still tells it from the other rows.
    name: String,
    full_name: &'a str,
    /// Whether another function of its cubin has the same full name.
    is_name_shared: bool,
    symbol: &'a str,
    is_kernel: bool,
    arch: String,
    file: &'a str,
    cubin: String,
    has_details: bool,
    is_linked: bool,
    registers: Option<PageFigure>,
    peak: Option<PageFigure>,
    is_estimate: bool,
    /// Bytes stored and loaded, in local memory.
    spills: Option<PageFigure>,
    shared_spills: Option<PageFigure>,
    stack: Option<u32>,
    is_unbounded: bool,
    instructions: Option<usize>,
    calls: Option<usize>,
    spikes: Option<usize>,
    occupancy: Option<PageOccupancy>,
    samples: Option<PageSamples>,
    time: Option<PageTime>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct PageOccupancy {
    percent: PageFigure,
    threads: u32,
    is_assumed: bool,
    /// What limits it, in a few words.
    hint: Option<String>,
    explanation: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct PageSamples {
    count: u64,
    /// Of all samples, from 0 to 1.
    share: PageFigure,
    top_stall: Option<PageTopStall>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PageTopStall {
    words: String,
    share: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PageTime {
    total: PageFigure,
    mean: String,
    launches: String,
}

/// `lost_samples` are those that the recordings place in no function. They count towards the whole.
pub(super) fn rows<'a>(
    summaries: &'a [Function],
    has_details: impl Fn(&Function) -> bool,
    lost_samples: u64,
) -> Vec<PageRow<'a>> {
    let all_samples =
        summaries.iter().filter_map(Function::own_samples).fold(lost_samples, u64::saturating_add);
    let mut namesakes = FxHashMap::<_, usize>::default();
    for summary in summaries {
        *namesakes.entry((&summary.name, summary.id.cubin)).or_default() += 1;
    }
    let mut rows = Vec::new();
    for (summary, name) in summaries.iter().zip(names::apart(summaries)) {
        let linking = if summary.linked { "" } else { "+" };
        let is_estimate = summary.peak_estimated == Some(true);
        let estimate = if is_estimate { "~" } else { "" };
        let local = summary.spill_store_bytes.zip(summary.spill_load_bytes);
        let shared = summary.traffic.get(&LocalAccessKind::SharedSpill).copied().unwrap_or_default();
        rows.push(PageRow {
            name,
            full_name: &summary.name,
            is_name_shared: namesakes[&(&summary.name, summary.id.cubin)] > 1,
            symbol: &summary.symbol,
            is_kernel: summary.is_kernel,
            arch: summary.arch.clone(),
            file: &summary.file,
            cubin: summary.cubin.chars().take(CUBIN_DIGITS).collect(),
            has_details: has_details(summary),
            is_linked: summary.linked,
            registers: summary.registers.map(|count| PageFigure::new(count, format!("{count}{linking}"))),
            peak: summary.peak_live.map(|count| PageFigure::new(count, format!("{estimate}{count}"))),
            is_estimate,
            spills: local.map(|(stores, loads)| spill_bytes(stores, loads)),
            shared_spills: local.map(|_| spill_bytes(shared.store_bytes, shared.load_bytes)),
            stack: summary.stack_bytes,
            is_unbounded: summary.stack_unbounded,
            instructions: Some(summary.instructions).filter(|&count| count > 0),
            calls: Some(summary.calls.len()).filter(|&calls| summary.decoded || calls > 0),
            spikes: summary.decoded.then(|| summary.spikes()),
            occupancy: summary.occupancy.map(PageOccupancy::of),
            samples: PageSamples::of(summary, all_samples),
            time: summary.time().map(PageTime::of),
        });
    }
    rows
}

fn spill_bytes(stores: u32, loads: u32) -> PageFigure {
    PageFigure::new(f64::from(stores) + f64::from(loads), format!("{stores} / {loads}"))
}

impl PageOccupancy {
    fn of(occupancy: Occupancy) -> Self {
        let Occupancy { percent, block_threads: threads, block_source, limiter, next_step, .. } = occupancy;
        let is_limited = percent < 100.0 && limiter != Limiter::Warps;
        let mut explanation = format!("Blocks of {threads} threads ({})", words::block_source(block_source));
        if is_limited {
            explanation += &format!(", limited by {}", words::limiter(limiter));
        }
        let step = next_step.map(|step| format!("{:.0}% at {}", step.percent, step.registers));
        Self {
            percent: PageFigure::new(percent, format!("{percent:.0}%")),
            threads,
            is_assumed: block_source == BlockSource::Assumed,
            hint: step.or_else(|| is_limited.then(|| words::limiter(limiter).into())),
            explanation,
        }
    }
}

impl PageSamples {
    fn of(summary: &Function, all_samples: u64) -> Option<Self> {
        let count = summary.samples()?;
        let top_stall = summary.recorded.as_ref()?.stalls.top().map(|(reason, samples)| PageTopStall {
            words: reason.plain_words().into(),
            share: percent(samples, count),
        });
        let share = PageFigure::new(count as f64 / all_samples.max(1) as f64, percent(count, all_samples));
        Some(Self { count, share, top_stall })
    }
}

impl PageTime {
    fn of(timing: Timing) -> Self {
        let total = timing.total_ns as f64;
        Self {
            total: PageFigure::new(total, duration(total)),
            mean: duration(timing.mean_ns),
            launches: format!("{} launch{}", timing.count, if timing.count == 1 { "" } else { "es" }),
        }
    }
}
