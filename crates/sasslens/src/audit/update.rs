//! Writes a build into a baseline that exists already.

use rustc_hash::FxHashSet;

use super::pairing::{self, Archs};
use super::snapshot::Snapshot;
use crate::{Filter, Session};

/// A baseline after an update.
pub struct Updated {
    /// What to write.
    pub baseline: Snapshot,
    /// The names of the entries that are gone, since the input no longer has their kernels.
    pub dropped: Vec<String>,
}

impl Snapshot {
    /// Replaces the entries that `filter` selects by `build`, the session's snapshot. Entries that a filter leaves
    /// out stay, and so do those that a recording does not hold. A kernel keeps the launch that was given for it.
    pub fn updated(&self, build: &Self, session: &Session, filter: &Filter) -> Updated {
        let selected = self.selected(filter, build);
        let pairs = pairing::pair(selected, build.kernels.iter().collect(), &[], Archs::Same);

        let mut baseline = Self { kernels: Vec::new(), compilers: build.compilers.clone() };
        let mut replaced = FxHashSet::default();
        for &(old, new) in &pairs.paired {
            let mut kernel = new.clone();
            kernel.given = new.given.or(old.given);
            baseline.kernels.push(kernel);
            replaced.insert(std::ptr::from_ref(old));
        }
        let unpaired_new = pairs.ambiguous.iter().flat_map(|(_, new)| new).chain(&pairs.added);
        baseline.kernels.extend(unpaired_new.map(|&kernel| kernel.clone()));

        let mut dropped = Vec::new();
        for &old in pairs.ambiguous.iter().flat_map(|(old, _)| old).chain(&pairs.removed) {
            if Self::is_expected(old, session, filter) {
                dropped.push(old.label());
                replaced.insert(std::ptr::from_ref(old));
            }
        }
        if replaced.len() < self.kernels.len() {
            baseline.kernels.extend(
                self.kernels.iter().filter(|&old| !replaced.contains(&std::ptr::from_ref(old))).cloned(),
            );
            baseline.compilers.extend(self.compilers.iter().cloned());
        }
        baseline.sort();
        Updated { baseline, dropped }
    }
}
