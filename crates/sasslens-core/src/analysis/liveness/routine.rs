//! Liveness inside one routine, given summaries of its callees.

use super::backward::{self, BackwardResult};
use super::summary::{Live, Peaks, RoutineSummary};
use super::{RoutineBody, conditions};
use crate::model::RegisterSet;

#[derive(Default)]
pub struct Solution {
    /// At each instruction, with what it writes.
    pub own: Vec<RegisterSet>,
    /// At each instruction. Empty for a kernel, which has no caller.
    pub live_through: Vec<RegisterSet>,
    /// For each of the body's calls.
    pub calls: Vec<SolvedCall>,
    /// The registers that may come back changed.
    pub clobbers: RegisterSet,
}

pub struct SolvedCall {
    pub callee: RoutineSummary,
    pub after: Live,
}

impl Solution {
    pub fn at(&self, index: usize) -> Live {
        Live { own: self.own[index], live_through: self.live_through.get(index).copied().unwrap_or_default() }
    }
}

/// Registers do not affect each other, so two runs describe every caller: one that needs nothing after
/// the return, and one that needs everything.
pub(super) fn solve(body: &RoutineBody, callees: Vec<RoutineSummary>) -> (Solution, RoutineSummary) {
    let mut summary = effects(body, &callees);
    let mut alone = backward::run(body, &callees, RegisterSet::EMPTY);
    super::in_flight::add_to(&mut alone.live, body);
    let mut live_through = Vec::new();
    let mut after: Vec<Live> = alone.after_calls.iter().map(|&own| Live { own, ..Live::default() }).collect();
    if body.is_kernel {
        alone.drop_unwritten(body, &callees, &mut after);
    } else {
        let tracked = RegisterSet::range(0, summary.touches.highest().map_or(0, |highest| highest + 1));
        let untracked = RegisterSet::ALL - tracked;
        let beyond = |all: RegisterSet, own: RegisterSet| (all | untracked) - own;
        let called = backward::run(body, &callees, tracked);
        summary.entry = Live { own: alone.entry, live_through: beyond(called.entry, alone.entry) };
        after
            .iter_mut()
            .zip(called.after_calls)
            .for_each(|(after, all)| after.live_through = beyond(all, after.own));
        live_through = called.live;
        live_through.iter_mut().zip(&alone.live).for_each(|(all, &own)| *all = beyond(*all, own));
    }
    let calls = callees.into_iter().zip(after).map(|(callee, after)| SolvedCall { callee, after }).collect();
    let solution = Solution { own: alone.live, live_through, calls, clobbers: summary.clobbers };
    if !body.is_kernel {
        summary.peaks = peaks(body, &solution);
    }
    (solution, summary)
}

/// The part of a summary that needs no control flow.
fn effects(body: &RoutineBody, callees: &[RoutineSummary]) -> RoutineSummary {
    let mut summary = RoutineSummary { touches: RegisterSet::STACK_POINTER, ..RoutineSummary::default() };
    // Nothing calls a kernel.
    if !body.is_kernel {
        for instruction in body.instructions {
            summary.touches |= instruction.effects.reads() | instruction.effects.writes();
            summary.clobbers |= instruction.effects.writes();
            summary.changed_conditions |= conditions::changed_by(&instruction.effects);
        }
    }
    for callee in callees {
        summary.touches |= callee.touches;
        summary.clobbers |= callee.clobbers;
        summary.changed_conditions |= callee.changed_conditions;
        summary.estimated |= callee.estimated;
    }
    summary.clobbers -= body.saves.registers | RegisterSet::STACK_POINTER;
    summary
}

fn peaks(body: &RoutineBody, solution: &Solution) -> Peaks {
    let mut peaks = Peaks::default();
    let reachable =
        body.graph.postorder.iter().flat_map(|&block| body.graph.blocks[block].instructions.clone().rev());
    reachable.for_each(|index| peaks.add(solution.own[index].len(), solution.live_through[index]));
    for (_, call) in body.calls.iter().zip(&solution.calls).filter(|(site, _)| body.reaches(site.index)) {
        peaks.add_call(&call.callee.peaks, call.after);
    }
    peaks
}

impl BackwardResult {
    /// A register that nothing has written yet holds no value, though a later read may reach back to it.
    fn drop_unwritten(&mut self, body: &RoutineBody, callees: &[RoutineSummary], after_calls: &mut [Live]) {
        if self.entry == RegisterSet::STACK_POINTER {
            return;
        }
        let graph = &body.graph;

        let mut written_by = vec![RegisterSet::STACK_POINTER; graph.blocks.len()];
        for (written, block) in written_by.iter_mut().zip(&graph.blocks) {
            for instruction in &body.instructions[block.instructions.clone()] {
                *written |= instruction.effects.writes();
            }
            *written |= body
                .call_at(block.instructions.end - 1)
                .map_or(RegisterSet::EMPTY, |call| callees[call].clobbers);
        }
        let mut before = vec![RegisterSet::STACK_POINTER; graph.blocks.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in graph.postorder.iter().rev() {
                let known = before[block];
                for &source in graph.predecessors(block) {
                    before[block] = before[block] | before[source] | written_by[source];
                }
                changed |= before[block] != known;
            }
        }
        for &block in &graph.postorder {
            let (mut written, indexes) = (before[block], graph.blocks[block].instructions.clone());
            if let Some(call) = body.call_at(indexes.end - 1) {
                after_calls[call].own &= written | written_by[block];
            }
            if (self.entry - written).is_empty() {
                continue;
            }
            for index in indexes {
                let effects = &body.instructions[index].effects;
                written |= effects.writes();
                self.live[index] &= written | effects.reads();
            }
        }
    }
}
