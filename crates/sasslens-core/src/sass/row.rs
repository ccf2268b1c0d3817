//! The vocabulary for opcodes: one row of the table.

use super::field::{Field, FieldPlace};
use super::word::{Condition, Form, UNIFORM, Word};
use crate::model::{Flow, Operand, RegisterFile, Role};

/// One opcode family: its encodings, its name and its operands.
#[derive(Clone, Copy)]
pub struct OpcodeRow {
    pub mnemonic: &'static str,
    /// Results first.
    pub fields: &'static [Field],
    pub flow: Option<fn(Word) -> Flow>,
    pub role: Option<fn(Word, &[Operand]) -> Role>,
    /// Where rows share a key, the first whose condition holds is taken.
    pub condition: Condition,
    pub guard_file: RegisterFile,
    /// It runs once for the warp: all its fields name uniform registers.
    pub on_uniform_datapath: bool,
    keys: Keys,
    architectures: (u16, u16),
}

#[derive(Clone, Copy)]
enum Keys {
    Listed(&'static [u16]),
    /// A 9-bit opcode, in each form that the row's fields allow.
    EveryForm(u16),
}

/// An arithmetic opcode, whose forms follow from its use of `B`, `C` and `LONE_C`.
pub const fn arithmetic(mnemonic: &'static str, opcode: u16, fields: &'static [Field]) -> OpcodeRow {
    OpcodeRow { keys: Keys::EveryForm(opcode), ..row(mnemonic, &[], fields) }
}

/// An opcode with exactly these keys: bits 0-11, and 0x1000 for bit 91.
pub const fn row(mnemonic: &'static str, keys: &'static [u16], fields: &'static [Field]) -> OpcodeRow {
    OpcodeRow {
        mnemonic,
        fields,
        flow: None,
        role: None,
        condition: Condition::ALWAYS,
        guard_file: RegisterFile::Predicate,
        on_uniform_datapath: false,
        keys: Keys::Listed(keys),
        architectures: (0, u16::MAX),
    }
}

impl OpcodeRow {
    pub const fn since(self, sm: u16) -> Self {
        Self { architectures: (sm, self.architectures.1), ..self }
    }

    pub const fn before(self, sm: u16) -> Self {
        Self { architectures: (self.architectures.0, sm), ..self }
    }

    pub const fn when(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    pub const fn uniform(self) -> Self {
        Self { on_uniform_datapath: true, ..self.uniform_guard() }
    }

    pub const fn uniform_guard(self) -> Self {
        Self { guard_file: RegisterFile::UniformPredicate, ..self }
    }

    pub const fn flow(self, flow: fn(Word) -> Flow) -> Self {
        Self { flow: Some(flow), ..self }
    }

    pub const fn role(self, role: fn(Word, &[Operand]) -> Role) -> Self {
        Self { role: Some(role), ..self }
    }

    pub fn exists_on(&self, sm: u16) -> bool {
        (self.architectures.0..self.architectures.1).contains(&sm)
    }

    pub fn keys(&self) -> Vec<u16> {
        match self.keys {
            Keys::Listed(keys) => keys.to_vec(),
            Keys::EveryForm(opcode) => self.forms().map(|form| opcode | form).collect(),
        }
    }

    /// The high bits of an arithmetic row's keys.
    fn forms(&self) -> impl Iterator<Item = u16> {
        let has = |place| self.fields.iter().any(|field| field.place == place);
        let (varies_b, varies_c) = (has(FieldPlace::B), has(FieldPlace::C) || has(FieldPlace::LoneC));
        let (is_uniform, is_general) = (self.on_uniform_datapath, !self.on_uniform_datapath);
        let forms = [
            (Form::Registers, is_uniform, true),
            (Form::ImmediateB, is_uniform, varies_b),
            (Form::ImmediateC, is_uniform, varies_c),
            (Form::ConstantB, false, varies_b && is_general),
            (Form::ConstantC, false, varies_c && is_general),
            (Form::UniformB, true, varies_b && is_general),
            (Form::UniformC, true, varies_c && is_general),
        ];
        (forms.into_iter().filter(|&(_, _, allowed)| allowed))
            .map(|(form, has_bit_91, _)| (form as u16) << 9 | if has_bit_91 { UNIFORM } else { 0 })
    }
}
