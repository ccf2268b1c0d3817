//! What an instruction does to general registers and to facts about predicates, as sets.
//!
//! The analysis passes over an instruction several times, so its operands are read once, here.

use crate::model::{Direction, Guard, Instruction, Operand, RegisterFile, RegisterSet};

/// Facts about predicates, two bits a predicate: it is true, it is false.
pub(super) type PredicateConditions = u32;
/// The fact of an instruction or an edge with no guard.
pub(super) const ALWAYS: PredicateConditions = 0;
pub(super) const ALL_CONDITIONS: PredicateConditions = u32::MAX;
const TRUE_BITS: PredicateConditions = 0x5555_5555;

fn both_facts(file: RegisterFile, predicate: u8) -> PredicateConditions {
    0b11 << (2 * (predicate & 7) + if file == RegisterFile::UniformPredicate { 16 } else { 0 })
}

pub(super) fn fact_of(guard: Option<Guard>) -> PredicateConditions {
    guard.map_or(ALWAYS, |guard| {
        both_facts(guard.file, guard.predicate) & if guard.negated { !TRUE_BITS } else { TRUE_BITS }
    })
}

pub(super) fn opposite(fact: PredicateConditions) -> PredicateConditions {
    (fact & TRUE_BITS) << 1 | (fact >> 1) & TRUE_BITS
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    /// With the stack pointer, which is always live.
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    pub guard: PredicateConditions,
    /// Those that no longer hold once it has written its predicates.
    pub changed_conditions: PredicateConditions,
    pub never_runs: bool,
}

impl Step {
    pub fn of_all(instructions: &[Instruction]) -> Vec<Self> {
        let mut steps = Vec::with_capacity(instructions.len());
        for (index, instruction) in instructions.iter().enumerate() {
            steps.push(Self {
                reads: RegisterSet::STACK_POINTER,
                writes: RegisterSet::EMPTY,
                guard: fact_of(instruction.guard),
                changed_conditions: 0,
                never_runs: instruction.guard.is_some_and(Guard::is_never),
            });
            instruction.operands.iter().for_each(|&operand| steps[index].add(operand));
        }
        steps
    }

    #[inline]
    fn add(&mut self, Operand { file, access, first, count }: Operand) {
        match (file, access) {
            (RegisterFile::General, _) => {
                let set = if access == Direction::Write { &mut self.writes } else { &mut self.reads };
                set.insert_range(first, count);
            }
            // Such an operand is always one predicate.
            (RegisterFile::Predicate | RegisterFile::UniformPredicate, Direction::Write) => {
                self.changed_conditions |= both_facts(file, first);
            }
            _ => {}
        }
    }
}
