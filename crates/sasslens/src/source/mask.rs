//! Hides decoration macros from the parser, without moving anything.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexSet, RegexSetBuilder};
use rustc_hash::FxHashMap;

const MACROS: &str = include_str!("../../../../grammars/macros.txt");

#[derive(Clone, Copy)]
enum Mask {
    Lambda,
    Call,
    Word,
}

static PATTERNS: LazyLock<(RegexSet, Vec<Mask>)> = LazyLock::new(|| {
    let (mut patterns, mut masks, mut mask) = (Vec::new(), Vec::new(), Mask::Word);
    for line in MACROS.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line {
            "[lambda]" => mask = Mask::Lambda,
            "[call]" => mask = Mask::Call,
            "[word]" => mask = Mask::Word,
            _ => {
                patterns.push(format!("^(?:{line})$"));
                masks.push(mask);
            }
        }
    }
    (RegexSetBuilder::new(patterns).unicode(false).build().expect("grammars/macros.txt is valid"), masks)
});

/// Directives and comments are skipped whole. Of words, only those that can be macros are looked at.
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)^[ \t]*#(?:[^\n]*\\\r?\n)*[^\n]*|//[^\n]*|/\*(?s:.*?)\*/|\b[A-Z_]\w+")
        .expect("the pattern is valid")
});

/// The text to parse, and the stretches of it that were masked.
pub(crate) fn mask(text: &str) -> (Vec<u8>, Vec<Range<usize>>) {
    let (patterns, masks) = &*PATTERNS;
    let mut masked = text.as_bytes().to_vec();
    let mut known = FxHashMap::default();
    let mut stretches = Vec::new();
    for token in TOKENS.find_iter(text.as_bytes()) {
        let word = token.as_bytes();
        if word.trim_ascii_start().starts_with(b"#pragma") {
            // A pragma between `for (...)` and its body, or before an `else`, breaks the statement.
            blank(&mut masked[token.range()]);
            stretches.push(token.range());
        }
        if !word[0].is_ascii_uppercase() && word[0] != b'_' {
            continue;
        }
        let Some(mask) =
            *known.entry(word).or_insert_with(|| patterns.matches(word).iter().next().map(|at| masks[at]))
        else {
            continue;
        };
        let end = token.end() + if let Mask::Call = mask { parentheses(&masked[token.end()..]) } else { 0 };
        blank(&mut masked[token.start()..end]);
        if let Mask::Lambda = mask {
            masked[token.start()..token.start() + 3].copy_from_slice(b"[=]");
        }
        stretches.push(token.start()..end);
    }
    (masked, stretches)
}

impl super::Source {
    /// The syntax tree of CUDA source, for whoever needs more than its outline.
    pub(crate) fn syntax_tree(text: &str) -> Option<tree_sitter::Tree> {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&tree_sitter_cuda::LANGUAGE.into()).ok()?;
        parser.parse(mask(text).0, None)
    }
}

fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// The length of the balanced parentheses that `text` starts with, if it does.
fn parentheses(text: &[u8]) -> usize {
    if !text.trim_ascii_start().starts_with(b"(") {
        return 0;
    }
    let mut depth = 0;
    let closes = |&byte: &u8| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        byte == b')' && depth == 0
    };
    text.iter().take(4096).position(closes).map_or(0, |last| last + 1)
}
