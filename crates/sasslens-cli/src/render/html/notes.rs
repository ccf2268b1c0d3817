//! The notes under source lines, as the page's data. Their words are the listing's.

use sasslens::frame_tree::{LineEvents, WaitEnd, WaitNote, wait_notes};
use sasslens::listing::call_groups;
use sasslens::model::{Figures, SassFunction, Wait};
use serde::Serialize;

use crate::render::line_notes;
use crate::render::words::{self, counted};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct PageNote {
    tone: PageTone,
    text: String,
    detail: Option<String>,
    /// The instruction that it leads to.
    index: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
enum PageTone {
    Call,
    Spill,
    /// Any other access to local memory.
    Local,
    Wait,
    /// The line's count is really another line's.
    Borrowed,
}

impl PageNote {
    fn new(tone: PageTone, text: String) -> Self {
        Self { tone, text, detail: None, index: None }
    }

    pub fn of_borrowed_peak(borrowed: &sasslens::frame_tree::BorrowedPeak, index: Option<usize>) -> Self {
        Self { index, ..Self::new(PageTone::Borrowed, line_notes::borrowed_peak(borrowed)) }
    }

    fn of_wait(function: &SassFunction, note: &WaitNote) -> Self {
        Self { index: Some(note.other), ..Self::new(PageTone::Wait, line_notes::wait(function, note)) }
    }
}

/// `events` and `figures` are those of the same instructions.
pub(super) fn of_line(
    kernel: &sasslens::report::KernelDetails,
    events: &LineEvents,
    figures: &Figures,
) -> Vec<PageNote> {
    let function = kernel.function;
    let mut notes = Vec::new();
    let groups = call_groups(function, events.calls.iter().copied());
    let (highest, others) = line_notes::highest_calls(function, &groups);
    for group in highest {
        notes.push(PageNote {
            detail: line_notes::call_facts(function, group),
            index: Some(group.highest(function).index),
            ..PageNote::new(PageTone::Call, line_notes::call(function, group))
        });
        let index = group.highest(function).index;
        if let Some(outcome) = crate::render::tried::at_call(kernel.results, function.offset(index)) {
            notes.push(PageNote { index: Some(index), ..PageNote::new(PageTone::Call, outcome) });
        }
    }
    if others > 0 {
        notes.push(PageNote::new(PageTone::Call, format!("{}, under Calls", counted(others, "other call"))));
    }
    for (kind, total) in figures.traffic() {
        let tone = if kind.is_spill() { PageTone::Spill } else { PageTone::Local };
        notes.push(PageNote::new(tone, words::traffic(kind, total)));
    }
    for wait in events.notable_waits(function).iter().take(line_notes::SHOWN) {
        notes.push(PageNote::of_wait(function, wait));
    }
    notes
}

/// What the waiters of these waits most wait for, however small its share.
pub(super) fn largest_waits(function: &SassFunction, waits: &[Wait]) -> Vec<PageNote> {
    let notes = wait_notes(function, waits, WaitEnd::Waiter);
    notes.iter().take(line_notes::SHOWN).map(|note| PageNote::of_wait(function, note)).collect()
}
