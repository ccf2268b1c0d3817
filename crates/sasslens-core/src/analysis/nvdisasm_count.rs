//! The count of general registers that `nvdisasm -lrm` and Nsight Compute show.
//!
//! It is not true liveness. It is here to explain the number that users see elsewhere, and to test the decoder
//! from end to end. The rules of nvdisasm 13, as far as its output shows them:
//!
//! - An instruction counts what is live after it, what it reads and what it writes. R1 is live between blocks.
//! - A block runs from label to label. Inside one, a write guarded by an ordinary predicate ends no life. Seen
//!   from the blocks before it, every write does.
//! - Every `CALL` falls through, reads R0 and R1, and writes all caller-saved registers, whatever it calls.
//! - `RET` reads all callee-saved registers.
//!
//! For the older ELF format only nvdisasm 12 gives counts. It makes no labels of the offsets that `.nv.info` lists.

use std::ops::Range;

use super::abi;
use crate::cubin::CodeSection;
use crate::model::{CallTarget, Flow, INSTRUCTION_BYTES, Instruction, JumpTable, RegisterFile, RegisterSet};

/// The highest general register that nvdisasm sees a section use.
pub fn highest_register(section: &CodeSection, instructions: &[Instruction]) -> u8 {
    let mut used = RegisterSet::STACK_POINTER;
    for instruction in instructions {
        used |= instruction.reads(RegisterFile::General) | instruction.writes(RegisterFile::General);
        if matches!(instruction.flow, Flow::Return { .. }) {
            used |= callee_saved(register_count(section));
        }
    }
    used.highest().unwrap_or_default()
}

/// The count at each instruction of a section. `highest` is the largest [`highest_register`] of all sections of the
/// cubin, which matters only where there is a `CALL`.
pub fn nvdisasm_count(section: &CodeSection, instructions: &[Instruction], highest: u8) -> Vec<u16> {
    let section = CountedSection::new(section, instructions, highest);
    let live_in = section.solve();
    let mut counts = vec![0; instructions.len()];
    for block in &section.blocks {
        let mut live = RegisterSet::EMPTY;
        for index in block.clone().rev() {
            let effect = section.effect(index);
            live = section.live_after(index, block, live, &live_in);
            counts[index] = (live | effect.reads | effect.writes).len();
            live = (live - effect.kills) | effect.reads;
        }
    }
    counts
}

fn callee_saved(register_count: u16) -> RegisterSet {
    abi::callee_saved() & RegisterSet::range(0, register_count.min(255) as u8)
}

fn register_count(section: &CodeSection) -> u16 {
    section.resources.registers.unwrap_or(0)
}

fn caller_saved(section: &CodeSection, highest: u8) -> RegisterSet {
    let count = register_count(section).min(u16::from(highest) + 1).min(255);
    RegisterSet::range(0, count as u8) - callee_saved(count)
}

struct ShownEffect {
    reads: RegisterSet,
    writes: RegisterSet,
    /// The writes that end a life inside the block.
    kills: RegisterSet,
}

struct CountedSection<'a> {
    instructions: &'a [Instruction],
    jump_tables: &'a [JumpTable],
    /// Ranges of instruction indexes, in order.
    blocks: Vec<Range<usize>>,
    /// The block of each instruction.
    block_of: Vec<u32>,
    starts_routine: Vec<bool>,
    caller_saved: RegisterSet,
    callee_saved: RegisterSet,
}

impl<'a> CountedSection<'a> {
    fn new(section: &'a CodeSection, instructions: &'a [Instruction], highest: u8) -> Self {
        let is_label = flags(instructions.len(), labels(section, instructions));
        let mut blocks: Vec<Range<usize>> = Vec::new();
        let mut block_of = Vec::with_capacity(instructions.len());
        for (index, is_label) in is_label.into_iter().enumerate() {
            match blocks.last_mut() {
                Some(block) if !is_label => block.end += 1,
                _ => blocks.push(index..index + 1),
            }
            block_of.push(blocks.len() as u32 - 1);
        }
        Self {
            instructions,
            jump_tables: &section.jump_tables,
            blocks,
            block_of,
            starts_routine: flags(instructions.len(), section.routine_starts()),
            caller_saved: caller_saved(section, highest),
            callee_saved: callee_saved(register_count(section)),
        }
    }

