//! Where a kernel's parameters lie in constant bank 0.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::attributes::{self, Attribute};
use super::elf::{Elf, words};
use crate::error::Malformed;

const PARAMETER_BANK: u8 = 0x0a;
const PARAMETER: u8 = 0x17;
/// Takes the place of [`PARAMETER`] where the parameters have more than 4 KB.
const LARGE_PARAMETER: u8 = 0x45;

/// For each kernel of a cubin, by symbol, the bytes of its parameters in the order of their declaration.
pub fn kernel_parameters(cubin: &[u8]) -> Result<FxHashMap<String, Vec<Range<u32>>>, Malformed> {
    let elf = Elf::parse(cubin)?;
    let mut kernels = FxHashMap::default();
    for &section in &elf.sections {
        let Some(symbol) = section.name.strip_prefix(".nv.info.") else { continue };
        let records = attributes::parse(elf.data(section)?)?;
        let bank = records.iter().find(|record| record.id == PARAMETER_BANK);
        let Some(start) = bank.and_then(|bank| words(bank.payload).nth(1)) else { continue };
        let mut slots: Vec<Range<u32>> =
            records.iter().filter_map(|each| slot(each, start & 0xffff)).collect();
        slots.sort_by_key(|slot| slot.start);
        kernels.insert(symbol.to_owned(), slots);
    }
    Ok(kernels)
}

fn slot(record: &Attribute, bank_start: u32) -> Option<Range<u32>> {
    let mut words = words(record.payload).skip(1);
    let (ordinal_and_offset, packed) = (words.next()?, words.next()?);
    let bytes = match record.id {
        PARAMETER => packed >> 18,
        LARGE_PARAMETER => packed & 0xffff,
        _ => return None,
    };
    let start = bank_start + (ordinal_and_offset >> 16);
    Some(start..start + bytes)
}
