//! One backward run over a routine, to a fixed point.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Body;
use super::needs::Needs;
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
        at_return: Needs::always(at_return),
        block_starts: body.graph.blocks.iter().map(|_| Needs::default()).collect(),
        needs: Needs::default(),
        other_path: Needs::default(),
        outcome,
    };
    run.finish()
}

struct Run<'a> {
    body: &'a Body<'a>,
    steps: &'a [Step],
    callees: &'a [Summary],
    at_return: Needs,
    block_starts: Vec<Needs>,
    needs: Needs,
    other_path: Needs,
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
                self.needs.step_back(reads, step.writes, step.changed_facts, step.guard);
            }
            *live = self.needs.live | step.reads | step.writes;
        }
        if block == 0 {
            self.outcome.entry = self.needs.live | RegisterSet::STACK_POINTER;
        }
        self.needs.tidy();
        let has_changed = self.block_starts[block] != self.needs;
        self.block_starts[block].take_over(&self.needs, ALWAYS);
        has_changed
    }

    fn join_successors(&mut self, block: usize) {
        self.needs.take_over(&Needs::default(), ALWAYS);
        for edge in self.body.graph.edges(block) {
            let successor = edge.target.map_or(&self.at_return, |target| &self.block_starts[target]);
            if self.needs.live.is_empty() {
                self.needs.take_over(successor, step::fact_of(edge.when));
            } else {
                self.other_path.take_over(successor, step::fact_of(edge.when));
                self.needs.join(&self.other_path);
            }
        }
    }

    fn step_over_callee(&mut self, call: usize) {
        let (callee, site) = (&self.callees[call], &self.body.calls[call]);
        self.outcome.after_calls[call] = self.needs.live | RegisterSet::STACK_POINTER;
        let written =
            if site.is_certain { self.needs.live - callee.entry.passing } else { RegisterSet::EMPTY };
        self.needs.step_back(callee.entry.own, written, callee.changed_facts, self.steps[site.index].guard);
    }
}
