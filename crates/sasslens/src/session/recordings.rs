//! The recordings of a session, and their join to code. Every launch and every sample ends up in some function.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::analysis::call_graph::{WeightedCall, charge_to_calls};
use crate::analysis::{Linkage, stalls};
use crate::container::{Extent, StoredCubin};
use crate::cubin::Cubin;
use crate::model::{
    Arch, CubinId, KernelKey, KernelRecording, ProcessShare, Recording, Samples, SassFunction, Stalls,
};

/// A recording, without its cubins and sources, which the session has taken over.
pub struct Recorded {
    pub file: String,
    pub recording: Recording,
    /// False if it has timings only.
    pub has_samples: bool,
}

impl Recorded {
    /// Such as `rank 3 on node7`.
    pub fn process(&self) -> String {
        match (self.recording.rank, &self.recording.host) {
            (Some(rank), Some(host)) => format!("rank {rank} on {host}"),
            (Some(rank), None) => format!("rank {rank}"),
            (None, _) => self.file.clone(),
        }
    }

    /// The chip that it ran on, unless it used several kinds or does not say.
    fn chip(&self) -> Option<Arch> {
        let first = self.recording.devices.first()?.arch;
        first.filter(|_| self.recording.devices.iter().all(|device| device.arch == first))
    }
}

/// A kernel that was recorded, but whose code no recording holds.
pub(super) struct Codeless {
    pub key: KernelKey,
    pub file: String,
    pub chip: Option<Arch>,
}

#[derive(Default)]
pub(super) struct Recordings {
    pub all: Vec<Recorded>,
    pub cubins: BTreeMap<CubinId, StoredCubin>,
    pub codeless: Vec<Codeless>,
    /// The symbols that have code, in each cubin that could be parsed.
    symbols: FxHashMap<CubinId, BTreeSet<String>>,
}

/// For each section, the samples in separately compiled callees that its calls are charged with, by instruction.
pub(super) type Charges = FxHashMap<usize, Vec<(usize, Stalls)>>;

impl Recordings {
    pub fn add(&mut self, file: &str, mut recording: Recording) {
        for (id, bytes) in std::mem::take(&mut recording.cubins) {
            if self.cubins.contains_key(&id) {
                continue;
            }
            if let Ok(cubin) = Cubin::parse(&bytes) {
                self.symbols.insert(id, cubin.sections.iter().map(|section| section.symbol.into()).collect());
            }
            let stored = StoredCubin::plain(file.into(), Extent::of_bytes(bytes.into()));
            self.cubins.insert(id, StoredCubin { triton: recording.triton.get(&id).copied(), ..stored });
        }
        let has_samples = recording.kernels.values().any(|kernel| !kernel.samples.is_empty());
        let recorded = Recorded { file: file.into(), recording, has_samples };
        for key in recorded.recording.kernels.keys() {
            let has_code = self.symbols.get(&key.cubin).is_some_and(|symbols| symbols.contains(&key.symbol));
            if !has_code && !self.has(key) {
                self.codeless.push(Codeless { key: key.clone(), file: file.into(), chip: recorded.chip() });
            }
        }
        self.all.push(recorded);
    }

    pub fn has(&self, key: &KernelKey) -> bool {
        self.all.iter().any(|recorded| recorded.recording.kernels.contains_key(key))
    }

    fn of(&self, key: &KernelKey) -> impl Iterator<Item = (&Recorded, &KernelRecording)> {
        self.all.iter().filter_map(move |recorded| Some((recorded, recorded.recording.kernels.get(key)?)))
    }

    /// The chip that a function ran on, if that is known.
    pub fn chip_of(&self, key: &KernelKey) -> Option<Arch> {
        self.of(key).max_by_key(|(_, kernel)| kernel.launches)?.0.chip()
    }

    /// `None` if no recording has the function.
    pub fn samples(
        &self,
        key: &KernelKey,
        function: &SassFunction,
        charges: &[(usize, Stalls)],
    ) -> Option<Samples> {
        let mut merged = KernelRecording::default();
        let mut processes = Vec::new();
        for (recorded, kernel) in self.of(key) {
            merged.merge(kernel);
            processes.push(ProcessShare {
                process: recorded.process(),
                samples: recorded.has_samples.then(|| kernel.total_samples()),
                durations: kernel.durations.clone(),
            });
        }
        if processes.is_empty() {
            return None;
        }
        Some(Samples { processes, ..stalls::merge(function, merged, charges) })
    }

