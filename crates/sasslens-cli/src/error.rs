//! Why a command stops with exit code 2.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// Its text names the file, the cause and what to do. Unlike the library's errors, it may name flags.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Library(#[from] sasslens::Error),
    #[error("cannot write {}: {cause}; check the folder, its permissions and its free space", path.display())]
    Write { path: PathBuf, cause: io::Error },
    /// The command cannot do what its arguments ask.
    #[error("{0}")]
    Refused(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self::Refused(message.into())
    }

    pub fn in_file(file: impl Display, problem: impl Display) -> Self {
        Self::new(format!("{file}: {problem}"))
    }

    pub fn reading(path: &Path, cause: io::Error) -> Self {
        sasslens::Error::reading(path, cause).into()
    }

    pub fn writing(path: &Path, cause: io::Error) -> Self {
        Self::Write { path: path.into(), cause }
    }
}
