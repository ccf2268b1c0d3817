//! The most values that are live at once, which shows pressure before the allocation does.

use super::{Case, Definition, Level, Outcome, Rule};
use crate::audit::Measure;

pub(super) const RULE: Definition = Definition {
    code: "peak-live",
    level: Level::Warn,
    summary: "More registers are live at a kernel's peak than its budget or its baseline allows.",
    help: "`sasslens explain` lists the values that are live at the peak",
    follows_from: &[Rule::Registers],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    case.judge(&[Measure::PeakLive], "raises the peak of live registers")
}
