//! Calls whose callee needs many registers on top of those held across it.

use super::{Case, Definition, Level, Outcome, Rule, Violation};
use crate::audit::kernel::Site;
use crate::audit::{Cause, Measure};

pub(super) const RULE: Definition = Definition {
    code: "call-spike",
    level: Level::Warn,
    summary: "A call needs an allocation step or more above the registers that are held across it.",
    help: "`sasslens calls` lists the values that are held across it",
    follows_from: &[Rule::Registers, Rule::DebugCall, Rule::NewCall],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    case.require_calls()?;
    let is_new = |site: &&Site| {
        let Some(old) = case.old.map(|old| old.calls_to(&site.title).need) else { return true };
        let allowed = old.saturating_add(case.config.tolerance(Measure::PeakLive, old));
        old < case.spike || case.new.calls_to(&site.title).need > allowed
    };
    let violation = |site: &Site| {
        let sets_peak = case.figure(Measure::PeakLive).is_ok_and(|peak| site.peak >= peak);
        let detail = site.pressure() + if sets_peak { ", the kernel's peak" } else { "" };
        Violation::by(Cause::call(case.new, site, String::new()), "causes a register spike").saying(detail)
    };
    Ok(case.new.sites().iter().filter(|site| site.is_spike).filter(is_new).map(violation).collect())
}
