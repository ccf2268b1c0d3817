//! The SASS decoder: 128-bit words to [`Instruction`]s.
//!
//! `table` says what each opcode reads and writes, in the vocabulary of `row` and `field`. `index` resolves
//! that once for each architecture, into `slot`s. `docs/decoder.md` tells how to add a row.

mod field;
mod flow;
mod index;
mod role;
mod row;
mod shortcut;
mod slot;
mod table;
mod word;

use std::sync::OnceLock;

use index::Index;
use word::Word;

use crate::model::{Arch, Effects, Flow, INSTRUCTION_BYTES, Instruction};

/// The architectures whose encoding has been compared with nvdisasm's.
const ARCHITECTURES: [u16; 16] = [70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 107, 110, 120, 121];

/// Decodes the instructions of one architecture. It is cheap to get and to copy.
#[derive(Clone, Copy)]
pub struct Decoder {
    sm: u16,
    index: &'static Index,
}

impl Decoder {
    /// `None` below sm_70, and for an architecture that the table has not been checked on.
    pub fn for_arch(arch: Arch) -> Option<Self> {
        static INDEXES: [OnceLock<Index>; ARCHITECTURES.len()] =
            [const { OnceLock::new() }; ARCHITECTURES.len()];
        let sm = arch.number;
        let position = ARCHITECTURES.iter().position(|&known| known == sm)?;
        Some(Self { sm, index: INDEXES[position].get_or_init(|| Index::new(sm)) })
    }

    /// Whether a word has the opcode of `CALL.REL`, which is far cheaper to tell than to decode it.
    pub fn may_be_local_call(word: u128) -> bool {
        word & 0x1ff == 0x144
    }

    /// Whether a word has the opcode of any `CALL`.
    pub fn may_be_call(word: u128) -> bool {
        matches!(word & 0x1ff, 0x143 | 0x144)
    }

    /// Decodes the word at byte `offset` of its section. `None` if the table does not know it.
    pub fn decode(&self, word: u128, offset: u32) -> Option<Instruction> {
        self.decode_bytes(&word.to_le_bytes(), offset)
    }

    /// Decodes a section. A word that the table does not know is [`Instruction::UNKNOWN`].
    pub fn decode_all(&self, code: &[u8]) -> Vec<Instruction> {
        decode_words(self, code.as_chunks().0)
    }

    #[inline(always)]
    fn decode_bytes(&self, bytes: &[u8; 16], offset: u32) -> Option<Instruction> {
        let bits = u128::from_le_bytes(*bytes);
        let word = Word::new(bits, offset, self.sm);
        let entry = self.index.find(word)?;
        let effects = match &entry.shortcut {
            Some(shortcut) => shortcut.effects(bytes)?,
            None => Effects::of(&entry.operands(word)?)?,
        };
        let flow = entry.flow.map_or(Flow::Next, |flow| flow(word));
        Some(Instruction {
            word: bits,
            opcode: &entry.opcode,
            guard: word.guard(entry.guard_file),
            effects,
            flow,
        })
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn decode_words(decoder: &Decoder, words: &[[u8; 16]]) -> Vec<Instruction> {
    let mut instructions = Vec::with_capacity(words.len());
    for (index, word) in words.iter().enumerate() {
        match decoder.decode_bytes(word, index as u32 * INSTRUCTION_BYTES) {
            Some(instruction) => instructions.push(instruction),
            None => instructions.push(Instruction::UNKNOWN),
        }
    }
    instructions
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn the_shortcut_agrees_with_the_operands_for_every_key(bits: u128, sm in prop::sample::select(&ARCHITECTURES[..])) {
    let decoder = Decoder::for_arch(Arch::sm(sm)).unwrap();
    for key in 0..word::KEYS as u128 {
    let bits = bits & !(0xfff | 1 << 91) | key & 0xfff | key >> 12 << 91;
    let word = Word::new(bits, 0, sm);
    let Some(entry) = decoder.index.find(word) else { continue };
    let sets = |effects: Effects| (effects.reads(), effects.writes(), effects.written_predicates);
    let expected = entry.operands(word).map(|operands| sets(Effects::of(&operands).expect("the spans suffice")));
    prop_assert_eq!(decoder.decode(bits, 0).map(|decoded| sets(decoded.effects)), expected);
    }
    }
    }
}
