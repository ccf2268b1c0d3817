//! The annotated listing.

use anstyle::Style;
use sasslens::disassembly::Disassembly;
use sasslens::listing::{Body, BodyKind, Listing, Row};
use sasslens::model::{Figures, LocalAccessKind, LocalAccesses, SassFunction, Stalls};
use sasslens::source::{Highlight, Source};
use unicode_width::UnicodeWidthStr;

use super::page::{Line, Page, style};
use super::table::Align::*;
use super::table::{Table, cell, count};
use super::words::{self, counted, percent};
use super::{headline, line_notes, tried};

const BAR_TITLE: &str = " ";
const BAR_CELLS: u32 = 8;
const TAB_STOP: usize = 4;

pub struct ListingView<'a> {
    pub function: &'a SassFunction,
    pub name: &'a str,
    pub listing: &'a Listing,
    /// What `what-if` or `tune` found.
    pub results: Option<&'a sasslens::variants::KernelResults>,
    /// Interleaves instructions.
    pub sass: Option<&'a Disassembly>,
}

pub fn listing(page: &mut Page, view: &ListingView) {
    let (function, listing) = (view.function, view.listing);
    headline::full(page, function, view.name);
    for outcome in tried::of_kernel(view.results) {
        page.line(Line::spaces(2).then(outcome));
    }
    let columns = [
        (if function.liveness.is_ok() { "live" } else { "instructions" }, Right),
        (BAR_TITLE, Left),
        ("at peak", Right),
        ("samples", Right),
        ("top stall", Left),
        ("", Right),
        ("", Left),
    ];
    let mut writer = ListingWriter { view, table: Table::new(&columns).sparing(&[BAR_TITLE, "at peak"]) };
    let (shown, hidden): (Vec<&Body>, _) = listing.bodies.iter().partition(|body| body.is_shown);
    let main_loop = listing.main_loop.map(|(position, line)| (&listing.bodies[position], line));
    if let Some((body, line)) = main_loop {
        writer.body(body, Some(line));
    }
    for &body in &shown {
        if !main_loop.is_some_and(|(main, _)| std::ptr::eq(main, body)) {
            writer.body(body, None);
        }
    }
    let launcher = hidden.iter().filter(|body| body.kind == BodyKind::Launcher);
    writer.table.across(Line::default());
    if shown.is_empty() {
        writer.table.titles(Line::default());
    }
    for body in launcher {
        // Without inlining in the line table, a library's helper has no caller either.
        let role = match body.name == view.function.name {
            true => "the library code that launches it",
            false => "library code whose caller was not recorded",
        };
        let text = Line::styled(format_args!("({}, {role})", body.name.short), style::FAINT);
        writer.figures(&body.total, false, Line::default(), text);
        body.rows.values().for_each(|row| writer.details(row, 0));
    }
    let unplaced = &listing.unplaced.figures;
    if unplaced.instructions > 0 || !unplaced.stalls.is_empty() {
        let text = match unplaced.instructions {
            0 => "(samples at no known instruction)".into(),
            count => format!("({} with no line)", counted(count, "instruction")),
        };
        writer.figures(&listing.unplaced.figures, false, Line::default(), Line::styled(text, style::FAINT));
        writer.details(&listing.unplaced, 0);
    }
    writer.helpers();
    writer.table.write(page);
    let others = hidden.iter().filter(|body| body.kind != BodyKind::Launcher).count();
    if others > 0 {
        page.gap();
        page.line(Line::styled(
            format_args!("{} not shown; --bodies N shows more", counted(others, "smaller function")),
            style::FAINT,
        ));
    }
}

struct ListingWriter<'a> {
    view: &'a ListingView<'a>,
    table: Table,
}

