//! What each rule checks in one kernel.

mod calls;
mod hazards;
mod samples;

use super::case::{Case, Gap, Outcome, Violation};
use super::measure::Measure;
use super::rule::Rule;

pub fn check(rule: Rule, case: &Case) -> Outcome {
    match rule {
        Rule::CannotLaunch => hazards::cannot_launch(case),
        Rule::CannotLink => hazards::cannot_link(case),
        Rule::RegionLimit => hazards::region_limit(case),
        Rule::SerialisedWgmma => hazards::serialised_wgmma(case),
        Rule::LostSetmaxnreg => hazards::lost_setmaxnreg(case),
        Rule::Registers if case.old.is_some() => {
            case.judge(&[Measure::Registers], "raises the register count")
        }
        Rule::Registers => case.judge(&[Measure::Registers], "takes the most registers"),
        Rule::PeakLive => case.judge(&[Measure::PeakLive], "raises the peak of live registers"),
        Rule::Occupancy => case.judge(&[Measure::Occupancy], "costs occupancy"),
        Rule::Spills => {
            case.judge(&[Measure::SpillStoreBytes, Measure::SpillLoadBytes], "causes spills to local memory")
        }
        Rule::LoopSpills => case.judge(&[Measure::LoopSpills], "causes spills inside a loop"),
        Rule::SharedSpills => case.judge(&[Measure::SharedSpills], "causes spills to shared memory"),
        Rule::LocalArray => local_array(case),
        Rule::DebugCall => calls::debug_call(case),
        Rule::NewCall => calls::new_call(case),
        Rule::CallSpike => calls::call_spike(case),
        Rule::Stack => case.judge(&[Measure::StackBytes], "needs stack memory"),
        Rule::Unlinked => unlinked(case),
        Rule::HotSpill => samples::hot_spill(case),
        Rule::HotCall => samples::hot_call(case),
        Rule::AddedKernel if case.is_added => {
            Ok(vec![Violation::plain("the baseline does not have these kernels")])
        }
        // The last three are about the audit as a whole.
        Rule::AddedKernel | Rule::RemovedKernel | Rule::UnusedBudget | Rule::UnusedWaiver => Ok(Vec::new()),
    }
}

fn local_array(case: &Case) -> Outcome {
    let mut violations = case.judge(&[Measure::LocalArrayAccesses], "keeps an array in local memory")?;
    if let (Some(violation), Ok(bytes)) = (violations.first_mut(), case.figure(Measure::StackBytes)) {
        violation.detail = Some(format!("stack {}", Measure::StackBytes.show(bytes)));
    }
    Ok(violations)
}

/// Before linking, the registers and the stack of `-rdc` code leave out its callees.
fn unlinked(case: &Case) -> Outcome {
    if !case.new.cost.is_unlinked {
        return Ok(Vec::new());
    }
    // Such a figure can break a limit, but cannot be said to keep one.
    let open_figures = [Measure::Registers, Measure::PeakLive, Measure::Occupancy, Measure::StackBytes];
    let has_budget = open_figures.into_iter().any(|measure| case.budget(measure).is_some());
    if has_budget || case.old.is_some_and(|old| !old.cost.is_unlinked) {
        return Err(Gap::new("registers and stack are not final before linking", Rule::Unlinked.help()));
    }
    let detail = format!("{} registers or more", case.figure(Measure::Registers)?);
    Ok(vec![Violation::plain("figures are not final before linking").with_detail(detail)])
}
