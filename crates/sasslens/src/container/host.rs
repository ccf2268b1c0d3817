//! Device code inside a host object, executable or shared library.

use std::io::Read;
use std::sync::Arc;

use memchr::memmem;
use object::{Object, ObjectSection, ReadCache, SectionKind};

use super::stored::{self, Compression, Payload, StoredCubin};
use super::{Contents, Extent, FileKind, fatbin, offload};
use crate::error::Malformed;
use crate::limits;

const LINKED: &str = ".nv_fatbin";
const RELOCATABLE: &str = "__nv_relfatbin";
const OFFLOADED: &str = ".llvm.offloading";
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// How much of a data section is searched at a time.
const WINDOW_BYTES: u64 = 1 << 20;

pub(super) fn read(
    contents: &mut Contents,
    origin: &Arc<str>,
    extent: &Extent,
    depth: usize,
) -> Result<(), Malformed> {
    let cache = ReadCache::new(extent.reader()?);
    let file = object::File::parse(&cache)?;
    let is_linked = file.section_by_name(LINKED).is_some();
    for section in file.sections() {
        let Some((offset, size)) = section.file_range() else { continue };
        let data =
            || extent.part(offset, size).ok_or_else(|| Malformed::new("a section lies outside the file"));
        // A C++ object can have section names that are too long for the cache, and none of them is ours.
        match (section.name().unwrap_or_default(), section.kind()) {
            // The linker's input stays in the file beside its output.
            (RELOCATABLE, _) if is_linked => {}
            (LINKED | RELOCATABLE, _) => fatbin::read_all(contents, origin, &data()?)?,
            (OFFLOADED, _) => offload::read_all(contents, origin, &data()?, depth)?,
            (_, SectionKind::Data | SectionKind::ReadOnlyData) => search_data(contents, origin, &data()?)?,
            _ => {}
        }
    }
    Ok(())
}

/// cuRAND keeps fatbins in ordinary data and loads them by hand. cuBLASLt does so with bare zstd frames.
fn search_data(contents: &mut Contents, origin: &Arc<str>, data: &Extent) -> Result<(), Malformed> {
    // Everything before this offset belongs to something that was found.
    let mut claimed = 0;
    let mut start = 0;
    while start < data.len() {
        // Windows overlap, so that a magic number on a boundary is found.
        let window = data.clipped(start, WINDOW_BYTES + fatbin::MAGIC.len() as u64).read()?;
        let mut matches: Vec<usize> = memmem::find_iter(&window, &fatbin::MAGIC).collect();
        matches.extend(memmem::find_iter(&window, &ZSTD_MAGIC));
        matches.sort_unstable();

        for position in matches {
            let at = start + position as u64;
            if at < claimed || position as u64 >= WINDOW_BYTES {
                continue;
            }
            let rest = data.clipped(at, u64::MAX);
            if window[position..].starts_with(&fatbin::MAGIC) {
                // A program that parses fatbins holds the magic number too, so a bad match is no damage.
                claimed = at + fatbin::read_one(contents, origin, &rest).unwrap_or(0);
            } else if let Some(payload) = compressed_cubin(&rest) {
                claimed = at + payload.extent.len();
                contents.cubins.push(StoredCubin::new(origin.clone(), payload));
            }
        }
        start = claimed.max(start + WINDOW_BYTES);
    }
    Ok(())
}

/// The zstd frame at the start of `rest`, if it unpacks to a cubin.
fn compressed_cubin(rest: &Extent) -> Option<Payload> {
    let mut start = [0; FileKind::HEADER_BYTES];
    zstd::Decoder::new(rest.reader().ok()?).ok()?.read_exact(&mut start).ok()?;
    if !stored::is_cubin(&start) {
        return None;
    }
    let frame_header = rest.clipped(0, FileKind::HEADER_BYTES as u64).read().ok()?;
    let size = zstd::zstd_safe::get_frame_content_size(&frame_header).ok()??;
    let longest = zstd::zstd_safe::compress_bound(size.min(limits::CUBIN_BYTES) as usize);
    let frame = rest.clipped(0, longest as u64).read().ok()?;
    let length = zstd::zstd_safe::find_frame_compressed_size(&frame).ok()?;
    Some(Payload {
        extent: rest.clipped(0, length as u64),
        compression: Compression::Zstd { size },
        member: None,
    })
}
