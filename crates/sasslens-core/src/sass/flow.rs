//! Where control goes after each kind of control instruction.

use super::word::Word;
use crate::model::{CallTarget, Flow, INSTRUCTION_BYTES};

pub fn branch(word: Word) -> Flow {
    let asks_the_warp = match word.field(32, 2) {
        0 => false,
        // `.U` branches only if the whole warp agrees on the guard.
        1 => word.field(12, 4) != 7,
        // `.DIV` and `.CONV` ask whether it has diverged.
        _ => true,
    } || word.bit(91);
    Flow::Branch { target: far_target(word), conditional: has_test(word) || asks_the_warp }
}

pub fn jump_table(word: Word) -> Flow {
    Flow::JumpTable { conditional: has_test(word) }
}

pub fn local_call(word: Word) -> Flow {
    call(word, CallTarget::Local(far_target(word)))
}

pub fn absolute_call(word: Word) -> Flow {
    call(word, CallTarget::Relocated)
}

pub fn register_call(word: Word) -> Flow {
    call(word, CallTarget::Register)
}

pub fn constant_call(word: Word) -> Flow {
    call(word, CallTarget::Constant(word.constant_slot()))
}

fn call(word: Word, target: CallTarget) -> Flow {
    Flow::Call { target, conditional: has_test(word) }
}

pub fn return_to_caller(word: Word) -> Flow {
    Flow::Return { conditional: has_test(word) }
}

pub fn exit(word: Word) -> Flow {
    Flow::Exit { conditional: has_test(word) }
}

/// `BPT.TRAP` ends the kernel; after the other kinds of breakpoint it goes on.
pub fn breakpoint(word: Word) -> Flow {
    const TRAP: u32 = 3;
    if word.field(84, 3) == TRAP { Flow::Exit { conditional: false } } else { Flow::Next }
}

pub fn convergence_barrier(word: Word) -> Flow {
    Flow::Rendezvous { target: relative(word, word.signed(34, 30)) }
}

/// `WARPSYNC.COLLECTIVE` names the end of its stretch of code.
pub fn warp_sync(word: Word) -> Flow {
    if word.bit(86) { Flow::Rendezvous { target: far_target(word) } } else { Flow::Next }
}

/// Whether the predicate operand is anything but `PT`.
fn has_test(word: Word) -> bool {
    word.field(87, 4) != 7
}

fn far_target(word: Word) -> u32 {
    let high = word.signed(34, 48);
    relative(word, if word.sm >= 90 { high << 8 | i64::from(word.field(16, 8)) } else { high })
}

/// Distances count 4-byte units from the next instruction. One that leaves the address range gives an offset
/// that no section has.
fn relative(word: Word, distance: i64) -> u32 {
    let target = i64::from(word.offset) + i64::from(INSTRUCTION_BYTES) + 4 * distance;
    u32::try_from(target).unwrap_or(u32::MAX)
}
