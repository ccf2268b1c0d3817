//! Plain data that every other layer shares. Nothing here reads, computes an analysis or prints.

mod arch;
mod call;
mod cubin_id;
mod durations;
mod figures;
mod frames;
mod function;
mod instruction;
mod name;
mod occupancy;
mod recording;
mod registers;
mod resources;
mod samples;
mod stall;
mod traffic;

pub use arch::{Arch, ArchSuffix};
pub use call::*;
pub use cubin_id::CubinId;
pub use durations::Durations;
pub use figures::*;
pub use frames::*;
pub use function::*;
pub use instruction::*;
pub use name::*;
pub use occupancy::*;
pub use recording::*;
pub use registers::RegisterSet;
pub use resources::*;
pub use samples::*;
pub use stall::{StallReason, Stalls};
pub use traffic::*;
