//! `printf` and `assert`, which cost registers even if they never run.

use super::{Case, Definition, Level, Outcome, Violation};
use crate::audit::Cause;
use crate::model::CauseKind;

pub(super) const RULE: Definition = Definition {
    code: "debug-call",
    level: Level::Warn,
    summary: "A printf or an assert is left in a kernel.",
    help: "leave it out of release builds",
    follows_from: &[],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    case.require_calls()?;
    let sites = case.new_sites(0).filter(|site| site.cause.kind() == CauseKind::Debugging);
    let violation = |site| {
        let cause = Cause::call(case.new, site, "costs registers even if it never runs".into());
        Violation::by(cause, "is left in").saying(site.pressure())
    };
    Ok(sites.map(violation).collect())
}
