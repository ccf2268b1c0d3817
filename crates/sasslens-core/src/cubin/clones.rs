//! Finds the copies of callees that have no symbol.
//!
//! When code on both sides of a `setmaxnreg` calls one helper, ptxas compiles the helper twice, for two register
//! limits, and names only one copy.

use std::collections::BTreeMap;
use std::ops::Range;

use super::section::{CodeSection, Routine};
use crate::model::{Arch, CallTarget, Flow, INSTRUCTION_BYTES, Instruction};
use crate::sass::Decoder;

const FIRST_WITH_SETMAXNREG: u16 = 90;

/// Gives each unnamed copy a routine of its own, with the symbol of its original.
pub(super) fn split_off(section: &mut CodeSection, arch: Arch) {
    if section.routines.len() < 2 || arch.number < FIRST_WITH_SETMAXNREG {
        return;
    }
    let Some(decoder) = Decoder::for_arch(arch) else { return };
    let mut starts: Vec<u32> = section.routine_starts().collect();
    let calls = calls_to_plain_labels(section, decoder, &starts);
    if calls.is_empty() {
        return;
    }

    let instructions = decoder.decode_all(section.code);
    let named = starts.clone();
    for &(call, target) in &calls {
        let routine_of = |offset| named.partition_point(|&start| start <= offset);
        // A `CALL` within one routine is a plain branch, unless it leads past the end of that routine's code.
        if routine_of(call) != routine_of(target)
            || starts_a_callee(&instructions, target, routine_of(call) == 1)
        {
            starts.push(target);
        }
    }
    starts.sort_unstable();
    starts.dedup();

    let ends = starts.iter().skip(1).copied().chain([section.code.len() as u32]);
    let mut routines = Vec::new();
    for (&start, end) in starts.iter().zip(ends) {
        let symbol = named.binary_search(&start).map_or("", |position| section.routines[position].symbol);
        routines.push(Routine { symbol, offsets: start..end });
    }
    name_after_originals(&mut routines, &instructions);
    section.routines = routines;
}

/// The offsets of each such call and of its target.
fn calls_to_plain_labels(section: &CodeSection, decoder: Decoder, starts: &[u32]) -> Vec<(u32, u32)> {
    let mut calls = Vec::new();
    for (offset, word) in section.words().filter(|&(_, word)| Decoder::may_be_local_call(word)) {
        if let Some(Flow::Call { target: CallTarget::Local(target), .. }) =
            decoder.decode(word, offset).map(|call| call.flow)
            && starts.binary_search(&target).is_err()
            && target.is_multiple_of(INSTRUCTION_BYTES)
            && (target as usize)
                < section.code.len() / INSTRUCTION_BYTES as usize * INSTRUCTION_BYTES as usize
        {
            calls.push((offset, target));
        }
    }
    calls
}

/// Whether the code at `target` follows a return or, in the kernel itself, leads to one.
fn starts_a_callee(instructions: &[Instruction], target: u32, is_in_kernel: bool) -> bool {
    let (before, after) = instructions.split_at((target / INSTRUCTION_BYTES) as usize);
    let is_return = |instruction: &Instruction| matches!(instruction.flow, Flow::Return { .. });
    if is_in_kernel {
        let leaves = |instruction: &&Instruction| {
            is_return(instruction) || matches!(instruction.flow, Flow::Exit { .. })
        };
        return after.iter().find(leaves).is_some_and(is_return);
    }
    before.last().is_some_and(|last| is_return(last) && last.guard.is_none())
}

/// A copy has other registers than its original, but nearly the same opcodes.
fn name_after_originals(routines: &mut [Routine], instructions: &[Instruction]) {
    let opcodes_of = |offsets: &Range<u32>| {
        let indexes =
            (offsets.start / INSTRUCTION_BYTES) as usize..(offsets.end / INSTRUCTION_BYTES) as usize;
        let mut counts = BTreeMap::<&str, u32>::new();
        for instruction in instructions[indexes].iter().filter(|instruction| instruction.mnemonic() != "NOP")
        {
            *counts.entry(instruction.mnemonic()).or_default() += 1;
        }
        counts
    };
    let originals = routines[1..].iter().filter(|routine| !routine.symbol.is_empty());
    let originals: Vec<_> = originals.map(|routine| (routine.symbol, opcodes_of(&routine.offsets))).collect();

    for copy in routines[1..].iter_mut().filter(|routine| routine.symbol.is_empty()) {
        let opcodes = opcodes_of(&copy.offsets);
        let distance = |original: &BTreeMap<&str, u32>| {
            let shared: u32 =
                opcodes.iter().map(|(opcode, &count)| count.min(*original.get(opcode).unwrap_or(&0))).sum();
            opcodes.values().chain(original.values()).sum::<u32>() - 2 * shared
        };
        if let Some((symbol, _)) = originals.iter().min_by_key(|(_, original)| distance(original)) {
            copy.symbol = symbol;
        }
    }
}
