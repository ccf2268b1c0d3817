//! Reduces an analysed function to what an audit keeps of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use super::directives::{DirectiveCache, Directives};
use super::kernel::{Cost, Kernel, KernelIdentity, StoredFigures};
use super::launch::{GivenLaunch, KernelLaunch};
use super::limits::{CapSource, Limits};
use super::measure::{Measure, UNBOUNDED};
use super::observed::{Measured, Observed};
use super::shares::{Shares, Spots};
use super::{names, naming};
use crate::model::{
    ArchSuffix, BlockSource, CallSite, FunctionKind, InlineFrame, LocalAccessKind, Location, Role, Samples,
    SassFunction, Stack,
};
use crate::source::Sources;
use crate::summary::Timing;

/// `given` is what the user said about all launches.
pub fn kernel(
    function: &SassFunction,
    given: GivenLaunch,
    cache: &DirectiveCache,
    sources: &Sources,
) -> Kernel {
    let spots = Spots::new(function);
    let Shares { parts, heaviest_lines, sites } = Shares::of(&spots);
    let resources = function.resources;

    // Reading the PTX takes time, and it adds nothing for most kernels.
    let has_limits = resources.block_threads.is_some() || resources.register_cap.is_some();
    let needs_ptx = has_limits || function.arch().suffix != ArchSuffix::None;
    let directives = if needs_ptx { cache.of(function) } else { None };
    let limits = limits(function, directives);
    let serial_wgmma =
        serial_wgmma(function).filter(|_| !directives.is_some_and(|ptx| ptx.waits_for_each_wgmma));

    let own_line = first_line(function, |frame| frame.caller.is_none());
    let key = KernelIdentity {
        name: names::of_kernel(&function.name.qualified),
        arch: function.arch(),
        parameters: names::tidy(&function.name.parameters),
        kind: function.kind,
        file: own_line.as_ref().map_or(String::new(), |at| file_name(&at.file.path)),
        triton: function.module.triton,
    };
    let cost = Cost {
        figures: figures(function),
        is_unlinked: !function.module.linked && function.calls.iter().any(is_left_to_the_linker),
        has_serialised_wgmma: serial_wgmma.is_some(),
        has_ignored_setmaxnreg: function.kind == FunctionKind::Kernel
            && directives.is_some_and(|ptx| ptx.has_setmaxnreg)
            && limits.setmaxnreg.as_ref().is_some_and(Vec::is_empty),
        limits,
        shared_bytes: resources.shared_bytes,
        barriers: resources.barriers,
        tensor_memory_shares: Some(resources.tensor_memory_shares),
        instructions: function.code().count() as u32,
        parts,
    };
    let lambda = function.launched_lambda.as_ref();
    let observed = Observed {
        id: function.id,
        label: function.label.clone(),
        symbol: function.name.symbol.clone(),
        origin: function.module.origin.clone(),
        at: lambda.and_then(|lambda| first_line(function, |frame| frame.function == *lambda)).or(own_line),
        launch: launch(function),
        undecoded: function.liveness.as_ref().err().copied(),
        heaviest_lines,
        sites,
        arrays: naming::local_arrays(&spots, sources),
        serial_wgmma: serial_wgmma.map(|(first, count)| (spots.of_instruction(first), count)),
        largest_callee: OnceLock::new(),
        measured: function.samples.as_ref().map(|samples| measured(&spots, samples)),
    };
    let given = if function.kind == FunctionKind::Kernel { given } else { GivenLaunch::default() };
    let mut kernel = Kernel::new(key, cost, given);
    kernel.observed = Some(Arc::new(observed));
    kernel
}

fn file_name(path: &str) -> String {
    names::tidy(path.rsplit(['/', '\\']).next().unwrap_or(path))
}

fn is_left_to_the_linker(call: &CallSite) -> bool {
    call.callees.is_empty() || call.callees.iter().any(|callee| callee.routine.is_none())
}

/// The lowest line of the first function that has a wanted frame.
fn first_line(function: &SassFunction, is_wanted: impl Fn(&InlineFrame) -> bool) -> Option<Location> {
    let mut frames = function.frames.all.iter().filter(|frame| is_wanted(frame));
    let first = frames.next()?;
    let alike = frames.filter(|frame| frame.at.file == first.at.file && frame.function == first.function);
    alike.chain([first]).map(|frame| &frame.at).min_by_key(|at| at.line).cloned()
}

