//! One analysed code section. Every report is a fold over its instructions.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::*;

/// Identifies a function by content, so it is the same in every session that holds the cubin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId {
    pub cubin: CubinId,
    /// Its position among the cubin's code sections.
    pub section: u32,
}

/// A kernel with the callees copied into it, or a separately compiled function, instruction by instruction.
pub struct SassFunction {
    pub id: FunctionId,
    pub name: Arc<Name>,
    /// The qualified name, with lambdas shown by their place and overloads by their parameters.
    pub label: String,
    pub kind: FunctionKind,
    pub module: Arc<Module>,
    pub resources: Resources,
    /// All of the section, padding included. A word that is not understood is [`Instruction::UNKNOWN`].
    pub instructions: Vec<Instruction>,
    /// The function itself, then the callees that were copied into its section.
    pub routines: Vec<Routine>,
    pub jump_tables: Vec<JumpTable>,
    pub liveness: Result<Liveness, Undecoded>,
    /// Sorted by instruction. Calls inside copied callees are included.
    pub calls: Vec<CallSite>,
    /// Sorted by instruction.
    pub local_accesses: Vec<LocalAccess>,
    pub knows_spills: bool,
    pub occupancy: Option<Occupancy>,
    /// The live count that NVIDIA's tools show at each instruction. Empty if the function is not decoded.
    pub nvdisasm_counts: Lazy<Vec<u16>>,
    /// The def-use chains of each routine, which `DefUse::new` builds when they are first asked for.
    pub chains: Vec<OnceLock<Option<Box<Chains>>>>,
    /// With library code folded onto the user's nearest line, unless the session says otherwise.
    pub frames: Lazy<Frames>,
    pub unfolded_frames: Lazy<Frames>,
    /// The lambda that the kernel was instantiated for.
    pub launched_lambda: Option<Arc<Name>>,
    pub samples: Option<Samples>,
}

#[derive(Clone)]
pub struct Routine {
    pub name: Arc<Name>,
    pub instructions: Range<usize>,
}

#[derive(Clone)]
pub struct JumpTable {
    /// The offset of the `BRX`.
    pub branch: u32,
    pub targets: Vec<u32>,
}

pub struct Liveness {
    /// At each instruction. Inside a copied callee: live for any of its callers.
    pub live: Vec<RegisterSet>,
    /// At each instruction; `None` where nothing can run. A call counts its callee's peak, and a callee's
    /// instruction counts the caller that holds the most.
    pub counts: Vec<Option<u16>>,
    pub peak: u16,
    /// The first instruction of the function itself that reaches the peak.
    pub peak_index: usize,
    /// Whether a call that reaches the peak rests on the calling convention.
    pub estimated: bool,
    /// Empty unless the kernel uses `setmaxnreg`.
    pub regions: Vec<Region>,
}

/// The code that runs under one register limit.
#[derive(Clone, Debug)]
pub struct Region {
    pub limit: u16,
    pub peak: u16,
    pub peak_index: usize,
}

/// Why a function has no live counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecoded {
    Architecture(Arch),
    Word {
        offset: u32,
    },
    Destination {
        offset: u32,
    },
    /// A recording names the kernel, but does not hold its code.
    NoCode,
}

impl fmt::Display for Undecoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Architecture(arch) => write!(f, "{arch} is not decoded, only sm_70 to sm_121"),
            Self::Word { offset } => write!(f, "the instruction at {offset:#x} is not understood"),
            Self::Destination { offset } => write!(f, "the branch at {offset:#x} has no known destination"),
            Self::NoCode => f.write_str("the recording does not hold its code"),
        }
    }
}

impl SassFunction {
    pub fn arch(&self) -> Arch {
        self.module.arch
    }

    pub fn offset(&self, index: usize) -> u32 {
        self.arch().instruction_offset(index)
    }

    pub fn peak(&self) -> Option<u16> {
        self.liveness.as_ref().ok().map(|liveness| liveness.peak)
    }

