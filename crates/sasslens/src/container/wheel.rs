//! Python wheels, and any other zip file.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use zip::ZipArchive;

use super::{Contents, Extent, FileKind, is_named_like_a_binary};
use crate::diagnostic::Unanalysed;
use crate::error::Malformed;
use crate::limits;

pub(super) fn read(
    contents: &mut Contents,
    origin: &Arc<str>,
    extent: &Extent,
    depth: usize,
) -> Result<(), Malformed> {
    match read_members(contents, origin, extent, depth) {
        // Any other zip file, such as a document or a data set, need not be one that we can unpack.
        Err(Malformed::Damaged(cause)) if !origin.ends_with(".whl") => {
            contents.leave_out(origin, Unanalysed::Zip(cause));
            Ok(())
        }
        result => result,
    }
}

fn read_members(
    contents: &mut Contents,
    origin: &str,
    extent: &Extent,
    depth: usize,
) -> Result<(), Malformed> {
    let mut archive = ZipArchive::new(BufReader::new(extent.reader()?)).map_err(Malformed::new)?;
    let mut first_fault = Ok(());
    for index in 0..archive.len() {
        let added = archive.by_index(index).map_err(Malformed::new).and_then(|member| {
            let origin = format!("{origin}({})", String::from_utf8_lossy(member.name_raw())).into();
            add_member(contents, &origin, member.size(), member, depth)
        });
        first_fault = first_fault.and(added);
    }
    first_fault
}

/// A member that may hold device code is unpacked to a nameless file, since libraries outgrow memory.
fn add_member(
    contents: &mut Contents,
    origin: &Arc<str>,
    size: u64,
    member: impl Read,
    depth: usize,
) -> Result<(), Malformed> {
    let mut member = member.take(size);
    let mut start = Vec::new();
    member.by_ref().take(FileKind::HEADER_BYTES as u64).read_to_end(&mut start).map_err(Malformed::new)?;
    if FileKind::of(origin, &start).is_none() && !is_named_like_a_binary(origin) {
        return Ok(());
    }
    if size > limits::ARCHIVE_MEMBER_BYTES {
        let fault =
            Malformed::over_limit(format_args!("a member of {size} bytes"), limits::ARCHIVE_MEMBER_BYTES);
        contents.note_fault(origin, fault);
        return Ok(());
    }
    let mut file = tempfile::tempfile()?;
    io::copy(&mut start.chain(member), &mut file).map_err(Malformed::new)?;
    contents.add_member(origin, &Extent::of_temporary(file)?, None, depth + 1);
    Ok(())
}
