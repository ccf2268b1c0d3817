//! Reads a source file. Its path came out of a binary, so it may name anything.

use std::path::Path;
use std::{fs, io};

use crate::limits;

const EXTENSIONS: &[&str] = &[
    "c", "c++", "cc", "cpp", "cu", "cuf", "cuh", "cxx", "def", "f", "f90", "h", "h++", "hh", "hip", "hpp",
    "hxx", "icc", "inc", "inl", "ipp", "jl", "ptx", "py", "rs", "tcc", "tpp", "txx",
];

/// The bytes of a regular file of source code. Devices, pipes and other files are refused, behind links too.
pub fn read_code(path: &Path) -> io::Result<Vec<u8>> {
    let path = path.canonicalize()?;
    let metadata = path.metadata()?;
    if !metadata.is_file() || !is_named_like_code(&path) {
        return Err(io::Error::other("it is not a source file"));
    }
    if metadata.len() > limits::SOURCE_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} bytes", limits::SOURCE_BYTES)));
    }
    let bytes = fs::read(path)?;
    if bytes.contains(&0) { Err(io::Error::other("it is not UTF-8 text")) } else { Ok(bytes) }
}

/// Whether this text could have had `size` bytes, with either kind of line ending and with or without a byte order mark.
pub(crate) fn could_have_size(bytes: &[u8], size: u64) -> bool {
    const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let with_lf = text.len() - memchr::memmem::find_iter(text, b"\r\n").count();
    let with_crlf = with_lf + memchr::memchr_iter(b'\n', text).count();
    [text.len(), with_lf, with_crlf]
        .iter()
        .any(|&length| size == length as u64 || size == (length + BYTE_ORDER_MARK.len()) as u64)
}

/// The standard library's headers have no extension.
fn is_named_like_code(path: &Path) -> bool {
    match path.extension() {
        Some(extension) => EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)),
        None => path.iter().any(|part| part == "include"),
    }
}
