//! A cubin as it is stored, perhaps compressed.

use bytes::Bytes;

use crate::error::Malformed;
use crate::limits;
use crate::model::Arch;

/// A cubin that has been found but not yet opened.
#[derive(Clone)]
pub struct PackedCubin {
    /// The file that holds it, such as `libfoo.a(bar.o)`.
    pub origin: String,
    /// What the fatbin entry says, which is the only record of an `f` suffix in a library.
    pub arch: Option<Arch>,
    pub payload: Bytes,
    pub(super) compression: Compression,
}

#[derive(Clone, Copy)]
pub(super) enum Compression {
    None,
    Lz4 { size: u64 },
    Zstd { size: u64 },
}

impl PackedCubin {
    pub fn plain(origin: &str, payload: Bytes) -> Self {
        Self { origin: origin.to_owned(), arch: None, payload, compression: Compression::None }
    }

    /// Its size once unpacked.
    pub fn size(&self) -> u64 {
        match self.compression {
            Compression::None => self.payload.len() as u64,
            Compression::Lz4 { size } | Compression::Zstd { size } => size,
        }
    }

    pub fn unpack(&self) -> Result<Bytes, Malformed> {
        if self.size() > limits::CUBIN_BYTES {
            let (size, limit) = (self.size(), limits::CUBIN_BYTES);
            return Err(Malformed::new(format!("a cubin of {size} bytes is over the limit of {limit}")));
        }
        let size = self.size() as usize;
        let unpacked = match self.compression {
            Compression::None => return Ok(self.payload.clone()),
            Compression::Lz4 { .. } => {
                lz4_flex::block::decompress(&self.payload, size).map_err(Malformed::new)
            }
            Compression::Zstd { .. } => zstd::bulk::decompress(&self.payload, size).map_err(Malformed::new),
        };
        unpacked
            .map(Bytes::from)
            .map_err(|fault| Malformed::new(format!("a cubin does not decompress: {fault}")))
    }
}

pub(super) fn is_cubin(start: &[u8]) -> bool {
    const CUDA_MACHINE: [u8; 2] = 190u16.to_le_bytes();
    start.starts_with(&object::elf::ELFMAG) && start.get(18..20) == Some(&CUDA_MACHINE)
}
