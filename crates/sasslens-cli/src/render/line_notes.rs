//! The words of the notes under a source line, which the listing and the page share.

use sasslens::frame_tree::{Awaited, BorrowedPeak, WaitEnd, WaitNote};
use sasslens::listing::CallGroup;
use sasslens::model::SassFunction;

use super::calls;
use super::words::{self, counted, percent};

/// How many of the calls, and how many of the waits, of one line get a note.
pub const SHOWN: usize = 3;

/// The groups that get a note, the highest first, and how many calls are left.
pub fn highest_calls<'a>(function: &SassFunction, groups: &'a [CallGroup]) -> (Vec<&'a CallGroup>, usize) {
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|group| {
        std::cmp::Reverse(group.highest(function).pressure.map(|pressure| pressure.peak))
    });
    let others = groups.split_off(SHOWN.min(groups.len()));
    (groups, others.iter().map(|group| group.members.len()).sum())
}

/// Such as `3 calls: double division, slow path, in centroid (geom.cuh:29)`.
pub fn call(function: &SassFunction, group: &CallGroup) -> String {
    let call = group.highest(function);
    let calls = if group.members.len() > 1 { counted(group.members.len(), "call") } else { "call".into() };
    let inlined = function.frames.stack(call.index).next().filter(|frame| frame.caller.is_some());
    let inlined = inlined.map_or(String::new(), |frame| format!(", in {}", words::frame(frame)));
    format!("{calls}: {}{inlined}{}", sasslens::wording::call(call), words::in_loops(call.loop_depth))
}

/// Such as `28 held across + 18 in the callee; nvdisasm shows 46; never sampled`.
pub fn call_facts(function: &SassFunction, group: &CallGroup) -> Option<String> {
    let arithmetic = calls::arithmetic(function, group.highest(function));
    let facts: Vec<String> =
        arithmetic.into_iter().chain(words::call_activity(function, group.instructions(function))).collect();
    (!facts.is_empty()).then(|| facts.join("; "))
}

/// Such as `typically 97 live: only 3 of 98 instructions are this high, scheduled among those of fv.cpp:25`.
pub fn borrowed_peak(BorrowedPeak { high, instructions, typical, among }: &BorrowedPeak) -> String {
    let verb = if *high == 1 { "is" } else { "are" };
    format!(
        "typically {typical} live: only {high} of {instructions} instructions {verb} this high, scheduled among those of {among}"
    )
}

/// Such as `38% of samples wait here for a load in load_node (geom.cuh:5)`.
pub fn wait(function: &SassFunction, note: &WaitNote) -> String {
    let share = percent(note.samples, function.samples.as_ref().map_or(0, |samples| samples.count()));
    let what = awaited(note.awaited);
    let place = match note.other_frame(function) {
        Some(frame) if frame.caller.is_some() => format!("in {}", words::frame(frame)),
        Some(frame) => format!("at {}", frame.at),
        None => format!("at {:#06x}", function.offset(note.other)),
    };
    match note.end {
        WaitEnd::Waiter => format!("{share} of samples wait here for a {what} {place}"),
        WaitEnd::Producer => format!("{share} of samples wait for this {what}, {place}"),
    }
}

fn awaited(awaited: Awaited) -> String {
    match awaited {
        Awaited::LocalAccess(kind) => kind.words().into(),
        Awaited::Load => "load".into(),
        Awaited::SharedLoad => "shared memory load".into(),
        Awaited::Store => "store".into(),
        Awaited::MemoryUpdate => "memory update".into(),
        Awaited::SpecialRegister => "thread or block index".into(),
        Awaited::Constant => "constant".into(),
        Awaited::Result(mnemonic) => format!("result of {mnemonic}"),
    }
}
