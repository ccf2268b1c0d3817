//! Lays samples over instructions, and traces scoreboard stalls back to what was waited for.

use std::collections::BTreeSet;

use super::flow::FlowGraph;
use crate::model::{
    Flow, Function, Instruction, KernelRecording, MemorySpace, Role, Samples, StallReason, Stalls, Wait,
};

/// Also returns the number of samples whose offset is no instruction of the function.
pub fn merge(function: &Function, recorded: KernelRecording) -> (Samples, u64) {
    let count = function.instructions.len();
    let index_of =
        |offset: u32| Some(function.arch().instructions_before(offset)).filter(|&index| index < count);
    let mut samples = Samples { stalls: vec![Stalls::default(); count], ..Samples::default() };
    let mut stray = 0u64;
    for (&offset, stalls) in &recorded.samples {
        match index_of(offset) {
            Some(index) => {
                [&mut samples.stalls[index], &mut samples.total].into_iter().for_each(|sum| sum.merge(stalls))
            }
            None => stray = stray.saturating_add(stalls.total()),
        }
    }
    return_to_exits(&function.instructions, &mut samples.stalls);
    samples.executed = recorded.executed.as_ref().map(|executed| {
        (0..count).map(|index| executed.get(&function.offset(index)).copied().unwrap_or(0)).collect()
    });
    samples.in_callees = callee_shares(function, &samples);
    samples.waits =
        (0..function.routines.len()).flat_map(|routine| waits(function, routine, &samples)).collect();
    samples.recorded = recorded;
    (samples, stray)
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

/// Splits `total` in proportion to `weights`, into parts that add up to it. No weight at all means equal parts.
fn apportion(total: u64, weights: &[u64]) -> impl Iterator<Item = u64> {
    let floor = u128::from(weights.iter().all(|&weight| weight == 0));
    let sum: u128 = weights.iter().map(|&weight| u128::from(weight) + floor).sum();
    let (mut so_far, mut given) = (0u128, 0);
    weights.iter().map(move |&weight| {
        so_far += u128::from(weight) + floor;
        let due = (u128::from(total).saturating_mul(so_far) / sum) as u64;
        due.saturating_sub(std::mem::replace(&mut given, due))
    })
}

/// A sample does not say who called, so a callee's samples are shared by how often each call was seen.
fn callee_shares(function: &Function, samples: &Samples) -> Vec<Stalls> {
    let mut sites = vec![Vec::new(); function.routines.len()];
    for (position, call) in function.calls.iter().enumerate() {
        let callees = call.callees.iter().filter_map(|callee| callee.routine);
        callees
            .filter(|&callee| callee != function.routine_of(call.index))
            .for_each(|callee| sites[callee].push(position));
    }
    let weight = |&site: &usize| {
        let index = function.calls[site].index;
        samples.executed.as_ref().map_or_else(|| samples.stalls[index].total(), |executed| executed[index])
    };
    let mut unshared = vec![Stalls::default(); function.routines.len()];
    for (own, routine) in unshared.iter_mut().zip(&function.routines) {
        samples.stalls[routine.instructions.clone()].iter().for_each(|stalls| own.merge(stalls));
    }
    // Each round moves samples one call closer to the kernel. Mutual recursion ends with the rounds.
    let mut shares = vec![Stalls::default(); function.calls.len()];
    for routine in (0..function.routines.len()).flat_map(|_| (1..function.routines.len()).rev()) {
        let stalls = std::mem::take(&mut unshared[routine]);
        for (reason, count) in stalls.iter() {
            let weights: Vec<u64> = sites[routine].iter().map(weight).collect();
            for (&site, part) in sites[routine].iter().zip(apportion(count, &weights)) {
                shares[site].add(reason, part);
                unshared[function.routine_of(function.calls[site].index)].add(reason, part);
            }
        }
    }
    shares
}

fn waits(function: &Function, routine: usize, samples: &Samples) -> Vec<Wait> {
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
    match instruction.role {
        Role::Memory(access) => access.space != MemorySpace::Shared,
        _ => TEXTURE_UNIT.iter().any(|prefix| instruction.mnemonic.starts_with(prefix)),
    }
}

/// The instructions that set a scoreboard which `waiter` waits on, with no other wait in between.
fn producers(instructions: &[Instruction], graph: &FlowGraph, waiter: usize) -> impl Iterator<Item = usize> {
    let in_operands = if let Role::ScoreboardWait(mask) = instructions[waiter].role { mask } else { 0 };
    let mut found = BTreeSet::new();
    let mut searched = rustc_hash::FxHashMap::<usize, u8>::default();
    let mut pending =
        vec![(graph.block_of(waiter), waiter, instructions[waiter].schedule.wait_mask() | in_operands)];
    while let Some((block, end, mut open)) = pending.pop() {
        for index in (graph.blocks[block].instructions.start..end).rev() {
            let schedule = instructions[index].schedule;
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

#[cfg(test)]
mod tests {
    use super::apportion;

    #[test]
    fn parts_add_up_whatever_the_weights() {
        assert_eq!(apportion(10, &[1, 0, 2]).collect::<Vec<_>>(), [3, 0, 7]);
        assert_eq!(apportion(5, &[0, 0]).collect::<Vec<_>>(), [2, 3]);
    }
}
