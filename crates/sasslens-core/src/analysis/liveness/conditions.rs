//! Statements that a predicate is true or false, as bits.

use crate::model::{Effects, Guard};

/// A bit for each predicate being true, as in [`Effects::written_predicates`], and from bit 16 for its being false.
pub(super) type PredicateConditions = u32;

/// The condition of an instruction or an edge with no guard.
pub(super) const ALWAYS: PredicateConditions = 0;
pub(super) const ALL_CONDITIONS: PredicateConditions = u32::MAX;

#[inline]
pub(super) fn condition_of(guard: Option<Guard>) -> PredicateConditions {
    let Some(guard) = guard else { return ALWAYS };
    let is_true = u32::from(Effects::predicate_bit(guard.file, guard.predicate));
    if guard.negated { opposite(is_true) } else { is_true }
}

#[inline]
pub(super) fn opposite(condition: PredicateConditions) -> PredicateConditions {
    condition.rotate_left(16)
}

/// The conditions that may no longer hold once an instruction has written its predicates.
#[inline]
pub(super) fn changed_by(effects: &Effects) -> PredicateConditions {
    let are_true = u32::from(effects.written_predicates);
    are_true | opposite(are_true)
}
