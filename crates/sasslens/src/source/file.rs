//! One source file, with an outline that is parsed when first asked for.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use super::outline::{Highlight, Outline};

pub struct Source {
    /// Where it was found. `None` if it came out of a recording.
    pub found_at: Option<PathBuf>,
    /// The same, if that is neither where it was compiled nor where the user said to look. Whoever shows it says so.
    pub guessed_path: Option<String>,
    /// Unix seconds.
    pub(super) saved_at: Option<u64>,
    text: String,
    lines: Vec<Range<usize>>,
    is_python: bool,
    outline: OnceLock<Outline>,
}

impl Source {
    pub fn new(recorded_path: &str, bytes: &[u8], found_at: Option<PathBuf>) -> Self {
        let text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut start = 0;
        let lines = text.split_terminator('\n').map(|line| {
            start += line.len() + 1;
            start - line.len() - 1..start - 1
        });
        let saved = found_at
            .as_ref()
            .and_then(|path| path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok());
        Self {
            saved_at: saved.map(|saved| saved.as_secs()),
            found_at,
            guessed_path: None,
            lines: lines.collect(),
            text,
            is_python: is_python(recorded_path),
            outline: OnceLock::new(),
        }
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::parse(&self.text, self.is_python))
    }

    /// Lines count from 1.
    pub fn line(&self, number: u32) -> Option<&str> {
        self.bytes_of(number).map(|bytes| &self.text[bytes])
    }

    fn bytes_of(&self, number: u32) -> Option<Range<usize>> {
        self.lines.get((number as usize).checked_sub(1)?).cloned()
    }

    /// A line in pieces, each with its highlight.
    pub fn highlighted(&self, number: u32) -> Vec<(&str, Option<Highlight>)> {
        let Some(line) = self.bytes_of(number) else { return Vec::new() };
        let highlights = &self.outline().highlights;
        let from_here = &highlights[highlights.partition_point(|(bytes, _)| bytes.end <= line.start)..];
        let (mut pieces, mut at) = (Vec::new(), line.start);
        for (bytes, highlight) in from_here.iter().take_while(|(bytes, _)| bytes.start < line.end) {
            let (start, end) = (bytes.start.max(at), bytes.end.min(line.end));
            if let (Some(plain), Some(marked)) = (self.text.get(at..start), self.text.get(start..end)) {
                pieces.extend([(plain, None), (marked, Some(*highlight))]);
                at = end;
            }
        }
        pieces.push((&self.text[at..line.end], None));
        pieces.retain(|(text, _)| !text.is_empty());
        pieces
    }

    /// False for a blank line, a comment, or a line past the end.
    pub fn has_code(&self, number: u32) -> bool {
        self.code_of(number).any(|text| !text.trim().is_empty())
    }

    fn code_of(&self, number: u32) -> impl Iterator<Item = &str> {
        let pieces = self.highlighted(number).into_iter();
        pieces.filter(|&(_, highlight)| highlight != Some(Highlight::Comment)).map(|(text, _)| text)
    }
}

pub(crate) fn is_python(path: &str) -> bool {
    path.ends_with(".py")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::outline::Highlight::{Comment, Keyword, Number, String, Type};

    fn assert_highlights(path: &str, line: &str, expected: &[(&str, Highlight)]) {
        let source = Source::new(path, line.as_bytes(), None);
        let pieces = source.highlighted(1).into_iter();
        let marked: Vec<_> = pieces.filter_map(|(text, highlight)| Some((text, highlight?))).collect();
        assert_eq!(marked, expected);
    }

    #[test]
    fn cuda_is_highlighted() {
        assert_highlights(
            "k.cu",
            r#"__global__ void k(Vec3 v) { if (true) f("for", 1.f); } // if"#,
            &[
                ("__global__", Keyword),
                ("void", Type),
                ("Vec3", Type),
                ("if", Keyword),
                ("true", Number),
                ("\"for\"", String),
                ("1.f", Number),
                ("// if", Comment),
            ],
        );
    }

    #[test]
    fn python_is_highlighted() {
        assert_highlights(
            "k.py",
            "def k(n: int): return f('for', 2) # if",
            &[
                ("def", Keyword),
                ("int", Type),
                ("return", Keyword),
                ("'for'", String),
                ("2", Number),
                ("# if", Comment),
            ],
        );
    }
}
