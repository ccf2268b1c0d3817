//! Calls that a recording shows to cost time, such as a slow path that is taken often.

use super::{Case, Definition, Level, Outcome, Violation};
use crate::audit::kernel::Site;
use crate::audit::{Cause, Measure};

pub(super) const RULE: Definition = Definition {
    code: "hot-call",
    level: Level::Warn,
    summary: "A call and its callee take a large share of a kernel's samples.",
    help: "`sasslens calls` explains each call",
    follows_from: &[],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    if case.figure(Measure::Calls) == Ok(0) {
        return Ok(Vec::new());
    }
    let Some((_, all)) = case.samples(Measure::CallSamples)? else { return Ok(Vec::new()) };
    case.require_calls()?;
    let violation = |site: &Site| {
        let share = case.hot_share(Measure::CallSamples, site.samples, all)?;
        let cause = Cause::call(case.new, site, format!("has {} of {all} samples", site.samples));
        Some(Violation { changes: vec![share], ..Violation::by(cause, "takes much of the time") })
    };
    Ok(case.new.sites().iter().filter_map(violation).collect())
}
