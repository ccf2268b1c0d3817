//! Static libraries. A thin one holds only the paths of its members.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use object::ReadCache;
use object::read::archive::ArchiveFile;

use super::{Contents, Extent};
use crate::diagnostic::Unanalysed;
use crate::error::Malformed;

/// `path` is the archive's own, from whose folder the paths of a thin one start.
pub(super) fn read(
    contents: &mut Contents,
    origin: &str,
    extent: &Extent,
    path: Option<&Path>,
    depth: usize,
) -> Result<(), Malformed> {
    let cache = ReadCache::new(extent.reader()?);
    for member in ArchiveFile::parse(&cache)?.members() {
        let member = member?;
        let name = Path::new(OsStr::from_bytes(member.name()));
        let origin: Arc<str> = format!("{origin}({})", name.display()).into();
        if !member.is_thin() {
            let (offset, size) = member.file_range();
            let data = extent
                .part(offset, size)
                .ok_or_else(|| Malformed::new("a member lies outside the archive"))?;
            contents.add_member(&origin, &data, None, depth + 1);
            continue;
        }
        let member_path = path.and_then(|path| Some(path.canonicalize().ok()?.parent()?.join(name)));
        match member_path.as_deref().map(Extent::of_path) {
            Some(Ok(data)) => contents.add_member(&origin, &data, member_path.as_deref(), depth + 1),
            _ => contents.leave_out(&origin, Unanalysed::MissingTarget),
        }
    }
    Ok(())
}
