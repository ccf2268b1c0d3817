//! The figures that budgets, tolerances and baselines speak of.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Registers,
    PeakLive,
    /// Percent. The only figure of which more is better.
    Occupancy,
    SpillStoreBytes,
    SpillLoadBytes,
    /// Spill stores and loads inside loops.
    LoopSpills,
    /// Spill stores and loads in shared memory.
    SharedSpills,
    /// 4294967295 stands for a stack that recursion leaves unbounded.
    StackBytes,
    LocalArrayAccesses,
    Calls,
    /// Percent of a kernel's samples.
    SpillSamples,
    /// Percent of a kernel's samples.
    CallSamples,
}

/// The stack of a recursive function, which exceeds any budget.
pub const UNBOUNDED: u32 = u32::MAX;

impl Measure {
    pub const ALL: [Self; 12] = [
        Self::Registers,
        Self::PeakLive,
        Self::Occupancy,
        Self::SpillStoreBytes,
        Self::SpillLoadBytes,
        Self::LoopSpills,
        Self::SharedSpills,
        Self::StackBytes,
        Self::LocalArrayAccesses,
        Self::Calls,
        Self::SpillSamples,
        Self::CallSamples,
    ];

    /// Its key in files, its name in prose, and the rule that judges it.
    fn facts(self) -> (&'static str, &'static str, Rule) {
        match self {
            Self::Registers => ("registers", "registers", Rule::Registers),
            Self::PeakLive => ("peak_live", "peak live", Rule::PeakLive),
            Self::Occupancy => ("occupancy", "occupancy", Rule::Occupancy),
            Self::SpillStoreBytes => ("spill_store_bytes", "spill stores", Rule::Spills),
            Self::SpillLoadBytes => ("spill_load_bytes", "spill loads", Rule::Spills),
            Self::LoopSpills => ("loop_spills", "spills in loops", Rule::LoopSpills),
            Self::SharedSpills => ("shared_spills", "shared spills", Rule::SharedSpills),
            Self::StackBytes => ("stack_bytes", "stack", Rule::Stack),
            Self::LocalArrayAccesses => ("local_array_accesses", "array accesses", Rule::LocalArray),
            Self::Calls => ("calls", "calls", Rule::NewCall),
            Self::SpillSamples => ("spill_samples", "samples", Rule::HotSpill),
            Self::CallSamples => ("call_samples", "samples", Rule::HotCall),
        }
    }

    pub fn key(self) -> &'static str {
        self.facts().0
    }

    pub fn words(self) -> &'static str {
        self.facts().1
    }

    pub fn rule(self) -> Rule {
        self.facts().2
    }

    /// Those that the binary alone decides.
    pub fn compiled() -> impl Iterator<Item = Self> + Clone {
        Self::ALL.into_iter().filter(|measure| !matches!(measure, Self::SpillSamples | Self::CallSamples))
    }

    /// Those that a baseline keeps. Occupancy follows from a block size, and calls are kept one by one.
    pub fn stored() -> impl Iterator<Item = Self> + Clone {
        Self::compiled().filter(|measure| !matches!(measure, Self::Occupancy | Self::Calls))
    }

    pub fn is_percent(self) -> bool {
        matches!(self, Self::Occupancy | Self::SpillSamples | Self::CallSamples)
    }

    pub fn is_worse(self, value: u32, than: u32) -> bool {
        if self == Self::Occupancy { value < than } else { value > than }
    }

    /// A value with its unit: `62%`, `256 B`.
    pub fn show(self, value: u32) -> String {
        match self {
            Self::StackBytes if value == UNBOUNDED => "unbounded".into(),
            Self::StackBytes | Self::SpillStoreBytes | Self::SpillLoadBytes => format!("{value} B"),
            _ if self.is_percent() => format!("{value}%"),
            _ => value.to_string(),
        }
    }
}

/// One figure of one kernel, with what it was held against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Change {
    pub measure: Measure,
    /// Null without a baseline, and for a new kernel.
    pub old: Option<u32>,
    pub new: u32,
    /// The budget that it breaks, if any.
    pub budget: Option<u32>,
}

/// Such as `registers 20 → 48 (budget 32)`.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |value| self.measure.show(value);
        let old = self.old.map_or(String::new(), |old| format!("{} → ", show(old)));
        let budget = self.budget.map_or(String::new(), |budget| format!(" (budget {})", show(budget)));
        write!(f, "{} {old}{}{budget}", self.measure.words(), show(self.new))
    }
}
