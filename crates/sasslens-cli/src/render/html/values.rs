//! The values in the registers, as the page's data.

use serde::Serialize;

use crate::render::words;
use sasslens::explain::ValueKind;
use sasslens::model::Function;
use sasslens::report::LiveValue;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct PageValue {
    name: String,
    /// Whether the name has an identifier of the source in it.
    is_named: bool,
    is_callee: bool,
    count: u16,
    registers: String,
    def: Option<PageJump>,
    /// Why it is kept in registers.
    reason: Option<String>,
    last_use: Option<PageJump>,
    /// Where it is live: the start and the end of each run of `points`.
    runs: Vec<(usize, usize)>,
}

/// An instruction, and the words that lead to it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PageJump {
    index: usize,
    words: String,
}

impl PageValue {
    pub fn of(function: &Function, LiveValue { value, runs }: &LiveValue) -> Self {
        let is_callee = matches!(value.kind, ValueKind::Callee(_));
        let def = value.made.filter(|_| !is_callee).map(|index| PageJump {
            index,
            words: match value.statement {
                Some(statement) => function.frames.get(statement).at.to_string(),
                None => format!("{:#06x}", function.offset(index)),
            },
        });
        Self {
            name: value.kind.to_string(),
            is_named: matches!(value.kind, ValueKind::Variable(_)),
            is_callee,
            count: value.count,
            registers: value.registers.to_string(),
            def,
            reason: None,
            last_use: value
                .last_use
                .map(|index| PageJump { index, words: words::use_of(function, value, index) }),
            runs: runs.iter().map(|run| (run.start, run.end)).collect(),
        }
    }
}
