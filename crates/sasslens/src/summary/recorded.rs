//! What recordings say about one function.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Durations, ProcessShare, Samples, SassFunction, Stalls};

/// A function's samples and times, over all recordings.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct RecordedSummary {
    /// Null if the recording has timings only.
    pub samples: Option<u64>,
    /// The part of `samples` that fell in separately compiled callees, which have rows of their own too.
    pub samples_in_callees: Option<u64>,
    /// Samples by stall reason.
    #[schemars(with = "BTreeMap<String, u64>")]
    pub stalls: Stalls,
    /// The mean live count over the samples.
    pub weighted_live: Option<f64>,
    /// How often it was launched.
    pub launches: u64,
    /// Execution on the GPU.
    pub time: Option<Timing>,
    /// The host's time in the launch call.
    pub launch_call: Option<Timing>,
    /// From the launch call until the GPU had finished earlier work.
    pub launch_waiting: Option<Timing>,
    /// From then until the kernel started.
    pub launch_latency: Option<Timing>,
    /// One for each recording that has it.
    pub processes: Vec<ProcessSummary>,
}

/// One function in one recording.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ProcessSummary {
    /// Such as `rank 3 on node7`.
    pub process: String,
    /// Null if that recording has timings only.
    pub samples: Option<u64>,
    /// Execution on the GPU.
    pub time: Option<Timing>,
}

/// Statistics of some time intervals. The median is within 0.2%, and the others are exact.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Timing {
    pub count: u64,
    pub total_ns: u64,
    pub mean_ns: f64,
    pub median_ns: u64,
    pub min_ns: u64,
    pub max_ns: u64,
    pub deviation_ns: f64,
}

impl RecordedSummary {
    pub(super) fn of(function: &SassFunction, samples: &Samples) -> Self {
        let overhead = samples.recorded.overhead.as_ref();
        let process = |share: &ProcessShare| ProcessSummary {
            process: share.process.clone(),
            samples: share.samples,
            time: Timing::of(&share.durations),
        };
        Self {
            samples: function.sampled().map(Samples::count),
            samples_in_callees: function.sampled().map(|samples| samples.in_other_functions.total()),
            stalls: samples.total.clone(),
            weighted_live: function.weighted_live(),
            launches: samples.recorded.launches,
            time: Timing::of(&samples.recorded.durations),
            launch_call: overhead.and_then(|overhead| Timing::of(&overhead.call)),
            launch_waiting: overhead.and_then(|overhead| Timing::of(&overhead.waiting)),
            launch_latency: overhead.and_then(|overhead| Timing::of(&overhead.latency)),
            processes: samples.processes.iter().map(process).collect(),
        }
    }
}

impl Timing {
    pub(crate) fn of(durations: &Durations) -> Option<Self> {
        Some(Self {
            count: durations.count(),
            total_ns: durations.total()?,
            mean_ns: durations.mean()?,
            median_ns: durations.median()?,
            min_ns: durations.min()?,
            max_ns: durations.max()?,
            deviation_ns: durations.deviation()?,
        })
    }
}
