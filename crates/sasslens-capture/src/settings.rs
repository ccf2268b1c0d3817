//! What the launcher and the injected library tell each other, through files in the library's private folder.
//!
//! One environment variable names the library, so that is all that a cluster's launcher must pass on.

use std::fs::Metadata;
use std::time::UNIX_EPOCH;

use prost::Message;

/// About 4 million samples for each second that an H100 is busy, a third of what CUPTI can decode.
pub const DEFAULT_PERIOD: u32 = 16;

pub const LIBRARY_VARIABLE: &str = "CUDA_INJECTION64_PATH";
/// Holds the encoded [`Settings`].
pub const SETTINGS_FILE: &str = "settings";
/// Holds an empty file for each capture, under the capture's name. Creating it claims that name.
pub const CLAIMS_FOLDER: &str = "claims";
/// Created by each process that initializes CUDA.
pub const STARTED_FILE: &str = "started";
/// Created by each process that could not be recorded, and has said why.
pub const FAILED_FILE: &str = "failed";

/// Holds the paths of the folders in which processes would have Triton keep its kernels, each ended by a zero.
pub const TRITON_CACHES_FILE: &str = "triton-caches";

/// Paths are absolute, and held as their bytes.
#[derive(Clone, PartialEq, Message)]
pub struct Settings {
    #[prost(bytes, tag = "1")]
    pub output: Vec<u8>,
    /// The base 2 logarithm of the cycles between samples.
    #[prost(uint32, tag = "2")]
    pub period: u32,
    /// A random number that the captures of this run carry.
    #[prost(fixed64, tag = "3")]
    pub run: u64,
    #[prost(uint64, tag = "4")]
    pub launch_skip: u64,
    #[prost(uint64, optional, tag = "5")]
    pub launch_count: Option<u64>,
    #[prost(bool, tag = "6")]
    pub launch_overhead: bool,
    /// The user's choice of CUPTI, which is the only one tried.
    #[prost(bytes, optional, tag = "7")]
    pub cupti: Option<Vec<u8>>,
    /// Where to look, in order, if the program has not loaded a CUPTI of its own.
    #[prost(bytes, repeated, tag = "8")]
    pub cupti_folders: Vec<Vec<u8>>,
    /// When the run began, as the [`modified_ns`] of a new file beside the output: file servers keep their own time.
    #[prost(uint64, tag = "9")]
    pub began_ns: u64,
    /// If set, launches are replayed, and nothing is recorded.
    #[prost(message, optional, tag = "20")]
    pub replay: Option<crate::replay::ReplaySettings>,
}

/// When a file was last written, in nanoseconds since 1970.
pub fn modified_ns(file: &Metadata) -> u64 {
    let since = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since.map_or(0, |since| since.as_nanos() as u64)
}
