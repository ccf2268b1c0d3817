//! The PTX that `-lineinfo` leaves in a cubin, and the line program that maps SASS to it.

use gimli::{AttributeValue, DebugLine, DebugLineOffset, LittleEndian};
use rustc_hash::FxHashMap;

use super::Cubin;
use super::elf::{Section, split_address};
use crate::error::Malformed;
use crate::model::INSTRUCTION_BYTES;
use crate::ptx::Ptx;

/// Under `-rdc` each object has a section of its own, whose name ends in a number.
const PTX_TEXT: &str = ".nv_debug_ptx_txt";
const PTX_LINES: &str = ".nv_debug_line_sass";

/// The PTX line of each SASS instruction.
#[derive(Default)]
pub struct PtxLines {
    /// By the ELF index of the code section.
    sections: FxHashMap<usize, PtxRows>,
}

struct PtxRows {
    unit: usize,
    /// The line from each offset on, sorted. Line 0 is no line.
    rows: Vec<(u32, u32)>,
}

impl PtxLines {
    /// Which module of [`Cubin::ptx`] a code section was compiled from.
    pub fn unit_of(&self, section: usize) -> Option<usize> {
        self.sections.get(&section).map(|rows| rows.unit)
    }

    /// The line that an instruction was made for. A compiler helper has no lines, and gets the one before it.
    pub fn line_at(&self, section: usize, offset: u32) -> Option<u32> {
        let rows = &self.sections.get(&section)?.rows;
        let &(_, line) = rows[..rows.partition_point(|&(start, _)| start <= offset)].last()?;
        (line > 0).then_some(line)
    }
}

impl<'data> Cubin<'data> {
    /// The PTX that it was assembled from: one module for each object, and none without `-lineinfo` or `-G`.
    pub fn ptx(&self) -> Result<Vec<Ptx>, Malformed> {
        self.ptx_sections().map(|section| Ptx::from_stored(self.elf.data(section)?)).collect()
    }

    /// Whether its PTX was compiled with `-rdc`, be it linked by now or not.
    pub fn has_relocatable_ptx(&self) -> bool {
        self.ptx_sections().any(|section| section.name != PTX_TEXT)
    }

    /// The map from SASS to the lines of [`Self::ptx`].
    pub fn ptx_lines(&self) -> Result<PtxLines, Malformed> {
        let names = self.ptx_sections().map(|section| section.name.as_bytes());
        let units: FxHashMap<&[u8], usize> = names.zip(0..).collect();
        let bytes = self.elf.relocated(PTX_LINES)?;
        let mut lines = PtxLines::default();
        let mut at = 0;
        while at < bytes.len() {
            let program = DebugLine::new(&bytes, LittleEndian).program(DebugLineOffset(at), 8, None, None)?;
            let header = program.header();
            at += usize::from(header.format().initial_length_size()) + header.unit_length();
            let unit = match header.file_names().first().map(|file| file.path_name()) {
                Some(AttributeValue::String(name)) => units.get(name.slice()).copied().unwrap_or(0),
                _ => 0,
            };
            let mut rows = program.rows();
            while let Some((_, row)) = rows.next_row()? {
                let (section, offset) = split_address(row.address());
                let line = row.line().filter(|_| !row.end_sequence()).map_or(0, |line| line.get() as u32);
                let section = lines.sections.entry(section).or_insert(PtxRows { unit, rows: Vec::new() });
                section.rows.push((offset, line));
            }
        }
        for section in lines.sections.values_mut() {
            section.rows.sort_by_key(|&(offset, _)| offset);
        }
        Ok(lines)
    }

    /// For each code section and each of its instructions, the line of PTX that it was made for.
    pub fn ptx_line_of_each_instruction(&self) -> Result<Vec<Vec<Option<u32>>>, Malformed> {
        let lines = self.ptx_lines()?;
        let mut sections = Vec::new();
        for section in &self.sections {
            let offsets = (0..section.code.len() as u32).step_by(INSTRUCTION_BYTES as usize);
            sections.push(offsets.map(|offset| lines.line_at(section.index, offset)).collect());
        }
        Ok(sections)
    }

    fn ptx_sections(&self) -> impl Iterator<Item = Section<'data>> {
        self.elf.sections.iter().copied().filter(|section| section.name.starts_with(PTX_TEXT))
    }
}
