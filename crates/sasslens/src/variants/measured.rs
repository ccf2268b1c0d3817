//! What timing on a GPU adds to a kernel's results.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The launch that was replayed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TunedLaunch {
    /// The GPU that it ran on.
    pub device: String,
}

/// One variant's time on that launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    pub median_ns: f64,
    /// The shipped kernel's time over this one's.
    pub speedup: f64,
    pub speedup_interval: [f64; 2],
}
