//! Calls that a reader would count as one: the same callee, from the same place.

use std::cmp::Reverse;

use crate::model::{CallSite, SassFunction};

pub struct CallGroup {
    /// Positions in the function's calls, the one with the highest peak first.
    pub members: Vec<usize>,
}

impl CallGroup {
    pub fn highest<'a>(&self, function: &'a SassFunction) -> &'a CallSite {
        &function.calls[self.members[0]]
    }

    pub fn instructions(&self, function: &SassFunction) -> impl Iterator<Item = usize> + Clone {
        self.members.iter().map(|&call| function.calls[call].index)
    }
}

/// The groups in the order of their first calls.
pub fn call_groups(function: &SassFunction, calls: impl Iterator<Item = usize>) -> Vec<CallGroup> {
    let (mut groups, mut known) = (Vec::<CallGroup>::new(), rustc_hash::FxHashMap::default());
    for position in calls {
        let call = &function.calls[position];
        let key = (
            call.cause,
            Vec::from_iter(
                call.callees.iter().filter(|_| !call.is_hidden()).map(|callee| &callee.name.short),
            ),
            function.frames.innermost_at(call.index),
            function.routine_of(call.index),
        );
        let group = *known.entry(key).or_insert_with(|| {
            groups.push(CallGroup { members: Vec::new() });
            groups.len() - 1
        });
        groups[group].members.push(position);
    }
    let peak = |&call: &usize| Reverse(function.calls[call].pressure.map(|pressure| pressure.peak));
    groups.iter_mut().for_each(|group| group.members.sort_by_key(peak));
    groups
}
