//! The vocabulary for operands: where a register's number is stored, and how many registers it stands for.

use super::word::{Condition, Word, set};
use crate::model::{Direction, RegisterFile};

/// One register operand of a row.
#[derive(Clone, Copy)]
pub struct Field {
    pub file: RegisterFile,
    pub access: Direction,
    pub place: FieldPlace,
    pub width: Width,
    /// The operand exists only in words that pass this test.
    pub condition: Condition,
    /// It exists from the first of these architectures up to, but not on, the second.
    pub architectures: (u16, u16),
}

/// Where a register's number is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FieldPlace {
    /// From this bit up.
    At(u8),
    /// From this bit up, with every bit flipped, so that zeros name nothing.
    Inverted(u8),
    /// The second source of an arithmetic instruction, which moves with its [`Form`](super::word::Form).
    B,
    /// The third source, likewise.
    C,
    /// The second of two sources, in the opcodes that give it the forms of C, yet store its register at bit 32.
    LoneC,
    /// All predicates whose bits are set in the immediate; all seven where the mask is not an immediate.
    PredicateMask,
}

/// How many consecutive registers an operand takes. 0 is an absent operand.
#[derive(Clone, Copy)]
pub enum Width {
    Fixed(u8),
    /// Chosen by the bits from the given one up. The list's length, a power of two, says how many bits.
    Listed(u8, &'static [u8]),
    Computed(fn(Word) -> u8),
}

/// The width for modifiers that no known instruction has. The word then counts as unknown.
pub const ILLEGAL: u8 = u8::MAX;
/// The longest list of widths.
pub const MOST_WIDTHS: usize = 8;

impl Field {
    const fn new(file: RegisterFile, place: FieldPlace) -> Self {
        if let FieldPlace::At(bit) = place {
            assert!(bit % 64 <= 56, "a register's number must lie in one half of the word");
        }
        let (width, condition) = (Width::Fixed(1), Condition::ALWAYS);
        Self { file, access: Direction::Read, place, width, condition, architectures: (0, u16::MAX) }
    }

    pub const fn written(self) -> Self {
        Self { access: Direction::Write, ..self }
    }

    pub const fn wide(self, count: u8) -> Self {
        Self { width: Width::Fixed(count), ..self }
    }

    pub const fn pair(self) -> Self {
        self.wide(2)
    }

    pub const fn pair_if(self, bit: u8) -> Self {
        self.sized(bit, &[1, 2])
    }

    /// Takes its width from `counts`, indexed by the bits from `first` up.
    pub const fn sized(self, first: u8, counts: &'static [u8]) -> Self {
        assert!(counts.len().is_power_of_two() && counts.len() <= MOST_WIDTHS);
        assert!(first as u32 % 64 + counts.len().ilog2() <= 64, "the bits must lie in one half of the word");
        Self { width: Width::Listed(first, counts), ..self }
    }

    pub const fn sized_by(self, compute: fn(Word) -> u8) -> Self {
        Self { width: Width::Computed(compute), ..self }
    }

    pub const fn when(self, condition: Condition) -> Self {
        Self { condition: self.condition.and(condition), ..self }
    }

    /// Only in the keys that have [`UNIFORM`](super::word::UNIFORM).
    pub const fn if_uniform(self) -> Self {
        self.when(set(91))
    }

    pub const fn since(self, sm: u16) -> Self {
        Self { architectures: (sm, self.architectures.1), ..self }
    }

    pub const fn before(self, sm: u16) -> Self {
        Self { architectures: (self.architectures.0, sm), ..self }
    }

    pub const fn inverted(self) -> Self {
        let FieldPlace::At(bit) = self.place else { panic!("only a field at a fixed bit can be inverted") };
        Self { place: FieldPlace::Inverted(bit), ..self }
    }
}

/// A general register, read, whose number starts at `bit`.
pub const fn general(bit: u8) -> Field {
    Field::new(RegisterFile::General, FieldPlace::At(bit))
}

pub const fn predicate(bit: u8) -> Field {
    Field::new(RegisterFile::Predicate, FieldPlace::At(bit))
}

pub const fn uniform(bit: u8) -> Field {
    Field::new(RegisterFile::Uniform, FieldPlace::At(bit))
}

pub const fn uniform_predicate(bit: u8) -> Field {
    Field::new(RegisterFile::UniformPredicate, FieldPlace::At(bit))
}

pub const RESULT: Field = general(16).written();
pub const UNIFORM_RESULT: Field = uniform(16).written();
pub const A: Field = general(24);
pub const B: Field = Field::new(RegisterFile::General, FieldPlace::B);
pub const C: Field = Field::new(RegisterFile::General, FieldPlace::C);
pub const LONE_C: Field = Field::new(RegisterFile::General, FieldPlace::LoneC);
/// A second source that can only be a register.
pub const REGISTER_B: Field = general(32);
/// A third source that can only be a register.
pub const REGISTER_C: Field = general(64);

pub const TEST_RESULT: Field = predicate(81).written();
pub const SECOND_TEST_RESULT: Field = predicate(84).written();
pub const TEST: Field = predicate(87);
pub const SECOND_TEST: Field = predicate(77);
pub const THIRD_TEST: Field = predicate(68);
pub const MASKED_PREDICATES: Field = Field::new(RegisterFile::Predicate, FieldPlace::PredicateMask);
