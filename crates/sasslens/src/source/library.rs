//! Tells library code from the user's own, by its path.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

static KNOWN: LazyLock<RegexSet> = LazyLock::new(|| {
    let lines = include_str!("../../../../grammars/libraries.txt").lines();
    RegexSet::new(lines.filter(|line| !line.is_empty() && !line.starts_with('#')))
        .expect("grammars/libraries.txt is valid")
});

/// The user's corrections to the built-in list.
#[derive(Clone, Default)]
pub struct Libraries {
    pub more: Vec<Regex>,
    pub own: Vec<Regex>,
}

impl Libraries {
    pub fn contain(&self, path: &str) -> bool {
        let any = |patterns: &[Regex]| patterns.iter().any(|pattern| pattern.is_match(path));
        !any(&self.own) && (any(&self.more) || !path.ends_with(".cu") && KNOWN.is_match(path))
    }
}