    /// What is live on entry to each block, as the blocks before it see it.
    fn solve(&self) -> Vec<RegisterSet> {
        let mut live_in = vec![RegisterSet::EMPTY; self.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (number, block) in self.blocks.iter().enumerate().rev() {
                let live = self.live_into(block, &live_in);
                changed |= std::mem::replace(&mut live_in[number], live) != live;
            }
        }
        live_in
    }

    fn live_into(&self, block: &Range<usize>, live_in: &[RegisterSet]) -> RegisterSet {
        let (mut exposed, mut passing) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        for index in block.clone().rev() {
            let effect = self.effect(index);
            passing = self.live_after(index, block, passing, live_in) - effect.writes;
            exposed = (exposed - effect.kills) | effect.reads;
        }
        exposed | passing
    }

    /// What is live after an instruction, given what is live before the next one in its block.
    fn live_after(
        &self,
        index: usize,
        block: &Range<usize>,
        below: RegisterSet,
        live_in: &[RegisterSet],
    ) -> RegisterSet {
        let instruction = &self.instructions[index];
        let live_at = |index: usize| {
            self.block_of.get(index).map_or(RegisterSet::EMPTY, |&block| live_in[block as usize])
                | RegisterSet::STACK_POINTER
        };
        let live = match index + 1 {
            _ if !falls_through(instruction) => RegisterSet::STACK_POINTER,
            next if next < block.end => below,
            next if self.starts_routine.get(next) == Some(&false) => live_at(next),
            _ => RegisterSet::STACK_POINTER,
        };
        match instruction.flow {
            Flow::Branch { target, .. } => live | live_at(index_of(target)),
            Flow::JumpTable { .. } => {
                (self.jump_tables.iter().filter(|table| index_of(table.branch) == index))
                    .flat_map(|table| &table.targets)
                    .fold(live, |live, &target| live | live_at(index_of(target)))
            }
            _ => live,
        }
    }

    fn effect(&self, index: usize) -> ShownEffect {
        let instruction = &self.instructions[index];
        let mut reads = instruction.reads(RegisterFile::General);
        let mut writes = instruction.writes(RegisterFile::General);
        match instruction.flow {
            Flow::Call { .. } => {
                reads |= RegisterSet::range(0, 2);
                writes |= self.caller_saved;
            }
            Flow::Return { .. } => reads |= self.callee_saved,
            _ => {}
        }
        let may_be_skipped = instruction.guard.is_some_and(|guard| guard.file == RegisterFile::Predicate);
        ShownEffect { reads, writes, kills: if may_be_skipped { RegisterSet::EMPTY } else { writes } }
    }
}

fn labels(section: &CodeSection, instructions: &[Instruction]) -> impl Iterator<Item = u32> {
    let targets = instructions.iter().filter_map(|instruction| match instruction.flow {
        Flow::Branch { target, .. }
        | Flow::Rendezvous { target }
        | Flow::Call { target: CallTarget::Local(target), .. } => Some(target),
        _ => None,
    });
    let tables = section.jump_tables.iter().flat_map(|table| table.targets.iter().chain([&table.branch]));
    let listed = section.labels.iter().filter(|_| !section.has_old_format);
    listed.chain(tables).copied().chain(section.routine_starts()).chain(targets)
}

fn falls_through(instruction: &Instruction) -> bool {
    match instruction.flow {
        // A trap ends the thread, but not to nvdisasm.
        Flow::Exit { .. } if instruction.mnemonic() == "BPT" => true,
        Flow::Next | Flow::Rendezvous { .. } | Flow::Call { .. } => true,
        Flow::Branch { conditional, .. }
        | Flow::JumpTable { conditional }
        | Flow::Return { conditional }
        | Flow::Exit { conditional } => conditional || instruction.guard.is_some(),
    }
}

/// For each of `length` instructions, whether it lies at one of the offsets.
fn flags(length: usize, offsets: impl Iterator<Item = u32>) -> Vec<bool> {
    let mut flags = vec![false; length];
    offsets.map(index_of).filter(|&index| index < length).for_each(|index| flags[index] = true);
    flags
}

fn index_of(offset: u32) -> usize {
    (offset / INSTRUCTION_BYTES) as usize
}
