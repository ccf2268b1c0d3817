//! An audit's report, for a terminal and for the systems that run CI.

mod diagnostics;
mod diff;
mod github;
mod junit;
mod markdown;
pub(super) mod phrases;
mod sarif;

pub use diagnostics::{diagnostics, verdict};
pub use diff::{diff, diff_markdown};
pub use github::github;
pub use junit::junit;
pub use markdown::markdown;
pub use sarif::sarif;
