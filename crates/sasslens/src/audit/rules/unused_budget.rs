//! A budget that guards nothing, as after a rename.

use super::{Definition, Level};

pub(super) const RULE: Definition = Definition {
    code: "unused-budget",
    level: Level::Deny,
    summary: "A budget matches no kernel.",
    help: "correct its pattern or its architecture, or delete it; `sasslens summary` lists the kernels",
    follows_from: &[],
    check: None,
};