impl ListingWriter<'_> {
    fn body(&mut self, body: &Body, main_loop: Option<u32>) {
        self.table.across(Line::default());
        let remark = main_loop.map_or(String::new(), |line| format!("; the main loop is at line {line}"));
        self.table.titles(title(body).then(remark));
        let mut next = None;
        for (&line, row) in &body.rows {
            if next.replace(line.saturating_add(1)).is_some_and(|next| next != line) && body.source.is_some()
            {
                self.table.row([Line::styled("⋮", style::FAINT)]);
            }
            let number = Line::styled(line, style::FAINT);
            let text = body.source.as_ref().map_or_else(Line::default, |source| source_line(source, line));
            let has_code = body.source.as_ref().is_none_or(|source| source.has_code(line));
            let indent = body.source.as_ref().and_then(|source| source.line(line)).map_or(0, indentation);
            if has_code || row.figures.instructions == 0 {
                self.figures(&row.figures, row.is_peak, number, text);
            } else {
                self.figures(&Figures::default(), false, number, text);
                let moved = Line::styled(
                    format_args!("(the code that was on line {line} when it was built)"),
                    style::NOTABLE,
                );
                self.figures(&row.figures, row.is_peak, Line::default(), moved);
            }
            self.details(row, indent);
        }
    }

    fn figures(&mut self, figures: &Figures, is_peak: bool, number: Line, text: Line) {
        let heat = self.heat(figures.peak);
        let live = figures.peak.map_or_else(Line::default, |peak| {
            Line::styled(peak, if is_peak { heat.bold() } else { style::PLAIN })
        });
        let live = if self.view.function.liveness.is_ok() { live } else { count(figures.instructions) };
        let bar =
            Line::styled(self.bar(figures.peak), heat).with(if is_peak { "◂" } else { "" }, heat.bold());
        let [samples, stall] = self.stalls(&figures.stalls);
        self.table.row([live, bar, count(figures.at_peak), samples, stall, number, text]);
    }

    fn stalls(&self, stalls: &Stalls) -> [Line; 2] {
        let all = self.view.function.samples.as_ref().map_or(0, |samples| samples.count());
        let Some((reason, _)) = stalls.top() else { return Default::default() };
        let weight = match stalls.total().saturating_mul(100) / all.max(1) {
            0 => style::FAINT,
            1..20 => style::PLAIN,
            _ => style::STRONG,
        };
        [Line::styled(percent(stalls.total(), all), weight), Line::styled(reason.plain_words(), weight)]
    }

    fn heat(&self, live: Option<u16>) -> Style {
        match u32::from(live.unwrap_or(0)) * 100 / u32::from(self.view.function.peak().unwrap_or(0).max(1)) {
            0..60 => style::GOOD,
            60..90 => style::NOTABLE,
            _ => style::BAD,
        }
    }

    /// Full at the function's peak.
    fn bar(&self, live: Option<u16>) -> String {
        const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
        let (Some(live), Some(peak)) = (live, self.view.function.peak()) else { return String::new() };
        let eighths = (u32::from(live.min(peak)) * BAR_CELLS * 8).div_ceil(u32::from(peak.max(1))) as usize;
        "█".repeat(eighths / 8) + PARTS[eighths % 8]
    }

    /// The notes and the instructions under a line.
    fn details(&mut self, row: &Row, indent: usize) {
        let function = self.view.function;
        let note = |text: String, style| Line::spaces(indent).with("^ ", style).with(text, style);
        if let Some(borrowed) = &row.borrowed_peak {
            self.table.row([note(line_notes::borrowed_peak(borrowed), style::FAINT)]);
        }
        let (groups, others) = line_notes::highest_calls(function, &row.calls);
        for group in groups {
            let live = function.count_at(group.highest(function).index);
            self.table.row([cell(live), note(line_notes::call(function, group), style::NOTABLE)]);
            if let Some(facts) = line_notes::call_facts(function, group) {
                self.table.row([Line::spaces(indent + 2).then(facts)]);
            }
            if let Some(outcome) =
                tried::at_call(self.view.results, function.offset(group.highest(function).index))
            {
                self.table.row([Line::spaces(indent + 2).with(outcome, style::STRONG)]);
            }
        }
        if others > 0 {
            self.table.row([note(
                format!("{}; `sasslens calls` lists them", counted(others, "other call")),
                style::NOTABLE,
            )]);
        }
        for (class, total) in row.figures.traffic() {
            let text = self.traffic(row, class, total);
            self.table.row([note(text, if class.is_spill() { style::BAD } else { style::NOTABLE })]);
        }
        for wait in row.waits.iter().take(line_notes::SHOWN) {
            self.table.row([note(line_notes::wait(function, wait), style::PLACE)]);
        }
        row.instructions.iter().for_each(|&index| self.instruction(index, indent));
    }

    fn traffic(&self, row: &Row, class: LocalAccessKind, total: LocalAccesses) -> String {
        let function = self.view.function;
        let own = row
            .instructions
            .iter()
            .copied()
            .filter(|&index| function.local_access_at(index).is_some_and(|each| each.class == class));
        let has_all = own.clone().count() == total.instructions() as usize;
        let activity = words::activity(function, own)
            .filter(|_| has_all)
            .map_or(String::new(), |text| format!("; {text}"));
        words::traffic(class, total) + &activity
    }

    fn instruction(&mut self, index: usize, indent: usize) {
        let (function, Some(sass)) = (self.view.function, self.view.sass) else { return };
        let [samples, stall] =
            function.samples.as_ref().map(|samples| self.stalls(&samples.stalls[index])).unwrap_or_default();
        let inlined = function.frames.stack(index).next().filter(|frame| frame.caller.is_some());
        let remarks = function
            .local_access_at(index)
            .map(|traffic| traffic.class.words().to_owned())
            .into_iter()
            .chain(inlined.map(words::frame));
        let remarks = Line::styled(remarks.collect::<Vec<_>>().join(", "), style::FAINT);
        let text =
            Line::spaces(indent + 2).with(format_args!("{:04x}  ", function.offset(index)), style::FAINT);
        let text = text.then(format_args!("{:44}  ", sass.text(function, index))).followed_by(remarks);
        let live =
            function.count_at(index).map_or_else(Line::default, |live| Line::styled(live, style::FAINT));
        self.table.row([live, Line::default(), Line::default(), samples, stall, text]);
    }

    /// Their figures stand on the lines that call them, so only their instructions are left to show.
    fn helpers(&mut self) {
        let function = self.view.function;
        for routine in function.routines.iter().skip(1).filter(|_| self.view.sass.is_some()) {
            let is_unplaced =
                |&index: &usize| function.is_code(index) && function.frames.innermost_at(index).is_none();
            let instructions: Vec<usize> = routine.instructions.clone().filter(is_unplaced).collect();
            if !instructions.is_empty() {
                self.table.across(Line::default());
                self.table
                    .titles(Line::styled(&routine.name.short, style::STRONG).then(", called; no lines"));
                instructions.into_iter().for_each(|index| self.instruction(index, 0));
            }
        }
    }
}

