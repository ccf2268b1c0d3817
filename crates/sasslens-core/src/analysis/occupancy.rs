//! Theoretical occupancy, with the shared-memory carve-out at its largest.

use crate::model::{Arch, BlockSource, Limiter, Occupancy, OccupancyStep, Resources};

/// The block size assumed when nothing gives one.
const USUAL_BLOCK: u32 = 128;
const WARP: u32 = 32;
const MOST_THREADS: u32 = 1024;
const REGISTER_FILE: u32 = 64 << 10;
const TENSOR_MEMORY_SHARES: u32 = 128;
pub const ALLOCATION_STEP: u16 = 8;

/// One multiprocessor.
#[derive(Clone, Copy)]
pub struct Chip {
    pub warps: u32,
    pub blocks: u32,
    pub shared_bytes: u32,
    /// Shared memory that the system takes from each block.
    pub reserved_bytes: u32,
    shared_step: u32,
    /// Each has its own part of the register file.
    schedulers: u32,
    barriers: Option<u32>,
    /// How many blocks of one kernel its tensor memory allows.
    blocks_by_tensor_memory: Option<u32>,
}

/// What one block asks for.
#[derive(Clone, Copy)]
pub struct Demand {
    pub threads: u32,
    pub registers: u16,
    pub shared_bytes: u32,
    pub barriers: u8,
}

impl Chip {
    pub fn of(arch: Arch) -> Option<Self> {
        let (warps, blocks, shared_kb, barriers) = match arch.number {
            50 | 53 | 60 | 62 => (64, 32, 64, None),
            52 | 61 | 70 | 72 => (64, 32, 96, None),
            75 => (32, 16, 64, None),
            80 => (64, 32, 164, None),
            86 | 88 => (48, 16, 100, None),
            87 => (48, 16, 164, None),
            89 => (48, 24, 100, None),
            90 | 100 => (64, 32, 228, Some(64)),
            103 => (64, 32, 228, Some(32)),
            107 => (32, 16, 328, Some(16)),
            101 | 110 => (48, 24, 228, Some(24)),
            120 | 121 => (48, 24, 100, Some(24)),
            _ => return None,
        };
        let (reserved_bytes, shared_step) = if arch.number >= 80 { (1024, 128) } else { (0, 256) };
        let schedulers = if arch.number == 60 { 2 } else { 4 };
        Some(Self {
            warps,
            blocks,
            shared_bytes: shared_kb << 10,
            reserved_bytes,
            shared_step,
            schedulers,
            barriers,
            blocks_by_tensor_memory: None,
        })
    }

    /// The chip as one kernel finds it, since tensor memory limits only those that allocate some.
    pub fn for_kernel(arch: Arch, resources: &Resources) -> Option<Self> {
        let blocks_by_tensor_memory = TENSOR_MEMORY_SHARES.checked_div(resources.tensor_memory_shares.into());
        Some(Self { blocks_by_tensor_memory, ..Self::of(arch)? })
    }

    /// The blocks that fit, and what stops one more. Registers are named only if nothing else does.
    pub fn fit(&self, demand: Demand) -> (u32, Limiter) {
        let warps = demand.threads.div_ceil(WARP).max(1);
        let warp_registers = u32::from(demand.registers.next_multiple_of(ALLOCATION_STEP)) * WARP;
        let by_registers = (REGISTER_FILE / self.schedulers).checked_div(warp_registers);
        let can_launch = warps.next_multiple_of(4).saturating_mul(warp_registers) <= REGISTER_FILE;
        let shared = demand.shared_bytes.saturating_add(self.reserved_bytes).div_ceil(self.shared_step);
        let limits = [
            (Some(if demand.threads > MOST_THREADS { 0 } else { self.warps / warps }), Limiter::Warps),
            (Some(self.blocks), Limiter::Blocks),
            ((self.shared_bytes / self.shared_step).checked_div(shared), Limiter::SharedMemory),
            (
                self.barriers.and_then(|barriers| barriers.checked_div(demand.barriers.into())),
                Limiter::Barriers,
            ),
            (self.blocks_by_tensor_memory, Limiter::TensorMemory),
            (
                by_registers.map(|each| if can_launch { each * self.schedulers / warps } else { 0 }),
                Limiter::Registers,
            ),
        ];
        let limits = limits.into_iter().filter_map(|(blocks, limiter)| Some((blocks?, limiter)));
        limits.min_by_key(|&(blocks, _)| blocks).unwrap_or((self.blocks, Limiter::Blocks))
    }

    fn percent(&self, demand: Demand) -> f64 {
        f64::from(100 * self.fit(demand).0 * demand.threads.div_ceil(WARP)) / f64::from(self.warps)
    }

    /// Each register count below `demand`'s at which one more block starts to fit, from the highest down.
    pub fn steps(self, demand: Demand) -> impl Iterator<Item = OccupancyStep> {
        let mut best = self.fit(demand).0;
        let fewer = (1..demand.registers.div_ceil(ALLOCATION_STEP)).rev();
        fewer.filter_map(move |steps| {
            let demand = Demand { registers: steps * ALLOCATION_STEP, ..demand };
            let blocks = self.fit(demand).0;
            let is_step = blocks > std::mem::replace(&mut best, blocks);
            is_step.then(|| OccupancyStep { registers: demand.registers, percent: self.percent(demand) })
        })
    }
}

/// What is known about a kernel's launch from outside its cubin.
#[derive(Clone, Copy, Default)]
pub struct Launch {
    pub block: Option<(u32, BlockSource)>,
    pub dynamic_shared_bytes: u32,
}

/// The occupancy on the chip `arch`. `None` if its limits or the kernel's registers are not known.
pub fn occupancy(arch: Arch, resources: &Resources, launch: Launch) -> Option<Occupancy> {
    let bounds = resources.block_threads.map(|threads| (threads, BlockSource::LaunchBounds));
    // A block larger than the kernel's bounds would not launch.
    let block = launch.block.filter(|block| bounds.is_none_or(|bounds| block.0 <= bounds.0));
    let (threads, block_source) = block.or(bounds).unwrap_or((USUAL_BLOCK, BlockSource::Assumed));
    let shared_bytes = resources.shared_bytes.saturating_add(launch.dynamic_shared_bytes);
    let demand =
        Demand { threads, registers: resources.registers?, shared_bytes, barriers: resources.barriers };
    let chip = Chip::for_kernel(arch, resources)?;
    let (blocks, limiter) = chip.fit(demand);
    let (percent, next_step) = (chip.percent(demand), chip.steps(demand).next());
    Some(Occupancy {
        blocks,
        percent,
        limiter,
        block_threads: threads,
        block_source,
        chip: arch,
        shared_bytes,
        next_step,
    })
}
