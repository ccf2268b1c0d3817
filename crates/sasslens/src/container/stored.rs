//! A cubin as it is stored, perhaps compressed.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::extent::Extent;
use crate::error::Malformed;
use crate::limits;
use crate::model::{Arch, TritonMetadata};

/// A cubin that has been found but not yet read.
#[derive(Clone)]
pub struct StoredCubin {
    /// The file that holds it, such as `libfoo.a(bar.o)`.
    pub origin: Arc<str>,
    /// What its fatbin entry says, which is the only record of an `f` suffix in a library.
    pub arch: Option<Arch>,
    pub triton: Option<TritonMetadata>,
    pub(crate) payload: Payload,
    /// The PTX in the same fatbin that it can have been assembled from.
    pub(crate) ptx: Option<Payload>,
}

/// The stored form of a cubin or of PTX.
#[derive(Clone)]
pub(crate) struct Payload {
    pub extent: Extent,
    pub compression: Compression,
    /// Its place in the unpacked bytes, where `nvcc --concat` has packed several as one.
    pub member: Option<Range<usize>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Compression {
    None,
    Lz4 { size: u64 },
    Zstd { size: u64 },
}

impl StoredCubin {
    pub(crate) fn plain(origin: Arc<str>, extent: Extent) -> Self {
        Self::new(origin, Payload { extent, compression: Compression::None, member: None })
    }

    pub(crate) fn new(origin: Arc<str>, payload: Payload) -> Self {
        Self { origin, arch: None, triton: None, payload, ptx: None }
    }

    /// The bytes that unpacking it takes.
    pub fn size(&self) -> u64 {
        self.payload.unpacked_size()
    }

    /// Reads and decompresses it.
    pub fn unpack(&self) -> Result<Bytes, Malformed> {
        self.payload.unpack()
    }
}

impl Payload {
    fn unpacked_size(&self) -> u64 {
        match self.compression {
            Compression::None => self.extent.len(),
            Compression::Lz4 { size } | Compression::Zstd { size } => size,
        }
    }

    pub fn unpack(&self) -> Result<Bytes, Malformed> {
        let size = self.unpacked_size().max(self.extent.len());
        if size > limits::CUBIN_BYTES {
            return Err(Malformed::over_limit(format_args!("a cubin of {size} bytes"), limits::CUBIN_BYTES));
        }
        let stored = self.extent.read()?;
        let whole = match self.compression {
            Compression::None => stored,
            Compression::Lz4 { size } => {
                lz4_flex::block::decompress(&stored, size as usize).map_err(undecodable)?.into()
            }
            Compression::Zstd { size } => {
                zstd::bulk::decompress(&stored, size as usize).map_err(undecodable)?.into()
            }
        };
        match &self.member {
            None => Ok(whole),
            Some(member) if member.end <= whole.len() => Ok(whole.slice(member.clone())),
            Some(_) => Err(Malformed::new("a concatenated cubin lies outside its fatbin entry")),
        }
    }
}

fn undecodable(fault: impl std::fmt::Display) -> Malformed {
    Malformed::new(format!("a cubin does not decompress: {fault}"))
}

pub(super) fn is_cubin(start: &[u8]) -> bool {
    const CUDA_MACHINE: [u8; 2] = 190u16.to_le_bytes();
    start.starts_with(&object::elf::ELFMAG) && start.get(18..20) == Some(&CUDA_MACHINE)
}
