//! Arrays and structures that live in local memory.

use super::{Case, Definition, Level, Outcome};
use crate::audit::Measure;

pub(super) const RULE: Definition = Definition {
    code: "local-array",
    level: Level::Warn,
    summary: "A kernel keeps an array in local memory.",
    help: "an array stays in registers only if every index is known at compile time and its address is not passed on",
    follows_from: &[],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    let mut violations = case.judge(&[Measure::LocalArrayAccesses], "keeps an array in local memory")?;
    if let (Some(violation), Ok(bytes)) = (violations.first_mut(), case.figure(Measure::StackBytes)) {
        violation.detail = Some(format!("stack {}", Measure::StackBytes.show(bytes)));
    }
    Ok(violations)
}
