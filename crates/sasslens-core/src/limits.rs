//! Sizes past which an input is refused. Each is well above what real libraries need.

/// One cubin after decompression. NCCL's largest has 160 MB.
pub const CUBIN_BYTES: u64 = 1 << 30;
/// One file unpacked from a wheel. cuBLASLt has about 500 MB.
pub const ARCHIVE_MEMBER_BYTES: u64 = 4 << 30;
/// Archives inside archives.
pub const ARCHIVE_NESTING: usize = 4;
/// Frames at one instruction. CUB reaches 54.
pub const INLINE_DEPTH: usize = 512;
/// A symbol or a path.
pub const NAME_BYTES: usize = 64 << 10;
/// A source file.
pub const SOURCE_BYTES: u64 = 16 << 20;
/// One frame of a capture or one message of a report, after decompression. It may hold a cubin.
pub const RECORDING_PART_BYTES: u64 = CUBIN_BYTES + (1 << 20);
/// The cubins, sources and names that one recording makes us keep.
pub const RECORDING_BYTES: u64 = 4 << 30;
/// How many times its own size a compressed report may unpack to. Repetitive ones reach 170.
pub const REPORT_COMPRESSION: u64 = 5000;
/// A `sasslens.toml`.
pub const CONFIG_BYTES: u64 = 1 << 20;
/// A baseline.
pub const BASELINE_BYTES: u64 = 512 << 20;
