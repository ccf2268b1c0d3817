//! Picks launches by their number, and runs the sampler only while picked launches do.
//!
//! The sampler starts and stops at once, not in stream order, so each switch must wait for the GPU. Waiting can
//! harm the program in three ways, which shape this file:
//! - It invalidates a graph capture. So captured launches are left alone, and we wait on events, never on the
//!   whole context.
//! - A collective kernel ends only once its peers are launched, often by the same thread on other GPUs. So the
//!   wait for a picked launch is put off until the next unpicked work in its own context.
//! - A kernel may wait for later work in its own context. So a wait is bounded, and once one has failed, its
//!   context is not waited for again until that work has ended.

use std::collections::{HashMap, HashSet};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cudarc::driver::sys::{CUevent_flags, CUresult, CUstreamCaptureMode};
use sasslens_capture::records::{Problem, ProblemKind};
use sasslens_capture::settings::Settings;

use super::pending::Pending;
use super::samples::SampleCollector;
use crate::driver::{Context, Function, Stream, cu};
use crate::host::{self, lock};
use crate::modules::LoadedCubin;
use crate::subscription::Launch;

const PATIENCE: Duration = Duration::from_secs(3);

pub(super) struct LaunchRanges {
    wanted: std::ops::Range<u64>,
    /// Launches so far. The symbol guards against reused handles.
    counts: Mutex<HashMap<(Function, String), u64>>,
    picked_symbols: Mutex<HashSet<String>>,
    contexts: Mutex<HashMap<Context, Arc<Mutex<Range>>>>,
}

/// The state of sampling in one context.
#[derive(Default)]
struct Range {
    is_open: bool,
    /// Picked launch calls that have not returned.
    launching: u32,
    /// For each stream, the end of the work that the next switch of the sampler must wait for.
    markers: HashMap<Stream, Marker>,
    /// The last wait failed, and its work is still running.
    is_overdue: bool,
}

impl LaunchRanges {
    /// `None` if every launch is wanted.
    pub fn of(settings: &Settings) -> Option<Self> {
        let end = settings.launch_skip.saturating_add(settings.launch_count.unwrap_or(u64::MAX));
        (settings.launch_skip > 0 || settings.launch_count.is_some()).then(|| Self {
            wanted: settings.launch_skip..end,
            counts: Mutex::default(),
            picked_symbols: Mutex::default(),
            contexts: Mutex::default(),
        })
    }

    /// Counts a launch, sets the sampler for it, and tells whether it is picked.
    pub fn before_launch(&self, launch: &Launch, samples: &SampleCollector) -> bool {
        // SAFETY: the program is launching on this stream.
        if unsafe { launch.stream.is_capturing() } {
            return false;
        }
        if !self.wanted.contains(&self.count(launch)) {
            self.before_unpicked_work(launch.context, samples);
            return false;
        }
        lock(&self.picked_symbols).insert(launch.symbol().to_owned());
        let range = self.range(launch.context);
        let mut range = lock(&range);
        range.launching += 1;
        if !range.is_open && samples.is_sampling(launch.context) {
            range.mark(launch.stream);
            range.wait(samples);
            samples.start(launch.context);
            range.is_open = true;
        }
        true
    }

    pub fn after_picked_launch(&self, launch: &Launch) {
        let range = self.range(launch.context);
        let mut range = lock(&range);
        range.launching = range.launching.saturating_sub(1);
        if range.is_open {
            range.mark(launch.stream);
        }
    }

    /// Stops the sampler once the picked launches of this context have ended.
    pub fn before_unpicked_work(&self, context: Context, samples: &SampleCollector) {
        let range = self.range(context);
        // A thread that holds the lock may be waiting for a kernel that needs this very work.
        let Ok(mut range) = range.try_lock() else { return };
        if range.is_open && range.launching == 0 && range.wait(samples) {
            samples.stop(context);
            range.is_open = false;
        }
    }

    /// Its events end with it.
    pub fn end_context(&self, context: Context) {
        lock(&self.contexts).remove(&context);
    }

    pub fn finish(&self, samples: &SampleCollector) {
        let contexts: Vec<_> = lock(&self.contexts).keys().copied().collect();
        for context in contexts {
            self.before_unpicked_work(context, samples);
        }
    }

    /// Leaves out the samples of kernels that only ran beside a picked launch, on another stream.
    pub fn drop_unpicked(&self, samples: &mut Pending, cubins: &[Arc<LoadedCubin>]) {
        let picked = lock(&self.picked_symbols);
        let is_kernel = |symbol: &str| cubins.iter().any(|cubin| cubin.defines_kernel(symbol));
        samples.samples.retain(|code, _| picked.contains(&code.symbol) || !is_kernel(&code.symbol));
    }

    /// How many launches of this kernel came before.
    fn count(&self, launch: &Launch) -> u64 {
        let mut counts = lock(&self.counts);
        let count = counts.entry((launch.function, launch.symbol().to_owned())).or_default();
        *count += 1;
        *count - 1
    }

    fn range(&self, context: Context) -> Arc<Mutex<Range>> {
        lock(&self.contexts).entry(context).or_default().clone()
    }
}

impl Range {
    fn mark(&mut self, stream: Stream) {
        let Some(marker) = self.markers.remove(&stream).or_else(Marker::new) else { return };
        // SAFETY: the event is ours, and the program is launching on the stream.
        let _ = unsafe { cu!(cuEventRecord(marker.0 as _, stream.raw())) };
        self.markers.insert(stream, marker);
    }

    /// Tells whether all the marked work has ended.
    fn wait(&mut self, samples: &SampleCollector) -> bool {
        let patience = if self.is_overdue { Duration::ZERO } else { PATIENCE };
        let has_ended = allowed_during_capture(|| {
            host::wait_until(patience, || self.markers.values().all(Marker::is_reached))
        });
        if has_ended {
            for (_, marker) in self.markers.drain() {
                // SAFETY: the event is ours, and this is its last use.
                let _ = unsafe { cu!(cuEventDestroy_v2(marker.0 as _)) };
            }
        } else if !self.is_overdue {
            let text = format!(
                "a kernel was still running after {} s, and the program was let go on, so the samples of picked \
                 launches may include those of the launches beside them",
                PATIENCE.as_secs()
            );
            samples.report(Problem::new(ProblemKind::Other, text));
        }
        self.is_overdue = !has_ended;
        has_ended
    }
}

/// A `CUevent`. Unlike the program's stream, it cannot be destroyed behind our back.
struct Marker(usize);

impl Marker {
    fn new() -> Option<Self> {
        let mut event = null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { cu!(cuEventCreate(&mut event, CUevent_flags::CU_EVENT_DISABLE_TIMING as u32)) }.ok()?;
        Some(Self(event as usize))
    }

    /// After a failed kernel there is nothing left to wait for.
    fn is_reached(&self) -> bool {
        // SAFETY: the event is ours.
        !unsafe { cu!(cuEventQuery(self.0 as _)) }
            .is_err_and(|error| error.is(CUresult::CUDA_ERROR_NOT_READY))
    }
}

/// In the default mode, even a query invalidates a capture that is under way on another stream.
fn allowed_during_capture<T>(work: impl FnOnce() -> T) -> T {
    let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the pointer is to a local.
    let mut exchange = || _ = unsafe { cu!(cuThreadExchangeStreamCaptureMode(&mut mode)) };
    exchange();
    let result = work();
    exchange();
    result
}
