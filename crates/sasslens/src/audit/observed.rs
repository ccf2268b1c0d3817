//! What only a binary tells of a kernel, and no baseline keeps: places, single calls and samples.

use std::sync::OnceLock;

use strum::EnumCount;

use super::identity::{CallKey, PartKey};
use super::kernel::CostKind;
use super::launch::KernelLaunch;
use crate::model::{FunctionId, LaunchShape, Location, Stalls, Undecoded};
use crate::summary::Timing;

pub struct Observed {
    pub id: FunctionId,
    pub label: String,
    pub symbol: String,
    /// The file that holds it.
    pub origin: String,
    /// Its first line, or that of the lambda which it launches.
    pub at: Option<Location>,
    pub launch: KernelLaunch,
    /// Why there are no live counts.
    pub undecoded: Option<Undecoded>,
    /// For each part and [`CostKind`], the line that has most of it.
    pub heaviest_lines: Vec<[Option<Box<LineShare>>; CostKind::COUNT]>,
    pub sites: Vec<CallLine>,
    /// The largest first. Empty without line information.
    pub arrays: Vec<LocalArray>,
    /// Where its first wgmma is and how many it has, if each is waited for before the next starts.
    pub serial_wgmma: Option<(Spot, u32)>,
    /// Set before linking, once all objects have been read.
    pub largest_callee: OnceLock<LargestCallee>,
    pub measured: Option<Measured>,
}

/// A place in a part, and then the places where that was inlined.
#[derive(Clone, Default)]
pub struct Spot {
    pub part: PartKey,
    pub stack: Vec<Location>,
}

/// How much of a part's cost is owed to one line.
pub struct LineShare {
    pub spot: Spot,
    /// The cost of the values that the line defines.
    pub owned: u32,
    /// For loads and stores, how many stand on the line itself. A value is often spilled far from its def.
    pub on_line: u32,
}

/// An array or a struct on the stack.
pub struct LocalArray {
    /// Its declaration or, without the source, its first use.
    pub spot: Spot,
    /// What the source calls it, such as `path` or `a copy of the by-value parameter t`.
    pub name: Option<String>,
    pub bytes: u32,
    /// The parts that load and store it.
    pub users: Vec<PartKey>,
}

/// The calls to one callee from one line.
pub struct CallLine {
    pub key: CallKey,
    /// The function of the program that is called, if there is exactly one.
    pub callee: Option<PartKey>,
    /// The symbols of its callees that the linker will resolve.
    pub linked_symbols: Vec<String>,
    pub spot: Spot,
    /// The registers held across its highest call, and that call's peak.
    pub held: u32,
    pub peak: u32,
    pub is_spike: bool,
    /// The `setmaxnreg` region that leaves it the least room.
    pub region: Option<SiteRegion>,
    pub samples: u64,
}

#[derive(Clone, Copy)]
pub struct SiteRegion {
    pub limit: u32,
    /// The most registers that are live anywhere in the region, and in the call.
    pub region_peak: u32,
    pub call_peak: u32,
}

/// Of all that a kernel calls, directly or not, the function with the most registers.
pub struct LargestCallee {
    pub name: String,
    pub registers: u32,
    /// The position of the kernel's own call that leads to it.
    pub site: usize,
}

pub struct Measured {
    /// `None` if the recording has timings only.
    pub stalls: Option<Stalls>,
    pub time: Option<Timing>,
    pub shape: Option<LaunchShape>,
    /// At spills, and waiting for their loads.
    pub spill_samples: u64,
    pub hottest_spill: Option<Spot>,
}

impl CallLine {
    /// Such as `27 live = 6 held + 21 in the callee`.
    pub fn pressure(&self) -> String {
        format!(
            "{} live = {} held + {} in the callee",
            self.peak,
            self.held,
            self.peak.saturating_sub(self.held)
        )
    }
}
