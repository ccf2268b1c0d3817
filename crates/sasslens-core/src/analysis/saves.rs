//! Finds where a callee parks its caller's registers on the stack, and where it brings them back.

use super::abi;
use crate::model::RegisterFile::General;
use crate::model::{Flow, Instruction, MemoryOperation, MemorySpace, OpcodeClass, RegisterSet, Role};

/// An epilogue longer than this is not recognised.
const EPILOGUE_WINDOW: usize = 512;

#[derive(Default)]
pub struct Saves {
    /// The sorted indexes of the stores and loads.
    pub instructions: Vec<usize>,
    /// The registers that come back unchanged and that the routine itself has no use for.
    pub registers: RegisterSet,
}

impl Saves {
    /// A save stores a register that the routine has not yet written. Its restore reloads it from the same
    /// slot, for nobody but the caller or the return itself.
    pub fn find(instructions: &[Instruction]) -> Self {
        let mut saves = Self::default();
        let mut untouched = abi::callee_saved();
        let mut stored = Vec::new();
        for (index, instruction) in instructions.iter().enumerate() {
            match stack_slot(instruction) {
                Some((MemoryOperation::Store, slot)) => {
                    let data = instruction.reads(General) - RegisterSet::STACK_POINTER;
                    if !data.is_empty() && (data - untouched).is_empty() {
                        stored.push((slot, data, index));
                    }
                }
                Some((MemoryOperation::Load, slot)) => {
                    let data = instruction.writes(General);
                    let mut stores =
                        stored.iter().filter(|store| (store.0, store.1) == (slot, data)).peekable();
                    if stores.peek().is_some() && reaches_return_unread(&instructions[index + 1..], data) {
                        saves.instructions.extend(stores.map(|store| store.2).chain([index]));
                        saves.registers |= data;
                    }
                }
                _ => {}
            }
            untouched -= instruction.writes(General);
        }
        saves.instructions.sort_unstable();
        saves.instructions.dedup();
        if !saves.registers.is_empty() {
            let returns =
                instructions.iter().filter(|instruction| matches!(instruction.flow, Flow::Return { .. }));
            returns.for_each(|instruction| saves.registers -= instruction.reads(General));
        }
        saves
    }

    pub fn contains(&self, index: usize) -> bool {
        self.instructions.binary_search(&index).is_ok()
    }
}

fn stack_slot(instruction: &Instruction) -> Option<(MemoryOperation, i32)> {
    if instruction.opcode.class != OpcodeClass::LocalMemory {
        return None;
    }
    match instruction.role() {
        Role::Memory(access) if access.space == MemorySpace::Local && access.address == Some(1) => {
            Some((access.operation, access.displacement))
        }
        _ => None,
    }
}

fn reaches_return_unread(after: &[Instruction], registers: RegisterSet) -> bool {
    for instruction in after.iter().take(EPILOGUE_WINDOW) {
        match instruction.flow {
            Flow::Return { .. } => return true,
            Flow::Call { .. } => return false,
            _ if instruction.reads(General).intersects(registers) => return false,
            _ => {}
        }
    }
    false
}
