//! The state of the backward analysis: which registers are live, and under which conditions on predicates.
//!
//! After `@P0 MOV R4, …; @P0 ST …, R4`, R4 is live before the store only if P0 holds. The move then ends that
//! life, though it is guarded, because it writes R4 in every thread that will read it.

use super::conditions::{ALWAYS, PredicateConditions, opposite};
use crate::model::RegisterSet;

#[derive(Default, PartialEq)]
pub(super) struct LiveSet {
    pub live: RegisterSet,
    /// Single conditions, each with the registers that are live only where it holds.
    only_if: Vec<(PredicateConditions, RegisterSet)>,
}

impl LiveSet {
    pub fn always(live: RegisterSet) -> Self {
        Self { live, only_if: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.live = RegisterSet::EMPTY;
        self.only_if.clear();
    }

    /// Becomes what is live into a successor, which is reached only `when`.
    pub fn take_over(&mut self, successor: &Self, when: PredicateConditions) {
        self.live = successor.live;
        self.only_if.clone_from(&successor.only_if);
        if when != ALWAYS {
            self.narrow(self.live, when);
        }
    }

    /// Adds what is live on another path. A register that is live on both keeps the conditions that they share.
    pub fn join(&mut self, other: &Self) {
        let only_theirs = other.live - self.live;
        for (condition, registers) in &mut self.only_if {
            *registers -= other.live - other.live_only_if(*condition);
        }
        for &(condition, registers) in &other.only_if {
            self.add_condition(registers & only_theirs, condition);
        }
        self.live |= only_theirs;
    }

    /// Makes equal sets compare equal.
    pub fn tidy(&mut self) {
        self.only_if.retain(|(_, registers)| !registers.is_empty());
        self.only_if.sort_unstable_by_key(|&(condition, _)| condition);
    }

    /// The conditions under which some register is live.
    pub fn conditions(&self) -> PredicateConditions {
        self.only_if.iter().fold(0, |all, (condition, _)| all | condition)
    }

    /// Steps back over something that runs if `guard` holds. It reads, and then writes registers and predicates.
    #[inline(always)]
    pub fn step_back(
        &mut self,
        reads: RegisterSet,
        writes: RegisterSet,
        changed: PredicateConditions,
        guard: PredicateConditions,
    ) {
        if changed != 0 {
            self.only_if.retain(|(condition, _)| condition & changed == 0);
        }
        if guard == ALWAYS {
            self.drop_conditions_of(reads | writes);
            self.live = (self.live - writes) | reads;
            return;
        }
        // Before a write, the old value is live only where the write does not happen.
        self.narrow(writes, opposite(guard));
        for (condition, registers) in &mut self.only_if {
            if *condition != guard {
                *registers -= reads;
            }
        }
        self.add_condition(reads - self.live, guard);
        self.live |= reads;
    }

    /// Unguarded instructions have read or written these, so each is now dead or live whatever the predicates say.
    #[inline]
    pub fn drop_conditions_of(&mut self, touched: RegisterSet) {
        for (_, registers) in &mut self.only_if {
            *registers -= touched;
        }
    }

    /// These are live only if `condition` holds too. Where that is a contradiction, they are dead.
    #[inline(always)]
    fn narrow(&mut self, registers: RegisterSet, condition: PredicateConditions) {
        let dead = registers & self.live_only_if(opposite(condition));
        self.live -= dead;
        self.drop_conditions_of(dead);
        self.add_condition(registers & self.live, condition);
    }

    #[inline]
    fn live_only_if(&self, condition: PredicateConditions) -> RegisterSet {
        let entry = self.only_if.iter().find(|(known, _)| *known == condition);
        entry.map_or(RegisterSet::EMPTY, |&(_, registers)| registers)
    }

    #[inline]
    fn add_condition(&mut self, registers: RegisterSet, condition: PredicateConditions) {
        if registers.is_empty() {
            return;
        }
        match self.only_if.iter_mut().find(|(known, _)| *known == condition) {
            Some((_, known)) => *known |= registers,
            None => self.only_if.push((condition, registers)),
        }
    }
}