    /// Charges the samples in a cubin's separately compiled functions to the calls that lead there.
    pub fn charges(&self, id: CubinId, cubin: &Cubin, linkage: &Linkage) -> Charges {
        let mut charges = Charges::default();
        if (0..cubin.sections.len()).all(|section| linkage.calls_from(section).is_empty()) {
            return charges;
        }
        let positions: FxHashMap<&str, usize> =
            cubin.sections.iter().map(|section| section.symbol).zip(0..).collect();
        for recorded in &self.all {
            let mut sections = BTreeMap::new();
            for (key, section) in recorded.recording.kernels.iter().filter(|(key, _)| key.cubin == id) {
                if let Some(&position) = positions.get(&*key.symbol) {
                    sections.insert(position, section);
                }
            }
            let graph = RecordedGraph { cubin, linkage, sections: &sections };

            // Nsight Compute tells which launch each sample is from. A capture does not.
            if sections.values().all(|section| section.samples_in_callees.is_empty()) {
                let own =
                    sections.iter().map(|(&position, section)| (position, sum(section.samples.values())));
                graph.charge(own.collect(), &mut charges);
                continue;
            }
            for (&kernel, section) in
                sections.iter().filter(|(_, section)| !section.samples_in_callees.is_empty())
            {
                let mut own = BTreeMap::from([(kernel, Stalls::default())]);
                for (symbol, stalls) in &section.samples_in_callees {
                    own.extend(positions.get(&**symbol).map(|&callee| (callee, stalls.clone())));
                }
                graph.charge(own, &mut charges);
            }
        }
        charges
    }
}

/// The call graph of one cubin, with what one recording measured in its sections.
struct RecordedGraph<'a> {
    cubin: &'a Cubin<'a>,
    linkage: &'a Linkage,
    sections: &'a BTreeMap<usize, &'a KernelRecording>,
}

impl RecordedGraph<'_> {
    /// `own` has the samples of the sections that ran.
    fn charge(&self, own: BTreeMap<usize, Stalls>, charges: &mut Charges) {
        // A function that only passes a call on may have no sample, so all that those sections can reach count.
        let mut callers: BTreeSet<usize> = own.keys().copied().collect();
        let mut pending = Vec::from_iter(own.keys().copied());
        while let Some(caller) = pending.pop() {
            let callees = self.linkage.calls_from(caller).iter().flat_map(|call| &call.callees);
            pending.extend(callees.filter(|&&callee| callers.insert(callee)));
        }

        let (mut calls, mut indexes) = (Vec::new(), Vec::new());
        for caller in callers {
            for call in self.linkage.calls_from(caller) {
                let weight = self.weight(caller, self.cubin.arch.instruction_offset(call.index));
                calls.push(WeightedCall { caller, callees: call.callees.clone(), weight });
                indexes.push(call.index);
            }
        }
        let mut samples = vec![Stalls::default(); self.cubin.sections.len()];
        for (section, stalls) in own {
            samples[section] = stalls;
        }
        for ((call, index), stalls) in calls.iter().zip(indexes).zip(charge_to_calls(samples, &calls)) {
            if !stalls.is_empty() {
                charges.entry(call.caller).or_default().push((index, stalls));
            }
        }
    }

    /// How often a call ran if that was counted, or else how often it was sampled.
    fn weight(&self, caller: usize, offset: u32) -> u64 {
        let Some(section) = self.sections.get(&caller) else { return 0 };
        match &section.executed {
            Some(executed) => executed.get(&offset).copied().unwrap_or(0),
            None => section.samples.get(&offset).map_or(0, Stalls::total),
        }
    }
}

fn sum<'a>(all: impl Iterator<Item = &'a Stalls>) -> Stalls {
    let mut sum = Stalls::default();
    for stalls in all {
        sum.merge(stalls);
    }
    sum
}