    #[inline]
    pub fn count_at(&self, index: usize) -> Option<u16> {
        self.liveness.as_ref().ok().and_then(|liveness| *liveness.counts.get(index)?)
    }

    /// The instructions without the padding, where that is known.
    pub fn code(&self) -> impl Iterator<Item = usize> {
        (0..self.instructions.len()).filter(|&index| self.is_code(index))
    }

    #[inline]
    pub fn is_code(&self, index: usize) -> bool {
        let is_sampled = || self.samples.as_ref().is_some_and(|samples| !samples.stalls[index].is_empty());
        self.liveness.is_err() || self.count_at(index).is_some() || is_sampled()
    }

    /// Its samples, unless there is no recording or that has timings only.
    pub fn sampled(&self) -> Option<&Samples> {
        self.samples
            .as_ref()
            .filter(|samples| samples.processes.iter().any(|process| process.samples.is_some()))
    }

    /// How many warps ran an instruction, where that was counted.
    pub fn executed_at(&self, index: usize) -> Option<u64> {
        Some(self.samples.as_ref()?.executed.as_ref()?[index])
    }

    pub fn routine_of(&self, index: usize) -> usize {
        self.routines.partition_point(|routine| routine.instructions.end <= index)
    }

    /// The position in `calls` of the call at an instruction.
    pub fn call_at(&self, index: usize) -> Option<usize> {
        self.calls.binary_search_by_key(&index, |call| call.index).ok()
    }

    pub fn local_access_at(&self, index: usize) -> Option<&LocalAccess> {
        self.local_accesses
            .binary_search_by_key(&index, |traffic| traffic.index)
            .ok()
            .map(|at| &self.local_accesses[at])
    }

    /// `None` when the compiler left the spills unmarked.
    pub fn local_accesses_of(&self, class: LocalAccessKind) -> Option<LocalAccesses> {
        let mut total = LocalAccesses::default();
        self.local_accesses
            .iter()
            .filter(|traffic| traffic.class == class)
            .for_each(|traffic| total.add(traffic));
        (self.knows_spills || !(class.is_spill() || class == LocalAccessKind::LocalArray)).then_some(total)
    }

    /// The peak of the function itself, leaving out the callees of the calls that `is_skipped` picks.
    pub fn peak_outside(&self, is_skipped: impl Fn(usize) -> bool) -> Option<u16> {
        let liveness = self.liveness.as_ref().ok()?;
        let count = |index: usize| {
            let count = liveness.counts[index]?;
            Some(if is_skipped(index) { liveness.live[index].len() } else { count })
        };
        self.routines.first()?.instructions.clone().filter_map(count).max()
    }

    /// The mean live count over the samples, which tells a hot peak from a cold one.
    pub fn weighted_live(&self) -> Option<f64> {
        let (samples, liveness) = (self.samples.as_ref()?, self.liveness.as_ref().ok()?);
        let (mut weighted, mut placed) = (0.0, 0.0);
        for (stalls, count) in samples.stalls.iter().zip(&liveness.counts) {
            weighted += stalls.total() as f64 * f64::from(count.unwrap_or(0));
            placed += stalls.total() as f64;
        }
        (placed > 0.0).then(|| weighted / placed)
    }

    /// For the call to an operation's slow path: the samples in all of that operation. `None` where that is not known.
    pub fn operation_samples(&self, index: usize) -> Option<u64> {
        self.samples.as_ref()?.in_operations.get(&index).copied()
    }

    /// The samples at an instruction and, for a call, its part of those in the callee.
    pub fn stalls_with_callee(&self, index: usize) -> Option<Stalls> {
        let samples = self.samples.as_ref()?;
        let mut stalls = samples.stalls[index].clone();
        self.call_at(index).inspect(|&call| stalls.merge(&samples.in_callees[call]));
        Some(stalls)
    }
}
