//! What timing on a GPU adds to a kernel's results.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The launch that was replayed, and what was learnt from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TunedLaunch {
    /// The GPU that it ran on.
    pub device: Option<String>,
    /// How many launches of the kernel came before it. Null if none was replayed.
    pub launch: Option<u64>,
    /// The kernel's mean time in the recording that ranked it.
    pub recorded_ns: Option<f64>,
    /// The kernel's part of the program's GPU time there, from 0 to 1.
    pub gpu_time_share: Option<f64>,
    /// The shipped kernel's median time in the replay.
    pub shipped_ns: Option<f64>,
    /// How far from 1 a speed-up can be with no change to the code. A gain must lie beyond it.
    pub noise: Option<f64>,
    /// The position in `variants` of the one to keep. Null if nothing helped.
    pub recommended: Option<usize>,
    /// A cap that the patch adds to it, having timed that too. Without one, the compiler may give the edited
    /// source another register count than the variant's.
    pub patch_cap: Option<u16>,
    /// What that variant would do for the program's whole GPU time, if every launch gained like this one.
    pub program_speedup: Option<f64>,
    /// The lines that the best call-free change alters, those that matter most first.
    pub gain_by_line: Vec<LineGain>,
    /// One for each hidden call. Null if they could not be counted.
    pub slow_paths: Option<Vec<SlowPath>>,
    /// Why they could not.
    pub slow_paths_failure: Option<String>,
    /// How many variants were built, and left untimed for lack of time.
    pub untried: usize,
}

/// One variant's time on that launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    pub median_ns: f64,
    /// The shipped kernel's time over this one's.
    pub speedup: f64,
    /// It holds the true speed-up on this launch in about 95% of runs.
    pub speedup_interval: [f64; 2],
    pub rounds: usize,
    /// Whether the whole interval lies beyond the controls' noise.
    pub is_gain: bool,
    pub output: LaunchOutput,
    /// Whether its call-free changes apply only at its `lines`, and not throughout the kernel.
    pub only_some_lines: bool,
}

/// A variant's output on one launch, against the shipped kernel's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LaunchOutput {
    /// All memory is the same, but for the sign and payload of NaNs.
    Equal,
    Differs,
    /// The kernel differs from itself, as with atomics on floats, and the variant adds no NaN.
    Unknown,
}

/// What a change gains at one source line, or at a few neighbours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LineGain {
    pub lines: Vec<SourceLine>,
    /// The speed-up with every line changed but these. Null if there are no others.
    pub speedup_without: Option<f64>,
    /// The speed-up with only these lines changed, and those before them in the list. Null if it was not timed.
    pub speedup_up_to_here: Option<f64>,
    /// That speed-up's part of the time that the recommended variant saves.
    pub gain_up_to_here: Option<f64>,
}

/// A line of source, and the function that it is in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct SourceLine {
    /// The path as the compiler recorded it.
    pub file: String,
    pub line: u32,
    pub function: String,
}

/// How often one hidden call was made in that launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SlowPath {
    /// The offset of the call in the shipped kernel.
    pub offset: u32,
    /// A code such as `div-f64`.
    pub cause: String,
    pub at: Option<SourceLine>,
    /// The warps that got to the operation.
    pub reached: u64,
    /// The warps that made the call. Null for a call under a predicate, which the counters do not heed.
    pub taken: Option<u64>,
}
