//! A recording's measurements, laid over the instructions of one function.

use super::{Durations, KernelRecording, Stalls};

#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// For each instruction.
    pub stalls: Vec<Stalls>,
    /// Samples at addresses where the function has no instruction, as when its code is missing.
    pub unplaced: Stalls,
    /// Its part of the samples in separately compiled callees. These are functions with samples of their own.
    pub in_other_functions: Stalls,
    /// All of the three above.
    pub total: Stalls,
    /// For each call: its part of the samples in its callees, whether copied or separately compiled.
    pub in_callees: Vec<Stalls>,
    /// For each call that is the slow path of an operation such as a division: the samples in all of that operation,
    /// by instruction. Empty without `-lineinfo`.
    pub in_operations: std::collections::BTreeMap<usize, u64>,
    /// Scoreboard stalls, traced back to what was waited for.
    pub waits: Vec<Wait>,
    /// For each instruction, how many warps ran it.
    pub executed: Option<Vec<u64>>,
    /// Launches and timings, over all recordings.
    pub recorded: KernelRecording,
    /// The same function in each recording that has it.
    pub processes: Vec<ProcessShare>,
}

#[derive(Clone, Copy, Debug)]
pub struct Wait {
    /// The instruction that stalled.
    pub waiter: usize,
    /// The instruction that it waited for.
    pub producer: usize,
    pub samples: u64,
    /// A long scoreboard (memory), as opposed to a short one.
    pub is_long: bool,
}

#[derive(Clone, Debug)]
pub struct ProcessShare {
    /// Such as `rank 3 on node7`.
    pub process: String,
    /// `None` if its recording has timings only.
    pub samples: Option<u64>,
    pub durations: Durations,
}

impl Samples {
    /// Below this, one standard error of a share exceeds about 1.5 points.
    pub const ENOUGH: u64 = 1000;

    pub fn count(&self) -> u64 {
        self.total.total()
    }
}
