//! One function's figures, small enough to keep for a whole library. This is also their JSON form.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::*;

/// The version of every JSON output.
pub const SCHEMA: u32 = 1;

/// A kernel with the callees copied into it, or a separately compiled function. What is unknown is null.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Summary {
    #[serde(skip)]
    pub id: FunctionId,
    pub schema: u32,
    pub symbol: String,
    pub name: String,
    pub kind: FunctionKind,
    #[schemars(with = "String")]
    pub arch: Arch,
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
    pub registers: Option<u16>,
    /// From launch bounds, `__maxnreg__` or `-maxrregcount`.
    pub register_cap: Option<u16>,
    pub peak_live: Option<u16>,
    /// Whether the peak rests on the calling convention, for want of a callee's body.
    pub peak_estimated: Option<bool>,
    pub stack_bytes: Option<u32>,
    pub stack_unbounded: bool,
    /// True spills to local memory, each instruction counted once.
    pub spill_store_bytes: Option<u32>,
    pub spill_load_bytes: Option<u32>,
    pub shared_bytes: u32,
    pub instruction_count: usize,
    /// The classes of loads and stores that occur.
    pub traffic: BTreeMap<LocalAccessKind, LocalAccesses>,
    pub occupancy: Option<Occupancy>,
    /// One for each limit of a kernel that uses `setmaxnreg`.
    pub regions: Vec<RegionSummary>,
    pub calls: Vec<CallSummary>,
    pub recorded: Option<RecordedSummary>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct RegionSummary {
    pub limit: u16,
    pub peak_live: u16,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct CallSummary {
    pub offset: u32,
    /// Through a pointer: the candidates, joined by `or`.
    pub callee: Option<String>,
    pub cause: &'static str,
    /// The copied callee that makes this call. Null for the function's own calls.
    pub within: Option<String>,
    pub held: Option<u16>,
    pub peak: Option<u16>,
    pub spike: Option<bool>,
    pub estimated: Option<bool>,
    pub loop_depth: Option<u8>,
    /// At the call and in its callee.
    pub samples: Option<u64>,
    /// How many warps made the call.
    pub executed: Option<u64>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct RecordedSummary {
    /// Null if the recording has timings only.
    pub samples: Option<u64>,
    /// The part of `samples` that fell in separately compiled callees, which have rows of their own too.
    pub samples_in_callees: Option<u64>,
    #[schemars(with = "BTreeMap<String, u64>")]
    pub stalls: Stalls,
    /// The mean live count over the samples.
    pub weighted_live: Option<f64>,
    pub launches: u64,
    /// Execution on the GPU.
    pub time: Option<Timing>,
    /// The host's time in the launch call.
    pub launch_call: Option<Timing>,
    /// From the launch call until the GPU had finished earlier work.
    pub launch_waiting: Option<Timing>,
    /// From then until the kernel started.
    pub launch_latency: Option<Timing>,
    pub processes: Vec<ProcessSummary>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct ProcessSummary {
    pub process: String,
    pub samples: Option<u64>,
    pub time: Option<Timing>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Timing {
    pub count: u64,
    pub total_ns: u64,
    pub mean_ns: f64,
    pub median_ns: u64,
    pub min_ns: u64,
    pub max_ns: u64,
    pub deviation_ns: f64,
}

impl Summary {
    pub fn of(function: &Function) -> Self {
        let (resources, liveness) = (function.resources, function.liveness.as_ref().ok());
        let spills = function.local_accesses_of(LocalAccessKind::Spill);
        let mut traffic = BTreeMap::<_, LocalAccesses>::new();
        function.local_accesses.iter().for_each(|each| traffic.entry(each.class).or_default().add(each));
        let regions = liveness.iter().flat_map(|liveness| &liveness.regions);
        Self {
            id: function.id,
            triton: function.module.triton,
            schema: SCHEMA,
            symbol: function.name.symbol.clone(),
            name: function.label.clone(),
            kind: function.kind,
            arch: function.arch(),
            file: function.module.origin.clone(),
            cubin: function.module.id.to_string(),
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
            instruction_count: function.code().count(),
            traffic,
            occupancy: function.occupancy,
            regions: regions
                .map(|region| RegionSummary { limit: region.limit, peak_live: region.peak })
                .collect(),
            calls: function.calls.iter().map(|call| CallSummary::of(function, call)).collect(),
            recorded: function.samples.as_ref().map(|samples| RecordedSummary::of(function, samples)),
        }
    }

    /// The usual order, the worst first: by time if that was recorded, else by registers.
    pub fn rank(&self) -> impl Ord + use<> {
        let time = self.time().map(|time| time.total_ns);
        Reverse((time, self.samples(), self.registers, self.spill_bytes(), self.peak_live))
    }

    /// Stored and loaded, in local and in shared memory.
    pub fn spill_bytes(&self) -> Option<u64> {
        let spills = self.traffic.iter().filter(|(class, _)| class.is_spill());
        let bytes = spills.map(|(_, total)| u64::from(total.store_bytes + total.load_bytes)).sum();
        self.spill_store_bytes.map(|_| bytes)
    }

    pub fn spikes(&self) -> usize {
        self.calls.iter().filter(|call| call.spike == Some(true)).count()
    }

    pub fn time(&self) -> Option<Timing> {
        self.recorded.as_ref()?.time
    }

    pub fn samples(&self) -> Option<u64> {
        self.recorded.as_ref()?.samples
    }

    /// Without those in separately compiled callees, so that the rows of a recording add up to its samples.
    pub fn own_samples(&self) -> Option<u64> {
        Some(self.samples()?.saturating_sub(self.recorded.as_ref()?.samples_in_callees?))
    }
}

impl CallSummary {
    pub fn of(function: &Function, call: &Call) -> Self {
        let routine = Some(function.routine_of(call.index)).filter(|&routine| routine > 0);
        Self {
            offset: function.offset(call.index),
            callee: crate::wording::callees(call),
            cause: crate::wording::cause(call.cause),
            within: routine.map(|routine| function.routines[routine].name.short.clone()),
            held: call.pressure.map(|pressure| pressure.held.len()),
            peak: call.pressure.map(|pressure| pressure.peak),
            spike: call.pressure.map(|pressure| pressure.is_spike),
            estimated: call.pressure.map(|pressure| pressure.estimated),
            loop_depth: call.pressure.map(|_| call.loop_depth),
            samples: function
                .sampled()
                .and(function.stalls_with_callee(call.index))
                .map(|stalls| stalls.total()),
            executed: function.executed_at(call.index),
        }
    }
}

impl RecordedSummary {
    fn of(function: &Function, samples: &Samples) -> Self {
        let overhead = samples.recorded.overhead.as_ref();
        let process = |share: &ProcessShare| ProcessSummary {
            process: share.process.clone(),
            samples: share.samples,
            time: Timing::of(&share.durations),
        };
        Self {
            samples: function.sampled().map(Samples::count),
            samples_in_callees: function.sampled().map(|samples| samples.in_other_functions.total()),
            stalls: samples.total.clone(),
            weighted_live: function.weighted_live(),
            launches: samples.recorded.launches,
            time: Timing::of(&samples.recorded.durations),
            launch_call: overhead.and_then(|overhead| Timing::of(&overhead.call)),
            launch_waiting: overhead.and_then(|overhead| Timing::of(&overhead.waiting)),
            launch_latency: overhead.and_then(|overhead| Timing::of(&overhead.latency)),
            processes: samples.processes.iter().map(process).collect(),
        }
    }
}

impl Timing {
    pub(crate) fn of(durations: &Durations) -> Option<Self> {
        Some(Self {
            count: durations.count(),
            total_ns: durations.total()?,
            mean_ns: durations.mean()?,
            median_ns: durations.median()?,
            min_ns: durations.min()?,
            max_ns: durations.max()?,
            deviation_ns: durations.deviation()?,
        })
    }
}
