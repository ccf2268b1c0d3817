//! What an opcode tells about the values that it reads and writes.

use crate::model::{Direction, Instruction, MemoryOperation, Operand, RegisterFile, Role, Use};

pub(super) fn is_load(instruction: &Instruction) -> bool {
    match instruction.role() {
        Role::Memory(access) => access.operation == MemoryOperation::Load,
        _ => is_constant_array_load(instruction),
    }
}

/// A load from a `__constant__` array or a parameter, at an index that is not known when it is compiled.
fn is_constant_array_load(instruction: &Instruction) -> bool {
    matches!(instruction.role(), Role::ConstantLoad(_))
        && !instruction.reads(RegisterFile::General).is_empty()
}

pub(super) fn is_float_sum(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), "FADD" | "DADD" | "HADD2" | "FADD2") || is_fused(instruction)
}

pub(super) fn is_float_product(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), "FMUL" | "DMUL" | "HMUL2" | "FMUL2")
}

/// A fused multiply-add.
pub(super) fn is_fused(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), "FFMA" | "DFMA" | "HFMA2" | "FFMA2") && instruction.role() == Role::Other
}

pub(super) fn is_conversion(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), "I2F" | "I2FP" | "F2I" | "F2IP" | "F2F" | "F2FP")
}

/// The arithmetic that indexes and addresses are made with.
pub(super) fn is_integer(instruction: &Instruction) -> bool {
    let mnemonic = instruction.mnemonic().strip_prefix('U').unwrap_or(instruction.mnemonic());
    let is_listed =
        matches!(mnemonic, "IADD" | "IADD3" | "VIADD" | "IMAD" | "LEA" | "SHF" | "LOP3" | "SEL" | "SGXT");
    instruction.role() == Role::Copy
        || is_listed && !matches!(instruction.role(), Role::Immediate(_) | Role::ConstantLoad(_))
}

/// Whether the registers that it reads or writes as pairs are doubles or 64-bit integers, and not two 32-bit numbers.
fn has_wide_pairs(instruction: &Instruction) -> bool {
    matches!(
        instruction.mnemonic(),
        "DADD" | "DMUL" | "DFMA" | "DSETP" | "DMNMX" | "DMMA" | "IMAD" | "IADD" | "ISETP" | "FRND"
    ) || is_conversion(instruction)
}

/// Whether it adds one half of 64-bit integers, with a carry to or from the other half.
fn has_carry(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), "IADD3" | "IADD" | "LEA" | "IMAD")
        && instruction.operands().iter().any(|operand| operand.file == RegisterFile::Predicate)
}

/// Whether a use is the address of a load, a store or an asynchronous copy.
pub(super) fn is_address(instruction: &Instruction, read: &Use) -> bool {
    match instruction.role() {
        Role::Memory(access) => access.address.is_some() && read.source == Some(0),
        _ => instruction.mnemonic() == "LDGSTS" || is_constant_array_load(instruction),
    }
}

/// The width of what an instruction writes, if its opcode tells.
pub(super) fn bits_written(instruction: &Instruction) -> Option<u8> {
    let is_result =
        |operand: &&Operand| operand.access == Direction::Write && operand.file == RegisterFile::General;
    let count = instruction.operands().iter().find(is_result)?.count;
    match instruction.role() {
        _ if count >= 2 && has_wide_pairs(instruction) || has_carry(instruction) => Some(64),
        Role::Memory(access) if access.bytes <= 4 => Some(32),
        Role::SpecialRegister if count == 1 => Some(32),
        _ if is_float_sum(instruction) || is_float_product(instruction) || is_conversion(instruction) => {
            Some(32)
        }
        _ if instruction.mnemonic().ends_with("MMA") => Some(32),
        _ => None,
    }
}

/// The width of what an instruction reads, if its opcode tells.
pub(super) fn bits_read(instruction: &Instruction, read: &Use) -> Option<u8> {
    if read.width >= 2 && (has_wide_pairs(instruction) || is_address(instruction, read)) {
        Some(64)
    } else if is_float_sum(instruction)
        || is_float_product(instruction)
        || instruction.mnemonic().ends_with("MMA")
    {
        Some(32)
    } else {
        None
    }
}

/// Whether it reads halves of 64-bit integers, or else 32-bit offsets that are added to such.
pub(super) fn may_read_wide(instruction: &Instruction) -> bool {
    instruction.mnemonic() != "LEA" && has_carry(instruction)
}
