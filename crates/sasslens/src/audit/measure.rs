//! The figures that budgets, tolerances and baselines speak of.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use strum::{EnumCount, EnumIter, IntoEnumIterator, IntoStaticStr};

/// A figure of a kernel.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    JsonSchema,
    EnumCount,
    EnumIter,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Measure {
    /// Registers allocated to each thread.
    Registers,
    /// The most registers that are live at once.
    PeakLive,
    /// Percent. The only figure of which more is better.
    Occupancy,
    /// As `ptxas -v` counts them.
    SpillStoreBytes,
    /// As `ptxas -v` counts them.
    SpillLoadBytes,
    /// Spill stores and loads inside loops.
    LoopSpills,
    /// Spill stores and loads in shared memory.
    SharedSpills,
    /// 4294967295 stands for a stack that recursion leaves unbounded.
    StackBytes,
    /// Stores and loads of arrays in local memory.
    LocalArrayAccesses,
    /// Call instructions.
    Calls,
    /// Percent of a kernel's samples.
    SpillSamples,
    /// Percent of a kernel's samples.
    CallSamples,
}

/// The stack of a recursive function, which exceeds any budget.
pub const UNBOUNDED: u32 = u32::MAX;

impl Measure {
    /// Those that tell how much a kernel keeps in memory in place of registers.
    pub(super) const MEMORY: [Self; 6] = [
        Self::SpillStoreBytes,
        Self::SpillLoadBytes,
        Self::LoopSpills,
        Self::SharedSpills,
        Self::StackBytes,
        Self::LocalArrayAccesses,
    ];

    /// Its name in files, such as `peak_live`.
    pub fn key(self) -> &'static str {
        self.into()
    }

    /// Its name in prose.
    pub fn words(self) -> &'static str {
        match self {
            Self::Registers => "registers",
            Self::PeakLive => "peak live",
            Self::Occupancy => "occupancy",
            Self::SpillStoreBytes => "spill stores",
            Self::SpillLoadBytes => "spill loads",
            Self::LoopSpills => "spills in loops",
            Self::SharedSpills => "shared spills",
            Self::StackBytes => "stack",
            Self::LocalArrayAccesses => "array accesses",
            Self::Calls => "calls",
            Self::SpillSamples | Self::CallSamples => "samples",
        }
    }

    /// Those that the binary alone decides.
    pub fn compiled() -> impl Iterator<Item = Self> + Clone {
        Self::iter().filter(|measure| !matches!(measure, Self::SpillSamples | Self::CallSamples))
    }

    /// Those that a baseline keeps. Occupancy follows from a block size, and calls are kept one by one.
    pub fn stored() -> impl Iterator<Item = Self> + Clone {
        Self::compiled().filter(|measure| !matches!(measure, Self::Occupancy | Self::Calls))
    }

    /// Whether its values are percentages.
    pub fn is_percent(self) -> bool {
        matches!(self, Self::Occupancy | Self::SpillSamples | Self::CallSamples)
    }

    /// Whether `value` is worse than another.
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
pub struct FigureChange {
    /// Which figure.
    pub measure: Measure,
    /// Null without a baseline, and for a new kernel.
    pub old: Option<u32>,
    /// Its value now.
    pub new: u32,
    /// The budget that it breaks, if any.
    pub budget: Option<u32>,
}

impl FigureChange {
    /// Whether it has an old value that was better.
    pub fn has_worsened(&self) -> bool {
        self.old.is_some_and(|old| self.measure.is_worse(self.new, old))
    }
}

/// Such as `registers 20 → 48 (budget 32)`.
impl fmt::Display for FigureChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |value| self.measure.show(value);
        let old = self.old.map_or(String::new(), |old| format!("{} → ", show(old)));
        let budget = self.budget.map_or(String::new(), |budget| format!(" (budget {})", show(budget)));
        write!(f, "{} {old}{}{budget}", self.measure.words(), show(self.new))
    }
}
