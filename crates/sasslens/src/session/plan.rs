//! Decides which cubins a question needs, before any is decompressed.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::filter::Filter;
use super::inputs::Inputs;
use crate::container::StoredCubin;
use crate::cubin::Cubin;
use crate::error::{Error, Result};
use crate::model::CubinId;

/// Where a session keeps a cubin.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum CubinSlot {
    Recorded(CubinId),
    /// Its position among the cubins of binaries.
    Binary(usize),
}

impl Inputs {
    pub fn stored(&self, slot: CubinSlot) -> &StoredCubin {
        match slot {
            CubinSlot::Recorded(id) => &self.recordings.cubins[&id],
            CubinSlot::Binary(position) => &self.binaries[position],
        }
    }

    /// Whether the kernels of the binaries count, beyond those that a recording has.
    pub fn reads_binaries(&self, filter: &Filter) -> bool {
        self.recordings.all.is_empty() || filter.with_unrecorded
    }

    /// The cubins that may hold a selected function, without other architectures and repeated payloads.
    pub fn plan(&self, filter: &Filter) -> Vec<CubinSlot> {
        let mut slots: Vec<CubinSlot> =
            self.recordings.cubins.keys().map(|&id| CubinSlot::Recorded(id)).collect();
        if !self.reads_binaries(filter) {
            return slots;
        }
        let binaries = self.binaries.iter().enumerate();
        let wanted: Vec<_> =
            binaries.filter(|(_, cubin)| cubin.arch.is_none_or(|arch| filter.wants_arch(arch))).collect();

        // Only payloads of one size can be equal, so most need not be read here.
        let shape = |cubin: &StoredCubin| {
            (cubin.payload.extent.len(), cubin.size(), cubin.arch, cubin.payload.member.clone())
        };
        let mut alike = FxHashMap::<_, usize>::default();
        for (_, cubin) in &wanted {
            *alike.entry(shape(cubin)).or_default() += 1;
        }
        let hash = |(_, cubin): &(_, &StoredCubin)| {
            if alike[&shape(cubin)] > 1 { cubin.payload.extent.hash().ok() } else { None }
        };
        let hashes: Vec<Option<u128>> = wanted.par_iter().map(hash).collect();
        let mut seen = FxHashSet::default();
        for ((position, cubin), hash) in wanted.into_iter().zip(hashes) {
            if hash.is_none() || seen.insert((hash, shape(cubin))) {
                slots.push(CubinSlot::Binary(position));
            }
        }
        slots
    }

    /// A recording holds the code that ran. A binary beside it must be that same code. Returns the binaries' cubins.
    pub fn check_same_build(&self) -> Result<BTreeSet<CubinId>> {
        let Some(binary) = self.binaries.first().filter(|_| !self.recordings.all.is_empty()) else {
            return Ok(BTreeSet::new());
        };
        let read_symbols = |stored: &StoredCubin| {
            let bytes = stored.unpack().ok()?;
            let symbols: Vec<String> =
                Cubin::parse(&bytes).ok()?.sections.iter().map(|each| each.symbol.into()).collect();
            Some((CubinId::of(&bytes), symbols))
        };
        let built: BTreeMap<CubinId, Vec<String>> =
            self.binaries.par_iter().filter_map(read_symbols).collect();
        let built_symbols: FxHashSet<&String> = built.values().flatten().collect();

        for recorded in &self.recordings.all {
            let keys = || {
                recorded
                    .recording
                    .kernels
                    .keys()
                    .filter(|key| self.recordings.cubins.contains_key(&key.cubin))
            };
            let same: FxHashSet<&String> =
                keys().filter(|key| built.contains_key(&key.cubin)).map(|key| &key.symbol).collect();
            let is_rebuilt =
                keys().any(|key| built_symbols.contains(&key.symbol) && !same.contains(&key.symbol));
            if same.is_empty() || is_rebuilt {
                return Err(Error::OtherBuild {
                    recording: recorded.file.clone(),
                    binary: binary.origin.to_string(),
                });
            }
        }
        Ok(built.into_keys().collect())
    }
}
