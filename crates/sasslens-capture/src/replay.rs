//! What `sasslens tune` and the injected library say to each other while a launch is replayed.
//!
//! When the program reaches a [`Target`]'s launch, the library connects to the launcher's socket and sends an
//! [`Offer`]. It then answers each [`Request`] with one [`Reply`] until the launcher hangs up, restores the
//! program's memory, and lets the launch go ahead. Both sides come from one build, so nothing here is stored.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::path::Path;

use prost::{Enumeration, Message, Oneof};

/// The number of the program's own kernel. Loaded variants are numbered from 1.
pub const ORIGINAL: u32 = 0;

#[derive(Clone, PartialEq, Message)]
pub struct ReplaySettings {
    #[prost(message, repeated, tag = "1")]
    pub targets: Vec<Target>,
    /// How long to wait for the GPU to become idle, and for a kernel beyond its usual time.
    #[prost(uint64, tag = "2")]
    pub timeout_ms: u64,
    /// How much longer the work that the program has queued may take: its whole recorded GPU time.
    #[prost(uint64, tag = "3")]
    pub queued_work_ns: u64,
}

/// A kernel of which one launch is to be replayed.
#[derive(Clone, PartialEq, Message)]
pub struct Target {
    #[prost(string, tag = "1")]
    pub symbol: String,
    /// Tells namesakes apart: the [`cubin_hash`] of the one that is meant.
    #[prost(uint64, optional, tag = "2")]
    pub cubin_hash: Option<u64>,
    /// Only launches with this grid count. Empty for any.
    #[prost(uint32, repeated, tag = "3")]
    pub grid: Vec<u32>,
    #[prost(uint64, tag = "4")]
    pub launch_skip: u64,
    /// Its longest recorded launch.
    #[prost(uint64, tag = "5")]
    pub longest_ns: u64,
}

pub fn cubin_hash(cubin: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(cubin)
}

/// The launch at which the program is waiting.
#[derive(Clone, PartialEq, Message)]
pub struct Offer {
    /// An index into [`ReplaySettings::targets`].
    #[prost(uint32, tag = "1")]
    pub target: u32,
    #[prost(uint32, tag = "2")]
    pub process: u32,
    /// How many of the target's launches came before it.
    #[prost(uint64, tag = "3")]
    pub launch: u64,
    #[prost(bytes, tag = "4")]
    pub cubin: Vec<u8>,

