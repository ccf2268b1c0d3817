//! A kernel's row.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Call, RecordedSummary, SCHEMA, Timing};
use crate::model::{
    Arch, FunctionId, FunctionKind, LocalAccessKind, LocalAccesses, Occupancy, SassFunction, Stack,
    TritonMetadata,
};

/// A kernel with the callees copied into it, or a separately compiled function. What is unknown is null.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Function {
    /// Finds it again in its session.
    #[serde(skip)]
    pub id: FunctionId,
    /// The version of the JSON form.
    pub schema: u32,
    /// As the compiler wrote it.
    pub symbol: String,
    /// Demangled, such as `cell_flux<false>`.
    pub name: String,
    /// Whether it is a kernel or a separately compiled function.
    #[serde(rename = "kind", serialize_with = "serialize_kind")]
    #[schemars(with = "FunctionKind")]
    pub is_kernel: bool,
    /// Such as `sm_90a`.
    pub arch: String,
    /// The same as a value, to sort and compare by.
    #[serde(skip)]
    pub architecture: Arch,
    /// The file that holds it.
    pub file: String,
    /// A hash of its cubin.
    pub cubin: String,
    /// For a kernel from Triton's cache, or one that was recorded with it.
    pub triton: Option<TritonMetadata>,
    /// False if an instruction was not understood.
    pub decoded: bool,
    /// False for `-rdc` code whose figures the linker may still raise.
    pub linked: bool,
    /// What the compiler gave each thread.
    pub registers: Option<u16>,
    /// From launch bounds, `__maxnreg__` or `-maxrregcount`.
    pub register_cap: Option<u16>,
    /// The highest register pressure: the most registers that are live at once, callees included.
    pub peak_live: Option<u16>,
    /// Whether the peak rests on the calling convention, for want of a callee's body.
    pub peak_estimated: Option<bool>,
    /// Local memory for each thread. Also null under recursion.
    pub stack_bytes: Option<u32>,
    /// Whether recursion leaves the stack without a bound.
    pub stack_unbounded: bool,
    /// True spills to local memory, each store counted once.
    pub spill_store_bytes: Option<u32>,
    /// The same for loads.
    pub spill_load_bytes: Option<u32>,
    /// Static shared memory.
    pub shared_bytes: u32,
    /// Without padding.
    #[serde(rename = "instruction_count")]
    pub instructions: usize,
    /// The classes of loads and stores that occur.
    pub traffic: BTreeMap<LocalAccessKind, LocalAccesses>,
    /// Null for a separately compiled function too.
    pub occupancy: Option<Occupancy>,
    /// One for each limit of a kernel that uses `setmaxnreg`.
    pub regions: Vec<RegionSummary>,
    /// In address order, with those that copied callees make.
    pub calls: Vec<Call>,
    /// Null unless a recording has it.
    pub recorded: Option<Box<RecordedSummary>>,
}

/// The code that runs under one `setmaxnreg` limit.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RegionSummary {
    /// The registers that each thread has there.
    pub limit: u16,
    /// The most that are live there.
    pub peak_live: u16,
}

/// A row's place in the usual order, which has the worst first: by time if that was recorded, else by registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(Reverse<[Option<u64>; 5]>);

impl Function {
    /// Leaves the [`frames`](Call::frames) of its calls empty, which spares reading the line table.
    pub fn of(function: &SassFunction) -> Self {
        let (resources, liveness) = (function.resources, function.liveness.as_ref().ok());
        let spills = function.local_accesses_of(LocalAccessKind::Spill);
        let mut traffic = BTreeMap::<_, LocalAccesses>::new();
        for access in &function.local_accesses {
            traffic.entry(access.class).or_default().add(access);
        }
        let regions = liveness.iter().flat_map(|liveness| &liveness.regions);
        Self {
            id: function.id,
            schema: SCHEMA,
            symbol: function.name.symbol.clone(),
            name: function.label.clone(),
            is_kernel: function.kind == FunctionKind::Kernel,
            arch: function.arch().to_string(),
            architecture: function.arch(),
            file: function.module.origin.clone(),
            cubin: function.module.id.to_string(),
            triton: function.module.triton,
            decoded: liveness.is_some(),
            linked: function.module.linked,
            registers: resources.registers,
            register_cap: resources.register_cap,
            peak_live: function.peak(),
            peak_estimated: liveness.map(|liveness| liveness.estimated),
            stack_bytes: resources.stack.bytes(),
            stack_unbounded: resources.stack == Stack::Unbounded,
            spill_store_bytes: spills.map(|spills| spills.store_bytes),
            spill_load_bytes: spills.map(|spills| spills.load_bytes),
            shared_bytes: resources.shared_bytes,
            instructions: function.code().count(),
            traffic,
            occupancy: function.occupancy,
            regions: regions
                .map(|region| RegionSummary { limit: region.limit, peak_live: region.peak })
                .collect(),
            calls: function.calls.iter().map(|call| Call::of(function, call)).collect(),
            recorded: function
                .samples
                .as_ref()
                .map(|samples| Box::new(RecordedSummary::of(function, samples))),
        }
    }

    /// Like [`Self::of`], with the place of each call.
    pub fn with_frames(function: &SassFunction) -> Self {
        let mut row = Self::of(function);
        for (call, site) in row.calls.iter_mut().zip(&function.calls) {
            call.frames = super::Frame::stack(function, function.frames.innermost_at(site.index));
        }
        row
    }

    /// Whether it is a kernel, as a value.
    pub fn kind(&self) -> FunctionKind {
        kind(self.is_kernel)
    }

    /// What to sort by for the usual order.
    pub fn rank(&self) -> Rank {
        let time = self.time().map(|time| time.total_ns);
        let (registers, peak) = (self.registers.map(u64::from), self.peak_live.map(u64::from));
        Rank(Reverse([time, self.samples(), registers, self.spill_bytes(), peak]))
    }

    /// Stored and loaded, in local and in shared memory.
    pub fn spill_bytes(&self) -> Option<u64> {
        let spills = self.traffic.iter().filter(|(class, _)| class.is_spill());
        let bytes = spills.map(|(_, total)| u64::from(total.store_bytes + total.load_bytes)).sum();
        self.spill_store_bytes.map(|_| bytes)
    }

    /// How many of its calls are spikes.
    pub fn spikes(&self) -> usize {
        self.calls.iter().filter(|call| call.spike == Some(true)).count()
    }

    /// Its recorded execution time.
    pub fn time(&self) -> Option<Timing> {
        self.recorded.as_ref()?.time
    }

    /// Its samples, with its part of those in separately compiled callees.
    pub fn samples(&self) -> Option<u64> {
        self.recorded.as_ref()?.samples
    }

    /// Without those in separately compiled callees, so that the rows of a recording add up to its samples.
    pub fn own_samples(&self) -> Option<u64> {
        Some(self.samples()?.saturating_sub(self.recorded.as_ref()?.samples_in_callees?))
    }
}

fn kind(is_kernel: bool) -> FunctionKind {
    if is_kernel { FunctionKind::Kernel } else { FunctionKind::Function }
}

fn serialize_kind<S: serde::Serializer>(is_kernel: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    kind(*is_kernel).serialize(serializer)
}
