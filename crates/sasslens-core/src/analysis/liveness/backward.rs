//! One backward run over a routine, to a fixed point.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::RoutineBody;
use super::conditions::{self, ALWAYS};
use super::live_set::LiveSet;
use super::summary::RoutineSummary;
use crate::analysis::saves::Saves;
use crate::model::{Guard, RegisterSet};

pub(super) struct BackwardResult {
    pub entry: RegisterSet,
    /// At each instruction, with what it reads and writes.
    pub live: Vec<RegisterSet>,
    pub after_calls: Vec<RegisterSet>,
}

/// `at_return` is what the caller needs: nothing, or all that the routine touches.
pub(super) fn run(body: &RoutineBody, callees: &[RoutineSummary], at_return: RegisterSet) -> BackwardResult {
    let outcome = BackwardResult {
        entry: RegisterSet::EMPTY,
        live: vec![RegisterSet::EMPTY; body.instructions.len()],
        after_calls: vec![RegisterSet::EMPTY; callees.len()],
    };
    let run = BackwardRun {
        body,
        callees,
        at_return: LiveSet::always(at_return),
        live_in: body.graph.blocks.iter().map(|_| LiveSet::default()).collect(),
        current: LiveSet::default(),
        other_path: LiveSet::default(),
        outcome,
    };
    run.finish()
}

struct BackwardRun<'a> {
    body: &'a RoutineBody<'a>,
    callees: &'a [RoutineSummary],
    at_return: LiveSet,
    /// For each block.
    live_in: Vec<LiveSet>,
    current: LiveSet,
    other_path: LiveSet,
    outcome: BackwardResult,
}

impl BackwardRun<'_> {
    fn finish(mut self) -> BackwardResult {
        let graph = &self.body.graph;
        let mut is_queued = vec![true; graph.blocks.len()];
        // Each sweep runs in postorder. A change that flows around a loop waits for the next sweep.
        let mut first_sweep = (0..graph.postorder.len()).map(|rank| Reverse((0, rank)));
        let mut later = BinaryHeap::new();
        while let Some(Reverse((sweep, rank))) = first_sweep.next().or_else(|| later.pop()) {
            let block = graph.postorder[rank];
            is_queued[block] = false;
            if !self.visit(block) {
                continue;
            }
            for &source in graph.predecessors(block) {
                if !is_queued[source]
                    && let Some(next) = graph.blocks[source].rank
                {
                    is_queued[source] = true;
                    later.push(Reverse((sweep + u32::from(next <= rank), next)));
                }
            }
        }
        // Nothing runs in an unreachable block, but a listing still shows it.
        for block in (0..graph.blocks.len()).rev().filter(|&block| graph.blocks[block].rank.is_none()) {
            self.visit(block);
        }
        self.outcome
    }

    /// Returns whether the block's live-in set changed.
    fn visit(&mut self, block: usize) -> bool {
        self.join_successors(block);
        let indexes = self.body.graph.blocks[block].instructions.clone();
        if let Some(call) = self.body.call_at(indexes.end - 1) {
            self.step_over_callee(call);
        }
        // Saving a register is no use of it: the value matters only if the caller needs it back.
        let idle_saves = Some(&self.body.saves)
            .filter(|saves| !saves.registers.is_empty() && self.at_return.live.is_empty());
        step_over_instructions(self.body, indexes, idle_saves, &mut self.current, &mut self.outcome.live);
        if block == 0 {
            self.outcome.entry = self.current.live | RegisterSet::STACK_POINTER;
        }
        self.current.tidy();
        let has_changed = self.live_in[block] != self.current;
        if has_changed {
            self.live_in[block].take_over(&self.current, ALWAYS);
        }
        has_changed
    }

    fn join_successors(&mut self, block: usize) {
        self.current.clear();
        for edge in self.body.graph.edges(block) {
            let successor = edge.target.map_or(&self.at_return, |target| &self.live_in[target]);
            if self.current.live.is_empty() {
                self.current.take_over(successor, conditions::condition_of(edge.when));
            } else {
                self.other_path.take_over(successor, conditions::condition_of(edge.when));
                self.current.join(&self.other_path);
            }
        }
    }

    fn step_over_callee(&mut self, call: usize) {
        let (callee, site) = (&self.callees[call], &self.body.calls[call]);
        self.outcome.after_calls[call] = self.current.live | RegisterSet::STACK_POINTER;
        let written =
            if site.is_certain { self.current.live - callee.entry.live_through } else { RegisterSet::EMPTY };
        let guard = conditions::condition_of(self.body.instructions[site.index].guard);
        self.current.step_back(callee.entry.own, written, callee.changed_conditions, guard);
    }
}

/// Takes `state` from the end of a block to its start, and records the live set of each instruction.
///
/// This loop is where the analysis spends its time. Most instructions have no guard and write no predicate that a
/// condition speaks of, so it takes those in local variables, and brings the conditions up to date at the others.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn step_over_instructions(
    body: &RoutineBody,
    indexes: Range<usize>,
    idle_saves: Option<&Saves>,
    state: &mut LiveSet,
    recorded: &mut [RegisterSet],
) {
    let (mut live, mut touched) = (state.live, RegisterSet::EMPTY);
    let mut watched = state.conditions();
    for index in indexes.rev() {
        let instruction = &body.instructions[index];
        let (reads, writes) =
            (instruction.effects.reads() | RegisterSet::STACK_POINTER, instruction.effects.writes());
        let changed = conditions::changed_by(&instruction.effects);
        let idle_save = idle_saves.filter(|saves| saves.contains(index));
        if instruction.guard.is_none() && changed & watched == 0 && idle_save.is_none() {
            live = (live - writes) | reads;
            touched |= reads | writes;
        } else if !instruction.guard.is_some_and(Guard::is_never) {
            state.live = live;
            state.drop_conditions_of(touched);
            let uses = idle_save.map_or(reads, |saves| reads - saves.registers);
            state.step_back(uses, writes, changed, conditions::condition_of(instruction.guard));
            (live, touched, watched) = (state.live, RegisterSet::EMPTY, state.conditions());
        }
        recorded[index] = live | reads | writes;
    }
    state.live = live;
    state.drop_conditions_of(touched);
}
