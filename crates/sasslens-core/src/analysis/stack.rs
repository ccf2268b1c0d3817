//! Divides a routine's stack frame into objects.
//!
//! The code does not say where an array ends. It does compute where each one starts, to index it or to pass it on, so
//! an object reaches from one such start to the next.

use std::collections::BTreeSet;
use std::ops::Range;

use super::pointers::{Base, Pointers};
use crate::model::{Chains, Def, Instruction, MemoryOperation, MemorySpace, Role};

/// Offsets count from where the stack pointer was when the routine began, so those of its own frame are negative.
pub struct StackFrame {
    /// The size of the routine's own frame.
    pub bytes: u32,
    /// By rising offset. They cover the frame.
    pub objects: Vec<StackObject>,
}

/// An array, a struct, or the buffer that holds the arguments of a `printf`. Spill slots and saves lie behind the last.
pub struct StackObject {
    pub offsets: Range<i32>,
    /// The loads and stores that are known to touch it.
    pub accesses: Vec<usize>,
    /// Whether a load reads it.
    pub is_loaded: bool,
    /// The calls that are given its address.
    pub passed_to: Vec<usize>,
}

impl StackFrame {
    /// `is_counted` picks the loads and stores that can be an object's: not spills and not saves.
    pub fn new(
        chains: &Chains,
        pointers: &Pointers,
        instructions: &[Instruction],
        is_counted: impl Fn(usize) -> bool,
    ) -> Self {
        let mut lowest = 0;
        for id in chains.ids() {
            if let (Def::Write { register: 1, is_uniform: false, .. }, Some(Base::Stack { offset, .. })) =
                (chains.def(id), pointers.base(id))
            {
                lowest = lowest.min(offset);
            }
        }
        let (mut accesses, mut passed) = (Vec::new(), Vec::new());
        let mut starts = BTreeSet::from([lowest]);
        for index in chains.instructions.clone() {
            for argument in chains.reads(index).iter().filter(|read| read.source.is_none()) {
                if let Some(Base::Stack { offset, .. }) = pointers.base(argument.def) {
                    starts.insert(offset);
                    passed.push((offset, index));
                }
            }
            let Role::Memory(access) = instructions[index].role() else { continue };
            if !matches!(access.space, MemorySpace::Local | MemorySpace::Generic) || !is_counted(index) {
                continue;
            }
            if let Some(Base::Stack { offset, is_indexed }) =
                pointers.base_of_access(chains, instructions, index)
            {
                // The displacement may pick an element, as in `a[i + 1]`, so it marks no start.
                let offset = if is_indexed { offset.wrapping_sub(access.displacement) } else { offset };
                starts.extend(is_indexed.then_some(offset));
                accesses.push((offset, index, access.operation == MemoryOperation::Load));
            }
        }

        let starts: Vec<i32> = starts.range(lowest..0).copied().collect();
        let ends = starts.iter().skip(1).copied().chain([0]);
        let object = |(&start, end)| StackObject {
            offsets: start..end,
            accesses: Vec::new(),
            is_loaded: false,
            passed_to: Vec::new(),
        };
        let mut frame =
            Self { bytes: lowest.unsigned_abs(), objects: starts.iter().zip(ends).map(object).collect() };
        for (offset, index, is_load) in accesses {
            if let Some(position) = frame.position_of(offset) {
                frame.objects[position].accesses.push(index);
                frame.objects[position].is_loaded |= is_load;
            }
        }
        for (offset, call) in passed {
            if let Some(position) = frame.position_of(offset) {
                frame.objects[position].passed_to.push(call);
            }
        }
        frame
    }

    /// Which of the objects holds an offset.
    pub fn position_of(&self, offset: i32) -> Option<usize> {
        let position = self.objects.partition_point(|object| object.offsets.end <= offset);
        self.objects.get(position).filter(|object| object.offsets.contains(&offset)).map(|_| position)
    }
}
