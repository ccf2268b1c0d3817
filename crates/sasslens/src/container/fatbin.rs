//! Fatbins: a header, then one entry for each cubin, PTX module or LTO module.

use bytes::Bytes;
use object::{LittleEndian as Le, Pod, ReadRef, U16, U32, U64};

use super::Contents;
use super::packed::{Compression, PackedCubin};
use crate::error::Malformed;
use crate::model::{Arch, ArchSuffix};

/// The magic number, version 1 and the header's size. The size of the entries follows as a u64.
pub(super) const MAGIC: [u8; 8] = [0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0];
const HEADER_BYTES: usize = 16;

const KIND_PTX: u16 = 1;
const KIND_CUBIN: u16 = 2;
const KIND_LTO: u16 = 8;

const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_SPECIFIC: u64 = 0x10_0000;
const FLAG_FAMILY: u64 = 0x20_0000;

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    kind: U16<Le>,
    _version: [u8; 2],
    header_size: U32<Le>,
    padded_size: U64<Le>,
    compressed_size: U32<Le>,
    _options_and_isa: [u8; 8],
    arch: U32<Le>,
    _name: [u8; 8],
    flags: U64<Le>,
    _lto: [u8; 8],
    uncompressed_size: U64<Le>,
}

// SAFETY: every field is a byte array, so there is no padding and no invalid value.
unsafe impl Pod for Entry {}

/// Reads fatbins that sit back to back, with only zeros between them.
pub(super) fn read_all(contents: &mut Contents, origin: &str, bytes: &Bytes) -> Result<(), Malformed> {
    let mut at = 0;
    while let Some(padding) = bytes[at..].iter().position(|&byte| byte != 0) {
        at += padding;
        at += read_one(contents, origin, &bytes.slice(at..))?;
    }
    Ok(())
}

/// Reads the fatbin at the start of `bytes`, and returns its length.
pub(super) fn read_one(contents: &mut Contents, origin: &str, bytes: &Bytes) -> Result<usize, Malformed> {
    if !bytes.starts_with(&MAGIC) {
        return Err(Malformed::new("a fatbin has an unknown header"));
    }
    let cut_short = |()| Malformed::new("a fatbin is cut short");
    let size = bytes[..].read_at::<U64<Le>>(MAGIC.len() as u64).map_err(cut_short)?.get(Le);
    let entries = bytes[..].read_bytes_at(HEADER_BYTES as u64, size).map_err(cut_short)?;
    let mut at = 0;
    while at < size {
        let entry: &Entry = entries.read_at(at).map_err(cut_short)?;
        let header_size = u64::from(entry.header_size.get(Le));
        if header_size < size_of::<Entry>() as u64 {
            return Err(Malformed::new("a fatbin entry's header is too small"));
        }
        let payload =
            entries.read_bytes_at(at + header_size, entry.padded_size.get(Le)).map_err(cut_short)?;
        match entry.kind.get(Le) {
            KIND_CUBIN => contents.cubins.push(entry.cubin(origin, bytes.slice_ref(payload))),
            KIND_PTX => contents.ptx_modules += 1,
            KIND_LTO => contents.lto_modules += 1,
            _ => {}
        }
        at += header_size + payload.len() as u64;
    }
    Ok(HEADER_BYTES + entries.len())
}

impl Entry {
    fn cubin(&self, origin: &str, mut payload: Bytes) -> PackedCubin {
        let has = |flag| self.flags.get(Le) & flag != 0;
        let size = self.uncompressed_size.get(Le);
        let compression = match (has(FLAG_ZSTD), has(FLAG_LZ4)) {
            (true, _) => Compression::Zstd { size },
            (_, true) => Compression::Lz4 { size },
            _ => Compression::None,
        };
        if has(FLAG_ZSTD | FLAG_LZ4) {
            payload.truncate(self.compressed_size.get(Le) as usize);
        }
        let suffix = match (has(FLAG_SPECIFIC), has(FLAG_FAMILY)) {
            (true, _) => ArchSuffix::Specific,
            (_, true) => ArchSuffix::Family,
            _ => ArchSuffix::None,
        };
        let arch = Some(Arch { number: self.arch.get(Le) as u16, suffix });
        PackedCubin { origin: origin.to_owned(), arch, payload, compression }
    }
}
