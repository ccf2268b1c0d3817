//! Python wheels, and any other zip file.

use std::io::{self, Cursor, Read};

use bytes::Bytes;
use zip::ZipArchive;

use super::{Contents, Kind, map_open};
use crate::error::Malformed;
use crate::limits;

pub(super) fn read(
    contents: &mut Contents,
    origin: &str,
    bytes: &Bytes,
    depth: usize,
) -> Result<(), Malformed> {
    let mut archive = ZipArchive::new(Cursor::new(&bytes[..])).map_err(Malformed::new)?;
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(Malformed::new)?;
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        let origin = format!("{origin}({name})");
        match unpack(&name, member.size(), member) {
            Ok(Some(bytes)) => _ = contents.add_nested(&origin, &bytes, depth + 1),
            Ok(None) => {}
            Err(cause) => contents.note_damage(&origin, &Malformed::new(cause)),
        }
    }
    Ok(())
}

/// Unpacks a member that may hold device code. It goes to a nameless file, since libraries outgrow memory.
fn unpack(name: &str, size: u64, member: impl Read) -> io::Result<Option<Bytes>> {
    let mut member = member.take(size);
    let mut start = Vec::new();
    member.by_ref().take(Kind::HEADER_BYTES as u64).read_to_end(&mut start)?;
    if Kind::of(name, &start).is_none() {
        return Ok(None);
    }
    let limit = limits::ARCHIVE_MEMBER_BYTES;
    if size > limit {
        return Err(io::Error::other(format!("its {size} bytes are over the limit of {limit}")));
    }
    let mut file = tempfile::tempfile()?;
    io::copy(&mut start.chain(member), &mut file)?;
    map_open(&file).map(Some)
}
