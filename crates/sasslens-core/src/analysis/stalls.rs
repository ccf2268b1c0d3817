//! Lays samples over instructions, and traces scoreboard stalls back to what was waited for.

use std::collections::BTreeSet;

use super::call_graph::{WeightedCall, apportion, charge_to_calls};
use super::flow::FlowGraph;
use crate::model::{
    Flow, Instruction, KernelRecording, MemorySpace, Role, Samples, SassFunction, StallReason, Stalls, Wait,
};

/// `in_other_functions` has the samples that separately compiled callees took for the call at each instruction.
pub fn merge(
    function: &SassFunction,
    recorded: KernelRecording,
    in_other_functions: &[(usize, Stalls)],
) -> Samples {
    let count = function.instructions.len();
    let index_of =
        |offset: u32| Some(function.arch().instructions_before(offset)).filter(|&index| index < count);
    let mut samples = Samples { stalls: vec![Stalls::default(); count], ..Samples::default() };
    for (&offset, stalls) in &recorded.samples {
        samples.total.merge(stalls);
        match index_of(offset) {
            Some(index) => samples.stalls[index].merge(stalls),
            None => samples.unplaced.merge(stalls),
        }
    }
    return_to_exits(&function.instructions, &mut samples.stalls);
    samples.executed = recorded.executed.as_ref().map(|executed| {
        (0..count).map(|index| executed.get(&function.offset(index)).copied().unwrap_or(0)).collect()
    });
    samples.in_callees = callee_shares(function, &samples, in_other_functions);
    for (_, stalls) in in_other_functions {
        samples.in_other_functions.merge(stalls);
        samples.total.merge(stalls);
    }
    samples.waits =
        (0..function.routines.len()).flat_map(|routine| waits(function, routine, &samples)).collect();
    samples.recorded = recorded;
    samples
}

/// A warp that has exited is sampled at the next address until its stores complete. That address is often the
/// start of a callee, which would take the blame.
fn return_to_exits(instructions: &[Instruction], stalls: &mut [Stalls]) {
    for next in 1..instructions.len() {
        let Flow::Exit { conditional } = instructions[next - 1].flow else { continue };
        let has_run = conditional || stalls.get(next + 1).is_some_and(|after| !after.is_empty());
        for (reason, count) in std::mem::take(&mut stalls[next]).iter() {
            let is_of_exit = *reason == StallReason::DRAIN || !has_run;
            stalls[next - usize::from(is_of_exit)].add(reason, count);
        }
    }
}

/// For each call, its part of the samples in its callees.
fn callee_shares(
    function: &SassFunction,
    samples: &Samples,
    in_other_functions: &[(usize, Stalls)],
) -> Vec<Stalls> {
    let mut in_routines = vec![Stalls::default(); function.routines.len()];
    for (index, stalls) in samples
        .stalls
        .iter()
        .enumerate()
        .chain(in_other_functions.iter().map(|(index, stalls)| (*index, stalls)))
    {
        if !stalls.is_empty() {
            in_routines[function.routine_of(index)].merge(stalls);
        }
    }
    let weighted = |call: &crate::model::CallSite| WeightedCall {
        caller: function.routine_of(call.index),
        callees: call.routines().collect(),
        weight: match &samples.executed {
            Some(executed) => executed[call.index],
            None => samples.stalls[call.index].total(),
        },
    };
    let calls: Vec<WeightedCall> = function.calls.iter().map(weighted).collect();
    let mut shares = charge_to_calls(in_routines, &calls);
    for (index, stalls) in in_other_functions {
        if let Some(call) = function.call_at(*index) {
            shares[call].merge(stalls);
        }
    }
    shares
}

fn waits(function: &SassFunction, routine: usize, samples: &Samples) -> Vec<Wait> {
    let Some(graph) = FlowGraph::of_routine(function, routine) else { return Vec::new() };
    let indexes = function.routines[routine].instructions.clone();
    let (first, instructions) = (indexes.start, &function.instructions[indexes.clone()]);
    let mut waits = Vec::new();
    for waiter in indexes {
        for (reason, is_long) in
            [(StallReason::LONG_SCOREBOARD, true), (StallReason::SHORT_SCOREBOARD, false)]
        {
            let stalled = samples.stalls[waiter].of(&reason);
            if stalled == 0 {
                continue;
            }
            let mut producers: Vec<usize> =
                producers(instructions, &graph, waiter - first).map(|index| first + index).collect();
            // An instruction can wait on several scoreboards. The stall reason says which kind held it.
            let fits = |&producer: &usize| has_long_latency(&function.instructions[producer]) == is_long;
            if producers.iter().any(fits) {
                producers.retain(fits);
            }
            let issued: Vec<u64> =
                producers.iter().map(|&index| samples.stalls[index].of(&StallReason::SELECTED)).collect();
            let parts = producers.iter().zip(apportion(stalled, &issued)).filter(|&(_, samples)| samples > 0);
            waits.extend(parts.map(|(&producer, samples)| Wait { waiter, producer, samples, is_long }));
        }
    }
    waits
}

fn has_long_latency(instruction: &Instruction) -> bool {
    const TEXTURE_UNIT: [&str; 8] = ["TEX", "TLD", "TXD", "TXQ", "SULD", "SUST", "SUATOM", "LDGDEPBAR"];
    match instruction.role() {
        Role::Memory(access) => access.space != MemorySpace::Shared,
        _ => TEXTURE_UNIT.iter().any(|prefix| instruction.mnemonic().starts_with(prefix)),
    }
}

/// The instructions that set a scoreboard which `waiter` waits on, with no other wait in between.
fn producers(instructions: &[Instruction], graph: &FlowGraph, waiter: usize) -> impl Iterator<Item = usize> {
    let in_operands = if let Role::ScoreboardWait(mask) = instructions[waiter].role() { mask } else { 0 };
    let mut found = BTreeSet::new();
    let mut searched = rustc_hash::FxHashMap::<usize, u8>::default();
    let mut pending =
        vec![(graph.block_of(waiter), waiter, instructions[waiter].schedule().wait_mask() | in_operands)];
    while let Some((block, end, mut open)) = pending.pop() {
        for index in (graph.blocks[block].instructions.start..end).rev() {
            let schedule = instructions[index].schedule();
            let mut set = schedule.scoreboards();
            found.extend(set.any(|scoreboard| open >> scoreboard & 1 == 1).then_some(index));
            open &= !schedule.wait_mask();
            if open == 0 {
                break;
            }
        }
        for &source in graph.predecessors(block) {
            let searched = searched.entry(source).or_default();
            if open & !*searched != 0 {
                pending.push((source, graph.blocks[source].instructions.end, open & !*searched));
                *searched |= open;
            }
        }
    }
    found.into_iter()
}
