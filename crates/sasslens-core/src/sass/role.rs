//! What the instructions that analyses look through mean: moves in their many spellings, and memory accesses.

use super::table::{atomic_width, matrices};
use super::word::{Form, Word};
use crate::model::{
    ConstantSlot, Direction, MemoryAccess, MemoryOperation, MemorySpace, Operand, RegisterFile, Role, Term,
};

/// `MOV`, `UMOV`.
pub fn moves(word: Word, operands: &[Operand]) -> Role {
    varying_source(word, operands)
}

/// `MOV.64` and `UMOV.64` of a number, which starts at bit 24.
pub fn wide_immediate(word: Word, operands: &[Operand]) -> Role {
    if writes_one_value(operands) { Role::Immediate(word.field(24, 32)) } else { Role::Other }
}

/// `R2UR`.
pub fn copy(_: Word, operands: &[Operand]) -> Role {
    copy_or_zero(operands)
}

/// `IMAD` is a move when a factor is RZ (`IMAD.MOV`, `IMAD.U32`), or when it multiplies by 1 and adds RZ.
pub fn multiply_add(word: Word, operands: &[Operand]) -> Role {
    let extended = word.bit(74);
    match word.form() {
        _ if extended => Role::Other,
        Form::ImmediateB if word.field(32, 32) == 1 && is_zero(word, 64) => copy_or_zero(operands),
        _ if !is_zero(word, 24) => scaled_add(word, operands),
        Form::Registers if is_zero(word, 32) && !word.bit(75) => copy_or_zero(operands),
        Form::ImmediateC if is_zero(word, 64) => varying_source(word, operands),
        Form::ConstantC | Form::UniformC if is_zero(word, 64) && !word.bit(63) => {
            varying_source(word, operands)
        }
        _ => Role::Other,
    }
}

/// `IADD3`, `IADD`, `VIADD`. With a carry in (`.X`) they make the high half of a sum, which is not followed.
pub fn add(word: Word, _: &[Operand]) -> Role {
    if word.bit(74) { Role::Other } else { Role::Sum { factors: 0, term: term_b(word) } }
}

/// `LEA`: A, shifted, plus B.
pub fn shift_add(word: Word, operands: &[Operand]) -> Role {
    let is_high_half = word.bit(74) || word.bit(80);
    if is_high_half {
        return Role::Other;
    }
    Role::Sum { factors: u8::from(names_register(word, 24, operands)), term: term_b(word) }
}

/// `IMAD` and `IMAD.WIDE`: A times B, plus C.
pub fn scaled_add(word: Word, operands: &[Operand]) -> Role {
    let reads =
        operands.iter().filter(|each| each.access == Direction::Read && holds_values(each)).count() as u8;
    let is_wide = operands.first().is_some_and(|result| result.count == 2);
    match word.form() {
        _ if word.bit(74) => Role::Other,
        Form::ImmediateB if word.field(32, 32) == 1 && !is_wide => Role::Sum { factors: 0, term: Term::None },
        Form::ImmediateC => Role::Sum { factors: reads, term: Term::Number(word.field(32, 32) as i32) },
        Form::ConstantC => Role::Sum { factors: reads, term: Term::Constant(word.constant_slot()) },
        Form::UniformC => Role::Sum { factors: reads.saturating_sub(1), term: Term::None },
        _ => {
            let addends = u8::from(names_register(word, 64, operands));
            Role::Sum { factors: reads.saturating_sub(addends), term: Term::None }
        }
    }
}

fn term_b(word: Word) -> Term {
    match word.form() {
        Form::ImmediateB => Term::Number(word.field(32, 32) as i32),
        Form::ConstantB => Term::Constant(word.constant_slot()),
        _ => Term::None,
    }
}

/// Whether a source is not the zero register. On the uniform datapath that was number 63 before sm_100.
fn names_register(word: Word, register_bit: u8, operands: &[Operand]) -> bool {
    let is_uniform = operands.first().is_some_and(|result| result.file == RegisterFile::Uniform);
    let zero = if is_uniform && word.sm < 100 { 63 } else { 255 };
    word.field(register_bit, 8) != zero
}

/// `HFMA2 R0, -RZ, RZ, high, low` makes any 32-bit number on the half-precision unit.
pub fn half_multiply_add(word: Word, operands: &[Operand]) -> Role {
    let only_adds = word.form() == Form::ImmediateC && is_zero(word, 24) && is_zero(word, 64);
    // Saturation, ReLU, flushing to zero and the wider result formats would change the number.
    let is_plain = word.field(76, 5) == 0;
    if only_adds && is_plain { varying_source(word, operands) } else { Role::Other }
}

