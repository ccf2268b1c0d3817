//! The calls of one function, with the values held across each and what each means for the peak.

use std::cmp::Reverse;

use crate::explain::{Value, ValueKind, Values};
use crate::listing::{CallGroup, call_groups};
use crate::model::Function;
use crate::source::Sources;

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
pub fn explain_calls(function: &Function, sources: &Sources, grouping: Grouping) -> Vec<Explained> {
    let values = Values::new(function, sources);
    let explain = |group: CallGroup| {
        let call = group.highest(function);
        let mut held = values.at(call.index);
        held.retain(|value| !matches!(value.kind, ValueKind::Callee(_)));
        let sets_peak = function.peak().is_some() && function.count_at(call.index) == function.peak();
        let peak_outside = match function.routine_of(call.index) {
            0 if sets_peak => function.peak_outside(|index| {
                function.call_at(index).is_some_and(|call| group.members.contains(&call))
            }),
            0 => function.peak(),
            _ => None,
        };
        Explained { held, sets_peak, peak_outside, group }
    };
    let groups = match grouping {
        Grouping::Each => (0..function.calls.len()).map(|call| CallGroup { members: vec![call] }).collect(),
        Grouping::Alike => call_groups(function, 0..function.calls.len()),
    };
    let mut all: Vec<Explained> = groups.into_iter().map(explain).collect();
    all.sort_by_key(|each| {
        let index = each.group.highest(function).index;
        (function.routine_of(index) > 0, Reverse(function.count_at(index)))
    });
    all
}
