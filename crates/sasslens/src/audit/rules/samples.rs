//! The rules about what a recording shows to cost time.

use crate::audit::blame::Blame;
use crate::audit::case::{Case, Outcome, Violation};
use crate::audit::measure::Measure;
use crate::audit::rule::Rule;

pub fn hot_spill(case: &Case) -> Outcome {
    let spills = [Measure::SpillStoreBytes, Measure::SpillLoadBytes, Measure::SharedSpills];
    if spills.into_iter().all(|measure| case.figure(measure) == Ok(0)) {
        return Ok(Vec::new());
    }
    let Some((measured, all)) = case.samples(Rule::HotSpill, Measure::SpillSamples)? else {
        return Ok(Vec::new());
    };
    // Where the compiler marked no spills, their samples are unknown.
    case.figure(Measure::SpillStoreBytes)?;
    let share = case.hot_share(Measure::SpillSamples, measured.spill_samples, all);
    let Some((share, spot)) = share.zip(measured.hottest_spill.as_ref()) else { return Ok(Vec::new()) };
    let blame = Blame::at(case.new, spot, "has the spill with the most samples".into());
    Ok(vec![Violation::by(blame, "spends time on spills").with_change(share)])
}

pub fn hot_call(case: &Case) -> Outcome {
    if case.figure(Measure::Calls) == Ok(0) {
        return Ok(Vec::new());
    }
    let Some((_, all)) = case.samples(Rule::HotCall, Measure::CallSamples)? else { return Ok(Vec::new()) };
    case.require_code()?;
    let mut violations = Vec::new();
    for site in case.new.sites() {
        if let Some(share) = case.hot_share(Measure::CallSamples, site.samples, all) {
            let blame = Blame::call(case.new, site, format!("has {} of {all} samples", site.samples));
            violations.push(Violation::by(blame, "takes much of the time").with_change(share));
        }
    }
    Ok(violations)
}
