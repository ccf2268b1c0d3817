//! Classes the loads and stores that stand in for registers.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::flow::FlowGraph;
use super::pointers::{Base, Pointers};
use super::saves::Saves;
use super::ssa::{self, RoutineCode};
use super::stack::StackFrame;
use crate::model::{
    CallCause, CallSite, INSTRUCTION_BYTES, Instruction, LocalAccess, LocalAccessKind, MemoryAccess,
    MemoryOperation, MemorySpace, OpcodeClass, RegisterSet, Role, Term,
};

/// One routine, and what is known about it. Indexes count from the section's start, but for those in `structure`.
pub struct MemoryInstructions<'a> {
    /// Those of the whole section.
    pub instructions: &'a [Instruction],
    pub indexes: Range<usize>,
    pub is_kernel: bool,
    /// The sorted offsets that the compiler marked as spills, if it marks any.
    pub spills: Option<&'a [u32]>,
    pub calls: &'a [CallSite],
    /// Missing when the function is not decoded.
    pub structure: Option<(&'a FlowGraph, &'a Saves)>,
}

impl MemoryInstructions<'_> {
    pub fn classify(&self) -> Vec<LocalAccess> {
        let (mut found, mut unmarked) = (Vec::new(), Vec::new());
        let has_spills = self.spills.is_some_and(|spills| !spills.is_empty());
        for index in self.indexes.clone() {
            let instruction = &self.instructions[index];
            if instruction.opcode.class != OpcodeClass::LocalMemory && !(has_spills && self.is_spill(index)) {
                continue;
            }
            let Role::Memory(access) = instruction.role() else { continue };
            let class = match access.space {
                MemorySpace::Shared if self.is_spill(index) => LocalAccessKind::SharedSpill,
                MemorySpace::Local if self.is_spill(index) => LocalAccessKind::Spill,
                MemorySpace::Local if self.is_save(index) => LocalAccessKind::CalleeSave,
                MemorySpace::Local => {
                    unmarked.push((index, access));
                    if self.spills.is_some() { LocalAccessKind::LocalArray } else { LocalAccessKind::Unknown }
                }
                _ => continue,
            };
            let is_store = access.operation != MemoryOperation::Load;
            found.push(LocalAccess { index, class, is_store, bytes: access.bytes, loop_depth: 0 });
        }
        let Some((graph, _)) = self.structure.filter(|_| !found.is_empty()) else { return found };
        let (depths, arguments) = (graph.loop_depths(), self.arguments(graph, &unmarked));
        for access in &mut found {
            access.loop_depth = depths[graph.block_of(access.index - self.indexes.start)];
            if arguments.contains(&access.index) {
                access.class = LocalAccessKind::CallArguments;
            }
        }
        found
    }

    fn is_spill(&self, index: usize) -> bool {
        let offset = index as u32 * INSTRUCTION_BYTES;
        self.spills.is_some_and(|spills| spills.binary_search(&offset).is_ok())
    }

    fn is_save(&self, index: usize) -> bool {
        self.structure.is_some_and(|(_, saves)| saves.contains(index - self.indexes.start))
    }

    fn call_at(&self, index: usize) -> Option<&CallSite> {
        self.calls.binary_search_by_key(&index, |call| call.index).ok().map(|call| &self.calls[call])
    }

    /// Rules most routines out before their def-use chains are built, which costs more than all their other analyses.
    fn may_pass_arguments(&self, graph: &FlowGraph, unmarked: &[(usize, MemoryAccess)]) -> bool {
        if unmarked.is_empty() {
            return false;
        }
        let first_call = self.calls.partition_point(|call| call.index < self.indexes.start);
        let mut calls = self.calls[first_call..].iter().take_while(|call| call.index < self.indexes.end);
        let is_store_before_call = |&(index, access): &(usize, MemoryAccess)| {
            access.operation != MemoryOperation::Load && self.call_after(graph, index).is_some()
        };
        calls.any(|call| call.cause == CallCause::Printf)
            || unmarked.iter().any(is_store_before_call)
            || !self.is_kernel && self.may_reach_above_frame(unmarked)
    }

    /// Whether some offset from the stack pointer is as large as the frame.
    fn may_reach_above_frame(&self, unmarked: &[(usize, MemoryAccess)]) -> bool {
        let (mut frame_bytes, mut highest) = (0, 0);
        for instruction in &self.instructions[self.indexes.clone()] {
            if !instruction.effects.reads().intersects(RegisterSet::STACK_POINTER) {
                continue;
            }
            let moves_frame = instruction.effects.writes().intersects(RegisterSet::STACK_POINTER);
            match instruction.role() {
                Role::Sum { term: Term::Number(bytes), .. } if moves_frame => {
                    frame_bytes = frame_bytes.max(bytes.saturating_neg())
                }
                Role::Sum { term: Term::Number(offset), .. } => highest = highest.max(offset),
                _ if moves_frame => return true,
                _ => {}
            }
        }
        highest >= frame_bytes || unmarked.iter().any(|(_, access)| access.displacement >= frame_bytes)
    }

    /// The call that ends an instruction's block, if that is written in the source.
    fn call_after(&self, graph: &FlowGraph, index: usize) -> Option<&CallSite> {
        let block = &graph.blocks[graph.block_of(index - self.indexes.start)];
        self.call_at(self.indexes.start + block.instructions.end - 1).filter(|call| !call.is_hidden())
    }

    /// Which of the accesses that are neither spills nor saves pass arguments.
    fn arguments(&self, graph: &FlowGraph, unmarked: &[(usize, MemoryAccess)]) -> FxHashSet<usize> {
        let mut arguments = FxHashSet::default();
        if !self.may_pass_arguments(graph, unmarked) {
            return arguments;
        }
        let Self { instructions, calls, ref indexes, .. } = *self;
        let chains =
            ssa::build(RoutineCode { instructions, indexes, graph, calls, local_accesses: &[], live: None });
        let pointers = Pointers::new(&chains, instructions);
        let is_unmarked = |index| unmarked.binary_search_by_key(&index, |&(index, _)| index).is_ok();
        let frame = StackFrame::new(&chains, &pointers, instructions, is_unmarked);

        let (mut loaded_words, mut is_indexed_load) =
            (FxHashSet::default(), vec![false; frame.objects.len()]);
        // A helper that the compiler supplies works in its caller's frame, and not in one of its own.
        let (mut fixed, mut stores_above_frame) = (Vec::new(), false);
        for &(index, access) in unmarked {
            let is_load = access.operation == MemoryOperation::Load;
            let base = pointers.base_of_access(&chains, instructions, index);
            stores_above_frame |= !is_load && matches!(base, Some(Base::Stack { offset: 0.., .. }));
            match base {
                Some(Base::Stack { offset, is_indexed: false }) => {
                    loaded_words.extend(words(offset, access).filter(|_| is_load));
                    fixed.push((index, offset, access));
                }
                Some(Base::Stack { offset, is_indexed: true }) if is_load => {
                    if let Some(object) = frame.position_of(offset.wrapping_sub(access.displacement)) {
                        is_indexed_load[object] = true;
                    }
                }
                _ => {}
            }
        }
        for (index, offset, access) in fixed {
            let is_argument = match frame.position_of(offset) {
                // A copied callee may keep the buffer for `printf` in its kernel's frame.
                None if stores_above_frame => {
                    !words(offset, access).any(|word| loaded_words.contains(&word))
                        && self.call_after(graph, index).is_some_and(|call| call.cause == CallCause::Printf)
                }
                // Above its own frame lies what the caller passed.
                None => !self.is_kernel && offset >= 0,
                Some(object) if is_indexed_load[object] => false,
                Some(_) if words(offset, access).any(|word| loaded_words.contains(&word)) => false,
                Some(object) => self.fills_arguments(graph, index, &frame.objects[object].passed_to),
            };
            if is_argument {
                arguments.insert(index);
            }
        }
        arguments
    }

    /// For a store that nothing loads. `printf` takes the address of a buffer of arguments; any other function that is
    /// given an address is given the caller's variable. Arguments beyond the registers are stored just before the call.
    fn fills_arguments(&self, graph: &FlowGraph, store: usize, passed_to: &[usize]) -> bool {
        if let Some(&call) = passed_to.first() {
            return self.call_at(call).is_some_and(|call| call.cause == CallCause::Printf);
        }
        self.call_after(graph, store).is_some()
    }
}

fn words(offset: i32, access: MemoryAccess) -> impl Iterator<Item = i32> {
    (offset >> 2..).take(usize::from(access.bytes).div_ceil(4))
}