/// `CS2R` reads a special register. That of SRZ is how a pair is zeroed.
pub fn zero_or_special_register(word: Word, operands: &[Operand]) -> Role {
    if word.field(72, 8) == 0xff { copy_or_zero(operands) } else { Role::SpecialRegister }
}

pub fn special_register(_: Word, _: &[Operand]) -> Role {
    Role::SpecialRegister
}

pub fn constant_load(word: Word, _: &[Operand]) -> Role {
    Role::ConstantLoad(word.constant_slot())
}

/// `LDCU` counts its offset from a bit lower than the others do.
pub fn uniform_constant_load(word: Word, _: &[Operand]) -> Role {
    Role::ConstantLoad(ConstantSlot { offset: word.field(37, 16) as u16, ..word.constant_slot() })
}

pub fn return_address(_: Word, _: &[Operand]) -> Role {
    Role::ReturnAddress
}

pub fn padding(_: Word, _: &[Operand]) -> Role {
    Role::Padding
}

pub fn register_limit(word: Word, _: &[Operand]) -> Role {
    Role::RegisterLimit(word.field(32, 10) as u16)
}

/// `DEPBAR` can wait until one scoreboard falls to a count, and until a list of others are clear.
pub fn scoreboard_wait(word: Word, _: &[Operand]) -> Role {
    let counted = if word.bit(47) { 1 << word.field(44, 3) } else { 0 };
    Role::ScoreboardWait(((counted | word.field(32, 6)) & 0x3f) as u8)
}

pub fn group_product(word: Word, _: &[Operand]) -> Role {
    Role::GroupProduct { closes_batch: word.field(84, 3) != 7 }
}

pub fn group_wait(word: Word, _: &[Operand]) -> Role {
    if word.bit(80) { Role::GroupWait { spared: word.field(72, 3) as u8 } } else { Role::Other }
}

/// The result is whatever bits 32-63 hold.
fn varying_source(word: Word, operands: &[Operand]) -> Role {
    match word.form() {
        _ if !writes_one_value(operands) => Role::Other,
        Form::ImmediateB | Form::ImmediateC => Role::Immediate(word.field(32, 32)),
        Form::ConstantB | Form::ConstantC => Role::ConstantLoad(word.constant_slot()),
        _ => copy_or_zero(operands),
    }
}

fn copy_or_zero(operands: &[Operand]) -> Role {
    match operands {
        _ if !writes_one_value(operands) => Role::Other,
        [_] => Role::Immediate(0),
        [_, source] if source.access == Direction::Read && holds_values(source) => Role::Copy,
        _ => Role::Other,
    }
}

fn writes_one_value(operands: &[Operand]) -> bool {
    operands.first().is_some_and(|result| result.access == Direction::Write && holds_values(result))
}

fn holds_values(operand: &Operand) -> bool {
    matches!(operand.file, RegisterFile::General | RegisterFile::Uniform)
}

fn is_zero(word: Word, register_bit: u8) -> bool {
    word.field(register_bit, 8) == 255
}

pub fn load(word: Word, _: &[Operand]) -> Role {
    memory(word, MemoryOperation::Load)
}

pub fn store(word: Word, _: &[Operand]) -> Role {
    memory(word, MemoryOperation::Store)
}

pub fn atomic(word: Word, _: &[Operand]) -> Role {
    memory(word, MemoryOperation::Atomic)
}

fn memory(word: Word, operation: MemoryOperation) -> Role {
    let opcode = word.field(0, 9);
    let space = match opcode {
        0x180 | 0x185 | 0x18a | 0x18b | 0x1a2 => MemorySpace::Generic,
        0x183 | 0x187 => MemorySpace::Local,
        0x184 | 0x188 | 0x18c | 0x18d | 0x03b | 0x044 => MemorySpace::Shared,
        _ => MemorySpace::Global,
    };
    let bytes = match opcode {
        0x180..=0x188 => [1, 1, 2, 2, 4, 8, 16, 16][word.field(73, 3) as usize],
        0x17e | 0x17f => 32,
        0x03b | 0x044 => matrices(word).saturating_mul(4),
        _ => atomic_width(word).saturating_mul(4),
    };
    let displacement = match opcode {
        0x17e => 32 * word.signed(40, 17),
        0x17f => 32 * word.signed(40, 19),
        0x180 | 0x185 if !word.bit(91) => word.signed(32, 32),
        0x18a | 0x1a2 | 0x1a3 | 0x1a8 if word.bit(91) && word.sm >= 100 => word.signed(40, 23),
        _ => word.signed(40, 24),
    };
    let address = (!is_zero(word, 24)).then(|| word.field(24, 8) as u8);
    Role::Memory(MemoryAccess { space, operation, bytes, address, displacement: displacement as i32 })
}
