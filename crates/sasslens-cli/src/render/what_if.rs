//! The prices of a kernel's variants.

use std::collections::{BTreeMap, BTreeSet};

use sasslens::demangle::shorten_apart;
use sasslens::variants::{Change, Guarantee, KernelResults, ManualStep, Price, VariantResult};
use sasslens::wording::some_of;

use super::page::{Line, Page, style};
use super::table::{Align, Table, known};
use super::words::counted;

const NAMED: usize = 4;

pub fn kernels(page: &mut Page, kernels: &[KernelResults]) {
    let mut skipped = BTreeMap::<&str, Vec<String>>::new();
    for (kernel, name) in kernels.iter().zip(short_names(kernels)) {
        match &kernel.skipped {
            Some(reason) => skipped.entry(reason).or_default().push(name),
            None => one_kernel(page, kernel, &name),
        }
    }
    for (reason, names) in skipped {
        page.gap();
        page.line(Line::styled("not tried: ", style::NOTABLE).then(some_of(names, NAMED)));
        page.line(Line::spaces(2).then(reason));
    }
    if kernels.iter().any(|kernel| kernel.variants.len() > 1) {
        page.gap();
        let caution =
            "Nothing here was timed, and more occupancy often loses time. `sasslens tune` times each change.";
        page.line(Line::styled(caution, style::FAINT));
    }
}

pub(super) fn short_names(kernels: &[KernelResults]) -> Vec<String> {
    shorten_apart(&Vec::from_iter(kernels.iter().map(|kernel| &*kernel.name)))
}

fn one_kernel(page: &mut Page, kernel: &KernelResults, name: &str) {
    page.gap();
    let title = Line::styled(name, style::STRONG).then(format_args!("  {}  ", kernel.arch));
    page.line(title.followed_by(reproduction(kernel)));
    page.gap();
    let mut table = Table::titled(&[
        ("registers", Align::Right),
        ("spill stores", Align::Right),
        ("loads", Align::Right),
        ("stack", Align::Right),
        ("calls", Align::Right),
        ("occupancy", Align::Right),
        ("results", Align::Left),
        ("change", Align::Left),
    ])
    .sparing(&["loads", "stack"]);
    for variant in &kernel.variants {
        let Price { registers, spill_store_bytes, spill_load_bytes, stack_bytes, calls, .. } = variant.price;
        table.row([
            known(registers),
            bytes(spill_store_bytes),
            bytes(spill_load_bytes),
            bytes(stack_bytes),
            known(calls),
            known(variant.occupancy_percent.map(|percent| format!("{percent:.0}%"))),
            if variant.changes.is_empty() { Line::default() } else { guarantee(variant.results) },
            change(kernel, variant),
        ]);
    }
    table.write(page);
    notes(page, kernel);
}

/// Whether the control is the shipped code, and what follows if it is not.
pub fn reproduction(kernel: &KernelResults) -> Line {
    let ptxas = kernel.ptxas.as_deref().unwrap_or("?");
    if kernel.reproduced == Some(true) {
        return Line::plain(format_args!("ptxas {ptxas} reproduces the shipped code"));
    }
    let mut shipped = String::new();
    if let Some(registers) = kernel.shipped_registers {
        shipped += &format!(", which has {registers} registers");
    }
    if let Some(version) = kernel.shipped_ptxas.as_ref().filter(|&version| !ptxas.starts_with(version)) {
        shipped += &format!(" and came from ptxas {version}");
    }
    Line::styled(format_args!("ptxas {ptxas} does not reproduce the shipped code{shipped}"), style::NOTABLE)
}

/// Such as `exact or NaN`.
pub fn guarantee(guarantee: Guarantee) -> Line {
    match guarantee {
        Guarantee::Same => Line::plain("the same"),
        Guarantee::ExactOrNan => Line::plain("exact or NaN"),
        Guarantee::DropsChecks => Line::styled("drops checks", style::NOTABLE),
        Guarantee::Approximate => Line::styled("approximate", style::BAD),
    }
}

/// What a patch leaves to the user, one step a line.
pub fn manual_steps(steps: &[ManualStep]) -> Vec<String> {
    let kernels = shorten_apart(&Vec::from_iter(steps.iter().map(|step| &*step.kernel)));
    let step = |(step, kernel): (&ManualStep, String)| {
        let place = step.at.as_ref().map_or(kernel, ToString::to_string);
        format!("{place}: {}: {}", step.change.describe(None), step.what)
    };
    let mut seen = BTreeSet::new();
    steps.iter().zip(kernels).map(step).filter(|line| seen.insert(line.clone())).collect()
}

pub(super) fn bytes(bytes: Option<u32>) -> Line {
    if bytes == Some(0) { Line::default() } else { known(bytes.map(|bytes| format!("{bytes} B"))) }
}

fn change(kernel: &KernelResults, variant: &VariantResult) -> Line {
    if variant.changes.is_empty() {
        return Line::plain(if kernel.reproduced == Some(true) { "as built" } else { "unchanged PTX" });
    }
    let mut line = Line::plain(describe(kernel, &variant.changes));
    if kernel.tightest_cap.is_some_and(|cap| variant.changes == [Change::Cap(cap)]) {
        line = line.then(": the tightest cap that spills nothing");
    }
    if let Some(shared) = variant.price.shared_spill_store_bytes.filter(|&bytes| bytes > 0) {
        line = line.then(format_args!(": {shared} B of stores there"));
    }
    let codes: Vec<String> = variant.changes.iter().map(Change::to_string).collect();
    match &variant.changes[..] {
        [Change::Cap(_) | Change::Inline(_)] | [_, _, ..] => line,
        _ => line.with(format_args!(" ({})", codes.join(",")), style::FAINT),
    }
}

pub(super) fn describe(kernel: &KernelResults, changes: &[Change]) -> String {
    Change::describe_all(changes, kernel.control().and_then(|control| control.price.registers))
}

fn notes(page: &mut Page, kernel: &KernelResults) {
    page.gap();
    for failed in &kernel.failed {
        let what = describe(kernel, &failed.changes);
        page.line(
            Line::styled("not built: ", style::NOTABLE).then(format_args!("{what}: {}", failed.reason)),
        );
    }
    let mut notes = Vec::new();
    notes.extend(
        kernel
            .block_threads
            .map(|threads| format!("occupancy is for blocks of {}", counted(threads, "thread"))),
    );
    if !kernel.without_effect.is_empty() {
        let codes: Vec<String> = kernel.without_effect.iter().map(Change::to_string).collect();
        notes.push(format!("without effect: {}", codes.join(", ")));
    }
    page.line(Line::styled(notes.join("; "), style::FAINT));
}
