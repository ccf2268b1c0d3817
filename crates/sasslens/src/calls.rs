//! The calls of one function, with the values held across each and what each means for the peak.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::explain::{Value, ValueKind, Values};
use crate::listing::{CallGroup, call_groups};
use crate::model::SassFunction;
use crate::source::Sources;

/// A call, or a group of like calls, with what it costs.
pub struct Explained {
    pub group: CallGroup,
    /// Across the group's highest call, the largest first.
    pub held: Vec<Value>,
    /// Whether the function's peak is reached in the callee.
    pub sets_peak: bool,
    /// The function's peak without these callees. `None` for a call that a callee makes.
    pub peak_outside: Option<u16>,
}

#[derive(Clone, Copy)]
pub enum Grouping {
    Each,
    /// Calls to one callee from one place are explained once.
    Alike,
}

/// The highest first, and the function's own before those that its callees make.
pub fn explain_calls(function: &SassFunction, sources: &Sources, grouping: Grouping) -> Vec<Explained> {
    let (values, peaks) = (Values::new(function, sources), PeaksWithoutCalls::of(function));
    let groups = match grouping {
        Grouping::Each => (0..function.calls.len()).map(|call| CallGroup { members: vec![call] }).collect(),
        Grouping::Alike => call_groups(function, 0..function.calls.len()),
    };
    let mut all = Vec::new();
    for group in groups {
        let index = group.highest(function).index;
        let mut held = values.at(index);
        held.retain(|value| value.identity.kind != ValueKind::Callee);
        let sets_peak = function.peak().is_some() && function.count_at(index) == function.peak();
        let peak_outside = match function.routine_of(index) {
            0 if sets_peak => peaks.without(&group),
            0 => function.peak(),
            _ => None,
        };
        all.push(Explained { group, held, sets_peak, peak_outside });
    }
    all.sort_by_key(|each| {
        let index = each.group.highest(function).index;
        (function.routine_of(index) > 0, Reverse(function.count_at(index)))
    });
    all
}

/// What it takes to tell a function's peak without some of its callees.
struct PeaksWithoutCalls {
    without_callees: Option<u16>,
    /// The count at each of the function's own calls, the highest first, with its position among the calls.
    at_calls: Vec<(u16, usize)>,
}

impl PeaksWithoutCalls {
    fn of(function: &SassFunction) -> Self {
        let own = function.calls.iter().enumerate().filter(|(_, call)| function.routine_of(call.index) == 0);
        let mut at_calls: Vec<(u16, usize)> =
            own.filter_map(|(position, call)| Some((function.count_at(call.index)?, position))).collect();
        at_calls.sort_by_key(|&each| Reverse(each));
        Self { without_callees: function.peak_outside(|index| function.call_at(index).is_some()), at_calls }
    }

    fn without(&self, group: &CallGroup) -> Option<u16> {
        let skipped: FxHashSet<usize> = group.members.iter().copied().collect();
        let highest_other = self.at_calls.iter().find(|(_, call)| !skipped.contains(call));
        self.without_callees.max(highest_other.map(|&(count, _)| count))
    }
}
