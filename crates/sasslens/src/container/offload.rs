//! LLVM's offload binaries, in which clang keeps the device code of OpenMP target regions.

use std::sync::Arc;

use object::{LittleEndian as Le, Pod, U16, U32, U64};

use super::{Contents, Extent, read_header};
use crate::diagnostic::Unanalysed;
use crate::error::Malformed;

const MAGIC: [u8; 4] = [0x10, 0xff, 0x10, 0xad];
const IMAGE_PTX: u16 = 5;
const ALIGNMENT: u64 = 8;

#[derive(Clone, Copy)]
#[repr(C)]
struct OffloadHeader {
    magic: [u8; 4],
    version: U32<Le>,
    size: U64<Le>,
    entry_offset: U64<Le>,
    /// The size of the only entry in version 1, and the number of entries after that.
    entries: U64<Le>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct OffloadEntry {
    image_kind: U16<Le>,
    _offload_kind_flags_and_strings: [u8; 22],
    image_offset: U64<Le>,
    image_size: U64<Le>,
}

// SAFETY: every field of both is a byte array, so there is no padding and no invalid value.
unsafe impl Pod for OffloadHeader {}
unsafe impl Pod for OffloadEntry {}

/// Reads offload binaries that sit back to back.
pub(super) fn read_all(
    contents: &mut Contents,
    origin: &Arc<str>,
    extent: &Extent,
    depth: usize,
) -> Result<(), Malformed> {
    let cut_short = || Malformed::new("an offload binary is cut short");
    let mut at = 0;
    while let Some(header) = read_header::<OffloadHeader>(extent, at)? {
        if header.magic != MAGIC {
            return Err(Malformed::new("an offload binary has an unknown header"));
        }
        let binary = extent.part(at, header.size.get(Le)).ok_or_else(cut_short)?;
        let count = if header.version.get(Le) == 1 { 1 } else { header.entries.get(Le) };
        let entries = binary.clipped(header.entry_offset.get(Le), u64::MAX);
        for number in 0..count {
            let offset = number * size_of::<OffloadEntry>() as u64;
            let entry: OffloadEntry = read_header(&entries, offset)?.ok_or_else(cut_short)?;
            let image =
                binary.part(entry.image_offset.get(Le), entry.image_size.get(Le)).ok_or_else(cut_short)?;
            if entry.image_kind.get(Le) == IMAGE_PTX {
                contents.leave_out(origin, Unanalysed::PtxOnly);
            } else if !contents.add_nested(origin, &image, None, depth + 1) {
                contents.leave_out(origin, Unanalysed::Unrecognised);
            }
        }
        at += binary.len().max(1).next_multiple_of(ALIGNMENT);
    }
    Ok(())
}
