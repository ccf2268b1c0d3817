//! Turns the solved routines of a section into its live counts, calls and memory traffic.

use std::sync::Arc;

use super::callees::{Destination, Target};
use super::liveness::{Body, Callers, Solution, SolvedCall};
use super::memory::Accesses;
use super::unit::{Part, Unit};
use super::{cause, regions};
use crate::demangle;
use crate::model::{Call, CallCause, Callee, Liveness, LocalAccess, Name, Pressure, RegisterSet, Undecoded};

pub(super) fn of(
    unit: &Unit,
    part: &Part,
    solutions: Vec<Solution>,
) -> (Result<Liveness, Undecoded>, Vec<Call>, Vec<LocalAccess>) {
    let mut calls: Vec<Call> =
        part.destinations.iter().map(|destination| call(unit, part, destination)).collect();
    let liveness = part.first_body.map(|first_body| liveness(unit, part, first_body, solutions, &mut calls));
    let traffic = part.routines.iter().enumerate().flat_map(|(routine, indexes)| {
        let body = part.first_body.ok().map(|first| &unit.bodies[first + routine]);
        let accesses = Accesses {
            instructions: part.instructions,
            indexes: indexes.clone(),
            is_kernel: body.is_none_or(|body| body.is_kernel),
            spills: unit.cubin.marks_spills.then_some(&part.section.spills[..]),
            calls: &calls,
            structure: body.map(|body| (&body.graph, &body.saves)),
        };
        accesses.classify()
    });
    let traffic = traffic.collect();
    (liveness, calls, traffic)
}

fn liveness(
    unit: &Unit,
    part: &Part,
    first_body: usize,
    solutions: Vec<Solution>,
    calls: &mut [Call],
) -> Liveness {
    let (mut live, mut counts) = (Vec::new(), Vec::with_capacity(part.instructions.len()));
    let mut pending = calls.iter_mut();
    for (routine, solution) in solutions.into_iter().enumerate() {
        let body = &unit.bodies[first_body + routine];
        // A separately compiled function is shown by its own need, without what its callers hold.
        let callers = &unit.callers[first_body + routine];
        let callers = if routine == 0 { &Callers::only(callers.any & solution.clobbers) } else { callers };
        add_counts(&mut counts, body, &solution, callers);

        let depths = if body.calls.is_empty() { Vec::new() } else { body.graph.loop_depths() };
        for ((site, solved), call) in body.calls.iter().zip(&solution.calls).zip(&mut pending) {
            let going_in = counts[call.index];
            let pressure = pressure(solved, callers, going_in.unwrap_or(0), unit.spike);
            counts[call.index] = going_in.map(|_| pressure.peak);
            call.pressure = Some(pressure);
            call.loop_depth = depths[body.graph.block_of(site.index)];
        }
        let mut sets = solution.own;
        sets.iter_mut()
            .zip(solution.live_through)
            .for_each(|(set, live_through)| *set |= live_through & callers.any);
        if routine == 0 { live = sets } else { live.extend(sets) }
    }

    let own_counts = &counts[part.routines[0].clone()];
    let peak = own_counts.iter().flatten().copied().max().unwrap_or(0);
    let peak_index = own_counts.iter().position(|&count| count == Some(peak)).unwrap_or(0);
    let estimated =
        calls.iter().filter_map(|call| call.pressure).any(|call| call.estimated && call.peak == peak);
    let (entry, at_launch) = (&unit.bodies[first_body], part.section.resources.registers.unwrap_or(255));
    let regions = regions::regions(entry.instructions, &entry.graph, &counts, at_launch);
    Liveness { live, counts, peak, peak_index, estimated, regions }
}

fn add_counts(counts: &mut Vec<Option<u16>>, body: &Body, solution: &Solution, callers: &Callers) {
    let first = counts.len();
    counts.extend(solution.own.iter().map(|own| Some(own.len())));
    let counts = &mut counts[first..];
    for (count, &live_through) in counts.iter_mut().zip(&solution.live_through) {
        let held = callers.each.iter().map(|&needed| (live_through & needed).len()).max();
        *count = count.zip(held).map(|(own, held)| own + held);
    }
    for unreachable in body.graph.blocks.iter().filter(|block| block.rank.is_none()) {
        counts[unreachable.instructions.clone()].fill(None);
    }
}

/// The call as it is for the caller that makes it highest.
fn pressure(call: &SolvedCall, callers: &Callers, going_in: u16, spike: u16) -> Pressure {
    let callee = &call.callee;
    let afters = callers.each.iter().map(|&needed| call.after.given(needed));
    let (peak, after) = afters
        .map(|after| (callee.peaks.highest(after), after))
        .max_by_key(|&(peak, _)| peak)
        .unwrap_or_default();
    let held = (after - callee.clobbers) | RegisterSet::STACK_POINTER;
    let peak = peak.max(going_in).max(after.len());
    Pressure {
        held,
        arguments: callee.entry.own - RegisterSet::STACK_POINTER,
        results: after - held,
        peak,
        estimated: callee.estimated,
        is_spike: peak.saturating_sub(held.len()) >= spike,
    }
}

fn call(unit: &Unit, part: &Part, destination: &Destination) -> Call {
    let callee = |&target: &Target<'_>| {
        let (symbol, routine, compiled) = match target {
            Target::Copied(routine) => (part.section.routines[routine].function(), Some(routine), None),
            Target::Named(symbol) => (symbol, None, unit.part_named(symbol)),
        };
        let name = cause::of_supplied(symbol)
            .map_or_else(|| demangle::name(symbol), |(_, text)| Arc::new(Name::plain(symbol, text)));
        Callee { name, routine, registers: compiled.and_then(|part| part.section.resources.registers) }
    };
    let mut callees: Vec<Callee> = destination.targets.iter().map(callee).collect();
    callees.sort_by_key(|callee| std::cmp::Reverse(callee.registers));
    let cause = cause_of(unit, part, destination, &callees);
    Call { index: destination.index, callees, cause, pressure: None, loop_depth: 0 }
}

fn cause_of(unit: &Unit, part: &Part, destination: &Destination, callees: &[Callee]) -> CallCause {
    let (false, [target], [callee]) = (destination.through_pointer, &destination.targets[..], callees) else {
        let is_method = |callee: &Callee| unit.cubin.links.has_virtual_table(&callee.name.symbol);
        return if !callees.is_empty() && callees.iter().all(is_method) {
            CallCause::VirtualCall
        } else {
            CallCause::FunctionPointer
        };
    };
    match (cause::of_supplied(&callee.name.symbol), target) {
        (Some((cause, _)), _) => cause,
        _ if unit.body_of(part, *target).is_some_and(|body| unit.is_recursive[body]) => CallCause::Recursion,
        (None, Target::Copied(_)) => CallCause::Noinline,
        (None, Target::Named(symbol)) if demangle::is_file_local(symbol) => CallCause::Noinline,
        (None, Target::Named(_)) => CallCause::SeparateCompilation,
    }
}