fn figures(function: &SassFunction) -> StoredFigures {
    let mut figures = StoredFigures::default();
    figures[Measure::Registers] = function.resources.registers.map(u32::from);
    figures[Measure::PeakLive] = function.peak().map(u32::from);
    figures[Measure::StackBytes] = match function.resources.stack {
        Stack::Unbounded => Some(UNBOUNDED),
        stack => stack.bytes(),
    };
    if function.liveness.is_err() {
        return figures;
    }
    if let Some(spills) = function.local_accesses_of(LocalAccessKind::Spill) {
        let in_loops = function.local_accesses.iter().filter(|access| access.is_loop_spill());
        figures[Measure::SpillStoreBytes] = Some(spills.store_bytes);
        figures[Measure::SpillLoadBytes] = Some(spills.load_bytes);
        figures[Measure::LoopSpills] = Some(in_loops.count() as u32);
    }
    let instructions = |kind| function.local_accesses_of(kind).map(|total| total.instructions());
    figures[Measure::SharedSpills] = instructions(LocalAccessKind::SharedSpill);
    figures[Measure::LocalArrayAccesses] = instructions(LocalAccessKind::LocalArray);
    figures
}

fn limits(function: &SassFunction, directives: Option<Directives>) -> Limits {
    let (cap, max_threads) = (function.resources.register_cap, function.resources.block_threads);
    let options = function.module.toolchain.options.as_deref().unwrap_or_default();
    let has_flag = cap.is_some_and(|cap| options.contains(&format!("-maxrregcount {cap}")));
    // `__maxnreg__` overrides launch bounds, and those override the flag.
    let cap_source = match directives {
        _ if cap.is_none() => None,
        Some(Directives { has_maxnreg: true, .. }) => Some(CapSource::Maxnreg),
        _ if max_threads.is_some() => Some(CapSource::LaunchBounds),
        _ if has_flag || directives.is_some() => Some(CapSource::Maxrregcount),
        _ => None,
    };

    let mut set = BTreeSet::new();
    for instruction in &function.instructions {
        if let Role::RegisterLimit(limit) = instruction.role() {
            set.insert(limit);
        }
    }
    let is_known = function.liveness.is_ok() || function.arch().suffix == ArchSuffix::None;
    Limits {
        cap,
        cap_source,
        max_threads,
        min_blocks: max_threads.and(directives).map(|ptx| ptx.min_blocks.unwrap_or(0)),
        setmaxnreg: is_known.then(|| Vec::from_iter(set)),
    }
}

/// The first wgmma and the number of them, if there are several and each is waited for before the next starts.
/// That is how ptxas serialises them.
fn serial_wgmma(function: &SassFunction) -> Option<(usize, u32)> {
    let (mut first, mut count, mut is_running) = (None, 0, false);
    for (index, instruction) in function.instructions.iter().enumerate() {
        match instruction.role() {
            Role::GroupProduct { closes_batch } if is_running || !closes_batch => return None,
            Role::GroupProduct { .. } => {
                first = first.or(Some(index));
                count += 1;
                is_running = true;
            }
            Role::GroupWait { spared } if is_running && spared > 0 => return None,
            Role::GroupWait { .. } => is_running = false,
            _ => {}
        }
    }
    Some((first?, count)).filter(|_| count > 1)
}

/// What the cubin alone does not tell of its launch.
fn launch(function: &SassFunction) -> KernelLaunch {
    let Some(occupancy) = function.occupancy else { return KernelLaunch::default() };
    let is_known = matches!(occupancy.block_source, BlockSource::Given | BlockSource::Recorded);
    KernelLaunch {
        block: is_known.then_some((occupancy.block_threads, occupancy.block_source)),
        dynamic_shared_bytes: occupancy.shared_bytes.saturating_sub(function.resources.shared_bytes),
        chip: Some(occupancy.chip).filter(|chip| chip.number != function.arch().number),
        tensor_memory_shares: function.resources.tensor_memory_shares,
    }
}

fn measured(spots: &Spots, samples: &Samples) -> Measured {
    let function = spots.function;
    let spills = function.local_accesses.iter().filter(|access| access.class.is_spill());
    let mut by_spill: BTreeMap<usize, u64> =
        spills.map(|spill| (spill.index, samples.stalls[spill.index].total())).collect();
    for wait in &samples.waits {
        // A spill that waits for another has its samples counted already.
        if !by_spill.contains_key(&wait.waiter)
            && let Some(sum) = by_spill.get_mut(&wait.producer)
        {
            *sum = sum.saturating_add(wait.samples);
        }
    }
    let hottest = by_spill.iter().max_by_key(|(_, samples)| **samples);
    Measured {
        stalls: function.sampled().map(|samples| samples.total.clone()),
        time: Timing::of(&samples.recorded.durations),
        shape: samples.recorded.usual_shape(),
        spill_samples: by_spill.values().copied().fold(0, u64::saturating_add),
        hottest_spill: hottest.map(|(&index, _)| spots.of_instruction(index)),
    }
}
