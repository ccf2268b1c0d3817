//! The registers that each thread is given.

use super::{Case, Definition, Level, Outcome};
use crate::audit::Measure;

pub(super) const RULE: Definition = Definition {
    code: "registers",
    level: Level::Deny,
    summary: "A kernel is over its register budget, or has moved up an allocation step.",
    help: "`sasslens explain` lists the values that are live at the peak",
    follows_from: &[],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    let deed = if case.old.is_some() { "raises the register count" } else { "takes the most registers" };
    case.judge(&[Measure::Registers], deed)
}
