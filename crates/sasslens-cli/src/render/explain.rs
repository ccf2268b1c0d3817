//! The values in the registers at one instruction, the edits that would free them, and what fills local memory.

use std::cmp::Reverse;

use sasslens::explain::{
    Edit, Explanation, Share, SpilledValue, StackContent, StackContentKind, Value, ValueKind, Why, roll_up,
};
use sasslens::model::SassFunction;

use super::headline;
use super::page::{Line, Page, style};
use super::table::Align::*;
use super::table::Table;
use super::words::{self, counted};

/// How many groups, and how many spilled values, the first screen lists.
const FIRST_SCREEN: usize = 8;
/// The fewest registers for which an edit is worth its lines.
const WORTH_AN_EDIT: u16 = 6;
const MOST_EDITS: usize = 3;
const NAMES_IN_AN_EDIT: usize = 3;

/// `is_whole` lists every group.
pub fn explain(
    page: &mut Page,
    function: &SassFunction,
    name: &str,
    explained: &Explanation,
    is_whole: bool,
) {
    headline::brief(page, function, name);
    let Some(live) = function.count_at(explained.index) else { return };
    let most = if is_whole { usize::MAX } else { FIRST_SCREEN };
    page.gap();
    title(page, function, explained.index, live);
    page.gap();
    if first_screen(&explained.values, most).1.is_empty() {
        values(page, function, &explained.values, most);
    } else {
        values(page, function, &roll_up(function, &explained.values, explained.index), most);
    }
    edits(page, &explained.values);
    spills(page, function, &explained.spills, most);
    stack(page, function, &explained.stack, most);
    allocation(page, function, &explained.allocation);
}

fn title(page: &mut Page, function: &SassFunction, index: usize, live: u16) {
    const LEAD: &str = "inlined at ";
    let at_peak = if Some(live) == function.peak() { ", the peak," } else { "" };
    let mut lead = Line::styled(format_args!("{live} live{at_peak} at "), style::STRONG);
    if function.frames.stack(index).nth(2).is_none() {
        return page.line(lead.with(words::place(function, index), style::PLACE));
    }
    let indent = lead.width().saturating_sub(LEAD.len());
    for frame in function.frames.stack(index) {
        page.hanging(
            lead,
            Line::styled(&frame.at, style::PLACE).then(format_args!(" in {}", frame.function.short)),
        );
        lead = Line::spaces(indent).then(LEAD);
    }
}

/// One item more is shown in place of a line that says that one is left out.
fn first_screen<T>(items: &[T], most: usize) -> (&[T], &[T]) {
    items.split_at(if items.len() <= most.saturating_add(1) { items.len() } else { most })
}

fn amount(count: u32, unit: &str) -> Line {
    let unit = format!("{unit}{}:", if count == 1 { "" } else { "s" });
    Line::plain(format_args!("  {count:>3} {unit:10}"))
}

fn values(page: &mut Page, function: &SassFunction, values: &[Value], most: usize) {
    let (shown, rest) = first_screen(values, most);
    let mut table = Table::new(&[("", Right), ("", Left)]);
    for value in shown {
        let words = value.words(function);
        let weight = if value.identity.name.is_some() { style::STRONG } else { style::PLAIN };
        table.row([
            amount(value.count.into(), "register"),
            Line::styled(words.briefly(), weight).then(words.holding()),
        ]);
        let details = details(function, value);
        if !details.is_empty() {
            table.row([Line::styled(details.join("; "), style::FAINT)]);
        }
    }
    if !rest.is_empty() {
        let count: u16 = rest.iter().map(|value| value.count).sum();
        let text = format!("{} smaller groups; --every-value lists them", rest.len());
        table.row([amount(count.into(), "register"), Line::plain(text)]);
    }
    table.write(page);
}

fn details(function: &SassFunction, value: &Value) -> Vec<String> {
    /// More runs of registers than this are no help to a reader.
    const MOST_RUNS: usize = 6;
    let mut details = Vec::new();
    let runs =
        value.registers.iter().filter(|&each| each == 0 || !value.registers.contains(each - 1)).count();
    if (1..=MOST_RUNS).contains(&runs) {
        details.push(value.registers.to_string());
    }
    if value.bits == Some(64) {
        details.push("64 bits wide".into());
    }
    if let Some(array) = &value.identity.loaded_from {
        details.push(format!("loaded from {array}"));
    }
    let frames = &function.frames;
    let inner: Vec<_> = frames.chain(value.made.and_then(|made| frames.innermost_at(made))).collect();
    if let Some(depth @ 1..) = inner.iter().position(|&id| Some(id) == value.statement) {
        let innermost = frames.get(inner[0]);
        let through = if depth > 1 {
            format!("{} > ", frames.get(inner[depth - 1]).function.base())
        } else {
            String::new()
        };
        details.push(format!("computed in {through}{} ({})", innermost.function.base(), innermost.at));
    }
    details
}

