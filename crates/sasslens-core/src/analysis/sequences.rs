//! Charges a division, a square root or the like with the samples of its whole instruction sequence.
//!
//! ptxas expands one such PTX instruction into a fast path, a test, and a call to the slow path. The call seldom
//! runs, so its own samples say little about what the operation costs. All of the expansion has one PTX line.

use rustc_hash::FxHashMap;

use crate::model::{CallCause, CauseKind, SassFunction};

/// Fills in [`Samples::in_operations`](crate::model::Samples::in_operations).
pub fn add_samples(function: &mut SassFunction) {
    let in_operations = by_call(function);
    if let Some(samples) = &mut function.samples {
        samples.in_operations = in_operations.into_iter().flatten().collect();
    }
}

fn by_call(function: &SassFunction) -> Option<Vec<(usize, u64)>> {
    let samples = function.sampled()?;
    let mut calls = function.calls.iter().filter(|call| is_one_ptx_instruction(call.cause)).peekable();
    calls.peek()?;
    let ptx_lines = function.module.ptx_lines.get(function.id.section as usize)?;
    // A compiler helper has no line of its own, and would inherit the one before it.
    let line_of = |index| function.frames.innermost_at(index).and(*ptx_lines.get(index)?);

    let mut calls_by_line = FxHashMap::<u32, Vec<usize>>::default();
    for call in calls {
        if let Some(line) = line_of(call.index) {
            calls_by_line.entry(line).or_default().push(call.index);
        }
    }
    let mut samples_by_line = FxHashMap::<u32, u64>::default();
    for (index, stalls) in samples.stalls.iter().enumerate() {
        if let Some(line) = line_of(index).filter(|line| calls_by_line.contains_key(line)) {
            let sum = samples_by_line.entry(line).or_default();
            *sum = sum.saturating_add(stalls.total());
        }
    }
    let mut charged = Vec::new();
    for (line, calls) in calls_by_line {
        // Where ptxas has unrolled a loop, its copies of the operation share the line, and so its samples.
        let (sum, copies) = (samples_by_line[&line], calls.len() as u64);
        for (copy, index) in (0..).zip(calls) {
            let share = sum / copies + u64::from(copy < sum % copies);
            let in_callee = samples.in_callees[function.call_at(index)?].total();
            charged.push((index, share.saturating_add(in_callee)));
        }
    }
    Some(charged)
}

/// The math library writes range reduction out in PTX, so no one line marks it off.
fn is_one_ptx_instruction(cause: CallCause) -> bool {
    cause.kind() == CauseKind::SlowPath && cause != CallCause::TrigReduction
}
