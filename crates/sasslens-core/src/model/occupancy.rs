//! How many warps of a kernel fit on one multiprocessor.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Occupancy {
    pub blocks: u32,
    /// Of the multiprocessor's warps.
    pub percent: f64,
    pub limiter: Limiter,
    pub block_threads: u32,
    pub block_source: BlockSource,
    /// The chip that it is for: the recorded GPU, or else the cubin's architecture.
    #[schemars(with = "String")]
    pub chip: super::Arch,
    /// Static and, where it is known, dynamic.
    pub shared_bytes: u32,
    /// The most registers at which another block fits, if fewer registers would do that.
    pub next_step: Option<OccupancyStep>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct OccupancyStep {
    pub registers: u16,
    pub percent: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Limiter {
    Warps,
    Blocks,
    SharedMemory,
    Barriers,
    TensorMemory,
    Registers,
}

/// Where the block size came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BlockSource {
    Given,
    Recorded,
    LaunchBounds,
    Assumed,
}
