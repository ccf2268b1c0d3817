//! What the compiler says that a function needs, and who the compiler was.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FunctionKind {
    Kernel,
    /// A device function with a section of its own, as under `-rdc`.
    Function,
}

/// Local memory for each thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stack {
    Bytes(u32),
    /// Recursion: no size is enough for every input.
    Unbounded,
    #[default]
    Unknown,
}

impl Stack {
    pub fn bytes(self) -> Option<u32> {
        match self {
            Self::Bytes(bytes) => Some(bytes),
            Self::Unbounded | Self::Unknown => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// Registers allocated to each thread.
    pub registers: Option<u16>,
    /// The cap from launch bounds, `__maxnreg__` or `-maxrregcount`.
    pub register_cap: Option<u16>,
    /// Callees included, once linked.
    pub stack: Stack,
    /// Static shared memory, without the part that the system reserves.
    pub shared_bytes: u32,
    /// The largest or the required block size, from launch bounds.
    pub block_threads: Option<u32>,
    pub barriers: u8,
    /// What a block takes of a multiprocessor's 128 shares of tensor memory, with `tcgen05.alloc`.
    pub tensor_memory_shares: u8,
}

/// The compiler that wrote a cubin.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Toolchain {
    /// Such as `13.0.88`, or `12.6` where the cubin records no more.
    pub version: Option<String>,
    /// The options given to ptxas.
    pub options: Option<String>,
}
