//! Writes a unified diff of bytes, so that it applies whatever a file's encoding and line endings are.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use similar::{Algorithm, ChangeTag};

const CONTEXT_LINES: usize = 3;

/// `old` is `None` for a new file. The diff is empty if nothing changes.
pub(super) fn unified(path: &Path, old: Option<&[u8]>, new: &[u8]) -> Vec<u8> {
    let lines = |bytes| <[u8]>::split_inclusive(bytes, |&byte| byte == b'\n').collect::<Vec<_>>();
    let (old_lines, new_lines) = (lines(old.unwrap_or_default()), lines(new));
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
    let mut diff = Vec::new();
    for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
        if diff.is_empty() {
            let old_name = if old.is_some() { name("a/", path) } else { b"/dev/null".into() };
            diff = [b"--- ", &old_name[..], b"\n+++ ", &name("b/", path), b"\n"].concat();
        }
        let Some((first, last)) = hunk.first().zip(hunk.last()) else { continue };
        let extent =
            |start: usize, end: usize| format!("{},{}", start + usize::from(end > start), end - start);
        let old_extent = extent(first.old_range().start, last.old_range().end);
        let new_extent = extent(first.new_range().start, last.new_range().end);
        diff.extend(format!("@@ -{old_extent} +{new_extent} @@\n").as_bytes());
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old_lines, &new_lines)) {
            diff.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            diff.extend(change.value());
            if !change.value().ends_with(b"\n") {
                diff.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    diff
}

/// A name with anything unusual in it is quoted as git and GNU patch expect.
fn name(prefix: &str, path: &Path) -> Vec<u8> {
    let name = [prefix.as_bytes(), path.as_os_str().as_bytes()].concat();
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\';
    if name.iter().copied().all(is_plain) {
        return name;
    }
    let escaped = name
        .iter()
        .map(|&byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") });
    format!("\"{}\"", escaped.collect::<String>()).into()
}
