//! All that the page shows about one function, as data and finished phrases.

use std::collections::BTreeMap;

use sasslens::calls::Explained;
use sasslens::report::KernelDetails;
use serde::Serialize;

use super::frames::PageFrames;
use super::instructions::PageInstructions;
use super::stalls::PageStalls;
use super::values::{PageMemory, PageValue};
use crate::render::calls;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct PageDetails<'a> {
    /// Why there are no live counts.
    undecoded: Option<String>,
    peak_index: Option<usize>,
    has_nvdisasm_text: bool,
    /// Each routine's name and first instruction.
    routines: Vec<(&'a str, usize)>,
    /// Each `setmaxnreg` limit, with the peak under it.
    regions: Vec<(u16, u16)>,
    /// Each register count at which more blocks would fit, with the occupancy there.
    steps: Vec<(u16, String)>,
    /// Where the allocated registers go at the peak: how many, and why.
    allocation: Vec<(u16, String)>,
    /// What `what-if` or `tune` found for the kernel as a whole.
    tried: Vec<String>,
    instructions: PageInstructions<'a>,
    frames: PageFrames<'a>,
    /// The same with library code open. Null if none is folded.
    unfolded: Option<PageFrames<'a>>,
    calls: Vec<PageCall>,
    /// The instructions whose values are known.
    points: &'a [usize],
    values: Vec<PageValue>,
    /// The largest first, here and in the stack frame.
    spilled: Vec<PageMemory>,
    stack: Vec<PageMemory>,
    /// Of the whole function. Null without samples.
    stalls: Option<PageStalls>,
    /// What each stall reason means, by its name.
    meanings: BTreeMap<&'a str, &'static str>,
}

/// Calls to one callee from one place.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct PageCall {
    title: String,
    /// The highest first.
    sites: Vec<PageCallSite>,
    /// The routines that it can reach.
    routines: Vec<usize>,
    sets_peak: bool,
    /// Each with its label.
    facts: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct PageCallSite {
    index: usize,
    held: Option<u16>,
    in_callee: Option<u16>,
    is_spike: bool,
    arithmetic: Option<String>,
}

impl<'a> PageDetails<'a> {
    pub fn of(kernel: &'a KernelDetails) -> Self {
        let (function, liveness) = (kernel.function, kernel.function.liveness.as_ref());
        let regions = liveness.iter().flat_map(|liveness| &liveness.regions);
        let total = function.sampled().map(|samples| &samples.total);
        let reasons = total.into_iter().flat_map(|total| total.iter());
        Self {
            undecoded: liveness.err().map(ToString::to_string),
            peak_index: liveness.ok().map(|liveness| liveness.peak_index),
            has_nvdisasm_text: kernel.disassembly.is_some(),
            routines: function
                .routines
                .iter()
                .map(|each| (&*each.name.short, each.instructions.start))
                .collect(),
            regions: regions.map(|region| (region.limit, region.peak)).collect(),
            steps: kernel
                .steps
                .iter()
                .map(|step| (step.registers, format!("{:.0}%", step.percent)))
                .collect(),
            allocation: kernel
                .allocation
                .iter()
                .map(|share| (share.registers, share.reason.to_string()))
                .collect(),
            tried: crate::render::tried::of_kernel(kernel.results),
            instructions: PageInstructions::of(kernel),
            frames: PageFrames::of(kernel, &kernel.folded),
            unfolded: kernel.unfolded.as_ref().map(|unfolded| PageFrames::of(kernel, unfolded)),
            calls: kernel.calls.iter().map(|explained| PageCall::of(kernel, explained)).collect(),
            points: &kernel.values.points,
            values: kernel.values.values.iter().map(|live| PageValue::of(function, live)).collect(),
            spilled: kernel.values.spills.iter().map(|spill| PageMemory::of_spill(function, spill)).collect(),
            stack: kernel
                .values
                .stack
                .iter()
                .map(|content| PageMemory::of_stack(function, content))
                .collect(),
            stalls: total.and_then(|total| PageStalls::of(function, total, &[])),
            meanings: reasons
                .filter_map(|(reason, _)| Some((reason.name(), reason.explanation()?)))
                .collect(),
        }
    }
}

impl PageCall {
    fn of(kernel: &KernelDetails, explained: &Explained) -> Self {
        let function = kernel.function;
        let sites =
            explained.group.members.iter().map(|&call| &function.calls[call]).map(|call| PageCallSite {
                index: call.index,
                held: call.pressure.map(|pressure| pressure.held.len()),
                in_callee: call.pressure.map(|pressure| pressure.in_callee()),
                is_spike: call.pressure.is_some_and(|pressure| pressure.is_spike),
                arithmetic: calls::arithmetic(function, call),
            });
        let highest = explained.group.highest(function);
        Self {
            title: sasslens::wording::call(highest),
            sites: sites.collect(),
            routines: highest.routines().collect(),
            sets_peak: explained.sets_peak,
            facts: calls::facts(function, explained, kernel.results),
        }
    }
}
