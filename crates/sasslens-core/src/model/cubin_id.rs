//! The identity of a cubin, on which samples are joined to code.

use std::fmt;

use object::LittleEndian;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use xxhash_rust::xxh3::xxh3_128;

/// A hash of a cubin's bytes. The padding that a fatbin adds after the ELF file does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CubinId(u128);

impl CubinId {
    pub fn of(cubin: &[u8]) -> Self {
        let unpadded = elf_length(cubin).and_then(|length| cubin.get(..length));
        Self(xxh3_128(unpadded.unwrap_or(cubin)))
    }
}

/// Where the last header table or section ends.
fn elf_length(bytes: &[u8]) -> Option<usize> {
    let endian = LittleEndian;
    let header = FileHeader64::<LittleEndian>::parse(bytes).ok()?;
    let sections = header.section_headers(endian, bytes).ok()?;
    let segments = header.program_headers(endian, bytes).ok()?;
    let tables = [
        (header.e_shoff(endian), size_of_val(sections) as u64),
        (header.e_phoff(endian), size_of_val(segments) as u64),
    ];
    // Relocatable cubins give shared memory a size and a section type of their own, but no bytes.
    let contents = sections.iter().filter_map(|section| section.file_range(endian));
    let ends = tables.into_iter().chain(contents).filter_map(|(start, size)| start.checked_add(size));
    ends.filter_map(|end| usize::try_from(end).ok()).filter(|&end| end <= bytes.len()).max()
}

impl fmt::Display for CubinId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}
