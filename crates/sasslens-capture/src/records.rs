//! What a capture holds, as protobuf messages. docs/capture-format.md describes them.
//!
//! A tag is never reused or given another meaning. Readers skip the tags that they do not know.

use prost::{Enumeration, Message, Oneof};

#[derive(Clone, PartialEq, Message)]
pub struct Record {
    /// `None` for a kind of record that a later release added.
    #[prost(oneof = "Entry", tags = "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12")]
    pub entry: Option<Entry>,
}

/// Cubins, kernels and reasons are numbered from 0 in order of appearance, before their first use.
#[derive(Clone, PartialEq, Oneof)]
pub enum Entry {
    #[prost(message, tag = "1")]
    Process(Process),
    #[prost(message, tag = "2")]
    Device(Device),
    /// Empty for the code that the recorder could not trace to a cubin.
    #[prost(bytes, tag = "3")]
    Cubin(Vec<u8>),
    #[prost(message, tag = "4")]
    Kernel(Kernel),
    /// The full name of a sampling counter.
    #[prost(string, tag = "5")]
    Reason(String),
    #[prost(message, tag = "6")]
    Samples(Samples),
    #[prost(message, boxed, tag = "7")]
    Launches(Box<Launches>),
    #[prost(message, tag = "8")]
    Loss(Loss),
    #[prost(message, tag = "9")]
    Problem(Problem),
    /// The process ended in order. A capture without this is partial.
    #[prost(message, tag = "10")]
    End(()),
    #[prost(message, tag = "11")]
    Source(Source),
    #[prost(message, tag = "12")]
    TritonMetadata(TritonMetadata),
}

#[derive(Clone, PartialEq, Message)]
pub struct Process {
    #[prost(string, optional, tag = "1")]
    pub host: Option<String>,
    #[prost(uint32, optional, tag = "2")]
    pub rank: Option<u32>,
    /// In clock cycles.
    #[prost(uint64, optional, tag = "3")]
    pub sampling_period: Option<u64>,
    /// A random number that the captures of one `sasslens record` share.
    #[prost(fixed64, optional, tag = "4")]
    pub run: Option<u64>,
}

/// Replaces an earlier record with the same ordinal.
#[derive(Clone, PartialEq, Message)]
pub struct Device {
    #[prost(uint32, tag = "1")]
    pub ordinal: u32,
    #[prost(string, tag = "2")]
    pub name: String,
    /// 90 for Hopper.
    #[prost(uint32, optional, tag = "3")]
    pub compute_capability: Option<u32>,
    #[prost(uint32, optional, tag = "4")]
    pub multiprocessors: Option<u32>,
    #[prost(uint32, optional, tag = "5")]
    pub lowest_clock_mhz: Option<u32>,
    #[prost(uint32, optional, tag = "6")]
    pub highest_clock_mhz: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Kernel {
    #[prost(uint32, tag = "1")]
    pub cubin: u32,
    #[prost(string, tag = "2")]
    pub symbol: String,
}

/// Samples since the last such record, as three columns of equal length.
#[derive(Clone, PartialEq, Message)]
pub struct Samples {
    #[prost(uint32, tag = "1")]
    pub kernel: u32,
    #[prost(uint32, repeated, tag = "2")]
    pub offsets: Vec<u32>,
    #[prost(uint32, repeated, tag = "3")]
    pub reasons: Vec<u32>,
    #[prost(uint64, repeated, tag = "4")]
    pub counts: Vec<u64>,
}

/// Launches of one shape since the last such record.
#[derive(Clone, PartialEq, Message)]
pub struct Launches {
    #[prost(uint32, tag = "1")]
    pub kernel: u32,
    #[prost(uint32, repeated, tag = "2")]
    pub block: Vec<u32>,
    #[prost(uint32, repeated, tag = "3")]
    pub grid: Vec<u32>,
    #[prost(uint32, tag = "4")]
    pub static_shared_bytes: u32,
    #[prost(uint32, tag = "5")]
    pub dynamic_shared_bytes: u32,
    #[prost(message, optional, tag = "6")]
    pub execution: Option<Intervals>,
    #[prost(message, optional, tag = "7")]
    pub call: Option<Intervals>,
    #[prost(message, optional, tag = "8")]
    pub waiting: Option<Intervals>,
    #[prost(message, optional, tag = "9")]
    pub latency: Option<Intervals>,
    /// Launches that are not in `execution`, since the GPU never told when they ended.
    #[prost(uint64, tag = "10")]
    pub untimed: u64,
    /// When the last of these launches started, in nanoseconds on a clock of this process.
    #[prost(uint64, optional, tag = "11")]
    pub last_start_ns: Option<u64>,
    /// How many of these launches were nodes of a CUDA graph.
    #[prost(uint64, tag = "12")]
    pub in_graphs: u64,
}

/// Exact lengths of time and how often each was seen, as two columns of equal length.
#[derive(Clone, PartialEq, Message)]
pub struct Intervals {
    #[prost(uint64, repeated, tag = "1")]
    pub nanoseconds: Vec<u64>,
    #[prost(uint64, repeated, tag = "2")]
    pub counts: Vec<u64>,
}

/// What went missing since the last such record.
#[derive(Clone, PartialEq, Message)]
pub struct Loss {
    #[prost(uint64, tag = "1")]
    pub samples: u64,
    #[prost(uint64, tag = "2")]
    pub launches: u64,
    /// Samples in the driver's own code, for which CUPTI gives no address.
    #[prost(uint64, tag = "3")]
    pub in_driver: u64,
    /// All samples that the GPU took, against which those are judged.
    #[prost(uint64, tag = "4")]
    pub taken: u64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Problem {
    #[prost(enumeration = "ProblemKind", tag = "1")]
    pub kind: i32,
    /// Stands in for a kind that the reader does not know.
    #[prost(string, tag = "2")]
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum ProblemKind {
    Other = 0,
    SamplerDenied = 1,
    SamplerBusy = 2,
    BufferFull = 3,
}

impl Problem {
    pub fn new(kind: ProblemKind, text: impl Into<String>) -> Self {
        Self { kind: kind.into(), text: text.into() }
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Source {
    /// As the line table spells it.
    #[prost(string, tag = "1")]
    pub path: String,
    #[prost(bytes, tag = "2")]
    pub bytes: Vec<u8>,
}

/// Fields of the .json that lay beside a cubin in Triton's cache.
#[derive(Clone, PartialEq, Message)]
pub struct TritonMetadata {
    #[prost(uint32, tag = "1")]
    pub cubin: u32,
    #[prost(bytes, tag = "2")]
    pub json: Vec<u8>,
}
