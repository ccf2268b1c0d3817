//! The line table of a cubin: for each instruction, a chain of places through inlined functions.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::elf::Elf;
use super::{inlined_ranges, line_program};
use crate::error::Malformed;
use crate::limits;
use crate::model::SourceFile;

#[derive(Default)]
pub struct LineTable {
    pub files: Vec<Arc<SourceFile>>,
    /// The symbols of inlined functions.
    pub functions: Vec<String>,
    /// Whether inlining comes from `.debug_info`, whose ranges miss some of a callee's instructions.
    pub has_loose_ranges: bool,
    pub(super) sections: FxHashMap<usize, SectionLines>,
    /// For each line program, by its offset: where its files are in `files`.
    pub(super) programs: FxHashMap<usize, Vec<u32>>,
    function_indexes: FxHashMap<String, u32>,
    file_indexes: FxHashMap<String, u32>,
}

#[derive(Default)]
pub struct SectionLines {
    /// Each distinct place once, callers before their callees.
    pub places: Vec<LinePlace>,
    /// The innermost place from each offset on, sorted. `None` where the compiler names no line.
    pub rows: Vec<(u32, Option<u32>)>,
    /// The places for which a row states the function. Other rows inherit the last one that was stated, which is
    /// wrong where several functions are inlined on one line.
    pub stated: rustc_hash::FxHashSet<u32>,
    indexes: FxHashMap<LinePlace, u32>,
    depths: Vec<u16>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LinePlace {
    /// An index into [`LineTable::files`].
    pub file: u32,
    pub line: u32,
    /// For inlined code: the index of its function in [`LineTable::functions`], and the place of the call.
    pub inlined: Option<(u32, u32)>,
}

impl LineTable {
    pub(super) fn read(elf: &Elf) -> Result<Self, Malformed> {
        let mut table = Self::default();
        line_program::read_all(elf, &mut table)?;
        inlined_ranges::apply(elf, &mut table)?;
        table.tell_files_apart();
        Ok(table)
    }

    fn tell_files_apart(&mut self) {
        let mut order: Vec<usize> = (0..self.files.len()).collect();
        order.sort_by(|&a, &b| self.files[a].path.rsplit('/').cmp(self.files[b].path.rsplit('/')));
        for pair in order.windows(2) {
            let parts = |file: usize| self.files[pair[file]].path.rsplit('/');
            let shared = parts(0).zip(parts(1)).take_while(|(a, b)| a == b).count();
            for &file in pair {
                let file = Arc::make_mut(&mut self.files[file]);
                file.distinct_parts = file.distinct_parts.max(shared + 1);
            }
        }
    }

    /// The lines of the code section with this ELF index.
    pub fn section(&self, index: usize) -> Option<&SectionLines> {
        self.sections.get(&index)
    }

    pub(super) fn add_function(&mut self, symbol: &[u8]) -> Result<u32, Malformed> {
        let symbol = super::elf::name(symbol)?;
        if let Some(&index) = self.function_indexes.get(symbol) {
            return Ok(index);
        }
        let index = self.functions.len() as u32;
        self.functions.push(symbol.to_owned());
        self.function_indexes.insert(symbol.to_owned(), index);
        Ok(index)
    }

    pub(super) fn add_file(&mut self, file: SourceFile) -> u32 {
        *self.file_indexes.entry(file.path.clone()).or_insert_with(|| {
            self.files.push(Arc::new(file));
            self.files.len() as u32 - 1
        })
    }
}

impl SectionLines {
    /// Returns the index of `place`. Line 0 means no line, which leaves its caller as the nearest place.
    pub(super) fn add_place(&mut self, place: LinePlace) -> Result<Option<u32>, Malformed> {
        let caller = place.inlined.map(|(_, caller)| caller);
        if place.line == 0 {
            return Ok(caller);
        }
        let depth = caller.map_or(1, |caller| self.depths[caller as usize] + 1);
        if usize::from(depth) > limits::INLINE_DEPTH {
            return Err(Malformed::over_limit("the depth of inlining", limits::INLINE_DEPTH));
        }
        Ok(Some(*self.indexes.entry(place).or_insert_with(|| {
            self.places.push(place);
            self.depths.push(depth);
            self.places.len() as u32 - 1
        })))
    }

    /// Of the rows at one offset, the last is the innermost and owns the instruction.
    pub(super) fn add_row(&mut self, offset: u32, place: Option<u32>) {
        self.rows.pop_if(|&mut (last, _)| last == offset);
        self.rows.push((offset, place));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inlining_and_names_past_their_limits_are_refused() {
        let mut lines = SectionLines::default();
        let mut deeper = |caller: Option<u32>| {
            lines.add_place(LinePlace { file: 0, line: 1, inlined: caller.map(|caller| (0, caller)) })
        };
        let deepest = (0..limits::INLINE_DEPTH).fold(None, |caller, _| deeper(caller).unwrap());
        assert!(deeper(deepest).unwrap_err().to_string().contains("limit of 512"));

        let named = |length| LineTable::default().add_function(&vec![b'a'; length]);
        assert!(named(limits::NAME_BYTES).is_ok() && named(limits::NAME_BYTES + 1).is_err());
    }
}
