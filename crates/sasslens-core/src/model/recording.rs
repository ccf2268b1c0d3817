//! What was measured on a GPU, whether by `sasslens record` or by Nsight Compute.

use std::collections::BTreeMap;
use std::fmt;

use super::{Arch, CubinId, Durations, Stalls, TritonMetadata};

/// One process's measurements, with the code that they were taken from.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub recorder: Recorder,
    pub host: Option<String>,
    pub rank: Option<u32>,
    pub devices: Vec<Device>,
    /// Clock cycles between two samples of one multiprocessor. `None` if unknown, or if it varied.
    pub sampling_period: Option<u64>,
    pub cubins: BTreeMap<CubinId, Vec<u8>>,
    /// For those cubins that Triton compiled.
    pub triton: BTreeMap<CubinId, TritonMetadata>,
    /// The bytes of source files, by the path in the line table.
    pub sources: BTreeMap<String, Vec<u8>>,
    /// Kernels, and separately compiled functions, which have samples but no launches.
    pub kernels: BTreeMap<KernelKey, KernelRecording>,
    /// What must be said whenever these figures are shown.
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recorder {
    #[default]
    Sasslens,
    NsightCompute,
}

impl Recorder {
    /// Which interval this tool's durations cover.
    pub fn timed_interval(self) -> &'static str {
        match self {
            Self::Sasslens => "from a kernel's start to its end on the GPU, in an ordinary run",
            Self::NsightCompute => {
                "from a kernel's start to its end on the GPU, replayed alone by Nsight Compute"
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Device {
    pub name: String,
    pub arch: Option<Arch>,
    pub multiprocessors: Option<u32>,
    /// The lowest and highest SM clock seen while kernels ran.
    pub sm_clock_mhz: Option<(u32, u32)>,
    pub clock_control: ClockControl,
}

/// What the recording tool did to the GPU's clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClockControl {
    #[default]
    Unknown,
    Untouched,
    Locked,
}

/// Identifies a code section. Readable names never do, since twins share them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KernelKey {
    pub cubin: CubinId,
    pub symbol: String,
}

/// The measurements of one code section, over all its recorded launches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KernelRecording {
    /// By byte offset in the section.
    pub samples: BTreeMap<u32, Stalls>,
    /// How many warps executed the instruction at each offset, if that was counted. Absent offsets never ran.
    pub executed: Option<BTreeMap<u32, u64>>,
    /// A kernel's samples in each separately compiled function, where the recorder tells launches apart.
    pub samples_in_callees: BTreeMap<String, Stalls>,
    pub launches: u64,
    /// Launches by shape. Past a bound, further grid sizes are folded into shapes with no grid.
    pub shapes: BTreeMap<LaunchShape, u64>,
    /// Execution time on the GPU.
    pub durations: Durations,
    pub overhead: Option<LaunchOverhead>,
    /// When the last launch started, in nanoseconds. It orders the kernels of one process, and means nothing else.
    pub last_start_ns: Option<u64>,
    /// How many of the launches were nodes of a CUDA graph.
    pub launches_in_graphs: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LaunchShape {
    pub block: [u32; 3],
    pub grid: Option<[u32; 3]>,
    pub static_shared_bytes: u32,
    pub dynamic_shared_bytes: u32,
}

impl LaunchShape {
    pub fn threads_per_block(&self) -> u32 {
        self.block.into_iter().fold(1, u32::saturating_mul)
    }
}

/// What launches cost apart from execution. `waiting` and `latency` add up to the delay from call to start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LaunchOverhead {
    /// The host's time inside the driver's launch call.
    pub call: Durations,
    /// From the call until the GPU had finished earlier work.
    pub waiting: Durations,
    /// From the call, or the end of that earlier work, until the kernel started.
    pub latency: Durations,
}

impl KernelRecording {
    const SHAPES_WITH_GRIDS: usize = 256;

    pub fn add_launches(&mut self, mut shape: LaunchShape, launches: u64) {
        if self.shapes.len() >= Self::SHAPES_WITH_GRIDS && !self.shapes.contains_key(&shape) {
            shape.grid = None;
        }
        let held = self.shapes.entry(shape).or_default();
        *held = held.saturating_add(launches);
        self.launches = self.launches.saturating_add(launches);
    }

