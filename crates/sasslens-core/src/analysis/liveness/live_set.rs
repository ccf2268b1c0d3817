//! The state of the backward analysis: which registers are needed, and under which facts about predicates.

use super::step::{ALWAYS, PredicateConditions, opposite};
use crate::model::RegisterSet;

#[derive(Default, PartialEq)]
pub(super) struct LiveSet {
    pub live: RegisterSet,
    /// Single facts, each with the live registers that are needed only where it holds.
    only_if: Vec<(PredicateConditions, RegisterSet)>,
}

impl LiveSet {
    pub fn always(live: RegisterSet) -> Self {
        Self { live, only_if: Vec::new() }
    }

    /// Becomes what a successor needs, which is reached only `when`.
    pub fn take_over(&mut self, successor: &Self, when: PredicateConditions) {
        self.live = successor.live;
        self.only_if.clone_from(&successor.only_if);
        if when != ALWAYS {
            self.narrow(self.live, when);
        }
    }

    /// Adds what another path needs. A register that both need keeps the facts that they share.
    pub fn join(&mut self, other: &Self) {
        let only_theirs = other.live - self.live;
        for (fact, registers) in &mut self.only_if {
            *registers -= other.live - other.needed_only_if(*fact);
        }
        for &(fact, registers) in &other.only_if {
            self.add_fact(registers & only_theirs, fact);
        }
        self.live |= only_theirs;
    }

    /// Makes equal needs compare equal.
    pub fn tidy(&mut self) {
        self.only_if.retain(|(_, registers)| !registers.is_empty());
        self.only_if.sort_unstable_by_key(|&(fact, _)| fact);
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
            self.only_if.retain(|(fact, _)| fact & changed == 0);
        }
        if guard != ALWAYS {
            return self.step_back_under(guard, reads, writes);
        }
        self.only_if.iter_mut().for_each(|(_, registers)| *registers -= reads | writes);
        self.live = (self.live - writes) | reads;
    }

    fn step_back_under(&mut self, guard: PredicateConditions, reads: RegisterSet, writes: RegisterSet) {
        // Before a write the old value is needed only when the write does not happen.
        self.narrow(writes, opposite(guard));
        for (_, registers) in self.only_if.iter_mut().filter(|(fact, _)| *fact != guard) {
            *registers -= reads;
        }
        self.add_fact(reads - self.live, guard);
        self.live |= reads;
    }

    /// These are needed only if `fact` holds too. Where that is a contradiction, they are dead.
    #[inline]
    fn narrow(&mut self, registers: RegisterSet, fact: PredicateConditions) {
        let dead = registers & self.needed_only_if(opposite(fact));
        self.live -= dead;
        self.only_if.iter_mut().for_each(|(_, registers)| *registers -= dead);
        self.add_fact(registers & self.live, fact);
    }

    #[inline]
    fn needed_only_if(&self, fact: PredicateConditions) -> RegisterSet {
        self.only_if
            .iter()
            .find(|(known, _)| *known == fact)
            .map_or(RegisterSet::EMPTY, |&(_, registers)| registers)
    }

    #[inline]
    fn add_fact(&mut self, registers: RegisterSet, fact: PredicateConditions) {
        if registers.is_empty() {
            return;
        }
        match self.only_if.iter_mut().find(|(known, _)| *known == fact) {
            Some((_, known)) => *known |= registers,
            None => self.only_if.push((fact, registers)),
        }
    }
}
