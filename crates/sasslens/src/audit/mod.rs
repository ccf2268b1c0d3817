//! Audits: did a build get worse, and what caused it?
//!
//! A [`Snapshot`] is what is kept of a build, and its text is a baseline. An [`Audit`] holds a build to a [`Config`]
//! and a baseline, and a [`Diff`] sets two builds side by side by the same rules.
//!
//! Inside, `observe` reduces each function to a kernel's costs, `pairing` finds its counterpart in the baseline,
//! `judge` applies the `rules`, `search` finds each cause, and `findings` gathers the kernels by cause. Causes are
//! types until `cause` words them for the report.

mod baseline;
mod blame;
mod case;
mod cause;
mod check;
mod compiler;
mod config;
mod diff;
mod directives;
mod envelope;
mod error;
mod findings;
mod identity;
mod judge;
mod kernel;
mod launch;
mod limits;
mod linking;
mod measure;
mod names;
mod naming;
mod observe;
mod observed;
mod pairing;
mod places;
mod ratchet;
mod report;
mod rule;
mod rules;
mod search;
mod shares;
mod snapshot;
mod spelling;
mod text;
mod update;

pub use cause::{Cause, CauseWords, Culprit};
pub use check::Audit;
pub use config::Config;
pub use diff::{Diff, Shift, Side, StallShare, Timed, Total};
pub use error::AuditError;
pub use measure::{FigureChange, Measure};
pub use pairing::{Ambiguous, KernelName, Pairing, Renamed, StatedPair};
pub use places::{Place, repository_around};
pub use report::{Affected, AssumedBlock, Finding, Report, Unjudged, Verdict};
pub use rule::{Level, Rule};
pub use snapshot::Snapshot;
pub use update::Updated;
