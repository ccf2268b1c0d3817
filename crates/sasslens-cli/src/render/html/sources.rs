//! The page's source text, with its highlighting.

use sasslens::report::Excerpts;
use sasslens::source::{Highlight, Source};
use serde::Serialize;

/// Generated code can have a whole table on one line.
const LONGEST_LINE: usize = 400;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct PageSourceFile<'a> {
    path: &'a str,
    lines: Vec<PageSourceLine>,
}

/// Its number, its text, and the start, end and kind of each highlight, counted in UTF-16 as a script does.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PageSourceLine(u32, String, Vec<(usize, usize, char)>);

pub(super) fn files(excerpts: &Excerpts) -> Vec<PageSourceFile<'_>> {
    let mut files = Vec::new();
    for (path, excerpt) in &excerpts.0 {
        let Some(source) = &excerpt.source else { continue };
        let lines = excerpt.lines.iter().filter_map(|&number| line(source, number)).collect();
        files.push(PageSourceFile { path, lines });
    }
    files
}

fn line(source: &Source, number: u32) -> Option<PageSourceLine> {
    let whole = source.line(number)?;
    let (kept, rest) =
        whole.split_at(whole.char_indices().nth(LONGEST_LINE).map_or(whole.len(), |(at, _)| at));
    let (mut highlights, mut end, length) = (Vec::new(), 0, kept.encode_utf16().count());
    for (text, highlight) in source.highlighted(number) {
        let start = end;
        end = length.min(start + text.encode_utf16().count());
        highlights.extend(highlight.filter(|_| start < end).map(|highlight| (start, end, letter(highlight))));
    }
    let cut = if rest.is_empty() { "" } else { " … (the rest of this line was left out)" };
    Some(PageSourceLine(number, format!("{kept}{cut}"), highlights))
}

fn letter(highlight: Highlight) -> char {
    match highlight {
        Highlight::Comment => 'c',
        Highlight::Keyword => 'k',
        Highlight::Number => 'n',
        Highlight::String => 's',
        Highlight::Type => 't',
    }
}
