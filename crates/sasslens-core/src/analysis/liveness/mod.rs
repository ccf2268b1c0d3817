//! True liveness: guards understood, calls followed.
//!
//! Summaries go up the call graph. What callers need after a return then comes down it.

mod backward;
mod callers;
mod conditions;
mod in_flight;
mod live_set;
mod routine;
mod summary;

use std::collections::BTreeSet;

pub use callers::Callers;
use rayon::prelude::*;
pub use routine::{Solution, SolvedCall};
pub use summary::{Live, RoutineSummary};

use super::call_graph;
use super::flow::FlowGraph;
use super::saves::Saves;
use crate::model::Instruction;

/// A routine to analyse. Routines refer to each other by their position in the slice given to [`solve`].
pub struct RoutineBody<'a> {
    pub instructions: &'a [Instruction],
    pub graph: FlowGraph,
    /// Sorted by instruction.
    pub calls: Vec<CallEdge>,
    pub saves: Saves,
    pub is_kernel: bool,
}

pub struct CallEdge {
    pub index: usize,
    /// False if something other than its guard can skip it.
    pub is_certain: bool,
    /// The routines that it can reach.
    pub targets: Vec<usize>,
    /// What it can reach beyond those: another section, or a function with no body.
    pub outside: Option<RoutineSummary>,
}

impl RoutineBody<'_> {
    pub fn reaches(&self, index: usize) -> bool {
        self.graph.blocks[self.graph.block_of(index)].rank.is_some()
    }

    /// The position in `calls` of the call at an instruction.
    fn call_at(&self, index: usize) -> Option<usize> {
        if !matches!(self.instructions[index].flow, crate::model::Flow::Call { .. }) {
            return None;
        }
        self.calls.binary_search_by_key(&index, |call| call.index).ok()
    }

    fn callees(&self) -> impl Iterator<Item = usize> {
        self.calls.iter().flat_map(|call| call.targets.iter().copied())
    }
}

/// The solution and the summary of each routine.
pub fn solve(bodies: &[RoutineBody]) -> (Vec<Solution>, Vec<RoutineSummary>) {
    let callees: Vec<Vec<usize>> = bodies.iter().map(|body| body.callees().collect()).collect();
    summarize(&callees, |routine, summaries| {
        let body = &bodies[routine];
        routine::solve(body, body.calls.iter().map(|call| callee_summary(call, summaries)).collect())
    })
}

fn callee_summary(call: &CallEdge, summaries: &[RoutineSummary]) -> RoutineSummary {
    let mut summary = call.outside.clone().unwrap_or_default();
    for &target in &call.targets {
        summary.merge(&summaries[target]);
    }
    summary
}

/// Solves callees before their callers, and recursion by going round until no summary grows. `solve_one` is given a
/// function and the summaries so far.
pub(super) fn summarize<T: Default + Send>(
    callees: &[Vec<usize>],
    solve_one: impl Fn(usize, &[RoutineSummary]) -> (T, RoutineSummary) + Sync,
) -> (Vec<T>, Vec<RoutineSummary>) {
    let (heights, callers) = (call_graph::heights(callees), call_graph::callers(callees));
    let mut summaries = vec![RoutineSummary::default(); callees.len()];
    let mut solutions: Vec<T> = callees.iter().map(|_| T::default()).collect();
    let mut pending: BTreeSet<(usize, usize)> = heights.iter().copied().zip(0..).collect();
    while let Some(&(height, _)) = pending.first() {
        // Functions of one height do not wait for each other.
        let higher = pending.split_off(&(height + 1, 0));
        let ready: Vec<usize> = pending.iter().map(|&(_, function)| function).collect();
        pending = higher;
        let solved: Vec<_> =
            ready.par_iter().with_max_len(1).map(|&function| solve_one(function, &summaries)).collect();
        for (function, (solution, summary)) in ready.into_iter().zip(solved) {
            solutions[function] = solution;
            let known = summaries[function].clone();
            summaries[function].merge(&summary);
            if summaries[function] != known {
                log::trace!("the summary of function {function} grew, so its callers are solved again");
                pending.extend(callers[function].iter().map(|&caller| (heights[caller], caller)));
            }
        }
    }
    (solutions, summaries)
}
