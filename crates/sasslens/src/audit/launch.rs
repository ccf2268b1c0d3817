//! What a kernel's occupancy depends on, and its cubin does not say.

use crate::model::{Arch, BlockSource};

/// The launch at which both builds of a kernel are judged.
#[derive(Clone, Copy, Default)]
pub struct KernelLaunch {
    pub block: Option<(u32, BlockSource)>,
    pub dynamic_shared_bytes: u32,
    /// The GPU that it was recorded on, if that is not the one that it was compiled for.
    pub chip: Option<Arch>,
    /// Stands in where an old baseline does not know the kernel's own.
    pub tensor_memory_shares: u8,
}

/// What the user said about a kernel's launch. A baseline remembers it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GivenLaunch {
    pub block_size: Option<u32>,
    pub dynamic_shared_bytes: Option<u32>,
}

impl GivenLaunch {
    /// Takes from `other` whatever this one leaves open.
    pub fn or(self, other: Self) -> Self {
        Self {
            block_size: self.block_size.or(other.block_size),
            dynamic_shared_bytes: self.dynamic_shared_bytes.or(other.dynamic_shared_bytes),
        }
    }
}
