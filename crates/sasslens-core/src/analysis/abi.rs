//! The calling convention of separately compiled functions. Compiler helpers do not follow it.

use crate::model::{Flow, Instruction, RegisterFile, RegisterSet};

const FIRST_ARGUMENT: u8 = 4;
/// Arguments that are set up further from their call than this are not looked for.
const ARGUMENT_WINDOW: usize = 64;

/// R1, R2, R16-R31, and from there every other group of four: R36-R39, R44-R47 and so on.
pub fn callee_saved() -> RegisterSet {
    (0..=254)
        .filter(|&register| matches!(register, 1 | 2 | 16..32) || register >= 32 && register & 4 != 0)
        .collect()
}

pub fn return_address() -> RegisterSet {
    RegisterSet::range(20, 2)
}

/// Where arguments arrive and results leave.
pub fn value_registers() -> RegisterSet {
    RegisterSet::range(FIRST_ARGUMENT, 12)
}

/// What any callee may use without asking: the caller-saved part of the 24 registers that every caller gets.
pub fn scratch() -> RegisterSet {
    RegisterSet::range(0, 24) - callee_saved()
}

/// The arguments of a function with no body, called just after `before`.
pub fn arguments(symbol: Option<&str>, before: &[Instruction]) -> RegisterSet {
    let first = |count| RegisterSet::range(FIRST_ARGUMENT, count);
    match symbol {
        Some("malloc" | "free") => first(2),
        Some("vprintf") => first(4),
        // The 32-bit line number leaves a gap before the next pointer.
        Some("__assertfail") => first(5) | RegisterSet::range(10, 4),
        _ => last_unread(before).map_or(RegisterSet::EMPTY, |last| first(last + 1 - FIRST_ARGUMENT)),
    }
}

/// A value that is written and then not read can only be meant for the callee.
fn last_unread(before: &[Instruction]) -> Option<u8> {
    let (mut read, mut unread) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
    let recent = before.iter().rev().take(ARGUMENT_WINDOW);
    for instruction in recent.take_while(|instruction| !matches!(instruction.flow, Flow::Call { .. })) {
        unread |= instruction.writes(RegisterFile::General) - read;
        read |= instruction.reads(RegisterFile::General);
    }
    (unread & value_registers()).highest()
}
