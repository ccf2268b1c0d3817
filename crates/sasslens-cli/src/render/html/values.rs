//! The values in the registers and in local memory, as the page's data.

use sasslens::explain::{SpilledValue, StackContent, ValueKind};
use sasslens::model::SassFunction;
use sasslens::report::LiveValue;
use serde::Serialize;

use crate::render::words;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct PageValue {
    name: String,
    is_variable: bool,
    is_callee: bool,
    count: u16,
    registers: String,
    /// Where it comes from, and the instruction that defines it.
    origin: Option<String>,
    def: Option<usize>,
    /// Why it is kept in registers.
    reason: Option<String>,
    /// How long it is needed, and the instruction that uses it last.
    until: Option<String>,
    last_use: Option<usize>,
    /// Where it is live: the start and the end of each run of the function's points.
    runs: Vec<(usize, usize)>,
}

/// A spilled value, or a part of the stack frame.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct PageMemory {
    bytes: u32,
    name: String,
    detail: Option<String>,
}

impl PageValue {
    pub fn of(function: &SassFunction, LiveValue { value, runs }: &LiveValue) -> Self {
        let words = value.words(function);
        Self {
            name: words.what,
            is_variable: value.identity.kind == ValueKind::Variable,
            is_callee: value.identity.kind == ValueKind::Callee,
            count: value.count,
            registers: value.registers.to_string(),
            origin: words.origin,
            def: value.made,
            reason: words.reason,
            until: words.until,
            last_use: value.last_use,
            runs: runs.iter().map(|run| (run.start, run.end)).collect(),
        }
    }
}

impl PageMemory {
    pub fn of_spill(function: &SassFunction, spill: &SpilledValue) -> Self {
        let frame = spill.statement.map(|statement| function.frames.get(statement));
        let facts = [
            frame.map(words::frame),
            spill.is_shared.then(|| "to shared memory".into()),
            spill
                .in_loop
                .as_ref()
                .map(|place| format!("in {}", place.words(function, frame.map(|frame| &frame.at)))),
            spill.register_limit.map(|limit| format!("under setmaxnreg {limit}")),
        ];
        let facts: Vec<String> = facts.into_iter().flatten().collect();
        let detail = (!facts.is_empty()).then(|| facts.join(", "));
        Self { bytes: spill.bytes, name: spill.identity.to_string(), detail }
    }

    pub fn of_stack(function: &SassFunction, content: &StackContent) -> Self {
        Self { bytes: content.bytes, name: content.words(function), detail: None }
    }
}
