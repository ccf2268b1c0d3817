//! Spills to shared memory, which `ptxas -v` does not count.

use super::{Case, Definition, Level, Outcome, Rule};
use crate::audit::Measure;

pub(super) const RULE: Definition = Definition {
    code: "shared-spills",
    level: Level::Warn,
    summary: "A kernel spills registers to shared memory.",
    help: "these are cheaper than spills to local memory, but take shared memory; a budget can allow them",
    follows_from: &[Rule::Spills],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    case.judge(&[Measure::SharedSpills], "causes spills to shared memory")
}
