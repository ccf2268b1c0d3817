//! An instruction word, and the fields that every opcode shares.
//!
//! Bits count from 0 in the little-endian 128-bit word.

use crate::model::{ConstantSlot, Guard, RegisterFile};

/// Stands for bit 91 in a key. Opcodes set it when they name a uniform register.
pub const UNIFORM: u16 = 0x1000;
/// How many keys there are: the 12-bit opcode and [`UNIFORM`].
pub const KEYS: usize = 0x2000;

/// The bits of an instruction, with what is needed to interpret them.
#[derive(Clone, Copy)]
pub struct Word {
    bits: u128,
    /// Where it lies in its section.
    pub offset: u32,
    pub sm: u16,
}

impl Word {
    pub fn new(bits: u128, offset: u32, sm: u16) -> Self {
        Self { bits, offset, sm }
    }

    /// `length` bits, at most 32, from bit `first` up.
    #[inline]
    pub fn field(self, first: u8, length: u8) -> u32 {
        ((self.bits >> first) as u64 & ((1 << length) - 1)) as u32
    }

    /// The 8 bits from `first` up, as far as they lie in its half of the word. Faster than [`Self::field`]
    /// where `first` is no constant.
    #[inline]
    pub fn short_field(&self, first: u8) -> u8 {
        let half = std::hint::select_unpredictable(first < 64, self.bits as u64, (self.bits >> 64) as u64);
        (half >> (first % 64)) as u8
    }

    /// `length` bits, at most 64, as a two's-complement number.
    #[inline]
    pub fn signed(self, first: u8, length: u8) -> i64 {
        ((self.bits >> first) as i64) << (64 - length) >> (64 - length)
    }

    #[inline]
    pub fn bit(self, position: u8) -> bool {
        self.field(position, 1) == 1
    }

    #[inline]
    pub fn matches(self, condition: Condition) -> bool {
        self.bits & condition.mask == condition.value
    }

    /// What selects a row of the table.
    #[inline]
    pub fn key(self) -> u16 {
        self.field(0, 12) as u16 | if self.bit(91) { UNIFORM } else { 0 }
    }

    #[inline]
    pub fn form(self) -> Form {
        Form::of_key(self.key())
    }

    /// The `c[bank][offset]` of an arithmetic instruction or of `LDC`.
    pub fn constant_slot(self) -> ConstantSlot {
        ConstantSlot { bank: self.field(54, 5) as u8, offset: self.field(38, 16) as u16 }
    }

    #[inline]
    pub fn guard(self, file: RegisterFile) -> Option<Guard> {
        let (predicate, negated) = (self.field(12, 3) as u8, self.bit(15));
        (predicate != 7 || negated).then_some(Guard { file, predicate, negated })
    }
}

/// Bits 9-11 of an arithmetic opcode: which source, B or C, takes bits 32-63, and what it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    None = 0,
    Registers = 1,
    ImmediateC = 2,
    ConstantC = 3,
    ImmediateB = 4,
    ConstantB = 5,
    UniformB = 6,
    UniformC = 7,
}

impl Form {
    pub fn of_key(key: u16) -> Self {
        use Form::*;
        [None, Registers, ImmediateC, ConstantC, ImmediateB, ConstantB, UniformB, UniformC]
            [usize::from(key >> 9 & 7)]
    }
}

/// A test of some bits of a word.
#[derive(Clone, Copy)]
pub struct Condition {
    mask: u128,
    value: u128,
}

impl Condition {
    pub const ALWAYS: Self = Self { mask: 0, value: 0 };

    /// What is left to test in a word with this key. `None` if no such word passes.
    pub fn given_key(self, key: u16) -> Option<Self> {
        const KEY_BITS: u128 = 0xfff | 1 << 91;
        let bits = u128::from(key & 0xfff) | u128::from(key & UNIFORM != 0) << 91;
        let rest = Self { mask: self.mask & !KEY_BITS, value: self.value & !KEY_BITS };
        (bits & self.mask == self.value & KEY_BITS).then_some(rest)
    }

    /// The mask and the value for bits 64 and up, if it tests no others.
    pub fn on_high_half(self) -> Option<(u64, u64)> {
        (self.mask as u64 == 0).then_some(((self.mask >> 64) as u64, (self.value >> 64) as u64))
    }

    pub const fn and(self, other: Self) -> Self {
        Self { mask: self.mask | other.mask, value: self.value | other.value }
    }
}

/// The `length` bits from `first` up hold `value`.
pub const fn bits(first: u8, length: u8, value: u128) -> Condition {
    Condition { mask: ((1 << length) - 1) << first, value: value << first }
}

pub const fn set(bit: u8) -> Condition {
    bits(bit, 1, 1)
}

pub const fn clear(bit: u8) -> Condition {
    bits(bit, 1, 0)
}
