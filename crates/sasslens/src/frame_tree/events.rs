//! The calls and the waits on each line of a frame tree.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};

use super::waits::{WaitEnd, WaitNote, wait_notes};
use super::{FrameTree, LineId};
use crate::model::{SassFunction, Wait};

/// A wait with a smaller share of its function's samples gets no note under a source line.
const LEAST_PERCENT: u64 = 3;

/// Which instructions count as a line's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Those that stand right there.
    Own,
    /// Those of the functions that are inlined there as well.
    WithInlined,
}

/// What happens on one line.
#[derive(Clone, Default)]
pub struct LineEvents {
    /// Positions in the function's calls, in order.
    pub calls: Vec<usize>,
    /// The waits whose waiter is on this line.
    pub waits: Vec<Wait>,
    /// The waits of other lines whose producer is on this one.
    pub waited_for: Vec<Wait>,
}

impl LineEvents {
    /// Both ends of the waits that are worth a note under a source line, the largest first.
    pub fn notable_waits(&self, function: &SassFunction) -> Vec<WaitNote> {
        let all = function.samples.as_ref().map_or(0, |samples| samples.count());
        let mut notes = wait_notes(function, &self.waited_for, WaitEnd::Producer);
        notes.extend(wait_notes(function, &self.waits, WaitEnd::Waiter));
        notes.retain(|note| note.samples.saturating_mul(100) >= all.saturating_mul(LEAST_PERCENT));
        notes.sort_by_key(|note| Reverse(note.samples));
        notes
    }
}

impl FrameTree<'_> {
    /// What happens on each line.
    pub fn events(&self, reach: Reach) -> IndexVec<LineId, LineEvents> {
        let depth = if reach == Reach::Own { 1 } else { usize::MAX };
        let lines_of = |instruction: usize| self.stack(instruction).take(depth);
        let mut events = index_vec![LineEvents::default(); self.lines.len()];
        for (position, call) in self.function.calls.iter().enumerate() {
            for line in lines_of(call.index) {
                events[line].calls.push(position);
            }
        }
        for &wait in self.function.samples.iter().flat_map(|samples| &samples.waits) {
            let waiting: Vec<LineId> = lines_of(wait.waiter).collect();
            for &line in &waiting {
                events[line].waits.push(wait);
            }
            for line in lines_of(wait.producer).filter(|line| !waiting.contains(line)) {
                events[line].waited_for.push(wait);
            }
        }
        events
    }
}
