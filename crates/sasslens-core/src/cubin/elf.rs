//! The ELF structure of a cubin: sections, symbols and relocations, by name.

use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, Rel, Rela, SectionHeader, Sym};
use object::{LittleEndian as Le, SymbolIndex};
use rustc_hash::FxHashMap;

use crate::error::Malformed;
use crate::limits;

const RELOCATION_32: u32 = 1;
const RELOCATION_64: u32 = 2;
const KERNEL_FLAG: u8 = 0x10;

pub(super) struct Elf<'data> {
    pub header: &'data FileHeader64<Le>,
    pub sections: Vec<Section<'data>>,
    pub symbols: Vec<Symbol<'data>>,
    bytes: &'data [u8],
    by_name: FxHashMap<&'data str, usize>,
    /// For each section, the sections that relocate it. One can have both a REL and a RELA table.
    relocation_tables: FxHashMap<usize, Vec<usize>>,
}

#[derive(Clone, Copy)]
pub(super) struct Section<'data> {
    pub index: usize,
    pub name: &'data str,
    pub header: &'data SectionHeader64<Le>,
}

pub(super) struct Symbol<'data> {
    pub name: &'data str,
    /// `None` when it is defined elsewhere.
    pub section: Option<usize>,
    pub value: u64,
    pub is_function: bool,
    pub is_kernel: bool,
}

pub(super) struct Relocation {
    pub offset: u64,
    pub symbol: usize,
    kind: u32,
    /// `None` when the addend is stored at the place itself.
    addend: Option<i64>,
}

/// Every section starts at address 0, so debug sections are relocated as if each had 4 GB to itself.
pub(super) fn split_address(address: u64) -> (usize, u32) {
    ((address >> 32) as usize, address as u32)
}

impl<'data> Elf<'data> {
    pub fn parse(bytes: &'data [u8]) -> Result<Self, Malformed> {
        let header = FileHeader64::<Le>::parse(bytes)?;
        let table = header.sections(Le, bytes)?;
        let mut sections = Vec::with_capacity(table.len());
        let mut relocation_tables = FxHashMap::<usize, Vec<usize>>::default();
        for (index, header) in table.iter().enumerate() {
            sections.push(Section { index, name: name(table.section_name(Le, header)?)?, header });
            if [elf::SHT_REL, elf::SHT_RELA].contains(&header.sh_type(Le)) {
                relocation_tables.entry(header.sh_info(Le) as usize).or_default().push(index);
            }
        }
        let symbol_table = table.symbols(Le, bytes, elf::SHT_SYMTAB)?;
        let mut symbols = Vec::with_capacity(symbol_table.len());
        for (index, symbol) in symbol_table.iter().enumerate() {
            symbols.push(Symbol {
                name: name(symbol_table.symbol_name(Le, symbol)?)?,
                section: symbol_table
                    .symbol_section(Le, symbol, SymbolIndex(index))?
                    .map(|section| section.0),
                value: symbol.st_value(Le),
                is_function: symbol.st_type() == elf::STT_FUNC,
                is_kernel: symbol.st_other().0 & KERNEL_FLAG != 0,
            });
        }
        let by_name = sections.iter().map(|section| (section.name, section.index)).collect();
        Ok(Self { header, sections, symbols, bytes, by_name, relocation_tables })
    }

    pub fn is_linked(&self) -> bool {
        self.header.e_type(Le) != elf::ET_REL
    }

    pub fn section(&self, name: &str) -> Option<Section<'data>> {
        self.by_name.get(name).map(|&index| self.sections[index])
    }

    pub fn data(&self, section: Section<'data>) -> Result<&'data [u8], Malformed> {
        Ok(section.header.data(Le, self.bytes)?)
    }

    /// The bytes of a section; none if there is no such section.
    pub fn data_of(&self, name: &str) -> Result<&'data [u8], Malformed> {
        self.section(name).map_or(Ok(&[]), |section| self.data(section))
    }

    /// The description in a section's first note.
    pub fn note(&self, name: &str) -> Option<&'data [u8]> {
        let mut notes = self.section(name)?.header.notes(Le, self.bytes).ok()??;
        Some(notes.next().ok()??.desc())
    }

    pub fn symbol(&self, index: usize) -> Result<&Symbol<'data>, Malformed> {
        self.symbols.get(index).ok_or_else(|| Malformed::new(format!("there is no symbol {index}")))
    }

    pub fn relocations(&self, section: Section<'data>) -> Result<Vec<Relocation>, Malformed> {
        let mut found = Vec::new();
        for &table in self.relocation_tables.get(&section.index).into_iter().flatten() {
            let header = self.sections[table].header;
            if let Some((entries, _)) = header.rel(Le, self.bytes)? {
                found.extend(entries.iter().map(|entry| Relocation {
                    offset: entry.r_offset(Le),
                    symbol: entry.r_sym(Le) as usize,
                    kind: entry.r_type(Le).0,
                    addend: None,
                }));
            }
            if let Some((entries, _)) = header.rela(Le, self.bytes)? {
                found.extend(entries.iter().map(|entry| Relocation {
                    offset: Rela::r_offset(entry, Le),
                    symbol: entry.r_sym(Le, false) as usize,
                    kind: entry.r_type(Le, false).0,
                    addend: Some(entry.r_addend(Le)),
                }));
            }
        }
        Ok(found)
    }

    /// A debug section with its relocations applied, which `object` cannot do for this machine.
    pub fn relocated(&self, name: &str) -> Result<Vec<u8>, Malformed> {
        let Some(section) = self.section(name) else { return Ok(Vec::new()) };
        let mut data = self.data(section)?.to_vec();
        for relocation in self.relocations(section)? {
            let width = match relocation.kind {
                RELOCATION_32 => 4,
                RELOCATION_64 => 8,
                _ => continue,
            };
            let place = data.get_mut(relocation.offset as usize..).and_then(|rest| rest.get_mut(..width));
            let place = place.ok_or_else(|| Malformed::new(format!("a relocation lies outside {name}")))?;
            let mut stored = [0; 8];
            stored[..width].copy_from_slice(place);
            let symbol = self.symbol(relocation.symbol)?;
            let base = (symbol.section.unwrap_or(0) as u64) << 32;
            let addend = relocation.addend.unwrap_or(i64::from_le_bytes(stored));
            let address = base.wrapping_add(symbol.value).wrapping_add_signed(addend);
            place.copy_from_slice(&address.to_le_bytes()[..width]);
        }
        Ok(data)
    }
}

/// A symbol or section name.
pub(super) fn name(bytes: &[u8]) -> Result<&str, Malformed> {
    if bytes.len() > limits::NAME_BYTES {
        return Err(Malformed::over_limit(
            format_args!("a name of {} bytes", bytes.len()),
            limits::NAME_BYTES,
        ));
    }
    str::from_utf8(bytes).map_err(|_| Malformed::new("a name is not UTF-8"))
}

/// The little-endian u32s in `bytes`.
pub(super) fn words(bytes: &[u8]) -> impl Iterator<Item = u32> + Clone {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}
