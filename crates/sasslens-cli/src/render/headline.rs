//! The lines that open every answer about one function.

use sasslens::model::{LocalAccessKind, Occupancy, Samples, SassFunction, Stack};

use super::page::{Line, Page, style};
use super::words::{self, counted};

/// The name and the main figures.
pub(super) fn brief(page: &mut Page, function: &SassFunction, name: &str) {
    page.gap();
    page.line(Line::styled(name, style::STRONG).followed_by(figures(function)));
}

/// What follows the name.
pub(super) fn figures(function: &SassFunction) -> Line {
    let registers =
        function.resources.registers.map_or("unknown registers".into(), |count| counted(count, "register"));
    let mut facts =
        vec![Line::plain(registers).then(if function.module.linked { "" } else { " before linking" })];
    facts.push(match &function.liveness {
        Ok(liveness) => Line::plain(format_args!(
            "peak {} live{}",
            liveness.peak,
            if liveness.estimated { " (estimate)" } else { "" }
        )),
        Err(reason) => Line::styled(format_args!("no live counts ({reason})"), style::NOTABLE),
    });
    facts.push(spills(function));
    facts.extend(match function.resources.stack {
        Stack::Bytes(0) | Stack::Unknown => None,
        Stack::Bytes(bytes) => Some(Line::plain(format_args!("{bytes} bytes of stack"))),
        Stack::Unbounded => Some(Line::styled("unbounded stack", style::NOTABLE)),
    });
    facts.extend(function.occupancy.map(|Occupancy { percent, next_step, .. }| {
        let step = next_step.map_or(String::new(), |step| {
            format!(" (next step: {:.0}% at {})", step.percent, step.registers)
        });
        Line::plain(format_args!("{percent:.0}% occupancy{step}"))
    }));
    Line::styled(format_args!("  {}  ", function.arch()), style::FAINT).followed_by(Line::joined(facts, ", "))
}

/// Also what the figures rest on, and what was measured.
pub(super) fn full(page: &mut Page, function: &SassFunction, name: &str) {
    brief(page, function, name);
    if let Some(occupancy) = function.occupancy {
        let (threads, source) = (occupancy.block_threads, words::block_source(occupancy.block_source));
        let limit = if occupancy.percent < 100.0 {
            format!(", limited by {}", words::limiter(occupancy.limiter))
        } else {
            String::new()
        };
        page.line(Line::styled(
            format_args!("  {} of {threads} threads ({source}){limit}", counted(occupancy.blocks, "block")),
            style::FAINT,
        ));
    }
    for region in function.liveness.iter().flat_map(|liveness| &liveness.regions) {
        let text = format!("  under a setmaxnreg limit of {}: peak {} live", region.limit, region.peak);
        page.line(Line::styled(text, if region.peak > region.limit { style::BAD } else { style::PLAIN }));
    }
    function.samples.as_ref().inspect(|samples| measured(page, function, samples));
}

fn spills(function: &SassFunction) -> Line {
    let (Some(local), Some(shared)) = (
        function.local_accesses_of(LocalAccessKind::Spill),
        function.local_accesses_of(LocalAccessKind::SharedSpill),
    ) else {
        return Line::styled("spills unknown", style::NOTABLE);
    };
    let parts = [(local, ""), (shared, " in shared memory")]
        .into_iter()
        .filter(|(total, _)| total.instructions() > 0);
    let parts = parts.map(|(total, place)| {
        format!("{} bytes of spill stores and {} of loads{place}", total.store_bytes, total.load_bytes)
    });
    Some(Line::joined(parts.map(|text| Line::styled(text, style::BAD)), ", "))
        .filter(|line| !line.is_empty())
        .unwrap_or(Line::plain("no spills"))
}

fn measured(page: &mut Page, function: &SassFunction, samples: &Samples) {
    let launches = samples.recorded.launches;
    let mean = samples
        .recorded
        .durations
        .mean()
        .map_or(String::new(), |mean| format!(" of {}", words::duration(mean)));
    let mut facts = Vec::from_iter(
        (launches > 0).then(|| format!("{launches} launch{}{mean}", if launches == 1 { "" } else { "es" })),
    );
    facts.push(function.sampled().map_or("not sampled".into(), |samples| counted(samples.count(), "sample")));
    facts.extend(function.weighted_live().map(|live| format!("{live:.0} live on average over them")));
    page.line(Line::plain("  ").then(facts.join(", ")));
    if !samples.total.is_empty() {
        page.line(Line::plain("  ").then(words::top_stalls(&samples.total, 4, words::stall)));
    }
}
