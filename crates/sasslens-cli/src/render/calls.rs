//! Each call of a function: what it is, what it costs, and why NVIDIA's tools show another figure.

use sasslens::calls::Explained;
use sasslens::model::{Arch, CallSite, CubinId, Pressure, SassFunction};
use sasslens::variants::KernelResults;

use super::headline;
use super::names::{self, Named};
use super::page::{Line, Page, style};
use super::table::Align::Left;
use super::table::Table;
use super::words::{self, counted};

const VALUES_NAMED: usize = 4;

/// One function's calls, waiting for the short name that only the whole list can give.
pub struct CallsSection {
    label: String,
    arch: Arch,
    file: String,
    cubin: CubinId,
    triton: Option<sasslens::model::TritonMetadata>,
    figures: Line,
    body: Page,
}

/// The functions that make no call are only counted.
pub fn calls(page: &mut Page, sections: Vec<CallsSection>) {
    let names = names::apart(sections.iter().map(|each| Named {
        label: &each.label,
        arch: each.arch,
        file: &each.file,
        cubin: each.cubin.to_string(),
        triton: each.triton,
    }));
    let (calling, others): (Vec<_>, Vec<_>) =
        sections.into_iter().zip(names).partition(|(each, _)| !each.body.text().is_empty());
    for (section, name) in calling {
        page.gap();
        page.line(Line::styled(name, style::STRONG).followed_by(section.figures));
        page.gap();
        page.append(&section.body);
    }
    page.gap();
    match &others[..] {
        [] => {}
        [_, _, _, _, _, ..] => {
            page.line(Line::plain(format_args!("No calls found in {}.", counted(others.len(), "kernel"))))
        }
        _ => page.line(
            Line::plain("No calls found in ")
                .followed_by(Line::joined(others.iter().map(|(_, name)| Line::plain(name)), ", "))
                .then("."),
        ),
    }
}

impl CallsSection {
    /// `body` is an empty page.
    pub fn new(
        mut body: Page,
        function: &SassFunction,
        calls: &[Explained],
        results: Option<&KernelResults>,
    ) -> Self {
        explain_each(&mut body, function, calls, results);
        let (label, file) = (function.label.clone(), function.module.origin.clone());
        Self {
            label,
            arch: function.arch(),
            file,
            cubin: function.module.id,
            triton: function.module.triton,
            figures: headline::figures(function),
            body,
        }
    }
}

fn explain_each(
    page: &mut Page,
    function: &SassFunction,
    calls: &[Explained],
    results: Option<&KernelResults>,
) {
    let mut table = Table::new(&[("", Left), ("", Left)]);
    for explained in calls {
        let (group, call) = (&explained.group, explained.group.highest(function));
        let offsets: Vec<String> = group
            .instructions(function)
            .take(6)
            .map(|index| format!("{:#06x}", function.offset(index)))
            .collect();
        let more = if group.members.len() > offsets.len() { ", …" } else { "" };
        let mark = match call.pressure {
            _ if explained.sets_peak => Line::styled("  sets the peak", style::BAD.bold()),
            Some(pressure) if pressure.is_spike => {
                Line::styled(format_args!("  spike of {}", pressure.in_callee()), style::NOTABLE)
            }
            _ => Line::default(),
        };
        let title = Line::plain("  ").with(sasslens::wording::call(call), style::STRONG).followed_by(mark);
        table.across(Line::default());
        table.across(title.with(
            format_args!("  {} at {}{more}", counted(group.members.len(), "call"), offsets.join(", ")),
            style::FAINT,
        ));
        for (label, text) in facts(function, explained, results) {
            table.row([Line::styled(format_args!("    {label}"), style::FAINT), Line::plain(text)]);
        }
    }
    table.write(page);
}

