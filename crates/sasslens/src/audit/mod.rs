//! Audits: did a build get worse, and what caused it?
//!
//! A [`Snapshot`] is what is kept of a build, and its text is a baseline. `pairing` finds each kernel's former
//! self, the `rules` judge one kernel at a time, `cause` says why, and `findings` gathers them by cause.

mod baseline;
mod cause;
mod check;
mod config;
mod diff;
mod findings;
mod judge;
mod kernel;
mod measure;
mod names;
mod observe;
mod pairing;
mod places;
mod ratchet;
mod report;
mod rules;
mod shares;
mod snapshot;
mod text;

pub use cause::{Cause, Culprit};
pub use check::Audit;
pub use config::Config;
pub use diff::{Diff, Shift, Side, StallShare, Timed, Total};
pub use measure::{Change, Measure};
pub use pairing::{Ambiguous, KernelName, Pairing, Renamed};
pub use places::{Place, repository_around};
pub use report::{Affected, Finding, Report, Unjudged, Verdict};
pub use rules::{Level, Rule};
pub use snapshot::Snapshot;
