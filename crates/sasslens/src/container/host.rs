//! Device code inside a host object, executable or shared library.

use std::io::Read;

use bytes::Bytes;
use memchr::memmem;
use object::{Object, ObjectSection, SectionKind};

use super::packed::{self, Compression, PackedCubin};
use super::{Contents, Kind, fatbin};
use crate::error::Malformed;

const LINKED: &str = ".nv_fatbin";
const RELOCATABLE: &str = "__nv_relfatbin";
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

pub(super) fn read(contents: &mut Contents, origin: &str, bytes: &Bytes) -> Result<(), Malformed> {
    let file = object::File::parse(&bytes[..])?;
    let is_linked = file.section_by_name(LINKED).is_some();
    for section in file.sections() {
        let data = || section.data().map(|data| bytes.slice_ref(data));
        match (section.name()?, section.kind()) {
            // The linker's input stays in the file beside its output.
            (RELOCATABLE, _) if is_linked => {}
            (LINKED | RELOCATABLE, _) => fatbin::read_all(contents, origin, &data()?)?,
            (_, SectionKind::Data | SectionKind::ReadOnlyData) => search_data(contents, origin, &data()?),
            _ => {}
        }
    }
    Ok(())
}

/// Libraries such as cuRAND keep fatbins in ordinary data, and load them by hand.
fn search_data(contents: &mut Contents, origin: &str, data: &Bytes) {
    let finder = memmem::Finder::new(&fatbin::MAGIC);
    let mut at = 0;
    while let Some(gap) = finder.find(&data[at..]) {
        search_compressed(contents, origin, &data.slice(at..at + gap));
        at += gap;
        // A program that parses fatbins holds the magic number too, so a bad match is no damage.
        at += fatbin::read_one(contents, origin, &data.slice(at..)).unwrap_or(fatbin::MAGIC.len());
    }
    search_compressed(contents, origin, &data.slice(at..));
}

/// cuBLASLt keeps cubins as zstd frames with no fatbin around them.
fn search_compressed(contents: &mut Contents, origin: &str, data: &Bytes) {
    let frames = memmem::find_iter(data, &ZSTD_MAGIC).map(|at| data.slice(at..));
    contents.cubins.extend(frames.filter_map(|frame| compressed_cubin(origin, frame)));
}

fn compressed_cubin(origin: &str, mut payload: Bytes) -> Option<PackedCubin> {
    let size = zstd::zstd_safe::get_frame_content_size(&payload).ok()??;
    payload.truncate(zstd::zstd_safe::find_frame_compressed_size(&payload).ok()?);
    let mut start = [0; Kind::HEADER_BYTES];
    zstd::Decoder::with_buffer(&payload[..]).ok()?.read_exact(&mut start).ok()?;
    let compression = Compression::Zstd { size };
    packed::is_cubin(&start).then(|| PackedCubin { compression, ..PackedCubin::plain(origin, payload) })
}
