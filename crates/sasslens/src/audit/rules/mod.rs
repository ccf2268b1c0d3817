//! The rules. Each has a file, a stable code and a section in docs/audits.md.

mod added_kernel;
mod call_spike;
mod case;
mod debug_call;
mod hot_call;
mod hot_spill;
mod local_array;
mod loop_spills;
mod new_call;
mod occupancy;
mod peak_live;
mod region_limit;
mod registers;
mod removed_kernel;
mod shared_spills;
mod spills;
mod stack;
mod unlinked;
mod unused_budget;
mod unused_waiver;

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;

use super::text::unknown;
pub(super) use case::{Case, Gap, Outcome, Violation};

/// All that there is to a rule.
struct Definition {
    code: &'static str,
    level: Level,
    /// What it finds, in a sentence.
    summary: &'static str,
    /// What usually helps, unless the cause knows better.
    help: &'static str,
    /// A kernel's finding under one of these rules also tells what this one would.
    follows_from: &'static [Rule],
    /// `None` for a rule about the audit as a whole.
    check: Option<fn(&Case) -> Outcome>,
}

macro_rules! rules {
    ($($rule:ident in $file:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum Rule {
            $($rule,)*
        }

        impl Rule {
            pub const ALL: [Self; [$(Self::$rule),*].len()] = [$(Self::$rule),*];

            fn definition(self) -> &'static Definition {
                match self {
                    $(Self::$rule => &$file::RULE,)*
                }
            }
        }
    };
}

// A rule comes after those that it follows from.
rules! {
    Registers in registers,
    PeakLive in peak_live,
    Occupancy in occupancy,
    Spills in spills,
    LoopSpills in loop_spills,
    SharedSpills in shared_spills,
    LocalArray in local_array,
    DebugCall in debug_call,
    NewCall in new_call,
    CallSpike in call_spike,
    Stack in stack,
    RegionLimit in region_limit,
    Unlinked in unlinked,
    HotSpill in hot_spill,
    HotCall in hot_call,
    AddedKernel in added_kernel,
    RemovedKernel in removed_kernel,
    UnusedBudget in unused_budget,
    UnusedWaiver in unused_waiver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// The rule is not evaluated.
    Allow,
    Warn,
    /// A finding fails the audit.
    Deny,
}

impl Rule {
    pub fn code(self) -> &'static str {
        self.definition().code
    }

    /// Unless another is chosen.
    pub fn level(self) -> Level {
        self.definition().level
    }

    pub fn summary(self) -> &'static str {
        self.definition().summary
    }

    pub fn help(self) -> &'static str {
        self.definition().help
    }

    pub(super) fn follows_from(self, other: Self) -> bool {
        self.definition().follows_from.contains(&other)
    }

    pub(super) fn check(self, case: &Case) -> Outcome {
        self.definition().check.map_or(Ok(Vec::new()), |check| check(case))
    }
}

impl Level {
    pub fn word(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Warn => "warn",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.code())
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(code: &str) -> Result<Self, String> {
        let rule = Self::ALL.into_iter().find(|rule| rule.code() == code);
        rule.ok_or_else(|| unknown("rule", code, Self::ALL.map(Self::code)))
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let all = [Self::Allow, Self::Warn, Self::Deny];
        all.into_iter()
            .find(|level| level.word() == text)
            .ok_or_else(|| unknown("level", text, all.map(Self::word)))
    }
}
