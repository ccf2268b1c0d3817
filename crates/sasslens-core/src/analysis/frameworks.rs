//! Tells a framework's loop around the user's code from a loop of the user's.
//!
//! Kokkos and its like call the user's lambda from a grid-stride loop, which as a rule turns once. A call or a spill in
//! the lambda is not "in a loop" for that.

use super::flow::FlowGraph;
use crate::model::{Frames, SassFunction};

/// Whether an instruction lies in a library, and was not inlined into any code of the user's.
pub fn is_outside_own_code(frames: &Frames, index: usize) -> bool {
    frames.innermost_at(index).is_some() && frames.stack(index).all(|frame| frame.is_library)
}

/// Takes the loops of a framework off the loop depths of a kernel's calls and local accesses.
pub fn discount_loops(function: &mut SassFunction) {
    let has_depth = function.calls.iter().any(|call| call.loop_depth > 0)
        || function.local_accesses.iter().any(|access| access.loop_depth > 0);
    if !has_depth
        || !function.unfolded_frames.all.iter().any(|frame| frame.is_library && frame.caller.is_none())
    {
        return;
    }
    let Some(graph) = FlowGraph::of_routine(function, 0) else { return };
    let frames = &*function.unfolded_frames;
    let is_own = |index: usize| frames.stack(index).any(|frame| !frame.is_library);

    // By block: how many loops the library closes around it, and how many of those hold mostly the user's code. A loop
    // that does the library's own work, as CUB's do around a small functor, is a real one for the library's spills.
    let mut around = vec![(0u8, 0u8); graph.blocks.len()];
    graph.for_each_loop(|header, body| {
        let mut latches = graph.predecessors(header).iter().filter(|block| body.contains(block));
        if !latches.all(|&latch| is_outside_own_code(frames, graph.blocks[latch].instructions.end - 1)) {
            return;
        }
        let indexes = || body.iter().flat_map(|&block| graph.blocks[block].instructions.clone());
        let is_mostly_own = 2 * indexes().filter(|&index| is_own(index)).count() > indexes().count();
        for &block in body {
            let (all, mostly_own) = around[block];
            around[block] = (all.saturating_add(1), mostly_own.saturating_add(is_mostly_own.into()));
        }
    });
    let around_instruction = |index: usize| around.get(graph.block_of(index)).copied().unwrap_or_default();
    for call in &mut function.calls {
        let (all, mostly_own) = around_instruction(call.index);
        call.loop_depth = call.loop_depth.saturating_sub(if is_own(call.index) { all } else { mostly_own });
    }
    for access in &mut function.local_accesses {
        access.loop_depth = access.loop_depth.saturating_sub(around_instruction(access.index).1);
    }
}
