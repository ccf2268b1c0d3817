//! What can go wrong, in words for the person who must fix it.

use std::fmt::Display;
use std::io;
use std::path::Path;

pub use sasslens_core::error::Malformed;

/// Why sasslens could not do what was asked. Its text names the file, the cause and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }

    /// A problem with one file, or with a part of one such as `libfoo.a(bar.o)`.
    pub fn in_file(file: impl Display, problem: impl Display) -> Self {
        Self::new(format!("{file}: {problem}"))
    }

    pub fn damaged(file: impl Display, fault: &Malformed) -> Self {
        Self::in_file(file, format_args!("damaged ({fault}); rebuild it, or copy it again"))
    }

    pub fn reading(path: &Path, cause: &io::Error) -> Self {
        Self::new(format!("cannot read {}: {cause}; check the path and its permissions", path.display()))
    }

    pub fn writing(path: &Path, cause: &io::Error) -> Self {
        Self::new(format!(
            "cannot write {}: {cause}; check the folder, its permissions and its free space",
            path.display()
        ))
    }
}
