//! The source lines that a page shows, each once however many functions have it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::KernelDetails;
use crate::source::Source;

/// Every source file of the functions that have their code on a page, by its recorded path.
#[derive(Default)]
pub struct Excerpts(pub BTreeMap<String, Excerpt>);

/// The part of one file that a page shows.
#[derive(Default)]
pub struct Excerpt {
    /// `None` if it was not found, or not asked for.
    pub source: Option<Arc<Source>>,
    pub lines: BTreeSet<u32>,
}

impl Excerpts {
    pub(super) fn of(kernel: &KernelDetails) -> Self {
        let mut excerpts = Self::default();
        for shown in kernel.unfolded.iter().chain([&kernel.folded]) {
            for (copy, text) in shown.tree.copies.iter().zip(&shown.texts) {
                excerpts.add_lines(
                    copy.file.path.clone(),
                    text.source.clone(),
                    text.extent.iter().cloned().flatten(),
                );
            }
        }
        excerpts
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (path, excerpt) in other.0 {
            self.add_lines(path, excerpt.source, excerpt.lines);
        }
    }

    fn add_lines(&mut self, path: String, source: Option<Arc<Source>>, lines: impl IntoIterator<Item = u32>) {
        let excerpt = self.0.entry(path).or_default();
        excerpt.source = excerpt.source.take().or(source);
        excerpt.lines.extend(lines);
    }
}
