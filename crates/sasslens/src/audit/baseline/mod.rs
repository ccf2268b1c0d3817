//! The baseline file: a snapshot as sorted text, one figure to a line, so that it reviews and merges well.

mod read;
mod write;

/// The version of the format.
const VERSION: u32 = 1;
/// The keys of a part's loads, by [`CostKind`](super::kernel::CostKind).
const LOADS: [&str; 5] = ["at_peak", "spills", "loop_spills", "shared_spills", "array_accesses"];
/// The keys of the calls to one callee.
const CALLS: [&str; 4] = ["count", "need", "at_peak", "registers"];