fn title(body: &Body) -> Line {
    const SITES_NAMED: usize = 3;
    let mut sites: Vec<String> = body.called_from.iter().take(SITES_NAMED).map(ToString::to_string).collect();
    sites.extend(
        (body.called_from.len() > SITES_NAMED)
            .then(|| format!("{} more", body.called_from.len() - SITES_NAMED)),
    );
    let from = match body.kind {
        _ if sites.is_empty() => String::new(),
        BodyKind::Called => format!(", called from {}", sites.join(", ")),
        _ => format!(", inlined at {}", sites.join(", ")),
    };
    let missing = if body.source.is_none() { " (source not found)" } else { "" };
    let guessed = body.source.as_ref().and_then(|source| source.guessed_path.as_deref());
    let file = Line::styled(guessed.unwrap_or(body.file.name()), style::PLACE).with(missing, style::NOTABLE);
    file.then("  ").with(&body.name.short, style::STRONG).then(from)
}

fn source_line(source: &Source, number: u32) -> Line {
    let mut line = Line::default();
    for (text, highlight) in source.highlighted(number) {
        let style = match highlight {
            None => style::PLAIN,
            Some(Highlight::Comment) => style::FAINT,
            Some(Highlight::Keyword) => style::KEYWORD,
            Some(Highlight::Number) => style::PLACE,
            Some(Highlight::String) => style::GOOD,
            Some(Highlight::Type) => style::TYPE,
        };
        let start = if text.contains('\t') { line.width() } else { 0 };
        line = line.with(without_tabs(text, start), style);
    }
    line
}

fn without_tabs(text: &str, mut column: usize) -> String {
    let expand = |piece: &str| {
        let kept = piece.trim_end_matches('\t');
        let padding =
            if kept.len() < piece.len() { TAB_STOP - (column + kept.width()) % TAB_STOP } else { 0 };
        column += kept.width() + padding;
        kept.to_owned() + &" ".repeat(padding)
    };
    text.split_inclusive('\t').map(expand).collect()
}

fn indentation(line: &str) -> usize {
    without_tabs(&line[..line.len() - line.trim_start().len()], 0).width()
}
