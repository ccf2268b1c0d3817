//! The baseline file: a snapshot as sorted text, one figure to a line, so that it reviews and merges well.
//!
//! Format 2 is written. Format 1 differs in that it spells parts and calls in English, says `at_peak` for `holds`,
//! and knows less about limits. The reader turns it into the same [`Snapshot`](super::Snapshot).

mod read;
mod write;

use strum::EnumCount;

use super::kernel::CostKind;

const HEADING: &str = "sasslens-baseline";
/// The format that is written.
const VERSION: u32 = 2;

/// The keys of a part's costs, by [`CostKind`].
const COST_KEYS: [&str; CostKind::COUNT] =
    ["holds", "spills", "loop_spills", "shared_spills", "array_accesses"];
/// The keys of the calls to one callee.
const CALL_KEYS: [&str; 5] = ["count", "need", "holds", "registers", "more_callees"];
/// The keys of a Triton configuration, which are those of Triton's own metadata.
const TRITON_KEYS: [&str; 3] = ["num_warps", "num_stages", "shared"];
/// Stands between the candidates of a call through a pointer.
const CALLEE_SEPARATOR: &str = " or ";
