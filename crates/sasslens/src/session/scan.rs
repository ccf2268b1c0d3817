//! The pass over all selected functions: in parallel, in bounded memory and in a fixed order.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Session;
use super::filter::{Filter, Heading};
use super::opened::Opened;
use super::plan::CubinSlot;
use crate::diagnostic::Problem;
use crate::error::{Error, Malformed, NoFunction};
use crate::model::{Arch, CubinId, FunctionId, FunctionKind, KernelKey};

/// The results for this many bytes of cubin wait in memory until they are handed on in order.
const BATCH_BYTES: u64 = 64 << 20;
/// A cubin of this size has enough functions to keep every thread busy, and two at once would take much memory.
const ALONE_BYTES: u64 = 16 << 20;

/// Functions with no code are numbered from here, far above any cubin's sections.
const FIRST_CODELESS: u32 = 1 << 31;

pub(super) fn has_code(id: FunctionId) -> bool {
    id.section < FIRST_CODELESS
}

impl Session {
    /// Calls `work` with the selected functions of each cubin, and then with those that have no code.
    pub(super) fn each_selected<T: Send, E: From<Error>>(
        &self,
        filter: &Filter,
        work: impl Fn(Option<&Arc<Opened>>, &[&Heading]) -> Vec<T> + Sync,
        mut sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let built = self.inputs.check_same_build()?;
        if let Some(binary) = self.inputs.binaries.first().filter(|_| !self.inputs.reads_binaries(filter)) {
            self.inputs.diagnostics.add(Problem::OnlyRecorded, &binary.origin);
        }
        let slots = self.inputs.plan(filter);
        let size = |slot: CubinSlot| self.inputs.stored(slot).size();
        let (done, total) =
            (AtomicU64::new(0), slots.iter().map(|&slot| size(slot)).fold(0, u64::saturating_add));
        let visit = |&slot: &CubinSlot| {
            let visited = self.open_slot(slot).map(|opened| {
                let results = work(Some(&opened), &self.select(&opened, filter, &built));
                (opened.module.id, opened.module.arch, results)
            });
            (self.progress)(done.fetch_add(size(slot), Ordering::Relaxed).saturating_add(size(slot)), total);
            visited
        };

        let mut archs: BTreeSet<Arch> = self.inputs.binaries.iter().filter_map(|cubin| cubin.arch).collect();
        let (mut seen, mut has_found_any) = (FxHashSet::default(), false);
        for batch in batches(&slots, size) {
            let visited: Vec<_> = batch.par_iter().with_max_len(1).map(visit).collect();
            for (&slot, visited) in batch.iter().zip(visited) {
                let (id, arch, results) = match visited {
                    Ok(visited) => visited,
                    Err(fault) => {
                        self.inputs
                            .diagnostics
                            .add(Problem::Malformed(fault), &self.inputs.stored(slot).origin);
                        continue;
                    }
                };
                archs.insert(arch);
                // One cubin can be stored compressed in one file and plain in another.
                if seen.insert(id) {
                    self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(id).or_insert(slot);
                    has_found_any |= !results.is_empty();
                    results.into_iter().try_for_each(&mut sink)?;
                }
            }
        }

        let codeless: Vec<Heading> =
            self.codeless_headings().filter(|heading| filter.selects(heading)).collect();
        if !has_found_any && codeless.is_empty() {
            return Err(self.why_nothing(filter, archs).into());
        }
        work(None, &Vec::from_iter(&codeless)).into_iter().try_for_each(sink)
    }

    pub(super) fn open_slot(&self, slot: CubinSlot) -> Result<Arc<Opened>, Malformed> {
        if let Some(opened) = self.cubins.get(&slot) {
            return Ok(opened);
        }
        let opened = Arc::new(Opened::new(self.inputs.stored(slot), self.context().clone())?);
        log::trace!("opened cubin {} of {}", opened.module.id, opened.module.origin);
        self.cubins.insert(slot, opened.clone(), opened.module.bytes.len());
        Ok(opened)
    }

    /// Kernels before functions, and then by name. `built` are the cubins of the binaries beside a recording.
    fn select<'a>(&self, opened: &'a Opened, filter: &Filter, built: &BTreeSet<CubinId>) -> Vec<&'a Heading> {
        let recordings = &self.inputs.recordings;
        // A recorded cubin also holds kernels that never ran.
        let takes_all =
            recordings.all.is_empty() || filter.with_unrecorded && built.contains(&opened.module.id);
        let has_run = |heading: &Heading| {
            recordings.has(&KernelKey { cubin: heading.id.cubin, symbol: heading.name.symbol.clone() })
        };
        let mut selected: Vec<&Heading> = opened
            .headings
            .iter()
            .filter(|heading| filter.selects(heading) && (takes_all || has_run(heading)))
            .collect();
        selected.sort_by_key(|heading| (heading.kind, &heading.label, &heading.name.symbol));
        selected
    }

    pub(super) fn codeless_headings(&self) -> impl Iterator<Item = Heading> {
        self.inputs.recordings.codeless.iter().zip(FIRST_CODELESS..).map(|(codeless, section)| {
            let name = self.context().names.of(&codeless.key.symbol);
            Heading {
                id: FunctionId { cubin: codeless.key.cubin, section },
                label: name.qualified.clone(),
                name,
                kind: FunctionKind::Kernel,
                arch: codeless.chip.unwrap_or(Arch::sm(0)),
                origin: codeless.file.as_str().into(),
                triton: None,
                registers: None,
                launched_lambda: None,
            }
        })
    }

    fn why_nothing(&self, filter: &Filter, archs: BTreeSet<Arch>) -> Error {
        let mut unanalysed = None;
        for diagnostic in self.diagnostics() {
            match diagnostic.problem {
                Problem::Malformed(fault) => return Error::malformed(&diagnostic.subjects[0], fault),
                Problem::Unanalysed { why, .. } => unanalysed = unanalysed.or(Some(why)),
                _ => {}
            }
        }
        let has_code = !archs.is_empty();
        let why = if has_code && !archs.iter().any(|&arch| filter.wants_arch(arch)) {
            NoFunction::OtherArchs { wanted: filter.archs.clone(), held: archs.into_iter().collect() }
        } else if let Some(pattern) = filter.kernels.as_ref().filter(|_| has_code) {
            NoFunction::NoMatch { pattern: pattern.to_string() }
        } else if !self.recordings().is_empty() {
            NoFunction::NoLaunch
        } else {
            unanalysed.map_or(NoFunction::NoDeviceCode, |why| NoFunction::Unanalysed { why })
        };
        Error::NoFunction { inputs: self.inputs.names.join(", "), why }
    }
}

/// Cuts the cubins into runs that are analysed together.
fn batches(slots: &[CubinSlot], size: impl Fn(CubinSlot) -> u64) -> Vec<&[CubinSlot]> {
    let mut batches = Vec::new();
    let (mut start, mut bytes) = (0, 0u64);
    for (position, &slot) in slots.iter().enumerate() {
        let weight = if size(slot) >= ALONE_BYTES { BATCH_BYTES } else { size(slot) };
        if position > start && bytes + weight > BATCH_BYTES {
            batches.push(&slots[start..position]);
            (start, bytes) = (position, 0);
        }
        bytes += weight;
    }
    batches.push(&slots[start..]);
    batches
}
