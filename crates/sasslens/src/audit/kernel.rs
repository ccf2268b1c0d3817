//! What an audit keeps of a kernel: little enough for a whole library, and enough to name a cause.

use std::sync::Arc;

use regex::Regex;

use super::measure::Measure;
use super::names;
use crate::analysis::occupancy::{self, Launch};
use crate::demangle;
use crate::model::{Arch, BlockSource, FunctionKind, LaunchShape, Location, Region, Resources, Stalls};
use crate::summary::Timing;

/// A kernel or a separately compiled function, from a binary or from a baseline.
#[derive(Clone)]
pub struct Kernel {
    pub key: Key,
    pub cost: Cost,
    /// `None` if it came from a baseline.
    pub seen: Option<Arc<Seen>>,
}

/// Holds no address, line number, path or hash.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub name: String,
    pub arch: Arch,
    pub parameters: String,
    pub kind: FunctionKind,
    /// The last part of its source file's path. Empty without line information.
    pub file: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cost {
    /// By measure, for those that a baseline stores. `None` is unknown.
    pub figures: [Option<u32>; Measure::ALL.len()],
    /// Whether the linker may still raise the registers and the stack.
    pub is_unlinked: bool,
    pub register_cap: Option<u16>,
    pub launch_bounds: Option<u32>,
    pub shared_bytes: u32,
    pub barriers: u8,
    pub instructions: u32,
    /// By name, so the kernel's own body is first. A function with nothing to its name is left out.
    pub parts: Vec<Part>,
}

/// The kernel's body, or all copies of one function in it, without what is inlined into them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Part {
    /// Empty for the body.
    pub name: String,
    /// By [`CostKind`].
    pub loads: [u32; CostKind::ALL.len()],
    pub calls: Vec<Calls>,
}

/// What a part can be blamed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostKind {
    /// Registers that it owns at the kernel's peak.
    AtPeak,
    Spills,
    LoopSpills,
    SharedSpills,
    ArrayAccesses,
}

/// All calls that one part makes to one callee.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Calls {
    /// Such as `double division, slow path` or `smooth (separate compilation)`.
    pub title: String,
    pub count: u32,
    /// The most that the callee needs above what is held.
    pub need: u32,
    /// The callee's registers at the kernel's peak, if that lies in one of these calls.
    pub at_peak: u32,
    /// The callee's own register count, if it was compiled separately.
    pub registers: u32,
}

/// What only the binary tells, and no baseline keeps.
pub struct Seen {
    pub label: String,
    pub symbol: String,
    pub origin: String,
    /// Its first line, or that of the lambda which it launches.
    pub at: Option<Location>,
    pub launch: Launch,
    /// Why there are no live counts.
    pub undecoded: Option<String>,
    /// For each part and load, the place that has most of it.
    pub spots: Vec<[Option<Spot>; CostKind::ALL.len()]>,
    pub sites: Vec<Site>,
    /// Regions whose peak is above their limit, each with the site of the call at that peak.
    pub crowded: Vec<(Region, usize)>,
    pub measured: Option<Measured>,
}

/// A place in a function, and then the places where that was inlined.
#[derive(Clone, Default)]
pub struct Spot {
    /// Empty for the kernel's body.
    pub function: String,
    pub stack: Vec<Location>,
}

/// The calls to one callee from one line.
pub struct Site {
    pub title: String,
    pub cause: crate::model::CallCause,
    /// A function of the program, as opposed to one of the compiler or the driver.
    pub callee: Option<String>,
    pub spot: Spot,
    /// The position of its part.
    pub part: usize,
    pub count: u32,
    /// Those of its highest call.
    pub held: u32,
    pub peak: u32,
    pub is_spike: bool,
    pub samples: u64,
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

impl CostKind {
    pub const ALL: [Self; 5] =
        [Self::AtPeak, Self::Spills, Self::LoopSpills, Self::SharedSpills, Self::ArrayAccesses];
}

impl Site {
    pub fn pressure(&self) -> String {
        format!(
            "{} live = {} held + {} in the callee",
            self.peak,
            self.held,
            self.peak.saturating_sub(self.held)
        )
    }
}

impl Kernel {
    /// The name that other commands show.
    pub fn label(&self) -> &str {
        self.seen.as_ref().map_or(&self.key.name, |seen| &seen.label)
    }

