//! A recording's measurements, laid over the instructions of one function.

use super::{Durations, KernelRecording, Stalls};

#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// For each instruction.
    pub stalls: Vec<Stalls>,
    pub total: Stalls,
    /// For each call: its part of the samples in callees that were copied into the section.
    pub in_callees: Vec<Stalls>,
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
