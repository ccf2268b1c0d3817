//! Reduces an analysed function to what an audit keeps of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::kernel::*;
use super::measure::{Measure, UNBOUNDED};
use super::names;
use super::shares::{Shares, spot};
use crate::analysis::occupancy::Launch;
use crate::model::*;
use crate::summary::Timing;

pub fn kernel(function: &Function) -> Kernel {
    let Shares { parts, spots, sites, site_of_call } = Shares::of(function);
    let (resources, own_line) = (function.resources, first_line(function, |frame| frame.caller.is_none()));
    let key = Key {
        name: names::tidy(&function.name.qualified),
        arch: function.arch(),
        parameters: names::tidy(&function.name.parameters),
        kind: function.kind,
        file: own_line.as_ref().map_or(String::new(), |at| file_name(&at.file.path)),
    };
    let cost = Cost {
        figures: Measure::ALL.map(|measure| figure(function, measure)),
        is_unlinked: !function.module.linked && function.calls.iter().any(is_left_to_the_linker),
        register_cap: resources.register_cap,
        launch_bounds: resources.block_threads,
        shared_bytes: resources.shared_bytes,
        barriers: resources.barriers,
        instructions: function.code().count() as u32,
        parts,
    };
    let lambda = function.launched_lambda.as_ref();
    let regions = function.liveness.iter().flat_map(|liveness| &liveness.regions);
    let seen = Seen {
        label: function.label.clone(),
        symbol: function.name.symbol.clone(),
        origin: function.module.origin.clone(),
        at: lambda.and_then(|lambda| first_line(function, |frame| frame.function == *lambda)).or(own_line),
        launch: launch(function),
        undecoded: function.liveness.as_ref().err().map(Undecoded::to_string),
        spots,
        sites,
        crowded: regions
            .filter(|region| region.peak > region.limit)
            .filter_map(|region| Some((region.clone(), site_of_call[function.call_at(region.peak_index)?])))
            .collect(),
        measured: function.samples.as_ref().map(|samples| measured(function, samples)),
    };
    Kernel { key, cost, seen: Some(Arc::new(seen)) }
}

fn file_name(path: &str) -> String {
    names::tidy(path.rsplit(['/', '\\']).next().unwrap_or(path))
}

fn is_left_to_the_linker(call: &Call) -> bool {
    call.callees.is_empty() || call.callees.iter().any(|callee| callee.routine.is_none())
}

fn first_line(function: &Function, is_wanted: impl Fn(&Frame) -> bool) -> Option<Location> {
    let mut frames = function.frames.all.iter().filter(|frame| is_wanted(frame));
    let first = frames.next()?;
    let alike = frames.filter(|frame| frame.at.file == first.at.file && frame.function == first.function);
    alike.chain([first]).map(|frame| &frame.at).min_by_key(|at| at.line).cloned()
}

fn figure(function: &Function, measure: Measure) -> Option<u32> {
    let total = |class| function.liveness.as_ref().ok().and(function.local_accesses_of(class));
    match measure {
        Measure::Registers => function.resources.registers.map(u32::from),
        Measure::PeakLive => function.peak().map(u32::from),
        Measure::SpillStoreBytes => total(LocalAccessKind::Spill).map(|total| total.store_bytes),
        Measure::SpillLoadBytes => total(LocalAccessKind::Spill).map(|total| total.load_bytes),
        Measure::LoopSpills => total(LocalAccessKind::Spill)
            .map(|_| function.local_accesses.iter().filter(|each| each.is_loop_spill()).count() as u32),
        Measure::SharedSpills => total(LocalAccessKind::SharedSpill).map(|total| total.instructions()),
        Measure::LocalArrayAccesses => total(LocalAccessKind::LocalArray).map(|total| total.instructions()),
        Measure::StackBytes => match function.resources.stack {
            Stack::Unbounded => Some(UNBOUNDED),
            stack => stack.bytes(),
        },
        Measure::Occupancy | Measure::Calls | Measure::SpillSamples | Measure::CallSamples => None,
    }
}

/// Kept so that an older build can be judged at the same block size.
fn launch(function: &Function) -> Launch {
    let launch = |occupancy: Occupancy| Launch {
        block: Some((occupancy.block_threads, occupancy.block_source)),
        dynamic_shared_bytes: occupancy.shared_bytes.saturating_sub(function.resources.shared_bytes),
    };
    function.occupancy.map(launch).unwrap_or_default()
}

fn measured(function: &Function, samples: &Samples) -> Measured {
    let is_spill = |index| function.local_access_at(index).is_some_and(|traffic| traffic.class.is_spill());
    let spills = function.local_accesses.iter().filter(|traffic| traffic.class.is_spill());
    let mut by_spill: BTreeMap<usize, u64> =
        spills.map(|spill| (spill.index, samples.stalls[spill.index].total())).collect();
    for wait in samples.waits.iter().filter(|wait| !is_spill(wait.waiter)) {
        by_spill.entry(wait.producer).and_modify(|sum| *sum = sum.saturating_add(wait.samples));
    }
    let hottest = by_spill.iter().max_by_key(|(_, samples)| **samples);
    Measured {
        stalls: function.sampled().map(|samples| samples.total.clone()),
        time: Timing::of(&samples.recorded.durations),
        shape: samples.recorded.usual_shape(),
        spill_samples: by_spill.values().copied().fold(0, u64::saturating_add),
        hottest_spill: hottest.map(|(&index, _)| spot(function, index)),
    }
}