    pub fn launch(&self) -> Launch {
        self.seen.as_ref().map(|seen| seen.launch).unwrap_or_default()
    }

    /// Whether its block size was given or recorded, and not inferred.
    pub fn is_block_known(&self) -> bool {
        matches!(self.launch().block, Some((_, BlockSource::Given | BlockSource::Recorded)))
    }

    pub fn sites(&self) -> &[Site] {
        self.seen.as_ref().map_or(&[], |seen| &seen.sites)
    }

    pub fn measured(&self) -> Option<&Measured> {
        self.seen.as_ref()?.measured.as_ref()
    }

    pub fn has_lines(&self) -> bool {
        !self.key.file.is_empty()
    }

    /// As `--kernel` matches.
    pub fn matches(&self, pattern: &Regex) -> bool {
        let seen = self.seen.iter().flat_map(|seen| [&seen.label, &seen.symbol]);
        seen.chain([&self.key.name]).any(|name| demangle::is_meant(pattern, name))
    }

    /// Only a kernel has an occupancy, and a stack that is settled.
    pub fn has_figure(&self, measure: Measure) -> bool {
        let is_open = self.key.kind == FunctionKind::Function || self.cost.is_unlinked;
        match measure {
            Measure::Occupancy => self.key.kind == FunctionKind::Kernel,
            Measure::StackBytes => !is_open || self.cost.figures[measure as usize].is_some(),
            _ => true,
        }
    }

    pub fn is_complete(&self) -> bool {
        Measure::stored()
            .all(|measure| self.cost.figures[measure as usize].is_some() || !self.has_figure(measure))
    }

    /// `None` is unknown.
    pub fn figure(&self, measure: Measure, launch: Launch) -> Option<u32> {
        let stored = |measure: Measure| self.cost.figures[measure as usize];
        match measure {
            Measure::Occupancy => self.occupancy(launch),
            // Code that is not decoded may hide calls.
            Measure::Calls => stored(Measure::PeakLive)
                .map(|_| self.calls().map(|calls| calls.count).fold(0, u32::saturating_add)),
            _ => stored(measure),
        }
    }

    fn occupancy(&self, launch: Launch) -> Option<u32> {
        (self.key.kind == FunctionKind::Kernel).then_some(())?;
        let resources = Resources {
            registers: self.cost.figures[Measure::Registers as usize]?.try_into().ok(),
            shared_bytes: self.cost.shared_bytes,
            block_threads: self.cost.launch_bounds,
            barriers: self.cost.barriers,
            ..Resources::default()
        };
        Some(occupancy::occupancy(self.key.arch, &resources, launch)?.percent.round_ties_even() as u32)
    }

    pub fn calls(&self) -> impl Iterator<Item = &Calls> {
        self.cost.parts.iter().flat_map(|part| &part.calls)
    }

    /// The calls to one callee, from any part and under any namespace.
    pub fn calls_to(&self, title: &str) -> Calls {
        let mut sum = Calls::default();
        for calls in self.calls().filter(|calls| names::is_same_callee(&calls.title, title)) {
            sum.count = sum.count.saturating_add(calls.count);
            sum.need = sum.need.max(calls.need);
            sum.at_peak = sum.at_peak.max(calls.at_peak);
            sum.registers = sum.registers.max(calls.registers);
        }
        sum
    }

    /// The part of this name, or failing that the one that only its namespace tells from it.
    pub fn part(&self, name: &str) -> Option<&Part> {
        let parts = || self.cost.parts.iter();
        parts()
            .find(|part| part.name == name)
            .or_else(|| parts().find(|part| names::last_scope(&part.name) == names::last_scope(name)))
    }
}
