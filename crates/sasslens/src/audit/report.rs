//! What an audit found. This is also its JSON form.

use schemars::JsonSchema;
use serde::Serialize;

use super::cause::Cause;
use super::measure::FigureChange;
use super::pairing::{KernelName, Pairing};
use super::places::Place;
use super::rule::{Level, Rule};

/// What an audit found.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Report {
    /// The version of this JSON form.
    pub schema: u32,
    /// Whether the build passed.
    pub verdict: Verdict,
    /// The configuration file that it was judged by.
    pub config: Option<String>,
    /// The baseline file that it was held against.
    pub baseline: Option<String>,
    /// Errors first, then by rule, then those with the most kernels.
    pub findings: Vec<Finding>,
    /// What a waiver excuses.
    pub waived: Vec<Finding>,
    /// The checks that could not be made.
    pub unjudged: Vec<Unjudged>,
    /// Null without a baseline.
    pub pairing: Option<Pairing>,
    /// Such as a changed compiler.
    pub notes: Vec<String>,
    /// Null unless some kernel's occupancy was judged without knowing its block size.
    pub assumed_block: Option<AssumedBlock>,
    /// Every kernel and separately compiled function that was audited.
    pub kernels: Vec<KernelName>,
    /// How many kernels break a budget, but no more than they did in the baseline.
    pub debts: usize,
    /// How many kernels cost less than the baseline allows.
    pub improved: usize,
    /// A file of the repository for findings that have no place of their own.
    #[serde(skip)]
    pub anchor: Option<String>,
}

/// A block size that nothing gave, and the number of kernels that were judged at it.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct AssumedBlock {
    /// Threads in a block.
    pub threads: u32,
    /// How many kernels.
    pub kernels: usize,
}

/// How an audit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Perhaps with warnings.
    Passed,
    /// A rule at the level `deny` is broken.
    Failed,
    /// Something could not be judged, whatever else was found.
    Unjudged,
}

/// One cause that breaks one rule, in any number of kernels.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Finding {
    /// The rule that is broken.
    pub rule: Rule,
    /// That rule's level in this audit.
    pub level: Level,
    /// The cause and what it does, in a sentence.
    pub message: String,
    /// Null where nothing in the code is to blame, as for a removed kernel.
    pub cause: Option<Cause>,
    /// The cause's place, or a line of the configuration.
    pub place: Option<Place>,
    /// The worst first.
    pub kernels: Vec<Affected>,
    /// What usually helps.
    pub help: String,
    /// Stays the same while lines move and figures change.
    pub fingerprint: String,
    /// The reason that its waiver gives.
    pub waiver: Option<String>,
}

/// One kernel of a finding, with its figures.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Affected {
    /// Which kernel.
    #[serde(flatten)]
    pub kernel: KernelName,
    /// The rule's own figures, then those of other rules that follow from them.
    pub changes: Vec<FigureChange>,
    /// What the figures do not say.
    pub detail: Option<String>,
    /// The cause's line in this very kernel.
    #[serde(skip)]
    pub place: Option<Place>,
}

/// A check that could not be made.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Unjudged {
    /// Empty if it concerns the whole audit.
    pub rules: Vec<Rule>,
    /// Why it could not be made.
    pub reason: String,
    /// What to do about it.
    pub help: String,
    /// The kernels that it concerns.
    pub kernels: Vec<KernelName>,
}

impl Unjudged {
    pub(super) fn whole(reason: String, help: &str) -> Self {
        Self { rules: Vec::new(), reason, help: help.into(), kernels: Vec::new() }
    }
}

impl AssumedBlock {
    /// Takes each kernel's assumed block size, if it has one.
    pub(super) fn among(sizes: impl Iterator<Item = Option<u32>>) -> Option<Self> {
        let mut sizes = sizes.flatten();
        Some(Self { threads: sizes.next()?, kernels: 1 + sizes.count() })
    }
}

impl Report {
    /// For when the baseline's file has been replaced by the tightened one.
    pub fn note_tightened(&mut self) {
        let what = if self.improved > 0 { "tightened" } else { "brought up to date" };
        self.notes.extend(self.baseline.iter().map(|file| format!("{file} was {what}; commit it")));
        self.improved = 0;
    }

    /// How many findings have this level. Waived ones do not count.
    pub fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }
}

impl Affected {
    /// Such as `registers 20 → 48, occupancy 100% → 62%`.
    pub fn figures(&self) -> String {
        let changes = self.changes.iter().map(FigureChange::to_string);
        self.detail.iter().cloned().chain(changes).collect::<Vec<_>>().join(", ")
    }
}
