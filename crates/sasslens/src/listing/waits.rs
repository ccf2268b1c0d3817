//! Both ends of the scoreboard stalls that matter: the line that waits, and the line that it waits for.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::{FrameId, Function};

/// Smaller shares of a function's samples are left out.
const LEAST_PERCENT: u64 = 3;

pub struct LineWait {
    /// Whether this line waits for the other end, rather than the other end for this line.
    pub is_waiter: bool,
    /// One of the instructions at the other end.
    pub other: usize,
    /// One of the instructions that were waited for.
    pub producer: usize,
    pub samples: u64,
}

/// A waiter is marked in the first body that has it, and a producer in every one. The largest come first.
pub(super) fn by_line(function: &Function, body_of: &[usize]) -> Vec<(FrameId, LineWait)> {
    let (Some(samples), frames) = (&function.samples, &function.frames) else { return Vec::new() };
    let first_shown =
        |index| frames.chain(frames.innermost_at(index)).min_by_key(|id| (body_of[id.0 as usize], *id));
    let row_of = |id: FrameId| (body_of[id.0 as usize], frames.get(id).at.line);
    let mut ends = BTreeMap::new();
    for wait in &samples.waits {
        let (Some(waiter), Some(made)) = (first_shown(wait.waiter), frames.innermost_at(wait.producer))
        else {
            continue;
        };
        let mut add = |id: FrameId, is_waiter: bool, other: usize, other_row| {
            let new = || (id, LineWait { is_waiter, other, producer: wait.producer, samples: 0 });
            ends.entry((row_of(id), is_waiter, other_row, wait.is_long)).or_insert_with(new).1.samples +=
                wait.samples;
        };
        add(waiter, true, wait.producer, row_of(made));
        let elsewhere = frames.chain(Some(made)).filter(|&id| row_of(id) != row_of(waiter));
        elsewhere.for_each(|id| add(id, false, wait.waiter, row_of(waiter)));
    }
    let mut ends: Vec<_> = ends.into_values().collect();
    ends.retain(|(_, wait)| {
        wait.samples.saturating_mul(100) >= samples.count().saturating_mul(LEAST_PERCENT)
    });
    ends.sort_by_key(|(_, wait)| Reverse(wait.samples));
    ends
}
