//! A kernel whose growth nothing guards yet.

use super::{Case, Definition, Level, Outcome, Violation};

pub(super) const RULE: Definition = Definition {
    code: "added-kernel",
    level: Level::Allow,
    summary: "A kernel is not in the baseline.",
    help: "write the baseline again",
    follows_from: &[],
    check: Some(check),
};

fn check(case: &Case) -> Outcome {
    Ok(case
        .is_added
        .then(|| Violation::plain("the baseline does not have these kernels"))
        .into_iter()
        .collect())
}
