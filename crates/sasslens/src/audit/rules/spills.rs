//! True spills to local memory. Local arrays, arguments and callee saves are none.

use super::{Case, Definition, Level, Outcome};
use crate::audit::Measure;

pub(super) const RULE: Definition = Definition {
    code: "spills",
    level: Level::Deny,
    summary: "A kernel spills registers to local memory.",
    help: "keep fewer values live at once, or raise the register cap; `sasslens annotate` shows each spill",
    follows_from: &[],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    case.judge(&[Measure::SpillStoreBytes, Measure::SpillLoadBytes], "causes spills to local memory")
}
