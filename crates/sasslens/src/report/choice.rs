//! Which functions get more than a row. The limits count work and not time, so a page is the same everywhere.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::audit::{self, Level};
use crate::model::Arch;
use crate::summary::Summary;

pub const USUAL_FUNCTIONS: usize = 500;
pub const USUAL_INSTRUCTIONS: usize = 150_000;

#[derive(Clone, Copy)]
pub enum Choice {
    /// As many as keep the page small enough to send.
    Usual,
    /// This many, however large they are.
    First(usize),
}

impl Choice {
    /// Positions in `ranked`, the most deserving first.
    pub(super) fn among(self, ranked: &[Summary], audit: Option<&audit::Report>) -> Vec<usize> {
        let (most, mut room) = match self {
            Self::Usual => (USUAL_FUNCTIONS, USUAL_INSTRUCTIONS),
            Self::First(count) => (count, usize::MAX),
        };
        let mut rows: Vec<usize> = (0..ranked.len()).collect();
        let levels = gravest_levels(audit);
        rows.sort_by_cached_key(|&row| Reverse(levels.get(&(&*ranked[row].symbol, ranked[row].arch))));
        let first = rows.first().copied();
        let fits = |&row: &usize| {
            let size = ranked[row].instruction_count;
            let fits = size <= room || Some(row) == first;
            room -= if fits { size.min(room) } else { 0 };
            fits
        };
        rows.into_iter().filter(fits).take(most).collect()
    }
}

fn gravest_levels(audit: Option<&audit::Report>) -> FxHashMap<(&str, Arch), Level> {
    // Errors come first in a report, and the last entry for a key is the one that stays.
    let findings = audit.into_iter().flat_map(|audit| audit.findings.iter().rev());
    let levels =
        findings.flat_map(|finding| finding.kernels.iter().map(|each| (&each.kernel, finding.level)));
    levels.filter_map(|(kernel, level)| Some(((kernel.symbol.as_deref()?, kernel.arch), level))).collect()
}
