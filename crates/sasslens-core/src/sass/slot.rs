//! Reads the register operands of a word.

use arrayvec::ArrayVec;

use super::field::{Field, FieldPlace, ILLEGAL, MOST_WIDTHS, Width};
use super::row::OpcodeRow;
use super::word::{Condition, Form, Word};
use crate::model::{Direction, Operand, RegisterFile};

/// `None` if a width is illegal.
///
/// Whether a slot names a register is hard to predict. So each is stored, and overwritten if it names none.
#[inline]
pub fn read_operands(slots: &[Slot], word: &Word, operands: &mut crate::model::Operands) -> Option<()> {
    const BLANK: Operand =
        Operand { file: RegisterFile::General, access: Direction::Read, first: 0, count: 0 };
    *operands = [BLANK; 12].into();
    let (places, mut found) = (operands.as_mut_slice(), 0);
    for slot in slots {
        if slot.is_predicate_mask {
            let predicates = slot.masked_predicates(word);
            places.get_mut(found..found + predicates.len())?.copy_from_slice(&predicates);
            found += predicates.len();
            continue;
        }
        let (first, width) = slot.read(word);
        (width != ILLEGAL).then_some(())?;
        *places.get_mut(found)? = slot.operand(first, width.min(slot.nothing - first));
        found += usize::from(width > 0);
    }
    operands.truncate(found);
    Some(())
}

/// A field in one form on one architecture.
#[derive(Clone)]
pub struct Slot {
    pub condition: Condition,
    /// Chosen by the bits from `width_bit` up, unless the width is computed.
    pub widths: [u8; MOST_WIDTHS],
    pub width_bit: u8,
    pub computed_width: Option<fn(Word) -> u8>,
    pub file: RegisterFile,
    pub access: Direction,
    pub first_bit: u8,
    /// All ones: the mask of the field, and the number of RZ, PT, URZ or UPT.
    nothing: u8,
    pub flipped_bits: u8,
    pub is_predicate_mask: bool,
}

impl Slot {
    /// `None` where the field names no register: an immediate or a constant takes its place.
    pub fn new(field: &Field, row: &OpcodeRow, key: u16, sm: u16) -> Option<Self> {
        if !(field.architectures.0..field.architectures.1).contains(&sm) {
            return None;
        }
        let (file, first_bit) = locate(field, Form::of_key(key))?;
        let file = match file {
            RegisterFile::General if row.on_uniform_datapath => RegisterFile::Uniform,
            RegisterFile::Predicate if row.on_uniform_datapath => RegisterFile::UniformPredicate,
            _ => file,
        };
        let nothing = match file {
            RegisterFile::Predicate | RegisterFile::UniformPredicate => 7,
            RegisterFile::Uniform if sm < 100 => 63,
            RegisterFile::Uniform | RegisterFile::General => 255,
        };
        let (width_bit, widths, computed_width) = match field.width {
            Width::Fixed(count) => (0, [count; MOST_WIDTHS], None),
            Width::Listed(bit, counts) => (bit, std::array::from_fn(|at| counts[at % counts.len()]), None),
            Width::Computed(compute) => (0, [0; MOST_WIDTHS], Some(compute)),
        };
        Some(Self {
            condition: field.condition.given_key(key)?,
            widths,
            width_bit,
            computed_width,
            file,
            access: field.access,
            first_bit,
            nothing,
            flipped_bits: if matches!(field.place, FieldPlace::Inverted(_)) { nothing } else { 0 },
            is_predicate_mask: field.place == FieldPlace::PredicateMask,
        })
    }

    /// The first register and the width, which is 0 if the word has no operand here.
    #[inline]
    fn read(&self, word: &Word) -> (u8, u8) {
        let first = (word.short_field(self.first_bit) ^ self.flipped_bits) & self.nothing;
        let is_present = (first != self.nothing) & word.matches(self.condition);
        let width = match self.computed_width {
            Some(compute) if is_present => computed(compute, word),
            _ => self.widths[usize::from(word.short_field(self.width_bit)) % MOST_WIDTHS],
        };
        (first, width * u8::from(is_present))
    }

    #[cold]
    fn masked_predicates(&self, word: &Word) -> ArrayVec<Operand, 7> {
        let mask = if word.form() == Form::ImmediateB { word.field(32, 7) } else { 0x7f };
        (0..7)
            .filter(|predicate| mask >> predicate & 1 == 1)
            .map(|predicate| self.operand(predicate, 1))
            .collect()
    }

    #[inline]
    fn operand(&self, first: u8, count: u8) -> Operand {
        Operand { file: self.file, access: self.access, first, count }
    }
}

/// Keeps the copy of the word out of the loop over slots.
#[cold]
#[inline(never)]
fn computed(compute: fn(Word) -> u8, word: &Word) -> u8 {
    compute(*word)
}

/// The register file and the first bit of a field in a form.
fn locate(field: &Field, form: Form) -> Option<(RegisterFile, u8)> {
    use Form::*;
    match (field.place, form) {
        (FieldPlace::At(bit) | FieldPlace::Inverted(bit), _) => Some((field.file, bit)),
        (FieldPlace::PredicateMask, _) | (FieldPlace::B | FieldPlace::LoneC, Registers) => {
            Some((field.file, 32))
        }
        (FieldPlace::B, UniformB) | (FieldPlace::C | FieldPlace::LoneC, UniformC) => {
            Some((RegisterFile::Uniform, 32))
        }
        (FieldPlace::B, ImmediateC | ConstantC | UniformC) => Some((field.file, 64)),
        (FieldPlace::C, Registers | ImmediateB | ConstantB | UniformB) => Some((field.file, 64)),
        _ => Option::None,
    }
}
