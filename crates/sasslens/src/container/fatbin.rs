//! Fatbins: a header, then an entry for each cubin, PTX module or LTO module.

use std::sync::Arc;

use object::{LittleEndian as Le, Pod, ReadRef, U16, U32, U64};

use super::stored::{Compression, Payload, StoredCubin};
use super::{Contents, Extent, read_header};
use crate::diagnostic::Unanalysed;
use crate::error::Malformed;
use crate::model::{Arch, ArchSuffix};

/// The magic number, version 1 and the header's size. The size of the entries follows as a u64.
pub(super) const MAGIC: [u8; 8] = [0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0];
const HEADER_BYTES: u64 = 16;

const KIND_PTX: u16 = 1;
const KIND_CUBIN: u16 = 2;
const KIND_LTO: u16 = 8;
const KIND_TILE_IR: u16 = 0x80;
/// From `nvcc --concat`: several entries, compressed as one.
const KIND_CONCATENATED: u16 = 0x100;

const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_SPECIFIC: u64 = 0x10_0000;
const FLAG_FAMILY: u64 = 0x20_0000;

#[derive(Clone, Copy)]
#[repr(C)]
struct EntryHeader {
    kind: U16<Le>,
    _version: [u8; 2],
    /// Where the payload starts: from this header or, for a concatenated member, in the unpacked whole.
    payload_offset: U32<Le>,
    padded_size: U64<Le>,
    compressed_size: U32<Le>,
    /// Where the offset and the size of its options stand, or 0.
    options_at: U32<Le>,
    _isa: [u8; 4],
    arch: U32<Le>,
    name_offset: U32<Le>,
    name_size: U32<Le>,
    flags: U64<Le>,
    _lto: [u8; 8],
    uncompressed_size: U64<Le>,
}

// SAFETY: every field is a byte array, so there is no padding and no invalid value.
unsafe impl Pod for EntryHeader {}

const ENTRY_HEADER_BYTES: u64 = size_of::<EntryHeader>() as u64;

/// Reads fatbins that sit back to back, with only zeros between them.
pub(super) fn read_all(contents: &mut Contents, origin: &Arc<str>, extent: &Extent) -> Result<(), Malformed> {
    const PADDING_WINDOW: u64 = 4096;
    let mut at = 0;
    while at < extent.len() {
        let window = extent.clipped(at, PADDING_WINDOW).read()?;
        match window.iter().position(|&byte| byte != 0) {
            Some(padding) => {
                at += padding as u64;
                at += read_one(contents, origin, &extent.clipped(at, u64::MAX))?;
            }
            None => at += PADDING_WINDOW,
        }
    }
    Ok(())
}

/// Reads the fatbin at the start of `extent`, and returns its length.
pub(super) fn read_one(
    contents: &mut Contents,
    origin: &Arc<str>,
    extent: &Extent,
) -> Result<u64, Malformed> {
    if extent.clipped(0, MAGIC.len() as u64).read()? != MAGIC[..] {
        return Err(Malformed::new("a fatbin has an unknown header"));
    }
    let size = read_header::<U64<Le>>(extent, MAGIC.len() as u64)?.ok_or_else(cut_short)?.get(Le);
    let entries = read_entries(&extent.part(HEADER_BYTES, size).ok_or_else(cut_short)?)?;

    let has_cubin = entries.iter().any(|(header, _)| header.kind.get(Le) == KIND_CUBIN);
    let mut ptx: Vec<_> = entries.iter().filter(|(header, _)| header.kind.get(Le) == KIND_PTX).collect();
    ptx.sort_by_key(|(header, _)| header.arch());
    for (header, payload) in &entries {
        match header.kind.get(Le) {
            KIND_CUBIN => {
                let usable = &ptx[..ptx.partition_point(|(older, _)| older.arch() <= header.arch())];
                contents.cubins.push(StoredCubin {
                    arch: Some(header.arch()),
                    ptx: usable.last().map(|(_, newest)| newest.clone()),
                    ..StoredCubin::new(origin.clone(), payload.clone())
                });
            }
            // Beside a cubin, intermediate code is the same kernels again.
            KIND_PTX | KIND_LTO | KIND_TILE_IR if has_cubin => {}
            KIND_PTX => contents.leave_out(origin, Unanalysed::PtxOnly),
            KIND_LTO => contents.leave_out(origin, Unanalysed::LtoOnly),
            KIND_TILE_IR => contents.leave_out(origin, Unanalysed::TileIrOnly),
            kind => contents.leave_out(origin, Unanalysed::UnknownFatbinEntry(kind)),
        }
    }
    Ok(HEADER_BYTES + size)
}

