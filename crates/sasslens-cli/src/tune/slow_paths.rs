//! Turns the execution counts of one launch into how often each hidden call was made.

use std::collections::BTreeMap;

use sasslens::model::{CallSite, Flow, SassFunction};
use sasslens::variants::SlowPath;

use super::attribution::source_line;

/// The branch that skips a call is at most this many instructions before it, and leads as far past it.
const GUARD_DISTANCE: usize = 32;

/// `warps` has the warps that executed the instruction at each offset.
pub fn of(function: &SassFunction, warps: &BTreeMap<u32, u64>) -> Vec<SlowPath> {
    let warps_at = |index: usize| warps.get(&function.offset(index)).copied().unwrap_or(0);
    let slow_path = |call: &CallSite| {
        let is_predicated =
            matches!(function.instructions[call.index].flow, Flow::Call { conditional: true, .. });
        let guard = guard_of(function, call.index).filter(|_| !is_predicated);
        SlowPath {
            offset: function.offset(call.index),
            cause: call.cause.code().into(),
            at: function.frames.innermost_at(call.index).map(|frame| source_line(function, frame)),
            reached: guard.map_or(0, warps_at).max(warps_at(call.index)),
            taken: (!is_predicated).then(|| warps_at(call.index)),
        }
    };
    function.calls.iter().filter(|call| call.is_hidden()).map(slow_path).collect()
}

/// The conditional branch that jumps over a call, with only the call's arguments in between.
fn guard_of(function: &SassFunction, call: usize) -> Option<usize> {
    let mut before = (call.saturating_sub(GUARD_DISTANCE)..call).rev();
    let guard = before
        .find(|&index| !matches!(function.instructions[index].flow, Flow::Next | Flow::Rendezvous { .. }))?;
    let past_call = function.offset(call + 1)..=function.offset(call + GUARD_DISTANCE);
    match function.instructions[guard].flow {
        Flow::Branch { target, conditional: true } if past_call.contains(&target) => Some(guard),
        _ => None,
    }
}
