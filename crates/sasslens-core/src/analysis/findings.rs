//! Analyses one code section: its live counts, its calls and its accesses to local memory.

use std::sync::Arc;

use super::callees::{CallDestination, Reached};
use super::linkage::Linkage;
use super::liveness::{self, Callers, RoutineBody, Solution, SolvedCall};
use super::memory::MemoryInstructions;
use super::unit::{self, Unit};
use super::{call_graph, cause, regions};
use crate::cubin::Cubin;
use crate::demangle;
use crate::model::{
    CallCause, CallSite, Callee, Instruction, Liveness, LocalAccess, Name, Pressure, RegisterSet, Undecoded,
};

/// What the analyses found in one section.
pub struct Analysed {
    pub instructions: Vec<Instruction>,
    pub liveness: Result<Liveness, Undecoded>,
    pub calls: Vec<CallSite>,
    pub local_accesses: Vec<LocalAccess>,
}

/// Analyses the section at `position`. `spike` is the rise above the held registers from which a call is a spike.
pub fn analyse(cubin: &Cubin, position: usize, linkage: &Linkage, spike: u16) -> Analysed {
    let section = &cubin.sections[position];
    let instructions = unit::decode(cubin, section);
    let unit = Unit::new(cubin, section, &instructions, &|symbol| linkage.summary_of(symbol));
    let mut calls = calls(&unit, linkage);
    let liveness = match &unit.bodies {
        Ok(bodies) => {
            Ok(live_counts(&unit, bodies, linkage.needed_after_return(position), spike, &mut calls))
        }
        Err(reason) => Err(*reason),
    };
    let local_accesses = local_accesses(&unit, &calls);
    Analysed { instructions, liveness, calls, local_accesses }
}

fn local_accesses(unit: &Unit, calls: &[CallSite]) -> Vec<LocalAccess> {
    let mut all = Vec::new();
    for (routine, indexes) in unit.routines.iter().enumerate() {
        let body = unit.bodies.as_ref().ok().map(|bodies| &bodies[routine]);
        let accesses = MemoryInstructions {
            instructions: unit.instructions,
            indexes: indexes.clone(),
            is_kernel: body.is_none_or(|body| body.is_kernel),
            spills: unit.cubin.marks_spills.then_some(&unit.section.spills[..]),
            calls,
            structure: body.map(|body| (&body.graph, &body.saves)),
        };
        all.extend(accesses.classify());
    }
    all
}

