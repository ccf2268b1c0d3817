//! Collects launches and their times, by joining CUPTI's activity records with our notes on launch calls.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::{Mutex, MutexGuard};

use sasslens_capture::records::{Problem, ProblemKind};

use super::activity;
use super::launches::{Execution, LaunchCall, LaunchCalls, Timeline, Work};
use super::pending::{LaunchedCode, Pending};
use crate::cupti::{Cupti, Status};
use crate::host::lock;
use crate::tracker::ModuleTracker;

pub(super) struct TimingCollector {
    cupti: &'static Cupti,
    tracker: &'static ModuleTracker,
    /// Whether only the launches that have a note are kept.
    is_picking: bool,
    calls: Mutex<LaunchCalls>,
    /// `None` unless launch overhead is wanted.
    timeline: Option<Mutex<Timeline>>,
    pending: Mutex<Pending>,
    active_devices: Mutex<BTreeSet<u32>>,
    has_flushed_last: Mutex<bool>,
}

impl TimingCollector {
    pub fn start(
        cupti: &'static Cupti,
        tracker: &'static ModuleTracker,
        with_overhead: bool,
        is_picking: bool,
    ) -> Result<&'static Self, Status> {
        let (calls, pending, active_devices, has_flushed_last) = Default::default();
        let timeline = with_overhead.then(Mutex::default);
        let collector =
            Self { cupti, tracker, is_picking, calls, timeline, pending, active_devices, has_flushed_last };
        let collector = &*Box::leak(Box::new(collector));
        activity::enable(cupti, with_overhead, |work, dropped| collector.add(work, dropped))?;
        Ok(collector)
    }

    pub fn calls(&self) -> MutexGuard<'_, LaunchCalls> {
        lock(&self.calls)
    }

    /// Has CUPTI deliver its records. The last flush includes kernels that have not ended.
    pub fn flush(&self, is_last: bool) {
        let mut has_flushed_last = lock(&self.has_flushed_last);
        if !*has_flushed_last {
            activity::flush(self.cupti, is_last);
            *has_flushed_last = is_last;
        }
    }

    pub fn pending_launches(&self) -> usize {
        lock(&self.pending).launch_count
    }

    /// What has been collected since the last call.
    pub fn take(&self) -> Pending {
        take(&mut *lock(&self.pending))
    }

    /// The devices that have run a kernel since the last call.
    pub fn take_active_devices(&self) -> BTreeSet<u32> {
        take(&mut *lock(&self.active_devices))
    }

    fn add(&self, batch: &[Work<'static>], dropped: u64) {
        lock(&self.pending).loss.launches += dropped;
        if let Some(timeline) = &self.timeline {
            let mut timeline = lock(timeline);
            for work in batch {
                timeline.add(work);
            }
        }
        for work in batch {
            let Some(kernel) = &work.kernel else { continue };
            lock(&self.active_devices).insert(work.device);
            let Some(call) = self.call_of(kernel) else { continue };
            let timed = self.timeline.as_ref().zip(call.interval);
            let overhead = timed.map(|(timeline, interval)| lock(timeline).overhead(work, interval));
            let code = LaunchedCode { cubin: call.cubin, symbol: kernel.symbol, shape: kernel.shape };
            lock(&self.pending).add_launch(code, work, overhead);
        }
    }

    /// `None` for a launch that was not picked.
    fn call_of(&self, kernel: &Execution) -> Option<LaunchCall> {
        if self.is_picking && kernel.graph_node.is_some() {
            let text = "kernels in CUDA graphs were left out, since --launch-skip and --launch-count cannot pick \
                        them; use -k alone";
            lock(&self.pending).report(Problem::new(ProblemKind::Other, text));
            return None;
        }
        let noted = self.calls().take(kernel);
        if noted.is_some() || self.is_picking {
            return noted;
        }
        Some(LaunchCall { cubin: self.tracker.usual_cubin(kernel.symbol), interval: None })
    }
}
