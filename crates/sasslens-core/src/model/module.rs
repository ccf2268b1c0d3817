//! The cubin that a function is in.

use std::fmt;
use std::ops::Range;

use bytes::Bytes;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Arch, CubinId, Lazy, Toolchain};

/// One cubin.
pub struct Module {
    pub id: CubinId,
    /// The file that holds it.
    pub origin: String,
    pub arch: Arch,
    /// False for an `-rdc` object, whose figures the linker may still raise.
    pub linked: bool,
    pub toolchain: Toolchain,
    pub triton: Option<TritonMetadata>,
    /// Empty for a kernel that a recording names without holding its code.
    pub bytes: Bytes,
    /// The newest PTX for its architecture in the same fatbin. Only `-lineinfo` puts PTX in the cubin itself.
    pub fatbin_ptx: Lazy<Option<String>>,
    /// For each kernel, by symbol: the bytes of its parameters in constant bank 0.
    pub parameters: Lazy<FxHashMap<String, Vec<Range<u32>>>>,
    /// For each code section, in order: the width of the PTX result that each instruction was made for.
    pub ptx_widths: Lazy<Vec<Vec<Option<u8>>>>,
    /// The same for the line of that PTX instruction. All the SASS of one division has one line.
    pub ptx_lines: Lazy<Vec<Vec<Option<u32>>>>,
}

/// How Triton launches one configuration of a kernel. The cubin does not say.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct TritonMetadata {
    pub num_warps: u32,
    pub num_stages: u32,
    /// Bytes of dynamic shared memory.
    pub shared: u32,
}

/// Such as `num_warps=4 num_stages=3 shared=98304`.
impl fmt::Display for TritonMetadata {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "num_warps={} num_stages={} shared={}", self.num_warps, self.num_stages, self.shared)
    }
}
