//! A kernel that the audit no longer sees, perhaps because an input was left out.

use super::{Definition, Level};

pub(super) const RULE: Definition = Definition {
    code: "removed-kernel",
    level: Level::Allow,
    summary: "A kernel of the baseline is not in the input.",
    help: "name the input that holds them, or write the baseline again",
    follows_from: &[],
    check: None,
};
