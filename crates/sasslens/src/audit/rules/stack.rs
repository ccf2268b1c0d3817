//! Local memory for each thread, whatever it is used for.

use super::{Case, Definition, Level, Outcome, Rule};
use crate::audit::Measure;

pub(super) const RULE: Definition = Definition {
    code: "stack",
    level: Level::Warn,
    summary: "A kernel's stack is over its budget, has grown, or is unbounded.",
    help: "spills, local arrays, arguments and saved registers all take stack; `sasslens annotate` shows each",
    follows_from: &[Rule::Spills, Rule::LocalArray, Rule::DebugCall],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    case.judge(&[Measure::StackBytes], "needs stack memory")
}
