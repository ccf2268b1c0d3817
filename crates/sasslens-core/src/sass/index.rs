//! The table resolved for one architecture: for each key, the row and the exact bits of its operands.

use std::ops::Range;

use super::row::Row;
use super::slot::Slot;
use super::table;
use super::word::{Form, KEYS, Word};

pub struct Index {
    /// For each key, its run of `entries`.
    keys: Vec<Range<u16>>,
    entries: Vec<Entry>,
    slots: Vec<Slot>,
}

struct Entry {
    /// A copy, which spares the decoder a jump to another table.
    row: Row,
    slots: Range<usize>,
}

impl Index {
    pub fn new(sm: u16) -> Self {
        let rows = table::rows().filter(|row| row.exists_on(sm));
        let mut keyed: Vec<_> =
            rows.flat_map(|row| row.keys().into_iter().map(move |key| (key, row))).collect();
        keyed.sort_by_key(|&(key, _)| key);

        let mut index = Self { keys: vec![0..0; KEYS], entries: Vec::new(), slots: Vec::new() };
        for same_key in keyed.chunk_by(|a, b| a.0 == b.0) {
            let first = index.entries.len() as u16;
            same_key.iter().for_each(|&(key, row)| index.add(row, Form::of_key(key), sm));
            index.keys[usize::from(same_key[0].0)] = first..index.entries.len() as u16;
        }
        index
    }

    fn add(&mut self, row: &Row, form: Form, sm: u16) {
        let first = self.slots.len();
        self.slots.extend(row.fields.iter().filter_map(|field| Slot::new(field, row, form, sm)));
        self.entries.push(Entry { row: *row, slots: first..self.slots.len() });
    }

    #[inline]
    pub fn find(&self, word: Word) -> Option<(&Row, &[Slot])> {
        let run = &self.keys[usize::from(word.key())];
        let entries = &self.entries[usize::from(run.start)..usize::from(run.end)];
        let entry = entries.iter().find(|entry| word.matches(entry.row.condition))?;
        Some((&entry.row, &self.slots[entry.slots.clone()]))
    }
}
