//! Reads a cubin: its code sections, what the compiler says about them, and their line tables.

mod attributes;
mod clones;
mod elf;
mod inlined_ranges;
mod line_program;
mod lines;
mod links;
mod parameters;
mod ptx_sections;
mod ptx_widths;
mod section;
mod target;

use elf::Elf;
pub use lines::{LinePlace, LineTable, SectionLines};
pub use links::Links;
pub use parameters::kernel_parameters;
pub use ptx_sections::PtxLines;
pub use section::{CodeSection, Routine};

use crate::error::Malformed;
use crate::model::{Arch, Toolchain};

pub struct Cubin<'data> {
    pub arch: Arch,
    /// False for an `-rdc` object, whose figures the linker may still raise.
    pub linked: bool,
    pub toolchain: Toolchain,
    /// Whether a section that lists no spills has none.
    pub marks_spills: bool,
    pub sections: Vec<CodeSection<'data>>,
    pub links: Links<'data>,
    elf: Elf<'data>,
}

impl<'data> Cubin<'data> {
    pub fn parse(bytes: &'data [u8]) -> Result<Self, Malformed> {
        let elf = Elf::parse(bytes)?;
        let target = target::read(&elf)?;
        let sections = section::read_all(&elf, target.arch)?;
        Ok(Self {
            arch: target.arch,
            linked: elf.is_linked(),
            toolchain: target.toolchain,
            marks_spills: target.marks_spills || sections.iter().any(|section| !section.spills.is_empty()),
            links: Links::read(&elf)?,
            sections,
            elf,
        })
    }

    pub fn has_lines(&self) -> bool {
        self.elf.section(".debug_line").is_some()
    }

    /// Reads the line table, which is empty without `-lineinfo` or `-G`.
    pub fn line_table(&self) -> Result<LineTable, Malformed> {
        LineTable::read(&self.elf)
    }
}