    /// Set if the launch cannot be replayed. No request is awaited then.
    #[prost(message, optional, tag = "8")]
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Request {
    #[prost(oneof = "Step", tags = "1, 2, 3, 4, 5")]
    pub step: Option<Step>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum Step {
    /// Stops the program and copies its memory. It comes first, and gives [`Answer::Done`].
    #[prost(message, tag = "1")]
    Begin(Begin),
    /// Loads a cubin with the same kernel, and gives [`Answer::Loaded`].
    #[prost(message, tag = "2")]
    Load(Load),
    /// Launches a kernel once and looks at all memory. Gives [`Answer::Checked`].
    #[prost(message, tag = "3")]
    Check(Check),
    /// Launches these kernels in order, each on the same input. Gives [`Answer::Timed`].
    #[prost(message, tag = "4")]
    Time(Numbers),
    /// Counts the executions of the kernel's instructions, in this copy of its cubin. Gives [`Answer::Counted`].
    #[prost(bytes, tag = "5")]
    Count(Vec<u8>),
}

#[derive(Clone, PartialEq, Message)]
pub struct Begin {
    /// The `__device__`, `__managed__` and `__constant__` variables that the kernel uses.
    #[prost(string, repeated, tag = "1")]
    pub used_variables: Vec<String>,
    /// The other variables of its module, which need not exist.
    #[prost(string, repeated, tag = "3")]
    pub other_variables: Vec<String>,
    /// Whether the kernel has a loop that waits for a value in memory to change.
    #[prost(bool, tag = "2")]
    pub polls_memory: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Load {
    #[prost(bytes, tag = "1")]
    pub cubin: Vec<u8>,
    #[prost(string, tag = "2")]
    pub symbol: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Check {
    #[prost(uint32, tag = "1")]
    pub kernel: u32,
    /// Whether this launch's output is the one that later launches are compared with.
    #[prost(bool, tag = "2")]
    pub is_reference: bool,
    /// A 32-bit variable of the kernel's module to read afterwards.
    #[prost(string, optional, tag = "3")]
    pub flag: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Numbers {
    #[prost(uint64, repeated, tag = "1")]
    pub values: Vec<u64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Reply {
    #[prost(oneof = "Answer", tags = "1, 2, 3, 4, 5, 6, 7, 8")]
    pub answer: Option<Answer>,
}

/// Unless it tells of a crash, the program's memory is as it was before the step.
#[derive(Clone, PartialEq, Oneof)]
pub enum Answer {
    #[prost(message, tag = "1")]
    Done(()),
    #[prost(uint32, tag = "2")]
    Loaded(u32),
    #[prost(message, tag = "3")]
    Checked(Checked),
    /// Nanoseconds for each launch.
    #[prost(message, tag = "4")]
    Timed(Numbers),
    #[prost(message, tag = "5")]
    Counted(Executions),
    /// This step failed, for this reason. Others may still work.
    #[prost(string, tag = "6")]
    Refused(String),
    /// The replay is over, and the program goes on unharmed.
    #[prost(message, tag = "7")]
    Declined(Obstacle),
    /// The replay is over, and the program cannot go on.
    #[prost(message, tag = "8")]
    Crashed(Crash),
}

/// One launch's output against the reference, in words of 8 bytes.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Checked {
    #[prost(uint64, tag = "1")]
    pub nanoseconds: u64,
    #[prost(uint64, tag = "2")]
    pub differing_words: u64,
    /// The differing words that hold a NaN where the reference has none.
    #[prost(uint64, tag = "3")]
    pub new_nans: u64,
    #[prost(bool, tag = "4")]
    pub is_flag_set: bool,
}

/// How many warps executed the instruction at each offset, as two columns of equal length.
#[derive(Clone, PartialEq, Message)]
pub struct Executions {
    #[prost(uint32, repeated, tag = "1")]
    pub offsets: Vec<u32>,
    #[prost(uint64, repeated, tag = "2")]
    pub warps: Vec<u64>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Crash {
    #[prost(uint32, tag = "1")]
    pub kernel: u32,
    /// The driver's name for the fault. `None` if the kernel never ended.
    #[prost(string, optional, tag = "2")]
    pub fault: Option<String>,
}

/// Why a launch cannot be replayed without risk to the program.
#[derive(Clone, PartialEq, Message)]
pub struct Obstacle {
    #[prost(enumeration = "ObstacleKind", tag = "1")]
    pub kind: i32,
    /// What the kind's description names.
    #[prost(string, tag = "2")]
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum ObstacleKind {
    /// The detail is the failure of a call to the driver.
    Driver = 0,
    /// A stream is being captured into a graph.
    GraphCapture = 1,
    /// Earlier work did not end in time, perhaps because it waits for this launch.
    GpuBusy = 2,
    /// Another host thread runs, and the kernel uses memory that it could write.
    HostThreads = 3,
    /// The kernel can reach memory that another GPU or process uses.
    SharedMemory = 4,
    /// The kernel may wait for the host to write to memory.
    WaitsForHost = 5,
    /// A parameter points into ordinary host memory, whose extent is unknown.
    PageableMemory = 6,
    /// The program has code that calls `malloc` on the device, whose heap cannot be copied.
    DeviceHeap = 7,
    /// The detail is the size of the copy that did not fit.
    OutOfMemory = 8,
    /// The detail names a variable whose address the driver does not tell.
    HiddenVariable = 9,
    UnknownCubin = 10,
}

impl Obstacle {
    pub fn with(kind: ObstacleKind, detail: impl ToString) -> Self {
        Self { kind: kind.into(), detail: detail.to_string() }
    }
}

impl From<ObstacleKind> for Obstacle {
    fn from(kind: ObstacleKind) -> Self {
        Self::with(kind, "")
    }
}

/// Calls `open` with the address of the socket in this folder.
///
/// An address holds only 107 bytes, so it names the folder by a file descriptor.
pub fn at_socket<T>(folder: &Path, open: impl FnOnce(String) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(folder)?;
    open(format!("/proc/self/fd/{}/socket", folder.as_raw_fd()))
}

pub fn send(mut stream: impl Write, message: &impl Message) -> io::Result<()> {
    let bytes = message.encode_to_vec();
    stream.write_all(&[&(bytes.len() as u64).to_le_bytes()[..], &bytes].concat())
}

pub fn receive<M: Message + Default>(mut stream: impl Read) -> io::Result<M> {
    let mut length = [0; 8];
    stream.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut bytes = Vec::new();
    if (stream.take(length).read_to_end(&mut bytes)? as u64) < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    M::decode(bytes.as_slice()).map_err(io::Error::other)
}
