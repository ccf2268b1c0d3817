//! Reads a source file. Its path came out of a binary, so it may name anything.

use std::fs;
use std::io;
use std::path::Path;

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

/// The standard library's headers have no extension.
fn is_named_like_code(path: &Path) -> bool {
    match path.extension() {
        Some(extension) => EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)),
        None => path.iter().any(|part| part == "include"),
    }
}
