//! A call that reaches past the registers which a warp has kept, and so into another warp's.

use super::{Case, Definition, Level, Outcome, Violation};
use crate::audit::Cause;
use crate::model::Region;

pub(super) const RULE: Definition = Definition {
    code: "region-limit",
    level: Level::Deny,
    summary: "A call needs more registers than setmaxnreg has left to its warps.",
    help: "raise the limit that setmaxnreg sets, or move the call to warps that have more registers",
    follows_from: &[],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    // Only these chips have the instruction, so that nothing is unknown about code for older ones.
    if case.new.key.arch.number >= 90 {
        case.require_calls()?;
    }
    let violation = |(region, site): &(Region, usize)| {
        let site = &case.new.sites()[*site];
        let cause = Cause { advice: None, ..Cause::call(case.new, site, site.pressure()) };
        Violation::by(cause, "needs more registers than setmaxnreg leaves")
            .saying(format!("{} live under a limit of {}", region.peak, region.limit))
    };
    Ok(case.new.seen.iter().flat_map(|seen| &seen.crowded).map(violation).collect())
}
