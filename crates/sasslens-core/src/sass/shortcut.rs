//! Reads what liveness needs from the common instructions without a branch.
//!
//! The general decoder walks a list of slots whose length differs from one opcode to the next, and the processor
//! mispredicts its end every time. Nearly every opcode has at most one general result, three general sources and two
//! predicate results, so those are read as a fixed pattern. A test holds the two ways to the same answer.

use super::field::ILLEGAL;
use super::slot::Slot;
use crate::model::{Direction, Effects, RegisterFile, Span};

const ZERO_REGISTER: u8 = 255;

pub struct Shortcut {
    /// The result, then the sources.
    general: [GeneralSlot; 4],
    predicates: [PredicateSlot; 2],
}

/// A general register whose number is a whole byte, and whose presence and width the word's high half decides.
#[derive(Clone, Copy, Default)]
struct GeneralSlot {
    mask: u64,
    value: u64,
    /// All zero in an unused slot.
    widths: [u8; 8],
    width_shift: u8,
    byte: u8,
}

/// A predicate result in the word's high half.
#[derive(Clone, Copy, Default)]
struct PredicateSlot {
    shift: u8,
    /// The bit of predicate 0 in [`Effects::written_predicates`], or 0 in an unused slot.
    first_bit: u16,
}

impl Shortcut {
    /// `None` if the slots do not fit the pattern.
    pub fn new(slots: &[Slot]) -> Option<Self> {
        let mut shortcut = Self { general: Default::default(), predicates: Default::default() };
        let (result, sources) = shortcut.general.split_at_mut(1);
        let (mut result, mut sources) = (result.iter_mut(), sources.iter_mut());
        let mut predicates = shortcut.predicates.iter_mut();
        for slot in slots {
            if slot.computed_width.is_some() || slot.is_predicate_mask {
                return None;
            }
            match (slot.file, slot.access) {
                (RegisterFile::General, Direction::Write) => *result.next()? = GeneralSlot::new(slot)?,
                (RegisterFile::General, Direction::Read) => *sources.next()? = GeneralSlot::new(slot)?,
                (RegisterFile::Predicate | RegisterFile::UniformPredicate, Direction::Write) => {
                    *predicates.next()? = PredicateSlot::new(slot)?;
                }
                // Other operands matter only if they can make the word illegal.
                _ if slot.widths.contains(&ILLEGAL) => return None,
                _ => {}
            }
        }
        Some(shortcut)
    }

    /// `None` if a width is illegal.
    #[inline(always)]
    pub fn effects(&self, word: &[u8; 16]) -> Option<Effects> {
        let high = (u128::from_le_bytes(*word) >> 64) as u64;
        let mut spans = [Span::EMPTY; 4];
        let mut is_illegal = false;
        for (span, slot) in spans.iter_mut().zip(&self.general) {
            let first = word[usize::from(slot.byte % 16)];
            let is_present = (first != ZERO_REGISTER) & (high & slot.mask == slot.value);
            let width = slot.widths[(high >> (slot.width_shift % 64)) as usize % 8] * u8::from(is_present);
            is_illegal |= width == ILLEGAL;
            *span = Span { first, end: first.saturating_add(width) };
        }
        let mut written_predicates = 0;
        for slot in &self.predicates {
            written_predicates |= slot.first_bit << (high >> (slot.shift % 64) & 7);
        }
        let [result, a, b, c] = spans;
        // Predicate 7 is PT, which no instruction changes.
        let effects = Effects {
            results: [result, Span::EMPTY],
            sources: [a, b, c, Span::EMPTY, Span::EMPTY],
            written_predicates: written_predicates & 0x7f7f,
        };
        (!is_illegal).then_some(effects)
    }
}

impl GeneralSlot {
    fn new(slot: &Slot) -> Option<Self> {
        let (mask, value) = slot.condition.on_high_half()?;
        let is_fixed = slot.widths.iter().all(|&width| width == slot.widths[0]);
        let width_shift = if is_fixed { 0 } else { slot.width_bit.checked_sub(64)? };
        let is_whole_byte = slot.first_bit.is_multiple_of(8) && slot.flipped_bits == 0;
        is_whole_byte.then_some(Self {
            mask,
            value,
            widths: slot.widths,
            width_shift,
            byte: slot.first_bit / 8,
        })
    }
}

impl PredicateSlot {
    fn new(slot: &Slot) -> Option<Self> {
        let is_plain =
            slot.condition.on_high_half() == Some((0, 0)) && slot.widths == [1; 8] && slot.flipped_bits == 0;
        let shift = slot.first_bit.checked_sub(64).filter(|_| is_plain)?;
        Some(Self { shift, first_bit: Effects::predicate_bit(slot.file, 0) })
    }
}
