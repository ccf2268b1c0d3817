//! Why a baseline or a configuration could not be read, or two builds not compared.

use crate::error::Error;

/// Its text names the file, the cause and what to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text says what it and its fields are")]
pub enum AuditError {
    #[error(transparent)]
    Input(#[from] Error),

    #[error("{file}: over the limit of {limit} bytes; name the right file")]
    TooLarge { file: String, limit: u64 },

    #[error("{file}: not UTF-8 text; save it as UTF-8")]
    NotText { file: String },

    #[error("{file}: not a baseline; `sasslens baseline` writes one")]
    NotBaseline { file: String },

    #[error("{file}:{line}: {problem}\n{line:>5} | {text}")]
    BadLine { file: String, line: usize, problem: String, text: String },

    /// `archs` adds the architectures if those are the reason, and is empty otherwise.
    #[error("{new}: no kernel matches one in {old}{archs}")]
    NothingPaired { old: String, new: String, archs: String },
}

pub type Result<T, E = AuditError> = std::result::Result<T, E>;
