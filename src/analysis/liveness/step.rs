//! What an instruction does to general registers and to facts about predicates, as sets.
//!
//! The analysis passes over an instruction several times, so its operands are read once, here.

use crate::model::{Access, Guard, Instruction, RegisterFile, RegisterSet};

/// Facts about predicates, two bits a predicate: it is true, it is false.
pub(super) type Facts = u32;
/// The fact of an instruction or an edge with no guard.
pub(super) const ALWAYS: Facts = 0;
pub(super) const ALL_FACTS: Facts = u32::MAX;
const TRUE_BITS: Facts = 0x5555_5555;

fn both_facts(file: RegisterFile, predicate: u8) -> Facts {
    0b11 << (2 * (predicate & 7) + if file == RegisterFile::UniformPredicate { 16 } else { 0 })
}

pub(super) fn fact_of(guard: Option<Guard>) -> Facts {
    guard.map_or(ALWAYS, |guard| {
        both_facts(guard.file, guard.predicate) & if guard.negated { !TRUE_BITS } else { TRUE_BITS }
    })
}

pub(super) fn opposite(fact: Facts) -> Facts {
    (fact & TRUE_BITS) << 1 | (fact >> 1) & TRUE_BITS
}

#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    pub guard: Facts,
    /// Those that no longer hold once it has written its predicates.
    pub changed_facts: Facts,
    pub never_runs: bool,
}

impl Step {
    pub fn of_all(instructions: &[Instruction]) -> Vec<Self> {
        let mut steps = vec![Self::default(); instructions.len()];
        steps.iter_mut().zip(instructions).for_each(|(step, instruction)| step.fill(instruction));
        steps
    }

    #[inline]
    fn fill(&mut self, instruction: &Instruction) {
        self.guard = fact_of(instruction.guard);
        self.never_runs = instruction.guard.is_some_and(Guard::is_never);
        // Branches on the kind of an operand would mostly be mispredicted.
        for operand in &instruction.operands {
            let is_written = operand.access == Access::Write;
            let set = if is_written { &mut self.writes } else { &mut self.reads };
            set.insert_range(operand.first, operand.count * u8::from(operand.file == RegisterFile::General));
            // A predicate operand is always one predicate.
            let is_predicate =
                matches!(operand.file, RegisterFile::Predicate | RegisterFile::UniformPredicate);
            self.changed_facts |=
                both_facts(operand.file, operand.first) * u32::from(is_written & is_predicate);
        }
    }
}
