//! Tells whether a line's register pressure is its own.
//!
//! A line is shown with the highest count of its instructions. The scheduler often moves a few of them in among
//! another line's, and the line then seems to need what that one does.

use std::collections::BTreeMap;

use super::{FrameTree, LineId};
use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::model::Location;

/// A smaller rise above the typical count is not worth a note.
const LEAST_RISE: u16 = 2 * ALLOCATION_STEP;
/// The high instructions are few if they are at most one in this many.
const FEW: usize = 4;
/// How many instructions on each side of one are its neighbours.
const REACH: usize = 4;

/// A line whose highest count comes from a few instructions that were scheduled among another line's.
#[derive(Clone, Debug)]
pub struct BorrowedPeak {
    /// The line's instructions that are within an allocation step of its highest count.
    pub high: usize,
    /// All of its instructions, inlined ones included.
    pub instructions: usize,
    /// The median count over those.
    pub typical: u16,
    /// The line that most neighbours of the high ones come from.
    pub among: Location,
}

impl FrameTree<'_> {
    /// For each line, its instructions and those of all that is inlined there, in order.
    pub fn instructions_with_inlined(&self) -> index_vec::IndexVec<LineId, Vec<usize>> {
        let mut by_line = index_vec::index_vec![Vec::new(); self.lines.len()];
        for index in self.function.code() {
            for line in self.stack(index) {
                by_line[line].push(index);
            }
        }
        by_line
    }

    /// `instructions` are all those of the line at `at`, in order. `None` if its highest count is its own.
    pub fn borrowed_peak(&self, at: &Location, instructions: &[usize]) -> Option<BorrowedPeak> {
        let function = self.function;
        let mut counts: Vec<u16> =
            instructions.iter().filter_map(|&index| function.count_at(index)).collect();
        counts.sort_unstable();
        let (highest, typical) = (*counts.last()?, counts[counts.len() / 2]);
        if highest < typical + LEAST_RISE {
            return None;
        }
        let is_high = |&index: &usize| function.count_at(index) > Some(highest - ALLOCATION_STEP);
        let high: Vec<usize> = instructions.iter().copied().filter(is_high).collect();
        // A call's count is what its callee really needs.
        if high.len() * FEW > counts.len() || high.iter().any(|&index| function.call_at(index).is_some()) {
            return None;
        }
        let (mut others, mut own) = (BTreeMap::<&Location, usize>::new(), 0);
        for &index in &high {
            for neighbour in (index.saturating_sub(REACH)..=index + REACH).filter(|&other| other != index) {
                if instructions.binary_search(&neighbour).is_ok() {
                    own += 1;
                } else if let Some(line) = self.line_beside(neighbour, index, at) {
                    *others.entry(&self.lines[line].at).or_default() += 1;
                }
            }
        }
        let (&among, _) = others.iter().max_by_key(|(_, count)| **count)?;
        let peak =
            BorrowedPeak { high: high.len(), instructions: counts.len(), typical, among: among.clone() };
        (others.values().sum::<usize>() > own).then_some(peak)
    }

    /// The line of `neighbour` in the innermost function that it shares with the line `at` of instruction `index`.
    fn line_beside(&self, neighbour: usize, index: usize, at: &Location) -> Option<LineId> {
        let own = self.stack(index).find(|&line| self.lines[line].at == *at);
        let mut copies = self.chain(own).map(|line| self.lines[line].copy);
        copies.find_map(|copy| self.stack(neighbour).find(|&line| self.lines[line].copy == copy))
    }
}
