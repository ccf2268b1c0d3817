//! Each function's figures, small enough to keep for a whole library. These types are also their JSON form.

mod call;
mod function;
mod recorded;
mod template;
mod totals;

pub use call::{Call, Frame};
pub use function::{Function, Rank, RegionSummary};
pub use recorded::{ProcessSummary, RecordedSummary, Timing};
pub use template::{FigureRange, Template, Templates};
pub use totals::Totals;

/// The version of every JSON output.
pub const SCHEMA: u32 = 1;
