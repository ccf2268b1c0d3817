//! The files that people edit, and errors that point into them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::error::{AuditError, Result};
use crate::error::Error;

/// As much of a line, or of a word in it, as an error repeats.
const QUOTED_CHARACTERS: usize = 120;

pub fn read(path: &Path, limit: u64) -> Result<String> {
    let (file, mut bytes) = (path.display().to_string(), Vec::new());
    let too_large = || AuditError::TooLarge { file: file.clone(), limit };
    if path.metadata().is_ok_and(|metadata| metadata.len() > limit) {
        return Err(too_large());
    }
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::reading(path, cause))?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    String::from_utf8(bytes).map_err(|_| AuditError::NotText { file })
}

pub struct Text<'a> {
    pub file: &'a str,
    pub text: &'a str,
}

impl<'a> Text<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Self {
        Self { file, text: text.trim_start_matches('\u{feff}') }
    }

    /// Lines count from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        1 + memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset.min(self.text.len())]).count()
    }

    pub fn line(&self, number: usize) -> &'a str {
        self.text.lines().nth(number - 1).unwrap_or_default()
    }

    pub fn error_on(&self, number: usize, problem: &str) -> AuditError {
        let text = quoted(self.line(number).trim()).replace('\t', " ");
        AuditError::BadLine { file: self.file.into(), line: number, problem: problem.into(), text }
    }
}

fn quoted(text: &str) -> String {
    text.chars().take(QUOTED_CHARACTERS).collect()
}

/// Says that a word is unknown, and what was probably meant.
pub fn unknown<'a>(what: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let (word, known) = (quoted(word), known.into_iter().collect::<Vec<_>>());
    let plain = |text: &str| text.to_lowercase().replace('-', "_");
    let likeness = |known: &str| {
        let (word, known) = (plain(&word), plain(known));
        let is_inside = word.len().min(known.len()) >= 4 && (word.contains(&known) || known.contains(&word));
        strsim::jaro_winkler(&word, &known).max(if is_inside { 0.9 } else { 0.0 })
    };
    let nearest = known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest.filter(|nearest| likeness(nearest) > 0.8) {
        Some(nearest) => format!("unknown {what} `{word}`; did you mean `{nearest}`?"),
        None => format!("unknown {what} `{word}`; use one of {}", known.join(", ")),
    }
}
