//! The SASS decoder: 128-bit words to [`Instruction`]s.
//!
//! `table` says what each opcode reads and writes, in the vocabulary of `row` and `field`. `index` resolves
//! that once for each architecture, into `slot`s. `docs/decoder.md` tells how to add a row.

mod field;
mod flow;
mod index;
mod role;
mod row;
mod slot;
mod table;
mod word;

use std::sync::OnceLock;

use crate::model::{Arch, Instruction};
use index::Index;
use word::Word;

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
        let mut instruction = Instruction::UNKNOWN;
        self.decode_into(&mut instruction, word, offset).map(|()| instruction)
    }

    /// Decodes words with their offsets. One that the table does not know is [`Instruction::UNKNOWN`].
    pub fn decode_all(&self, words: impl Iterator<Item = (u32, u128)>) -> Vec<Instruction> {
        let mut instructions = Vec::with_capacity(words.size_hint().0);
        for (index, (offset, word)) in words.enumerate() {
            // Built in place, since moving an instruction costs a good part of decoding it.
            instructions.push(Instruction::UNKNOWN);
            if self.decode_into(&mut instructions[index], word, offset).is_none() {
                instructions[index] = Instruction::UNKNOWN;
            }
        }
        instructions
    }

    #[inline(always)]
    fn decode_into(&self, blank: &mut Instruction, word: u128, offset: u32) -> Option<()> {
        let word = Word::new(word, offset, self.sm);
        let (row, slots) = self.index.find(word)?;
        blank.mnemonic = row.mnemonic;
        blank.guard = word.guard(row.guard_file);
        blank.schedule = word.schedule();
        slot::read_operands(slots, &word, &mut blank.operands)?;
        if let Some(flow) = row.flow {
            blank.flow = flow(word);
        }
        if let Some(role) = row.role {
            blank.role = role(word, &blank.operands);
        }
        Some(())
    }
}