/// The reasons that hold the most registers, each with the edit that undoes it.
fn edits(page: &mut Page, values: &[Value]) {
    let mut held: Vec<((Why, Edit), Vec<&Value>)> = Vec::new();
    for value in values.iter().filter(|value| value.identity.kind != ValueKind::ReturnAddress) {
        let Some(why) = value.why else { continue };
        let remedy = (why, Edit::for_value(why, &value.identity));
        match held.iter_mut().find(|(known, _)| *known == remedy) {
            Some((_, values)) => values.push(value),
            None => held.push((remedy, vec![value])),
        }
    }
    let total = |values: &[&Value]| values.iter().map(|value| value.count).sum::<u16>();
    held.retain(|(_, values)| total(values) >= WORTH_AN_EDIT);
    held.sort_by_key(|(_, values)| Reverse(total(values)));
    if held.is_empty() {
        return;
    }
    page.gap();
    page.line(Line::styled("To lower the peak (whether that is faster, only a timing tells)", style::STRONG));
    for ((why, edit), values) in held.iter().take(MOST_EDITS) {
        let mut names: Vec<&str> = Vec::new();
        for name in values.iter().filter_map(|value| value.identity.name.as_deref()) {
            if !names.contains(&name) && names.len() < NAMES_IN_AN_EDIT {
                names.push(name);
            }
        }
        let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
        let lead = Line::plain(format_args!("  {:>3} ", total(values)));
        page.hanging(lead, Line::plain(format_args!("{}{names}: {}", why.word(), edit.words())));
    }
}

fn spills(page: &mut Page, function: &SassFunction, spills: &[SpilledValue], most: usize) {
    if spills.is_empty() {
        return;
    }
    let sum = |spills: &[SpilledValue], of: fn(&SpilledValue) -> u32| spills.iter().map(of).sum::<u32>();
    let (stored, loaded) = (sum(spills, |each| each.store_bytes), sum(spills, |each| each.load_bytes));
    page.gap();
    page.line(Line::styled(format_args!("Spills: {stored} bytes stored and {loaded} loaded"), style::STRONG));
    let (shown, rest) = first_screen(spills, most);
    let mut table = Table::new(&[("stored", Right), ("loaded", Right), ("", Left)]);
    for spill in shown {
        let here = spill.statement.map(|statement| &function.frames.get(statement).at);
        let mut text = spill.identity.to_string();
        text.extend(here.map(|at| format!(" ({at})")));
        text.extend(spill.in_loop.as_ref().map(|place| format!(", in {}", place.words(function, here))));
        text.extend(spill.register_limit.map(|limit| format!(", under setmaxnreg {limit}")));
        text.extend(spill.is_shared.then_some(", to shared memory"));
        table.row([Line::plain(spill.store_bytes), Line::plain(spill.load_bytes), Line::plain(text)]);
    }
    if !rest.is_empty() {
        let text = format!("{} more; --every-value lists them", rest.len());
        table.row([
            Line::plain(sum(rest, |each| each.store_bytes)),
            Line::plain(sum(rest, |each| each.load_bytes)),
            Line::plain(text),
        ]);
    }
    table.write(page);
}

fn stack(page: &mut Page, function: &SassFunction, contents: &[StackContent], most: usize) {
    if contents.is_empty() {
        return;
    }
    let has_callees = contents.iter().any(|content| content.routine > 0);
    let bytes = |contents: &[StackContent]| contents.iter().map(|content| content.bytes).sum::<u32>();
    let frames = if has_callees { "stack frames, its callees' included" } else { "stack frame" };
    page.gap();
    page.line(Line::styled(format_args!("{} of {frames}", counted(bytes(contents), "byte")), style::STRONG));
    let width = contents[0].bytes.to_string().len().max(3);
    let lead = |bytes: u32| Line::plain(format_args!("  {bytes:>width$} "));
    let (shown, rest) = first_screen(contents, most);
    for content in shown {
        let mut text = content.words(function);
        match content.kind {
            StackContentKind::Array if !content.shared_with.is_empty() => {
                text +=
                    &format!("; the smaller {} can lie in the same place", content.shared_with.join(", "));
            }
            StackContentKind::ParameterCopy => {
                text += "; if it is only read, declare it `const __grid_constant__`"
            }
            _ => {}
        }
        page.hanging(lead(content.bytes), Line::plain(text));
    }
    if !rest.is_empty() {
        page.hanging(
            lead(bytes(rest)),
            Line::plain(format_args!("{} more; --every-value lists them", rest.len())),
        );
    }
}

fn allocation(page: &mut Page, function: &SassFunction, shares: &[Share]) {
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