    /// Adds other launches of the same code. Executed counts then cover the launches that had them.
    pub fn merge(&mut self, other: &Self) {
        for (&offset, stalls) in &other.samples {
            self.samples.entry(offset).or_default().merge(stalls);
        }
        for (callee, stalls) in &other.samples_in_callees {
            self.samples_in_callees.entry(callee.clone()).or_default().merge(stalls);
        }
        if let Some(executed) = &other.executed {
            let counts = self.executed.get_or_insert_default();
            for (&offset, &warps) in executed {
                let held = counts.entry(offset).or_default();
                *held = held.saturating_add(warps);
            }
        }
        other.shapes.iter().for_each(|(&shape, &launches)| self.add_launches(shape, launches));
        self.durations.merge(&other.durations);
        self.last_start_ns = self.last_start_ns.max(other.last_start_ns);
        self.launches_in_graphs = self.launches_in_graphs.saturating_add(other.launches_in_graphs);
        if let Some(other) = &other.overhead {
            let overhead = self.overhead.get_or_insert_default();
            overhead.call.merge(&other.call);
            overhead.waiting.merge(&other.waiting);
            overhead.latency.merge(&other.latency);
        }
    }

    pub fn total_samples(&self) -> u64 {
        self.samples.values().map(Stalls::total).fold(0, u64::saturating_add)
    }

    /// The shape of the most launches.
    pub fn usual_shape(&self) -> Option<LaunchShape> {
        self.shapes.iter().max_by_key(|(_, launches)| **launches).map(|(shape, _)| *shape)
    }
}

/// A reason to trust a recording less. Its text says what happened and what to do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    /// The program or the file ended early.
    Partial,
    /// Samples that were dropped, or fell in code that the recording does not hold.
    LostSamples(u64),
    /// The percentage of samples that fell in the driver's own code, where that is large.
    SamplesInDriver(u8),
    /// An unknown number of samples did not fit the GPU's buffer.
    BufferFull,
    /// Launches that were dropped, or whose cubin could not be told.
    LostLaunches(u64),
    /// Launches that are counted, but have no duration.
    UntimedLaunches(u64),
    SamplerDenied,
    SamplerBusy,
    ClocksLocked,
    /// An Nsight Compute report that was made without sampling.
    ReportWithoutSamples,
    /// Anything else, in the recorder's words.
    Other(String),
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Partial => f.write_str(
                "the recording is partial: the program was killed or the file cut short, so its last moments \
                 are missing",
            ),
            Self::LostSamples(count) => {
                write!(f, "samples that were dropped or fell outside the recorded code: {count}")
            }
            Self::SamplesInDriver(percent) => write!(
                f,
                "{percent}% of the samples fell in the driver's own code and are in no row; printf, malloc, \
                 memory fills and very short kernels cause that"
            ),
            Self::BufferFull => f.write_str(
                "the GPU's sample buffer filled up and an unknown number of samples was lost; record with a \
                 longer period",
            ),
            Self::LostLaunches(count) => {
                write!(f, "launches that were dropped or not traced to one cubin, and are in no row: {count}")
            }
            Self::UntimedLaunches(count) => write!(
                f,
                "launches that are counted but not timed, since a kernel failed or the program ended without \
                 waiting for them: {count}"
            ),
            Self::SamplerDenied => f.write_str(
                "access to the GPU's performance counters was denied, so there are timings but no samples; an \
                 administrator grants it with `options nvidia NVreg_RestrictProfilingToAdminUsers=0` in \
                 /etc/modprobe.d and a reboot, or in a container with --cap-add SYS_ADMIN",
            ),
            Self::SamplerBusy => f.write_str(
                "another process held this GPU's sampler, so there are timings but no samples from it; give \
                 each process its own GPU, and pause other profilers and DCGM",
            ),
            Self::ClocksLocked => f.write_str(
                "Nsight Compute locked the GPU's clocks, so durations differ from an ordinary run's; profile \
                 with `ncu --clock-control none` to compare them",
            ),
            Self::ReportWithoutSamples => f.write_str(
                "the report has no samples; profile with `ncu --section SourceCounters` or `ncu --set full`",
            ),
            Self::Other(text) => f.write_str(text),
        }
    }
}
