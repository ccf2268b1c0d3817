//! The source lines that a page shows, each once however many functions have it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Lines;
use crate::source::Source;

/// By recorded path.
#[derive(Default)]
pub struct Excerpts(pub BTreeMap<String, Excerpt>);

pub struct Excerpt {
    pub source: Arc<Source>,
    pub lines: BTreeSet<u32>,
}

impl Excerpts {
    pub(super) fn of(lines: &Lines) -> Self {
        let mut excerpts = Self::default();
        for body in &lines.bodies {
            let Some(source) = &body.source else { continue };
            excerpts.add(body.file.path.clone(), source, body.extent.iter().cloned().flatten());
        }
        excerpts
    }

    pub(super) fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(path, excerpt)| self.add(path, &excerpt.source, excerpt.lines));
    }

    fn add(&mut self, path: String, source: &Arc<Source>, lines: impl IntoIterator<Item = u32>) {
        let new = || Excerpt { source: source.clone(), lines: BTreeSet::new() };
        self.0.entry(path).or_insert_with(new).lines.extend(lines);
    }
}
