//! The rules by name: their codes, levels and help. `rules/` has what each checks, and docs/audits.md a section.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;
use strum::{Display, EnumCount, EnumIter, IntoEnumIterator, IntoStaticStr, VariantArray};

use super::measure::Measure;
use super::text::unknown;

/// One thing that an audit checks. The gravest come first, and a rule comes after those that it follows from.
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
    Display,
    EnumCount,
    EnumIter,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "`Rule::summary` says what each finds")]
pub enum Rule {
    CannotLaunch,
    CannotLink,
    RegionLimit,
    SerialisedWgmma,
    LostSetmaxnreg,
    Registers,
    PeakLive,
    Occupancy,
    Spills,
    LoopSpills,
    SharedSpills,
    LocalArray,
    DebugCall,
    NewCall,
    CallSpike,
    Stack,
    Unlinked,
    HotSpill,
    HotCall,
    AddedKernel,
    RemovedKernel,
    UnusedBudget,
    UnusedWaiver,
}

/// What a broken rule does to the audit.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Level {
    /// The rule is not evaluated.
    Allow,
    /// A finding is shown, and the audit passes.
    Warn,
    /// A finding fails the audit.
    Deny,
}

impl Rule {
    /// Every rule, in order.
    pub const ALL: [Self; Self::COUNT] = *Self::VARIANTS.first_chunk().expect("COUNT counts the variants");

