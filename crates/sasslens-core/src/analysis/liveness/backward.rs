//! One backward run over a routine, to a fixed point.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Body;
use super::live_set::LiveSet;
use super::step::{self, ALWAYS, Step};
use super::summary::Summary;
use crate::model::RegisterSet;

pub(super) struct Outcome {
    pub entry: RegisterSet,
    /// At each instruction, with what it reads and writes.
    pub live: Vec<RegisterSet>,
    pub after_calls: Vec<RegisterSet>,
}

/// `at_return` is what the caller needs: nothing, or all that the routine touches.
pub(super) fn run(body: &Body, steps: &[Step], callees: &[Summary], at_return: RegisterSet) -> Outcome {
    let outcome = Outcome {
        entry: RegisterSet::EMPTY,
        live: vec![RegisterSet::EMPTY; steps.len()],
        after_calls: vec![RegisterSet::EMPTY; callees.len()],
    };
    let run = Run {
        body,
        steps,
        callees,
        at_return: LiveSet::always(at_return),
        block_starts: body.graph.blocks.iter().map(|_| LiveSet::default()).collect(),
        live_set: LiveSet::default(),
        other_path: LiveSet::default(),
        outcome,
    };
    run.finish()
}

struct Run<'a> {
    body: &'a Body<'a>,
    steps: &'a [Step],
    callees: &'a [Summary],
    at_return: LiveSet,
    block_starts: Vec<LiveSet>,
    live_set: LiveSet,
    other_path: LiveSet,
    outcome: Outcome,
}

impl Run<'_> {
    fn finish(mut self) -> Outcome {
        let graph = &self.body.graph;
        let mut queued = vec![true; graph.blocks.len()];
        // Each sweep runs in postorder. A change that flows around a loop waits for the next sweep.
        let mut first_sweep = (0..graph.postorder.len()).map(|rank| Reverse((0, rank)));
        let mut later = BinaryHeap::new();
        while let Some(Reverse((sweep, rank))) = first_sweep.next().or_else(|| later.pop()) {
            let block = graph.postorder[rank];
            queued[block] = false;
            if !self.visit(block) {
                continue;
            }
            for &source in graph.predecessors(block) {
                if let (false, Some(next)) =
                    (std::mem::replace(&mut queued[source], true), graph.blocks[source].rank)
                {
                    later.push(Reverse((sweep + u32::from(next <= rank), next)));
                }
            }
        }
        // Nothing runs there, but a listing still shows it.
        (0..graph.blocks.len())
            .rev()
            .filter(|&block| graph.blocks[block].rank.is_none())
            .for_each(|block| _ = self.visit(block));
        self.outcome
    }

    /// Returns whether the needs at the start of the block changed.
    fn visit(&mut self, block: usize) -> bool {
        self.join_successors(block);
        let indexes = self.body.graph.blocks[block].instructions.clone();
        if let Ok(call) = self.body.calls.binary_search_by_key(&(indexes.end - 1), |call| call.index) {
            self.step_over_callee(call);
        }
        // Saving a register is no use of it: the value matters only if the caller needs it back.
        let saves = &self.body.saves;
        let has_idle_saves = !saves.registers.is_empty() && self.at_return.live.is_empty();
        let steps = self.steps[indexes.clone()].iter().zip(&mut self.outcome.live[indexes.clone()]);
        for (index, (step, live)) in indexes.zip(steps).rev() {
            if !step.never_runs {
                let is_idle_save = has_idle_saves && saves.contains(index);
                let reads = if is_idle_save { step.reads - saves.registers } else { step.reads };
                self.live_set.step_back(reads, step.writes, step.changed_conditions, step.guard);
            }
            *live = self.live_set.live | step.reads | step.writes;
        }
        if block == 0 {
            self.outcome.entry = self.live_set.live | RegisterSet::STACK_POINTER;
        }
        self.live_set.tidy();
        let has_changed = self.block_starts[block] != self.live_set;
        self.block_starts[block].take_over(&self.live_set, ALWAYS);
        has_changed
    }

    fn join_successors(&mut self, block: usize) {
        self.live_set.take_over(&LiveSet::default(), ALWAYS);
        for edge in self.body.graph.edges(block) {
            let successor = edge.target.map_or(&self.at_return, |target| &self.block_starts[target]);
            if self.live_set.live.is_empty() {
                self.live_set.take_over(successor, step::fact_of(edge.when));
            } else {
                self.other_path.take_over(successor, step::fact_of(edge.when));
                self.live_set.join(&self.other_path);
            }
        }
    }

    fn step_over_callee(&mut self, call: usize) {
        let (callee, site) = (&self.callees[call], &self.body.calls[call]);
        self.outcome.after_calls[call] = self.live_set.live | RegisterSet::STACK_POINTER;
        let written =
            if site.is_certain { self.live_set.live - callee.entry.live_through } else { RegisterSet::EMPTY };
        self.live_set.step_back(
            callee.entry.own,
            written,
            callee.changed_conditions,
            self.steps[site.index].guard,
        );
    }
}
