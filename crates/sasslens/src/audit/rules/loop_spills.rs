//! Spills that are paid for on every turn of a loop.

use super::{Case, Definition, Level, Outcome, Rule};
use crate::audit::Measure;

pub(super) const RULE: Definition = Definition {
    code: "loop-spills",
    level: Level::Deny,
    summary: "A kernel spills or reloads registers inside a loop.",
    help: "unroll the loop less, or keep fewer values live across it",
    follows_from: &[Rule::Spills],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    case.judge(&[Measure::LoopSpills], "causes spills inside a loop")
}
