//! What a cubin says about calls that go through an address.

use rustc_hash::FxHashMap;

use super::elf::{Elf, words};
use crate::error::Malformed;
use crate::model::ConstantSlot;

/// The bank that the loader fills with the addresses of symbols.
const ADDRESS_BANK: u8 = 4;

/// Markers in `.nv.callgraph`. The pairs after them are (function, prototype).
const ADDRESS_TAKEN: u32 = -2i32 as u32;
const CALLS_INDIRECTLY: u32 = -3i32 as u32;

#[derive(Default)]
pub struct Links<'data> {
    addresses: FxHashMap<u64, &'data str>,
    address_taken: Vec<(&'data str, u32)>,
    virtual_tables: Vec<&'data str>,
    prototypes_called: FxHashMap<&'data str, Vec<u32>>,
}

impl<'data> Links<'data> {
    pub(super) fn read(elf: &Elf<'data>) -> Result<Self, Malformed> {
        let mut links = Self::default();
        if let Some(bank) = elf.section(&format!(".nv.constant{ADDRESS_BANK}")) {
            for relocation in elf.relocations(bank)? {
                let symbol = elf.symbol(relocation.symbol)?;
                if symbol.is_function {
                    links.addresses.insert(relocation.offset, symbol.name);
                }
            }
        }
        links.virtual_tables =
            elf.symbols.iter().filter_map(|symbol| symbol.name.strip_prefix("_ZTV")).collect();
        let graph: Vec<u32> = words(elf.data_of(".nv.callgraph")?).collect();
        let mut marker = 0;
        for &[function, value] in graph.as_chunks().0 {
            let name = || elf.symbol(function as usize).map(|symbol| symbol.name);
            match (function, marker) {
                (0, _) => marker = value,
                (_, ADDRESS_TAKEN) => links.address_taken.push((name()?, value)),
                (_, CALLS_INDIRECTLY) => links.prototypes_called.entry(name()?).or_default().push(value),
                _ => {}
            }
        }
        Ok(links)
    }

    /// The function whose address the loader puts in `slot`.
    pub fn function_at(&self, slot: ConstantSlot) -> Option<&'data str> {
        self.addresses.get(&u64::from(slot.offset)).copied().filter(|_| slot.bank == ADDRESS_BANK)
    }

    /// Whether `symbol` is a method of a class with virtual functions. An `-rdc` cubin may name no tables.
    pub fn has_virtual_table(&self, symbol: &str) -> bool {
        let Some(scope) = symbol.strip_prefix("_ZNK").or(symbol.strip_prefix("_ZN")) else { return false };
        let is_its_class = |class: &&str| {
            scope.starts_with(class.strip_prefix('N').map_or(*class, |nested| nested.trim_end_matches('E')))
        };
        symbol.starts_with("_ZNK") || self.virtual_tables.iter().any(is_its_class)
    }

    /// The separately compiled functions that a call through a pointer in `caller` can reach.
    pub fn candidates(&self, caller: &str) -> impl Iterator<Item = &'data str> {
        let called = self.prototypes_called.get(caller);
        let fits = move |prototype| called.is_none_or(|called| called.contains(prototype));
        self.address_taken.iter().filter(move |(_, prototype)| fits(prototype)).map(|&(name, _)| name)
    }
}
