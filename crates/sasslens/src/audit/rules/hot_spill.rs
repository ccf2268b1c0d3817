//! Spills that a recording shows to cost time.

use super::{Case, Definition, Level, Outcome, Violation};
use crate::audit::{Cause, Measure};

pub(super) const RULE: Definition = Definition {
    code: "hot-spill",
    level: Level::Warn,
    summary: "Spills, and waiting for their reloads, take a large share of a kernel's samples.",
    help: "keep fewer values live here, or raise the register cap",
    follows_from: &[],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    let spills = [Measure::SpillStoreBytes, Measure::SpillLoadBytes, Measure::SharedSpills];
    if spills.into_iter().all(|measure| case.figure(measure) == Ok(0)) {
        return Ok(Vec::new());
    }
    let Some((measured, all)) = case.samples(Measure::SpillSamples)? else { return Ok(Vec::new()) };
    case.figure(Measure::SpillStoreBytes)?;
    let share = case.hot_share(Measure::SpillSamples, measured.spill_samples, all);
    let violation = share.zip(measured.hottest_spill.as_ref()).map(|(share, spot)| {
        let cause = Cause::at(case.new, spot, "has the spill with the most samples".into());
        Violation { changes: vec![share], ..Violation::by(cause, "spends time on spills") }
    });
    Ok(violation.into_iter().collect())
}