fn cut_short() -> Malformed {
    Malformed::new("a fatbin is cut short")
}

fn read_entries(extent: &Extent) -> Result<Vec<(EntryHeader, Payload)>, Malformed> {
    let mut entries = Vec::new();
    let mut at = 0;
    while at < extent.len() {
        let header: EntryHeader = read_header(extent, at)?.ok_or_else(cut_short)?;
        let header_size = u64::from(header.payload_offset.get(Le));
        if header_size < ENTRY_HEADER_BYTES {
            return Err(Malformed::new("a fatbin entry's header is too small"));
        }
        let stored = extent.part(at + header_size, header.padded_size.get(Le)).ok_or_else(cut_short)?;
        let payload = header.payload(&stored);
        if header.kind.get(Le) == KIND_CONCATENATED {
            let table = extent.clipped(at + ENTRY_HEADER_BYTES, header_size - ENTRY_HEADER_BYTES).read()?;
            entries.extend(members(&table, &payload).ok_or_else(cut_short)?);
        } else {
            entries.push((header, payload));
        }
        at += header_size + stored.len();
    }
    Ok(entries)
}

/// The table has a count and its own size, then for each member an entry header with its name and options.
fn members(table: &[u8], whole: &Payload) -> Option<Vec<(EntryHeader, Payload)>> {
    let word = |at: u64| table.read_at::<U32<Le>>(at).ok().map(|word| u64::from(word.get(Le)));
    let mut members = Vec::new();
    let mut at = 8;
    for _ in 0..word(0)? {
        let header = *table.read_at::<EntryHeader>(at).ok()?;
        let start = header.payload_offset.get(Le) as usize;
        let end = start.checked_add(header.padded_size.get(Le) as usize)?;
        members.push((header, Payload { member: Some(start..end), ..whole.clone() }));

        // The name and the options each take a byte more than their stated size.
        let mut length = ENTRY_HEADER_BYTES;
        if header.name_size.get(Le) > 0 {
            length =
                length.max(u64::from(header.name_offset.get(Le)) + u64::from(header.name_size.get(Le)) + 1);
        }
        let options_at = u64::from(header.options_at.get(Le));
        if options_at > 0 {
            length = length.max(options_at + 8).max(word(at + options_at)? + word(at + options_at + 4)? + 1);
        }
        at += length.next_multiple_of(8);
    }
    Some(members)
}

impl EntryHeader {
    fn has(&self, flag: u64) -> bool {
        self.flags.get(Le) & flag != 0
    }

    fn arch(&self) -> Arch {
        let suffix = match (self.has(FLAG_SPECIFIC), self.has(FLAG_FAMILY)) {
            (true, _) => ArchSuffix::Specific,
            (_, true) => ArchSuffix::Family,
            _ => ArchSuffix::None,
        };
        Arch { number: self.arch.get(Le) as u16, suffix }
    }

    fn payload(&self, stored: &Extent) -> Payload {
        let size = self.uncompressed_size.get(Le);
        let compressed = stored.clipped(0, self.compressed_size.get(Le).into());
        let (extent, compression) = match (self.has(FLAG_ZSTD), self.has(FLAG_LZ4)) {
            (true, _) => (compressed, Compression::Zstd { size }),
            (_, true) => (compressed, Compression::Lz4 { size }),
            _ => (stored.clone(), Compression::None),
        };
        Payload { extent, compression, member: None }
    }
}
