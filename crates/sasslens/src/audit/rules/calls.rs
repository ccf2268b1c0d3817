//! The rules about calls, most of which the source does not show.

use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::audit::blame::Blame;
use crate::audit::case::{Case, Outcome, Violation};
use crate::audit::measure::{FigureChange, Measure};
use crate::audit::observed::CallLine;
use crate::model::CauseKind;

pub fn debug_call(case: &Case) -> Outcome {
    case.require_code()?;
    let mut violations = Vec::new();
    for site in case.new_sites(0).filter(|site| site.key.cause.kind() == CauseKind::Debugging) {
        let blame = Blame::call(case.new, site, "costs registers even if it never runs".into());
        violations.push(Violation::by(blame, "is left in").with_detail(site.pressure()));
    }
    Ok(violations)
}

pub fn new_call(case: &Case) -> Outcome {
    if let Some(change) = case.breach(Measure::Calls)?.filter(|change| change.budget.is_some()) {
        let blame = Blame::of(Measure::Calls, case.new, case.old);
        return Ok(vec![Violation::by(blame, "takes the calls over their budget").with_change(change)]);
    }
    // One callee may take the place of another, so the sum of all calls does not tell.
    let Some(old) = case.old else { return Ok(Vec::new()) };
    let tolerance = case.config.tolerance(Measure::Calls, old.call_count().unwrap_or(0));
    let mut violations = Vec::new();
    for site in case.new_sites(tolerance) {
        let (before, now) = (old.calls_to(&site.key).count, case.new.calls_to(&site.key).count);
        let change = FigureChange { measure: Measure::Calls, old: Some(before), new: now, budget: None };
        violations.push(
            Violation::by(Blame::call(case.new, site, site.pressure()), "adds a call").with_change(change),
        );
    }
    Ok(violations)
}

pub fn call_spike(case: &Case) -> Outcome {
    let peak = case.figure(Measure::PeakLive)?;
    let mut violations = Vec::new();
    for site in case.new.sites() {
        if site.is_spike
            && is_new_spike(case, site)
            && (case.is_exhaustive || may_cost_registers(case, site, peak))
        {
            let detail = site.pressure() + if site.peak >= peak { ", the kernel's peak" } else { "" };
            let blame = Blame::call(case.new, site, String::new());
            violations.push(Violation::by(blame, "causes a register spike").with_detail(detail));
        }
    }
    Ok(violations)
}

fn is_new_spike(case: &Case, site: &CallLine) -> bool {
    let Some(old) = case.old else { return true };
    let before = old.calls_to(&site.key).need;
    let allowed = before.saturating_add(case.config.tolerance(Measure::PeakLive, before));
    before < case.spike || case.new.calls_to(&site.key).need > allowed
}

/// A call that stays an allocation step or more below the peak costs nothing: the kernel has those registers anyway.
fn may_cost_registers(case: &Case, site: &CallLine, kernel_peak: u32) -> bool {
    let peak = site.region.map_or(kernel_peak, |region| region.region_peak);
    let sets_the_count =
        Some(case.new.calls_to(&site.key).registers) >= case.new.cost.figures[Measure::Registers];
    sets_the_count || site.peak + u32::from(ALLOCATION_STEP) > peak
}
