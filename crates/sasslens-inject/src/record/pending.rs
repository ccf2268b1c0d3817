//! Sums up samples and launches between two flushes.

use std::collections::{BTreeMap, HashMap};

use sasslens_capture::records::{Intervals, Loss, Problem};

use super::launches::{Overhead, Shape, Work};
use crate::modules::CubinHash;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct SampledCode {
    pub crc: u64,
    pub symbol: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LaunchedCode {
    /// `None` if the launch call was not seen, or did not tell.
    pub cubin: Option<CubinHash>,
    pub symbol: &'static str,
    pub shape: Shape,
}

/// How often each length of time was seen. A GPU's timer is coarse, so they repeat.
#[derive(Default)]
pub(crate) struct LaunchTally(BTreeMap<u64, u64>);

impl LaunchTally {
    fn add(&mut self, nanoseconds: u64) {
        *self.0.entry(nanoseconds).or_default() += 1;
    }

    pub fn into_intervals(self) -> Option<Intervals> {
        let (nanoseconds, counts): (Vec<_>, _) = self.0.into_iter().unzip();
        (!nanoseconds.is_empty()).then_some(Intervals { nanoseconds, counts })
    }
}

#[derive(Default)]
pub(crate) struct Timings {
    pub execution: LaunchTally,
    pub call: LaunchTally,
    pub waiting: LaunchTally,
    pub latency: LaunchTally,
    pub untimed: u64,
    pub last_start: Option<u64>,
    pub in_graphs: u64,
}

/// What has been measured since the last flush.
#[derive(Default)]
pub(crate) struct Pending {
    /// By offset and index into `reasons`.
    pub samples: HashMap<SampledCode, BTreeMap<(u32, usize), u64>>,
    pub reasons: Vec<String>,
    pub launches: HashMap<LaunchedCode, Timings>,
    pub launch_count: usize,
    pub loss: Loss,
    pub problems: Vec<Problem>,
}

impl Pending {
    pub fn report(&mut self, problem: Problem) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    pub fn add_samples<'a>(
        &mut self,
        code: SampledCode,
        offset: u32,
        counts: impl Iterator<Item = (&'a str, u64)>,
    ) {
        let samples = self.samples.entry(code).or_default();
        for (reason, count) in counts {
            *samples.entry((offset, index_in(&mut self.reasons, reason))).or_default() += count;
        }
    }

    pub fn add_launch(&mut self, code: LaunchedCode, work: &Work, overhead: Option<Overhead>) {
        self.launch_count += 1;
        let timings = self.launches.entry(code).or_default();
        if work.kernel.as_ref().is_some_and(|kernel| kernel.graph_node.is_some()) {
            timings.in_graphs += 1;
        }
        let Some(nanoseconds) = work.duration() else {
            timings.untimed += 1;
            return;
        };
        timings.last_start = timings.last_start.max(Some(work.start));
        timings.execution.add(nanoseconds);
        if let Some(overhead) = overhead {
            timings.call.add(overhead.call);
            timings.waiting.add(overhead.waiting);
            timings.latency.add(overhead.latency);
        }
    }
}

/// Adds the name if it is new.
pub(crate) fn index_in(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}
