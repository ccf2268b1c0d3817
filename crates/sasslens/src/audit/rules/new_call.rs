//! Calls that the baseline does not have, most of which the source does not show.

use super::{Case, Definition, Level, Outcome, Rule, Violation};
use crate::audit::kernel::Site;
use crate::audit::{Cause, Change, Measure};

pub(super) const RULE: Definition = Definition {
    code: "new-call",
    level: Level::Warn,
    summary: "A kernel makes a call that its baseline does not, or more calls than its budget.",
    help: "`sasslens calls` explains each call",
    follows_from: &[Rule::DebugCall, Rule::Registers],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    let Some(change) = case.breach(Measure::Calls)?.filter(|change| change.budget.is_some()) else {
        return Ok(new_calls(case));
    };
    let cause = Cause::of(Measure::Calls, case.new, case.old);
    Ok(vec![Violation { changes: vec![change], ..Violation::by(cause, "takes the calls over their budget") }])
}

/// One callee may take the place of another, so the sum of all calls does not tell.
fn new_calls(case: &Case) -> Vec<Violation> {
    let Some(old) = case.old else { return Vec::new() };
    let violation = |site: &Site| {
        let (old, new) = (old.calls_to(&site.title).count, case.new.calls_to(&site.title).count);
        let change = Change { measure: Measure::Calls, old: Some(old), new, budget: None };
        let cause = Cause::call(case.new, site, site.pressure());
        Violation { changes: vec![change], ..Violation::by(cause, "adds a call") }
    };
    let tolerance = case
        .config
        .tolerance(Measure::Calls, old.calls().map(|calls| calls.count).fold(0, u32::saturating_add));
    case.new_sites(tolerance).map(violation).collect()
}
