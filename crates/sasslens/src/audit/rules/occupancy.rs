//! The warps that fit on a multiprocessor.

use super::{Case, Definition, Level, Outcome, Rule};
use crate::audit::Measure;

pub(super) const RULE: Definition = Definition {
    code: "occupancy",
    level: Level::Deny,
    summary: "A kernel is under its occupancy budget, or has lost a step of occupancy.",
    help: "`sasslens summary` shows how many registers would regain a step; a budget's block_size sets the block",
    follows_from: &[Rule::Registers],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    case.judge(&[Measure::Occupancy], "costs occupancy")
}