    /// Such as `loop-spills`. It never changes.
    pub fn code(self) -> &'static str {
        self.into()
    }

    /// Its level, unless another is chosen.
    pub fn level(self) -> Level {
        self.definition().0
    }

    /// What it finds, in a sentence.
    pub fn summary(self) -> &'static str {
        self.definition().1
    }

    /// What usually helps.
    pub fn help(self) -> &'static str {
        self.definition().2
    }

    /// The rule that judges a figure.
    pub fn of(measure: Measure) -> Self {
        match measure {
            Measure::Registers => Self::Registers,
            Measure::PeakLive => Self::PeakLive,
            Measure::Occupancy => Self::Occupancy,
            Measure::SpillStoreBytes | Measure::SpillLoadBytes => Self::Spills,
            Measure::LoopSpills => Self::LoopSpills,
            Measure::SharedSpills => Self::SharedSpills,
            Measure::StackBytes => Self::Stack,
            Measure::LocalArrayAccesses => Self::LocalArray,
            Measure::Calls => Self::NewCall,
            Measure::SpillSamples => Self::HotSpill,
            Measure::CallSamples => Self::HotCall,
        }
    }

    /// Whether it finds a kernel that cannot work or runs far slower, whatever its figures say.
    pub(super) fn is_hazard(self) -> bool {
        self <= Self::LostSetmaxnreg
    }

    /// Whether it judges a kernel's code, as opposed to a recording, the inputs or the configuration.
    pub(super) fn judges_code(self) -> bool {
        self <= Self::Stack
    }

    /// The rules under which a kernel's finding also tells what this one would.
    pub(super) fn follows_from(self) -> &'static [Self] {
        match self {
            Self::PeakLive | Self::Occupancy => &[Self::Registers],
            Self::LoopSpills | Self::SharedSpills => &[Self::Spills],
            Self::NewCall => &[Self::DebugCall, Self::Registers],
            Self::CallSpike => &[Self::Registers, Self::DebugCall, Self::NewCall],
            Self::Stack => &[Self::Spills, Self::LocalArray, Self::DebugCall],
            _ => &[],
        }
    }

    #[rustfmt::skip]
    fn definition(self) -> (Level, &'static str, &'static str) {
        use Level::{Allow, Deny, Warn};
        const EXPLAIN: &str = "`sasslens explain` lists the values that are live at the peak";
        const CALLS: &str = "`sasslens calls` explains each call";
        match self {
            Self::CannotLaunch => (Deny,
                "One block of a kernel needs more than a multiprocessor has, so the launch fails.",
                "launch smaller blocks, or state the size in __launch_bounds__ so that ptxas makes the kernel fit"),
            Self::CannotLink => (Deny,
                "A function has more registers than the cap of a kernel that calls it, so the link fails.",
                "compile the callee with -maxrregcount, or raise the kernel's cap"),
            Self::RegionLimit => (Deny,
                "A call needs more registers than setmaxnreg has left to its warps.",
                "raise the limit that setmaxnreg sets, or move the call to warps that have more registers"),
            Self::SerialisedWgmma => (Deny,
                "ptxas made each wgmma wait for the one before, so that none overlap.",
                "remove calls from the kernel, and leave accumulators alone until their wait; ptxas -v gives its reason"),
            Self::LostSetmaxnreg => (Deny,
                "A kernel no longer moves registers between its warps with setmaxnreg.",
                "ptxas ignores setmaxnreg under -rdc or without launch bounds; ptxas -v gives its reason"),
            Self::Registers => (Deny,
                "A kernel is over its register budget, or has moved up an allocation step.",
                EXPLAIN),
            Self::PeakLive => (Warn,
                "More registers are live at a kernel's peak than its budget or its baseline allows.",
                EXPLAIN),
            Self::Occupancy => (Deny,
                "A kernel is under its occupancy budget, or has lost a step of occupancy.",
                "`sasslens summary` shows how many registers would regain a step; a budget's block_size sets the block"),
            Self::Spills => (Deny,
                "A kernel spills registers to local memory.",
                "keep fewer values live at once, or raise the register cap; `sasslens annotate` shows each spill"),
            Self::LoopSpills => (Deny,
                "A kernel spills or reloads registers inside a loop.",
                "unroll the loop less, or keep fewer values live across it"),
            Self::SharedSpills => (Warn,
                "A kernel spills registers to shared memory.",
                "these are cheaper than spills to local memory, but take shared memory; a budget can allow them"),
            Self::LocalArray => (Warn,
                "A kernel keeps an array in local memory.",
                "an array stays in registers only if every index is known at compile time and its address is not passed on"),
            Self::DebugCall => (Warn,
                "A printf or an assert is left in a kernel.",
                "leave it out of release builds"),
            Self::NewCall => (Warn,
                "A kernel makes a call that its baseline does not, or more calls than its budget.",
                CALLS),
            Self::CallSpike => (Warn,
                "A call near a kernel's peak needs an allocation step or more above the registers held across it.",
                "`sasslens calls` lists the values that are held across it"),
            Self::Stack => (Warn,
                "A kernel's stack is over its budget, has grown, or is unbounded.",
                "spills, local arrays, arguments and saved registers all take stack; `sasslens annotate` shows each"),
            Self::Unlinked => (Warn,
                "A kernel's registers and stack are not final, since it has not been linked.",
                "check the executable or library that is linked from it"),
            Self::HotSpill => (Warn,
                "Spills, and waiting for their reloads, take a large share of a kernel's samples.",
                "keep fewer values live here, or raise the register cap"),
            Self::HotCall => (Warn,
                "A call and its callee take a large share of a kernel's samples.",
                CALLS),
            Self::AddedKernel => (Allow,
                "A kernel is not in the baseline.",
                "write the baseline again"),
            Self::RemovedKernel => (Allow,
                "A kernel of the baseline is not in the input.",
                "name the input that holds them, or write the baseline again"),
            Self::UnusedBudget => (Deny,
                "A budget matches no kernel.",
                "correct its pattern or its architecture, or delete it; `sasslens summary` lists the kernels"),
            Self::UnusedWaiver => (Warn,
                "A waiver excuses nothing.",
                "delete it, or correct its rule or its pattern"),
        }
    }
}

impl Level {
    /// As a configuration writes it.
    pub fn word(self) -> &'static str {
        self.into()
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(code: &str) -> Result<Self, String> {
        Self::iter()
            .find(|rule| rule.code() == code)
            .ok_or_else(|| unknown("rule", code, Self::iter().map(Self::code)))
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Self::iter()
            .find(|level| level.word() == word)
            .ok_or_else(|| unknown("level", word, Self::iter().map(Self::word)))
    }
}
