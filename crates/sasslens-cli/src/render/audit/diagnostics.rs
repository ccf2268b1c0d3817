//! Findings as a compiler would print them.

use annotate_snippets::{self as snippets, AnnotationKind, Group, Origin, Renderer, Snippet};
use sasslens::audit::{Finding, Level, Place, Report, Unjudged, Verdict};
use sasslens::wording::some_of;

use super::phrases;
use crate::render::page::{Line, Page, printable, style};
use crate::render::words::counted;

/// Unless all is asked for: the findings of one rule, the kernels of one finding, and the names in a note.
const FINDINGS: usize = 10;
const KERNELS: usize = 6;
const NAMES: usize = 3;
/// Generated code can have very long lines.
const SNIPPET_CHARACTERS: usize = 200;
/// Room for a line number and the `= help: ` before a remark.
const REMARK_MARGIN: usize = 14;

/// `blank` is an empty page, which gives the width.
pub fn diagnostics(blank: &Page, is_colored: bool, report: &Report, shows_all: bool) -> String {
    let most = |usual| if shows_all { usize::MAX } else { usual };
    let renderer = if is_colored { Renderer::styled() } else { Renderer::plain() };
    let renderer = renderer.term_width(blank.room_beside(0).min(2 * SNIPPET_CHARACTERS));
    let mut writer =
        DiagnosticWriter { renderer, room: blank.room_beside(REMARK_MARGIN), text: String::new() };

    // The gravest comes last, where a terminal and a CI log end.
    for alike in report.findings.chunk_by(|a, b| a.rule == b.rule).rev() {
        for finding in alike.iter().take(most(FINDINGS)) {
            writer.finding(finding, most(KERNELS));
        }
        if let Some(text) = left_out(alike.len(), most(FINDINGS)) {
            writer
                .add(Group::with_title(level(&alike[0]).primary_title(text).id(alike[0].rule.code())), None);
        }
    }
    if shows_all {
        for finding in &report.waived {
            writer.finding(finding, usize::MAX);
        }
    }
    for unjudged in report.unjudged.iter().take(most(FINDINGS)) {
        writer.unjudged(unjudged, most(NAMES));
    }
    if let Some(text) = left_out(report.unjudged.len(), most(FINDINGS)) {
        writer.add(Group::with_title(snippets::Level::ERROR.primary_title(text)), None);
    }

    let mut end = blank.clone();
    for note in phrases::notes(report, most(NAMES)) {
        end.hanging(Line::styled("note", style::STRONG).then(": "), Line::plain(note));
    }
    verdict(&mut end, report);
    writer.text + end.text()
}

pub fn verdict(page: &mut Page, report: &Report) {
    let (word, grounds) = phrases::verdict(report);
    let style = if report.verdict == Verdict::Passed { style::GOOD } else { style::BAD };
    page.line(Line::styled(word, style.bold()).then(": ").then(grounds));
}

fn left_out(count: usize, shown: usize) -> Option<String> {
    (count > shown).then(|| format!("{} more; --all shows them", count - shown))
}

fn level(finding: &Finding) -> snippets::Level<'static> {
    match finding.level {
        _ if finding.waiver.is_some() => snippets::Level::NOTE.with_name("waived"),
        Level::Deny => snippets::Level::ERROR,
        Level::Warn | Level::Allow => snippets::Level::WARNING,
    }
}

struct DiagnosticWriter {
    /// The width at which remarks wrap.
    room: usize,
    renderer: Renderer,
    text: String,
}

impl DiagnosticWriter {
    fn add(&mut self, diagnostic: Group, place: Option<&Place>) {
        let mut rendered = self.renderer.render(&[diagnostic]);
        // The renderer gives each snippet a column, and line tables know none.
        if let Some(place) = place {
            let place = printable(&place.to_string());
            rendered = rendered.replacen(&format!("{place}:1"), &place, 1);
        }
        self.text += &rendered;
        self.text += "\n\n";
    }

    fn finding(&mut self, finding: &Finding, most_kernels: usize) {
        let title =
            level(finding).primary_title(printable(&phrases::headline(finding))).id(finding.rule.code());
        let mut group = Group::with_title(title);
        let mut detail = phrases::cause_detail(finding);
        if let Some(place) = &finding.place {
            let (path, line) = (printable(&place.path), place.line as usize);
            group = match &place.text {
                Some(text) => {
                    let code = printable(&phrases::cut(text.trim(), SNIPPET_CHARACTERS).replace('\t', " "));
                    let first_character = 0..code.chars().next().map_or(0, char::len_utf8);
                    let mark =
                        AnnotationKind::Primary.span(first_character).label(detail.take().map(printable));
                    group.element(Snippet::source(code).path(path).line_start(line).annotation(mark))
                }
                None => group.element(Origin::path(path).line(line)),
            };
        }
        if let Some(detail) = detail {
            group = group.element(self.remark(Some("cause"), detail));
        }
        if let Some(values) = phrases::values(finding) {
            group = group.element(self.remark(None, values));
        }
        if let Some(places) = phrases::inlined_at(finding) {
            group = group.element(self.remark(Some("inlined at"), &places));
        }

        let (rows, others) = phrases::kernel_rows(finding, most_kernels);
        let width = |name: &str| Line::plain(name).width();
        let widest = rows.iter().map(|(name, _)| width(name)).max().unwrap_or(0);
        for (name, figures) in rows {
            let padding = " ".repeat(widest - width(&name) + 2);
            group = group.element(self.remark(None, &format!("{name}{padding}{figures}")));
        }
        if others > 0 {
            group = group.element(self.remark(None, &format!("and {}", counted(others, "other kernel"))));
        }
        let last = match &finding.waiver {
            Some(reason) => self.remark(Some("reason"), &reason.replace('\n', " ")),
            None => self.remark(Some("help"), &finding.help),
        };
        self.add(group.element(last), finding.place.as_ref());
    }

    fn unjudged(&mut self, unjudged: &Unjudged, most_names: usize) {
        let mut group =
            Group::with_title(snippets::Level::ERROR.primary_title(printable(&phrases::unjudged(unjudged))));
        let mut help = unjudged.help.clone();
        if !unjudged.kernels.is_empty() {
            group = group
                .element(self.remark(None, &some_of(phrases::short_names(&unjudged.kernels), most_names)));
            help += ", or waive or allow these rules";
        }
        self.add(group.element(self.remark(Some("help"), &help)), None);
    }

    /// The renderer passes a remark on as it is, so a page cleans and wraps it first.
    fn remark(&self, title: Option<&'static str>, text: &str) -> snippets::Message<'static> {
        let mut page = Page::new(Some(self.room), false);
        page.line(Line::plain(text));
        snippets::Level::NOTE.with_name(title).message(page.text().trim_end().to_owned())
    }
}
