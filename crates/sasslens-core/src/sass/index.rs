//! The table resolved for one architecture: for each key, the row and the exact bits of its operands.

use std::ops::Range;

use super::row::OpcodeRow;
use super::shortcut::Shortcut;
use super::slot::{self, Slot};
use super::table;
use super::word::{Condition, KEYS, Word};
use crate::model::{Encoding, Flow, Opcode, OpcodeClass, Operand, Operands, RegisterFile, Role};

pub struct Index {
    /// For each key, its run of `entries`.
    keys: Box<[Range<u16>; KEYS]>,
    entries: Vec<KeyedRow>,
}

/// One row under one of its keys.
pub struct KeyedRow {
    condition: Condition,
    pub shortcut: Option<Shortcut>,
    pub guard_file: RegisterFile,
    pub flow: Option<fn(Word) -> Flow>,
    pub opcode: Opcode,
    slots: Vec<Slot>,
}

/// The part of an entry that an instruction can ask later.
struct RowEncoding {
    sm: u16,
    slots: Vec<Slot>,
    role: Option<fn(Word, &[Operand]) -> Role>,
}

impl Index {
    pub fn new(sm: u16) -> Self {
        let mut keyed = Vec::new();
        for row in table::rows().filter(|row| row.exists_on(sm)) {
            keyed.extend(row.keys().into_iter().map(|key| (key, row)));
        }
        keyed.sort_by_key(|&(key, _)| key);

        let mut index =
            Self { keys: Box::new([const { 0..0 }; KEYS]), entries: Vec::with_capacity(keyed.len()) };
        for same_key in keyed.chunk_by(|a, b| a.0 == b.0) {
            let first = index.entries.len() as u16;
            index.entries.extend(same_key.iter().map(|&(key, row)| KeyedRow::new(row, key, sm)));
            index.keys[usize::from(same_key[0].0)] = first..index.entries.len() as u16;
        }
        index
    }

    #[inline]
    pub fn find(&self, word: Word) -> Option<&KeyedRow> {
        let run = &self.keys[usize::from(word.key())];
        self.entries[usize::from(run.start)..usize::from(run.end)]
            .iter()
            .find(|entry| word.matches(entry.condition))
    }
}

impl KeyedRow {
    fn new(row: &OpcodeRow, key: u16, sm: u16) -> Self {
        let slots: Vec<Slot> = row.fields.iter().filter_map(|field| Slot::new(field, row, key, sm)).collect();
        let class = match row.mnemonic {
            "LDL" | "STL" => OpcodeClass::LocalMemory,
            "USETMAXREG" => OpcodeClass::RegisterLimit,
            mnemonic if mnemonic.ends_with("GMMA") => OpcodeClass::GroupProduct,
            _ => OpcodeClass::Other,
        };
        let encoding = RowEncoding { sm, slots: slots.clone(), role: row.role };
        Self {
            condition: row.condition,
            shortcut: Shortcut::new(&slots),
            guard_file: row.guard_file,
            flow: row.flow,
            opcode: Opcode { mnemonic: row.mnemonic, class, encoding: Some(Box::new(encoding)) },
            slots,
        }
    }

    /// `None` if a width is illegal.
    #[inline(never)]
    pub fn operands(&self, word: Word) -> Option<Operands> {
        let mut operands = Operands::new();
        slot::read_operands(&self.slots, &word, &mut operands).map(|()| operands)
    }
}

impl Encoding for RowEncoding {
    fn operands(&self, word: u128) -> Operands {
        let mut operands = Operands::new();
        // The word was found legal when it was decoded.
        _ = slot::read_operands(&self.slots, &Word::new(word, 0, self.sm), &mut operands);
        operands
    }

    fn role(&self, word: u128) -> Role {
        self.role.map_or(Role::Other, |role| role(Word::new(word, 0, self.sm), &self.operands(word)))
    }
}
