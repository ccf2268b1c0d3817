//! Plain data that every other layer shares. Nothing here reads, computes an analysis or prints.

mod arch;
mod call;
mod cause;
mod chains;
mod cubin_id;
mod durations;
mod figures;
mod frames;
mod function;
mod instruction;
mod local_access;
mod name;
mod occupancy;
mod recording;
mod registers;
mod resources;
mod samples;
mod stall;

pub use arch::{Arch, ArchSuffix};
pub use call::*;
pub use cause::{CallCause, CauseKind};
pub use chains::*;
pub use cubin_id::CubinId;
pub use durations::Durations;
pub use figures::*;
pub use frames::*;
pub use function::*;
pub use instruction::*;
pub use local_access::*;
pub use name::*;
pub use occupancy::*;
pub use recording::*;
pub use registers::RegisterSet;
pub use resources::*;
pub use samples::*;
pub use stall::{StallReason, Stalls};
