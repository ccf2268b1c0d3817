//! The registers that warp-group products (`HGMMA` and its kin) go on using after they are issued.
//!
//! Such a product reads A and writes its accumulators at any time up to the wait for its batch.

use super::RoutineBody;
use crate::model::RegisterFile::General;
use crate::model::{Instruction, OpcodeClass, RegisterSet, Role};

/// The registers of the open batch, then of the closed ones from the newest. A wait can spare seven batches, so
/// all older ones share the last place.
#[derive(Clone, Copy, Default, PartialEq)]
struct Batches([RegisterSet; 9]);

impl Batches {
    fn step_over(&mut self, instruction: &Instruction) {
        match instruction.role() {
            Role::GroupProduct { closes_batch } => {
                self.0[0] |= instruction.reads(General) | instruction.writes(General);
                if closes_batch {
                    let [.., older, oldest] = &mut self.0;
                    *older |= std::mem::take(oldest);
                    self.0.rotate_right(1);
                }
            }
            Role::GroupWait { spared } if instruction.guard.is_none() => {
                self.0.iter_mut().skip(1 + usize::from(spared)).for_each(|batch| *batch = RegisterSet::EMPTY);
            }
            // The compiler reuses a register only where it knows that the product is done.
            _ => self.0.iter_mut().for_each(|batch| *batch -= instruction.writes(General)),
        }
    }

    fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|age| self.0[age] | other.0[age]))
    }
}

/// Adds to the set of each instruction what may be in flight when it is reached.
pub(super) fn add_to(live: &mut [RegisterSet], body: &RoutineBody) {
    if !body.instructions.iter().any(|instruction| instruction.opcode.class == OpcodeClass::GroupProduct) {
        return;
    }
    let mut at_start = vec![Batches::default(); body.graph.blocks.len()];
    let mut pending: std::collections::BTreeSet<usize> = body.graph.postorder.iter().copied().collect();
    while let Some(block) = pending.pop_first() {
        let mut batches = at_start[block];
        for index in body.graph.blocks[block].instructions.clone() {
            batches.0.iter().for_each(|&batch| live[index] |= batch);
            batches.step_over(&body.instructions[index]);
        }
        for successor in body.graph.successors(block) {
            let joined = at_start[successor].or(batches);
            if std::mem::replace(&mut at_start[successor], joined) != joined {
                pending.insert(successor);
            }
        }
    }
}
