//! Pairs each kernel execution with the call that launched it.

use std::collections::{BTreeMap, BTreeSet};

use crate::modules::CubinHash;

/// Calls and graph nodes that are remembered. The oldest make room, as some never lead to an execution.
const REMEMBERED: usize = 1 << 17;
/// Ends of earlier work that are remembered.
const REMEMBERED_ENDS: usize = 1 << 12;

/// Something that kept a GPU busy, with times in nanoseconds. They are 0 if it never ended.
pub(crate) struct Work<'a> {
    pub device: u32,
    pub start: u64,
    pub end: u64,
    pub kernel: Option<Execution<'a>>,
}

impl Work<'_> {
    pub fn duration(&self) -> Option<u64> {
        self.end.checked_sub(self.start).filter(|_| self.start > 0)
    }
}

pub(crate) struct Execution<'a> {
    pub symbol: &'a str,
    pub shape: Shape,
    pub correlation: u32,
    pub graph_node: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub block: [u32; 3],
    pub grid: [u32; 3],
    pub static_shared_bytes: u32,
    pub dynamic_shared_bytes: u32,
}

/// What was known on the host when a kernel was launched.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaunchCall {
    pub cubin: Option<CubinHash>,
    /// When the call began and returned, if launch overhead is wanted.
    pub interval: Option<(u64, u64)>,
}

#[derive(Default)]
pub(crate) struct LaunchCalls {
    by_correlation: BTreeMap<u32, LaunchCall>,
    cubin_by_graph_node: BTreeMap<u64, CubinHash>,
}

impl LaunchCalls {
    pub fn add(&mut self, correlation: u32, call: LaunchCall) {
        remember(&mut self.by_correlation, correlation, call);
    }

    pub fn add_graph_node(&mut self, node: u64, cubin: CubinHash) {
        remember(&mut self.cubin_by_graph_node, node, cubin);
    }

    pub fn clone_graph_node(&mut self, original: u64, clone: u64) {
        if let Some(&cubin) = self.cubin_by_graph_node.get(&original) {
            self.add_graph_node(clone, cubin);
        }
    }

    /// `None` for a launch that needed no note.
    pub fn take(&mut self, execution: &Execution) -> Option<LaunchCall> {
        match execution.graph_node {
            Some(node) => {
                Some(LaunchCall { cubin: self.cubin_by_graph_node.get(&node).copied(), interval: None })
            }
            None => self.by_correlation.remove(&execution.correlation),
        }
    }
}

fn remember<K: Ord, V>(map: &mut BTreeMap<K, V>, key: K, value: V) {
    if map.len() >= REMEMBERED {
        map.pop_first();
    }
    map.insert(key, value);
}

/// What a launch cost apart from its execution, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Overhead {
    pub call: u64,
    pub waiting: u64,
    pub latency: u64,
}

/// When recent work ended on each device.
#[derive(Default)]
pub(crate) struct Timeline(BTreeMap<u32, BTreeSet<u64>>);

impl Timeline {
    pub fn add(&mut self, work: &Work) {
        let ends = self.0.entry(work.device).or_default();
        if ends.len() >= REMEMBERED_ENDS {
            ends.pop_first();
        }
        ends.insert(work.end);
    }

    /// Splits the delay from call to start at the last end of other work, since the kernel may have needed it.
    pub fn overhead(&self, work: &Work, (called, returned): (u64, u64)) -> Overhead {
        let last_end = self.0.get(&work.device).and_then(|ends| ends.range(..=work.start).next_back());
        let free = last_end.map_or(called, |&end| end.max(called));
        Overhead {
            call: returned.saturating_sub(called),
            waiting: free - called,
            latency: work.start.saturating_sub(free),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_earlier_work_on_the_same_device_counts_as_waiting() {
        let work = |device, start, end| Work { device, start, end, kernel: None };
        let mut timeline = Timeline::default();
        [work(0, 50, 900), work(1, 50, 950), work(0, 1000, 2000)].iter().for_each(|work| timeline.add(work));
        let kernel = work(0, 1000, 2000);
        assert_eq!(timeline.overhead(&kernel, (100, 130)), Overhead { call: 30, waiting: 800, latency: 100 });
        assert_eq!(timeline.overhead(&kernel, (960, 970)), Overhead { call: 10, waiting: 0, latency: 40 });
    }
}
