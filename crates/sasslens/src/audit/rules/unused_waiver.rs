//! A waiver that would excuse a future problem unnoticed.

use super::{Definition, Level};

pub(super) const RULE: Definition = Definition {
    code: "unused-waiver",
    level: Level::Warn,
    summary: "A waiver excuses nothing.",
    help: "delete it, or correct its rule or its pattern",
    follows_from: &[],
    check: None,
};
