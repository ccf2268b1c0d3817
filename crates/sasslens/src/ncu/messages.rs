//! The protobuf fields of a report that we read. All others are skipped.

use prost::Message;
use prost::bytes::Bytes;

/// Precedes a payload of length-prefixed messages: modules first, then launches, then other results.
#[derive(Message)]
pub(super) struct BlockHeader {
    #[prost(uint32, tag = "1")]
    pub modules: u32,
    #[prost(uint32, tag = "2")]
    pub launches: u32,
    #[prost(message, optional, tag = "4")]
    pub names: Option<Names>,
    #[prost(uint32, tag = "5")]
    pub payload_bytes: u32,
    #[prost(message, optional, tag = "6")]
    pub process: Option<Process>,
    #[prost(uint32, tag = "7")]
    pub ranges: u32,
    #[prost(uint32, tag = "8")]
    pub command_lists: u32,
    #[prost(uint32, tag = "9")]
    pub graphs: u32,
}

/// The names of metrics, which refer to them by position.
#[derive(Message)]
pub(super) struct Names {
    #[prost(string, repeated, tag = "1")]
    pub names: Vec<String>,
}

#[derive(Message)]
pub(super) struct Process {
    #[prost(uint32, tag = "1")]
    pub id: u32,
}

#[derive(Message)]
pub(super) struct Module {
    /// Unique within a process. A launch holds a module with nothing else set.
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(bytes, tag = "4")]
    pub cubin: Vec<u8>,
    #[prost(message, optional, tag = "8")]
    pub sources: Option<Sources>,
    #[prost(message, optional, tag = "9")]
    pub placement: Option<Placement>,
}

#[derive(Message)]
pub(super) struct Sources {
    #[prost(message, repeated, tag = "1")]
    pub files: Vec<Source>,
}

/// Both are declared as text, but a user's file need not be UTF-8.
#[derive(Message)]
pub(super) struct Source {
    #[prost(bytes, tag = "1")]
    pub path: Vec<u8>,
    #[prost(bytes, optional, tag = "2")]
    pub text: Option<Vec<u8>>,
}

/// Where a module's functions were in the GPU's memory.
#[derive(Message)]
pub(super) struct Placement {
    #[prost(message, repeated, tag = "1")]
    pub functions: Vec<PlacedFunction>,
}

#[derive(Message)]
pub(super) struct PlacedFunction {
    #[prost(string, tag = "1")]
    pub symbol: String,
    #[prost(uint64, tag = "2")]
    pub address: u64,
}

#[derive(Message)]
pub(super) struct Launch {
    #[prost(string, tag = "5")]
    pub symbol: String,
    #[prost(message, optional, tag = "10")]
    pub grid: Option<Extent>,
    #[prost(message, optional, tag = "11")]
    pub block: Option<Extent>,
    /// Each is a [`Metric`]. Most are of no use here, so they are decoded only once their name is known.
    #[prost(bytes = "bytes", repeated, tag = "13")]
    pub metrics: Vec<Bytes>,
    #[prost(message, optional, tag = "15")]
    pub module: Option<Module>,
    #[prost(message, optional, tag = "25")]
    pub clocks: Option<Clocks>,
}

#[derive(Message)]
pub(super) struct Extent {
    #[prost(uint32, tag = "1")]
    pub x: u32,
    #[prost(uint32, tag = "2")]
    pub y: u32,
    #[prost(uint32, tag = "3")]
    pub z: u32,
}

#[derive(Message)]
pub(super) struct Clocks {
    #[prost(bool, tag = "2")]
    pub were_locked: bool,
}

/// The first field of a [`Metric`].
#[derive(Message)]
pub(super) struct MetricName {
    #[prost(uint32, tag = "1")]
    pub position: u32,
}

#[derive(Message)]
pub(super) struct Metric {
    #[prost(message, optional, tag = "2")]
    pub total: Option<Value>,
    #[prost(message, repeated, tag = "3")]
    pub parts: Vec<Part>,
}

/// A metric's value for one instance, such as the instruction at an address.
#[derive(Message)]
pub(super) struct Part {
    #[prost(message, optional, tag = "1")]
    pub instance: Option<Value>,
    #[prost(message, optional, tag = "2")]
    pub value: Option<Value>,
}

#[derive(Message)]
pub(super) struct Value {
    #[prost(string, optional, tag = "1")]
    pub text: Option<String>,
    #[prost(float, optional, tag = "2")]
    single: Option<f32>,
    #[prost(double, optional, tag = "3")]
    double: Option<f64>,
    #[prost(uint32, optional, tag = "4")]
    narrow: Option<u32>,
    #[prost(uint64, optional, tag = "5")]
    wide: Option<u64>,
}

impl Value {
    /// As a whole number, however it was stored.
    pub fn number(&self) -> Option<u64> {
        let real = self.double.or(self.single.map(f64::from)).filter(|real| *real >= 0.0);
        self.wide.or(self.narrow.map(u64::from)).or(real.map(|real| real.round() as u64))
    }
}

impl Extent {
    pub fn sizes(&self) -> [u32; 3] {
        [self.x, self.y, self.z]
    }
}
