//! What an audit found. This is also its JSON form.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Cause, Change, KernelName, Level, Pairing, Place, Rule};

#[derive(Clone, Serialize, JsonSchema)]
pub struct Report {
    pub schema: u32,
    pub verdict: Verdict,
    /// The files that it was judged by.
    pub config: Option<String>,
    pub baseline: Option<String>,
    /// Errors first, then by rule, then those with the most kernels.
    pub findings: Vec<Finding>,
    /// What a waiver excuses.
    pub waived: Vec<Finding>,
    pub unjudged: Vec<Unjudged>,
    /// Null without a baseline.
    pub pairing: Option<Pairing>,
    /// Such as a changed compiler.
    pub notes: Vec<String>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    /// Something could not be judged, whatever else was found.
    Unjudged,
}

/// One cause that breaks one rule, in any number of kernels.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    pub message: String,
    pub cause: Option<Cause>,
    /// The cause's place, or a line of the configuration.
    pub place: Option<Place>,
    /// The worst first.
    pub kernels: Vec<Affected>,
    pub help: String,
    /// Stays the same while lines move and figures change.
    pub fingerprint: String,
    /// The reason that its waiver gives.
    pub waiver: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Affected {
    #[serde(flatten)]
    pub kernel: KernelName,
    /// The rule's own figures, then those of other rules that follow from them.
    pub changes: Vec<Change>,
    /// What the figures do not say.
    pub detail: Option<String>,
}

/// A check that could not be made.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Unjudged {
    /// Empty if it concerns the whole audit.
    pub rules: Vec<Rule>,
    pub reason: String,
    pub help: String,
    pub kernels: Vec<KernelName>,
}

impl Report {
    /// For when the baseline's file has been replaced by the tightened one.
    pub fn note_tightened(&mut self) {
        let what = if self.improved > 0 { "tightened" } else { "brought up to date" };
        self.notes.extend(self.baseline.iter().map(|file| format!("{file} was {what}; commit it")));
        self.improved = 0;
    }

    pub fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }
}

impl Affected {
    /// Such as `registers 20 → 48, occupancy 100% → 62%`.
    pub fn figures(&self) -> String {
        let changes = self.changes.iter().map(Change::to_string);
        self.detail.iter().cloned().chain(changes).collect::<Vec<_>>().join(", ")
    }
}
