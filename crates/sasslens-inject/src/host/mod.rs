//! What it takes to be a guest in another program's process.

mod ending;
pub(crate) mod linker;
mod manners;

pub(crate) use ending::{at_end, redirect_exits};
pub(crate) use manners::{contain, is_over, lock, repeat, say, spawn, stop, wait_until};
