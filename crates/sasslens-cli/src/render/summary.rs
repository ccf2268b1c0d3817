//! One row for each kernel.

use std::collections::BTreeSet;

use sasslens::model::{BlockSource, Limiter, LocalAccessKind};
use sasslens::summary::{Function, Totals};

use super::page::{Line, Page, style};
use super::table::Align::*;
use super::table::{Table, cell, count, known};
use super::words::{self, percent};

/// `totals` may count more than the rows that are shown. `lost` samples are in none of them.
pub fn summary(page: &mut Page, rows: &[Function], names: &[String], totals: Totals, lost: u64) {
    let samples = totals.samples.saturating_add(lost);
    let columns = [
        ("arch", Left),
        ("regs", Right),
        ("peak", Right),
        ("spill st/ld", Right),
        ("stack", Right),
        ("calls", Right),
        ("spikes", Right),
        ("occupancy", Left),
        ("samples", Right),
        ("mean live", Right),
        ("top stall", Left),
        ("kernel", Left),
    ];
    let mut table = Table::titled(&columns).sparing(&["mean live", "calls", "top stall", "spikes", "stack"]);
    for (row, name) in rows.iter().zip(names) {
        let recorded = row.recorded.as_ref();
        table.row([
            Line::styled(&row.arch, style::FAINT),
            known(row.registers.map(|count| format!("{count}{}", if row.linked { "" } else { "+" }))),
            known(
                row.peak_live
                    .map(|peak| format!("{}{peak}", if row.peak_estimated == Some(true) { "~" } else { "" })),
            ),
            spills(row),
            if row.stack_unbounded {
                Line::styled("∞", style::NOTABLE)
            } else {
                row.stack_bytes.map_or(known(row.stack_bytes), count)
            },
            count(row.calls.len() as u64),
            count(row.spikes() as u64),
            occupancy(row),
            cell(row.samples().map(|own| percent(own, samples))),
            cell(recorded.and_then(|recorded| recorded.weighted_live).map(f64::round)),
            cell(recorded.map(|recorded| words::top_stalls(&recorded.stalls, 1, words::stall))),
            Line::plain(name).with(if row.is_kernel { "" } else { " (function)" }, style::FAINT),
        ]);
    }
    if lost > 0 {
        let before = columns.iter().take_while(|(title, _)| *title != "samples").map(|_| Line::default());
        table
            .row(before.chain([Line::plain(percent(lost, samples)), Line::styled("(lost)", style::NOTABLE)]));
    }
    table.write(page);
    page.gap();
    page.line(Line::styled(self::totals(totals, rows.len()), style::FAINT));
    for note in legend(rows) {
        page.line(Line::styled(note, style::FAINT));
    }
}

fn spills(row: &Function) -> Line {
    let shared = row
        .traffic
        .get(&LocalAccessKind::SharedSpill)
        .map(|total| format!(" +{}/{} shared", total.store_bytes, total.load_bytes));
    match (row.spill_store_bytes, row.spill_load_bytes, shared) {
        (Some(0), Some(0), None) => Line::default(),
        (Some(stores), Some(loads), shared) => {
            Line::styled(format_args!("{stores}/{loads}{}", shared.unwrap_or_default()), style::BAD)
        }
        _ => known(None::<u32>),
    }
}

fn occupancy(row: &Function) -> Line {
    let Some(occupancy) = row.occupancy else { return Line::default() };
    let assumed = if occupancy.block_source == BlockSource::Assumed { "*" } else { " " };
    let limit = match (occupancy.next_step, occupancy.limiter) {
        (Some(step), _) => format!(" {:.0}% at {}", step.percent, step.registers),
        (None, Limiter::Warps) => String::new(),
        (None, limiter) if occupancy.percent < 100.0 => format!(" {}", words::limiter(limiter)),
        _ => String::new(),
    };
    Line::plain(format_args!("{:>3.0}%{assumed}", occupancy.percent)).with(limit, style::FAINT)
}

/// Such as `12 kernels, 5 shown: 1 with spills, 3 with call spikes`.
pub(super) fn totals(totals: Totals, shown: usize) -> String {
    let Totals { kernels, functions, spilling, spiking, incomplete, .. } = totals;
    let shown = if shown < totals.rows() { format!(", {shown} shown") } else { String::new() };
    let unknown = if incomplete > 0 { format!(", {incomplete} not fully known") } else { String::new() };
    let count = words::kernels_and_functions(kernels, functions);
    format!("{count}{shown}: {spilling} with spills, {spiking} with call spikes{unknown}")
}

/// What the marks in these rows mean.
pub(super) fn legend(rows: &[Function]) -> Vec<String> {
    let mut notes = Vec::new();
    let occupancies = || rows.iter().filter_map(|row| row.occupancy);
    let assumed: BTreeSet<u32> = occupancies()
        .filter(|each| each.block_source == BlockSource::Assumed)
        .map(|each| each.block_threads)
        .collect();
    notes.extend(
        assumed
            .first()
            .map(|threads| format!("* for blocks of {threads} threads; --block-size sets another size")),
    );
    let step = occupancies().find_map(|each| each.next_step);
    notes.extend(step.map(|step| {
        format!(
            "{:.0}% at {}: the next step of occupancy, which is often slower; `sasslens tune` times it",
            step.percent, step.registers
        )
    }));
    let any = |test: fn(&Function) -> bool, note: &str| rows.iter().any(test).then(|| note.to_owned());
    notes.extend(any(
        |row| row.peak_estimated == Some(true),
        "~ an estimate, since a callee's code is not in the cubin",
    ));
    notes.extend(any(
        |row| row.own_samples() != row.samples(),
        "a function's samples also count in the kernels that call it",
    ));
    notes.extend(any(|row| !row.linked, "+ before linking, which may raise it"));
    notes.extend(any(|row| row.stack_unbounded, "∞ unbounded, because of recursion"));
    notes.extend(any(
        |row| !row.regions.is_empty(),
        "a kernel that uses setmaxnreg may have a peak above its registers",
    ));
    notes
}