/// What there is to say about a call, each with its label.
pub(super) fn facts(
    function: &SassFunction,
    explained: &Explained,
    results: Option<&KernelResults>,
) -> Vec<(&'static str, String)> {
    let (group, call) = (&explained.group, explained.group.highest(function));
    let has_place = function.frames.innermost_at(call.index).is_some()
        || function.routine_of(call.index) > 0
        || call.loop_depth > 0;
    let facts = [
        ("where", has_place.then(|| words::place(function, call.index) + &words::in_loops(call.loop_depth))),
        ("callee", callees(call)),
        ("live", call.pressure.map(|pressure| live(&pressure))),
        ("held", held(function, explained)),
        ("nvdisasm", call.pressure.and_then(|pressure| difference(function, call, &pressure))),
        ("peak", peak(function, explained)),
        ("recorded", words::call_activity(function, group.instructions(function))),
        ("tried", super::tried::at_call(results, function.offset(call.index))),
        ("advice", Some(sasslens::wording::advice(call.cause).into())),
    ];
    facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// Such as `28 held across + 16 in the callee; nvdisasm shows 45`.
pub(super) fn arithmetic(function: &SassFunction, call: &CallSite) -> Option<String> {
    let pressure = call.pressure?;
    let estimate = if pressure.estimated { " (estimate)" } else { "" };
    let shown = function
        .nvdisasm_counts
        .get(call.index)
        .map_or(String::new(), |count| format!("; nvdisasm shows {count}"));
    Some(format!(
        "{} held across + {} in the callee{estimate}{shown}",
        pressure.held.len(),
        pressure.in_callee()
    ))
}

fn callees(call: &CallSite) -> Option<String> {
    let describe = |callee: &sasslens::model::Callee| {
        callee.name.short.clone()
            + &callee.registers.map_or(String::new(), |count| format!(", compiled for {count} registers"))
    };
    let says_more = call.is_hidden() || call.callees.iter().any(|callee| callee.registers.is_some());
    says_more.then(|| call.callees.iter().take(VALUES_NAMED).map(describe).collect::<Vec<_>>().join("; or "))
}

fn live(pressure: &Pressure) -> String {
    let (peak, held, own) = (pressure.peak, pressure.held.len(), pressure.in_callee());
    let estimate = if pressure.estimated {
        "; an estimate from the calling convention, since a callee's code is not here"
    } else {
        ""
    };
    let passed = counted(pressure.arguments.len(), "register");
    format!(
        "{peak} = {held} held across + {own} in the callee; arguments and return address take {passed}{estimate}"
    )
}

fn held(function: &SassFunction, explained: &Explained) -> Option<String> {
    let (named, rest) = explained.held.split_at(explained.held.len().min(VALUES_NAMED));
    let mut parts: Vec<String> =
        named.iter().map(|value| format!("{} {}", value.count, value.words(function).briefly())).collect();
    parts.extend(
        (!rest.is_empty()).then(|| format!("{} more", rest.iter().map(|value| value.count).sum::<u16>())),
    );
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn difference(function: &SassFunction, call: &CallSite, pressure: &Pressure) -> Option<String> {
    let shown = *function.nvdisasm_counts.get(call.index)?;
    let why = match shown.cmp(&pressure.peak) {
        std::cmp::Ordering::Greater => "it counts every caller-saved register at a call, used or not",
        std::cmp::Ordering::Equal => {
            "the same by chance, since it counts the caller-saved registers and not the callee's"
        }
        std::cmp::Ordering::Less => {
            "it counts a fixed set of caller-saved registers, and never looks into the callee"
        }
    };
    Some(format!("shows {shown}: {why}"))
}

fn peak(function: &SassFunction, explained: &Explained) -> Option<String> {
    let (peak, outside) = (function.peak()?, explained.peak_outside?);
    Some(match explained.sets_peak {
        true if outside < peak => format!("{peak} is reached in this call; outside it the peak is {outside}"),
        true => format!("{peak} is reached in this call, and also outside it"),
        false => format!("not set by this call: {peak} is reached elsewhere"),
    })
}
