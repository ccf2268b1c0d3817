//! nvdisasm's text for the functions of a page, from one run for each cubin.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use crate::disassembly::Disassembly;
use crate::model::{CubinId, SassFunction};
use crate::summary::Function;

/// nvdisasm takes half a second to start.
const MOST_CUBINS: usize = 24;
/// nvdisasm reads the whole cubin even for one function, in some forty times its size of memory.
const LARGEST_CUBIN: usize = 16 << 20;

pub(super) struct SassText<'a>(BTreeMap<CubinId, CubinText<'a>>);

#[derive(Default)]
struct CubinText<'a> {
    symbols: BTreeSet<&'a str>,
    functions: OnceLock<BTreeMap<String, Disassembly>>,
}

impl<'a> SassText<'a> {
    /// The cubins of the first functions get their text.
    pub fn for_functions(chosen: impl Iterator<Item = &'a Function>) -> Self {
        let mut cubins = BTreeMap::<CubinId, CubinText>::new();
        for row in chosen {
            if cubins.len() < MOST_CUBINS || cubins.contains_key(&row.id.cubin) {
                cubins.entry(row.id.cubin).or_default().symbols.insert(&row.symbol);
            }
        }
        Self(cubins)
    }

    pub fn of(&self, function: &SassFunction) -> Option<Disassembly> {
        let (cubin, bytes) = (self.0.get(&function.id.cubin)?, &function.module.bytes);
        if bytes.len() > LARGEST_CUBIN {
            return None;
        }
        let run = || Disassembly::of_cubin(bytes, |symbol| cubin.symbols.contains(symbol));
        cubin.functions.get_or_init(run).get(&function.name.symbol).cloned()
    }
}
