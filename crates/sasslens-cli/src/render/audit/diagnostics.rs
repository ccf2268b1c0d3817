//! Findings as a compiler would print them.

use anstyle::Style;

use super::phrases;
use crate::render::page::{Line, Page, style};
use crate::render::words::counted;
use sasslens::audit::{Finding, Level, Place, Report, Unjudged, Verdict};
use sasslens::wording::some_of;

/// Unless all is asked for: the findings of one rule, the kernels of one finding, and the names in a note.
const FINDINGS: usize = 10;
const KERNELS: usize = 6;
const NAMES: usize = 3;
/// Generated code can have very long lines.
const SNIPPET_CHARACTERS: usize = 200;

pub fn diagnostics(page: &mut Page, report: &Report, shows_all: bool) {
    let most = |usual| if shows_all { usize::MAX } else { usual };
    // The gravest comes last, where a terminal and a CI log end.
    for alike in report.findings.chunk_by(|a, b| a.rule == b.rule).rev() {
        alike.iter().take(most(FINDINGS)).for_each(|each| finding(page, each, most(KERNELS)));
        if let Some(others) = alike.len().checked_sub(most(FINDINGS)).filter(|&others| others > 0) {
            let (label, style) = label(&alike[0]);
            page.line(Line::styled(label, style).then(format!(": {others} more; --all shows them")));
            page.gap();
        }
    }
    report.waived.iter().filter(|_| shows_all).for_each(|each| finding(page, each, usize::MAX));
    report.unjudged.iter().take(most(FINDINGS)).for_each(|each| unjudged(page, each, most(NAMES)));
    if let Some(others) = report.unjudged.len().checked_sub(most(FINDINGS)).filter(|&others| others > 0) {
        page.line(
            Line::styled("error", style::BAD.bold()).then(format!(": {others} more; --all shows them")),
        );
    }
    for note in phrases::notes(report, most(NAMES)) {
        page.hanging(Line::styled("note", style::STRONG).then(": "), Line::plain(note));
    }
    verdict(page, report);
}

pub fn verdict(page: &mut Page, report: &Report) {
    let (word, grounds) = phrases::verdict(report);
    let style = if report.verdict == Verdict::Passed { style::GOOD } else { style::BAD };
    page.line(Line::styled(word, style.bold()).then(": ").then(grounds));
}

fn label(finding: &Finding) -> (String, Style) {
    let (word, style) = match finding.level {
        _ if finding.waiver.is_some() => ("waived", style::PLAIN),
        Level::Deny => ("error", style::BAD),
        _ => ("warning", style::NOTABLE),
    };
    (format!("{word}[{}]", finding.rule), style.bold())
}

fn finding(page: &mut Page, finding: &Finding, most: usize) {
    let (label, color) = label(finding);
    page.line(Line::styled(label, color).with(format!(": {}", phrases::headline(finding)), style::STRONG));
    let gutter = Gutter(finding.place.as_ref().map_or(1, |place| place.line.to_string().len()));
    let mut detail = phrases::cause_detail(finding);
    if let Some(place) = &finding.place {
        page.line(Line::spaces(gutter.0).with("--> ", style::PLACE).then(place));
        if let Some(text) = &place.text {
            gutter.snippet(page, place, text, Line::styled(detail.take().unwrap_or_default(), color), color);
        }
    }
    detail.inspect(|detail| gutter.remark(page, "cause", detail));
    phrases::inlined_at(finding).inspect(|places| gutter.remark(page, "inlined at", places));
    let (rows, others) = phrases::kernel_rows(finding, most);
    let widest = rows.iter().map(|(name, _)| Line::plain(name).width()).max().unwrap_or(0);
    for (name, figures) in rows {
        let name = Line::styled(name, style::STRONG);
        let padding = Line::spaces(widest - name.width() + 2);
        page.hanging(gutter.margin("="), name.followed_by(padding).then(figures));
    }
    if others > 0 {
        page.hanging(gutter.margin("="), Line::plain(format!("and {}", counted(others, "other kernel"))));
    }
    match &finding.waiver {
        Some(reason) => gutter.remark(page, "reason", &reason.replace('\n', " ")),
        None => gutter.remark(page, "help", &finding.help),
    }
    page.gap();
}

fn unjudged(page: &mut Page, unjudged: &Unjudged, most: usize) {
    let headline = format!(": {}", phrases::unjudged(unjudged));
    page.line(Line::styled("error", style::BAD.bold()).with(headline, style::STRONG));
    let (gutter, mut help) = (Gutter(1), unjudged.help.clone());
    if !unjudged.kernels.is_empty() {
        page.hanging(gutter.margin("="), Line::plain(some_of(phrases::short_names(&unjudged.kernels), most)));
        help += ", or waive or allow these rules";
    }
    gutter.remark(page, "help", &help);
    page.gap();
}

/// The width of the column of line numbers.
struct Gutter(usize);

impl Gutter {
    fn margin(&self, sign: &str) -> Line {
        Line::spaces(self.0 + 1).with(sign, style::PLACE).then(" ")
    }

    fn remark(&self, page: &mut Page, title: &str, text: &str) {
        page.hanging(self.margin("="), Line::styled(title, style::STRONG).then(": ").then(text));
    }

    fn snippet(&self, page: &mut Page, place: &Place, text: &str, label: Line, color: Style) {
        let code = Line::plain(phrases::cut(text.trim(), SNIPPET_CHARACTERS).replace('\t', " "));
        page.hanging(self.margin("|"), Line::default());
        page.hanging(Line::styled(format!("{} | ", place.line), style::PLACE), code);
        // The line table knows no columns, so the mark is for the whole line.
        if !label.is_empty() {
            page.hanging(self.margin("|").with("^ ", color), label);
        }
        page.hanging(self.margin("|"), Line::default());
    }
}
