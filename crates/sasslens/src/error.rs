//! Why a question could not be answered.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

pub use sasslens_core::error::Malformed;

use crate::diagnostic::Unanalysed;
use crate::model::Arch;
use crate::wording::some_of;

/// Why sasslens could not do what was asked. Its text names the file and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {}: {cause}; check the path and its permissions", path.display())]
    Read { path: PathBuf, cause: io::Error },

    #[error(
        "{file}: not a cubin, fatbin, object, archive, executable, library, wheel, capture or .ncu-rep; name a file \
         that nvcc or `sasslens record` wrote"
    )]
    UnknownKind { file: String },

    /// `file` may be a part of one, such as `libfoo.a(bar.o)`.
    #[error("{file}: {fault}")]
    Malformed { file: String, fault: Malformed },

    /// A recording was given beside a binary that is not the code which ran.
    #[error(
        "{recording}: recorded from a different build than {binary}; name the recording alone, since it holds the \
         code that ran, or record again"
    )]
    OtherBuild { recording: String, binary: String },

    /// The inputs hold no function that the filter selects.
    #[error("{inputs}: {why}")]
    NoFunction { inputs: String, why: NoFunction },

    /// An id from a session with other inputs.
    #[error("no input holds function {} of cubin {}", .0.section, .0.cubin)]
    UnknownFunction(crate::model::FunctionId),
}

/// Why no function was selected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NoFunction {
    #[error("no code for {}; it holds {}", listed(wanted), listed(held))]
    OtherArchs { wanted: Vec<Arch>, held: Vec<Arch> },
    #[error("no kernel matches `{pattern}`; `sasslens summary` lists them")]
    NoMatch { pattern: String },
    #[error("no kernel was launched while it was recorded; record again")]
    NoLaunch,
    #[error("{why}; {}", why.advice())]
    Unanalysed { why: Unanalysed },
    #[error("no CUDA kernels found; name a file that nvcc or `sasslens record` wrote")]
    NoDeviceCode,
}

fn listed(archs: &[Arch]) -> String {
    some_of(archs.iter().map(Arch::to_string), usize::MAX)
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn malformed(file: impl Display, fault: Malformed) -> Self {
        Self::Malformed { file: file.to_string(), fault }
    }

    /// A file could not be read.
    pub fn reading(path: &Path, cause: io::Error) -> Self {
        Self::Read { path: path.into(), cause }
    }
}
