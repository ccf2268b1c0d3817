//! `-rdc` code before linking, whose registers and stack leave out its callees.

use super::{Case, Definition, Gap, Level, Outcome, Violation};
use crate::audit::Measure;

pub(super) const RULE: Definition = Definition {
    code: "unlinked",
    level: Level::Warn,
    summary: "A kernel's registers and stack are not final, since it has not been linked.",
    help: "check the executable or library that is linked from it",
    follows_from: &[],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    if !case.new.cost.is_unlinked {
        return Ok(Vec::new());
    }
    // Such a figure can break a limit, but cannot be said to keep one.
    let has_budget = [Measure::Registers, Measure::PeakLive, Measure::Occupancy, Measure::StackBytes]
        .into_iter()
        .any(|measure| case.budget(measure).is_some());
    if has_budget || case.old.is_some_and(|old| !old.cost.is_unlinked) {
        return Err(Gap::new("registers and stack are not final before linking", RULE.help));
    }
    let registers = case.figure(Measure::Registers)?;
    let violation = Violation::plain("figures are not final before linking");
    Ok(vec![violation.saying(format!("{registers} registers or more"))])
}
