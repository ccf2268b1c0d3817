//! True liveness: guards understood, calls followed.
//!
//! Summaries go up the call graph. What callers need after a return then comes down it.

mod backward;
mod callers;
mod in_flight;
mod live_set;
mod routine;
mod step;
mod summary;

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::flow::FlowGraph;
use super::saves::Saves;
use crate::model::{Instruction, RegisterSet};
pub use callers::Callers;
pub use routine::{Solution, SolvedCall};
pub use summary::Summary;

/// A routine to analyse. Routines refer to each other by their position in the slice given to [`solve`].
pub struct Body<'a> {
    pub instructions: &'a [Instruction],
    pub graph: FlowGraph,
    /// Sorted by instruction.
    pub calls: Vec<CallSite>,
    pub saves: Saves,
    pub is_kernel: bool,
}

pub struct CallSite {
    pub index: usize,
    /// False if something other than its guard can skip it.
    pub is_certain: bool,
    /// The routines that it can reach.
    pub targets: Vec<usize>,
    /// The arguments, if it can also reach a function with no body.
    pub unseen_arguments: Option<RegisterSet>,
}

impl Body<'_> {
    pub fn reaches(&self, index: usize) -> bool {
        self.graph.blocks[self.graph.block_of(index)].rank.is_some()
    }

    fn callees(&self) -> impl Iterator<Item = usize> {
        self.calls.iter().flat_map(|call| call.targets.iter().copied())
    }
}

/// Solves callees before their callers, and recursion by going round until no summary grows.
pub fn solve(bodies: &[Body]) -> Vec<Solution> {
    let heights = heights(bodies);
    let mut callers = vec![BTreeSet::new(); bodies.len()];
    for (caller, body) in bodies.iter().enumerate() {
        body.callees().for_each(|callee| _ = callers[callee].insert(caller));
    }
    let mut summaries = vec![Summary::default(); bodies.len()];
    let mut solutions: Vec<Solution> = bodies.iter().map(|_| Solution::default()).collect();
    let mut pending: BTreeSet<(usize, usize)> = heights.iter().copied().zip(0..).collect();
    while let Some(&(height, _)) = pending.first() {
        let later = pending.split_off(&(height + 1, 0));
        let ready: Vec<usize> =
            std::mem::replace(&mut pending, later).into_iter().map(|(_, routine)| routine).collect();
        let solve_one = |&routine: &usize| {
            let body: &Body = &bodies[routine];
            routine::solve(body, body.calls.iter().map(|call| callee_summary(call, &summaries)).collect())
        };
        let solved: Vec<_> = ready.par_iter().map(solve_one).collect();
        for (routine, (solution, summary)) in ready.into_iter().zip(solved) {
            solutions[routine] = solution;
            let known = summaries[routine].clone();
            summaries[routine].merge(&summary);
            if summaries[routine] != known {
                pending.extend(callers[routine].iter().map(|&caller| (heights[caller], caller)));
            }
        }
    }
    solutions
}

fn callee_summary(call: &CallSite, summaries: &[Summary]) -> Summary {
    let mut summary = call.unseen_arguments.map(Summary::by_convention).unwrap_or_default();
    call.targets.iter().for_each(|&target| summary.merge(&summaries[target]));
    summary
}

/// For each routine, whether a chain of direct calls leads back to it.
pub fn recursive(bodies: &[Body]) -> Vec<bool> {
    let direct = |routine: usize| {
        bodies[routine].calls.iter().filter(|call| call.targets.len() == 1).map(|call| call.targets[0])
    };
    let leads_back = |routine: usize| {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending: Vec<usize> = direct(routine).collect();
        while let Some(callee) = pending.pop() {
            if seen.insert(callee) {
                pending.extend(direct(callee));
            }
        }
        seen.contains(&routine)
    };
    (0..bodies.len()).map(leads_back).collect()
}

/// For each routine, the length of the longest chain of calls below it that does not recurse.
fn heights(bodies: &[Body]) -> Vec<usize> {
    let mut heights = vec![0; bodies.len()];
    let mut seen = vec![false; bodies.len()];
    for root in 0..bodies.len() {
        if std::mem::replace(&mut seen[root], true) {
            continue;
        }
        let mut path = vec![(root, bodies[root].callees())];
        while let Some((routine, callees)) = path.last_mut() {
            if let Some(callee) = callees.find(|&callee| !seen[callee]) {
                seen[callee] = true;
                path.push((callee, bodies[callee].callees()));
            } else {
                heights[*routine] =
                    bodies[*routine].callees().map(|callee| heights[callee] + 1).max().unwrap_or(0);
                path.pop();
            }
        }
    }
    heights
}
