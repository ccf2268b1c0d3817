//! The values in the registers at one instruction, and the rest of the allocation.

use super::headline;
use super::page::{Line, Page, style};
use super::table::{Align::*, Table};
use super::words::{self, counted};
use sasslens::explain::{Share, Value, ValueKind};
use sasslens::model::Function;

const LEAD: &str = "inlined at ";

pub fn explain(
    page: &mut Page,
    function: &Function,
    name: &str,
    index: usize,
    values: &[Value],
    shares: &[Share],
) {
    headline::brief(page, function, name);
    let Some(live) = function.count_at(index) else { return };
    let at_peak = if Some(live) == function.peak() { ", the peak," } else { "" };
    page.gap();
    let title = Line::styled(format_args!("{live} live{at_peak} at "), style::STRONG);
    if function.frames.stack(index).nth(2).is_none() {
        page.line(title.with(words::place(function, index), style::PLACE));
    } else {
        let leads = std::iter::once(title.clone())
            .chain(std::iter::repeat(Line::spaces(title.width().saturating_sub(LEAD.len())).then(LEAD)));
        for (lead, frame) in leads.zip(function.frames.stack(index)) {
            page.hanging(
                lead,
                Line::styled(&frame.at, style::PLACE).then(format_args!(" in {}", frame.function.short)),
            );
        }
    }
    page.gap();
    let mut table = Table::new(&[("", Right), ("", Left)]);
    for value in values {
        let weight = if matches!(value.kind, ValueKind::Variable(_)) { style::STRONG } else { style::PLAIN };
        let until = value
            .last_use
            .map_or(String::new(), |last| format!(", needed until {}", words::use_of(function, value, last)));
        let amount =
            format!("  {:>3} {:10}", value.count, if value.count == 1 { "register:" } else { "registers:" });
        table.row([Line::plain(amount), Line::styled(words::value(function, value), weight).then(until)]);
        let details = details(function, value);
        if !details.is_empty() {
            table.row([Line::styled(details.join("; "), style::FAINT)]);
        }
    }
    table.write(page);

    let Some(registers) = function.resources.registers else { return };
    let allocated: u16 = shares.iter().map(|share| share.registers).sum();
    let cap = function.resources.register_cap.filter(|&cap| cap <= registers);
    let cap = cap.map_or(String::new(), |cap| format!(" (the compiler was held to a cap of {cap})"));
    page.gap();
    page.line(
        Line::styled(
            format_args!("{} allocated to each thread", counted(allocated, "register")),
            style::STRONG,
        )
        .then(cap),
    );
    for share in shares {
        page.hanging(Line::plain(format_args!("  {:>3} ", share.registers)), Line::plain(&share.reason));
    }
}

fn details(function: &Function, value: &Value) -> Vec<String> {
    let mut details = Vec::from_iter((!value.registers.is_empty()).then(|| value.registers.to_string()));
    let inner = function
        .frames
        .chain(value.statement.and(value.made).and_then(|made| function.frames.innermost_at(made)));
    let mut path: Vec<_> =
        inner.take_while(|&id| Some(id) != value.statement).map(|id| function.frames.get(id)).collect();
    path.reverse();
    let names: Vec<&str> = path.iter().map(|frame| frame.function.base()).collect();
    details.extend(path.last().map(|innermost| format!("made in {} ({})", names.join(" > "), innermost.at)));
    let [next, last] = [value.next_use, value.last_use]
        .map(|index| index.map(|index| words::use_of(function, value, index)));
    details
        .extend(next.filter(|next| Some(next) != last.as_ref()).map(|next| format!("next used at {next}")));
    details
}