/// Also fills in the pressure and the loop depth of each call.
fn live_counts(
    unit: &Unit,
    bodies: &[RoutineBody],
    after_return: Option<RegisterSet>,
    spike: u16,
    calls: &mut [CallSite],
) -> Liveness {
    let (solutions, _) = liveness::solve(bodies);
    let all_callers = Callers::of_all(bodies, &solutions, after_return);
    let (mut live, mut counts) = (Vec::new(), Vec::with_capacity(unit.instructions.len()));
    let mut pending = calls.iter_mut();
    for (routine, solution) in solutions.into_iter().enumerate() {
        let (body, callers) = (&bodies[routine], &all_callers[routine]);
        // A separately compiled function is shown by its own need, without what its callers hold.
        let callers = if routine == 0 { &Callers::only(callers.any & solution.clobbers) } else { callers };
        add_counts(&mut counts, body, &solution, callers);

        let depths = if body.calls.is_empty() { Vec::new() } else { body.graph.loop_depths() };
        for ((site, solved), call) in body.calls.iter().zip(&solution.calls).zip(&mut pending) {
            let going_in = counts[call.index];
            let pressure = pressure(solved, callers, going_in.unwrap_or(0), spike);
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

    let own_counts = &counts[unit.routines[0].clone()];
    let peak = own_counts.iter().flatten().copied().max().unwrap_or(0);
    let peak_index = own_counts.iter().position(|&count| count == Some(peak)).unwrap_or(0);
    let estimated =
        calls.iter().filter_map(|call| call.pressure).any(|call| call.estimated && call.peak == peak);
    let (entry, at_launch) = (&bodies[0], unit.section.resources.registers.unwrap_or(255));
    let regions = regions::regions(entry.instructions, &entry.graph, &counts, at_launch);
    Liveness { live, counts, peak, peak_index, estimated, regions }
}

#[multiversion::multiversion(targets("x86_64+avx2+popcnt"))]
fn add_counts(counts: &mut Vec<Option<u16>>, body: &RoutineBody, solution: &Solution, callers: &Callers) {
    let first = counts.len();
    counts.resize(first + solution.own.len(), None);
    let counts = &mut counts[first..];
    for (count, own) in counts.iter_mut().zip(&solution.own) {
        *count = Some(own.len());
    }
    for (count, &live_through) in counts.iter_mut().zip(&solution.live_through) {
        let mut held = None;
        for &needed in &callers.each {
            held = held.max(Some((live_through & needed).len()));
        }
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

fn calls(unit: &Unit, linkage: &Linkage) -> Vec<CallSite> {
    let mut direct_callees = vec![Vec::new(); unit.routines.len()];
    for destination in &unit.destinations {
        if let [Reached::Copied(callee)] = destination.targets[..] {
            direct_callees[unit.routine_and_index(destination.index).0].push(callee);
        }
    }
    let is_recursive = call_graph::recursive(&direct_callees);

    // A kernel may call one helper thousands of times.
    let mut known = rustc_hash::FxHashMap::<Reached, Callee>::default();
    let mut calls = Vec::with_capacity(unit.destinations.len());
    for destination in &unit.destinations {
        let mut callees = Vec::with_capacity(destination.targets.len());
        for &target in &destination.targets {
            callees.push(known.entry(target).or_insert_with(|| callee(unit, linkage, target)).clone());
        }
        callees.sort_by_key(|callee| std::cmp::Reverse(callee.registers));
        let cause = cause_of(unit, linkage, destination, &callees, &is_recursive);
        calls.push(CallSite { index: destination.index, callees, cause, pressure: None, loop_depth: 0 });
    }
    calls
}

fn callee(unit: &Unit, linkage: &Linkage, target: Reached) -> Callee {
    let (symbol, routine, section) = match target {
        Reached::Copied(routine) => (unit.section.routines[routine].function(), Some(routine), None),
        Reached::Named(symbol) => (symbol, None, linkage.section_named(symbol)),
    };
    let name = match cause::of_supplied(symbol) {
        Some((_, everyday_name)) => Arc::new(Name::plain(symbol, everyday_name)),
        None => demangle::name(symbol),
    };
    let registers = section.and_then(|section| unit.cubin.sections[section].resources.registers);
    Callee { name, routine, registers }
}

fn cause_of(
    unit: &Unit,
    linkage: &Linkage,
    destination: &CallDestination,
    callees: &[Callee],
    is_recursive: &[bool],
) -> CallCause {
    let (false, [target], [callee]) = (destination.through_pointer, &destination.targets[..], callees) else {
        let is_method = |callee: &Callee| unit.cubin.links.has_virtual_table(&callee.name.symbol);
        let is_virtual = !callees.is_empty() && callees.iter().all(is_method);
        return if is_virtual { CallCause::VirtualCall } else { CallCause::FunctionPointer };
    };
    if let Some((cause, _)) = cause::of_supplied(&callee.name.symbol) {
        return cause;
    }
    match *target {
        Reached::Copied(routine) if is_recursive[routine] => CallCause::Recursion,
        Reached::Copied(_) => CallCause::Noinline,
        Reached::Named(symbol) if linkage.is_recursive(symbol) => CallCause::Recursion,
        Reached::Named(symbol) if demangle::is_file_local(symbol) => CallCause::Noinline,
        Reached::Named(_) => CallCause::SeparateCompilation,
    }
}
