//! The short way in: every kernel's figures from one call.

use std::path::Path;

use crate::diagnostic::{Diagnostic, Problem};
use crate::error::Error;
use crate::session::{Filter, Options, Session};
use crate::summary::Function;

/// The figures and calls of every kernel in some files. A [`Session`] answers further questions.
#[derive(Clone, Debug)]
pub struct Analysis {
    functions: Vec<Function>,
    warnings: Vec<String>,
    is_complete: bool,
}

impl Analysis {
    /// Analyses anything that the command reads, in parallel on rayon's current pool.
    ///
    /// # Errors
    ///
    /// If an input cannot be read, or if there is no kernel in any.
    pub fn of(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let session = Session::open(inputs, Options::default())?;
        let functions = session.scan(&Filter::default(), |function| Function::with_frames(&function))?;
        let mut diagnostics = session.diagnostics();
        diagnostics.retain(|diagnostic| !diagnostic.problem.is_note());
        Ok(Self {
            functions,
            warnings: diagnostics.iter().map(Diagnostic::to_string).collect(),
            is_complete: !diagnostics.iter().any(|each| {
                matches!(each.problem, Problem::Malformed(_) | Problem::Unanalysed { is_named: true, .. })
            }),
        })
    }

    /// In a fixed order, with identical cubins counted once.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// What the command would print on stderr.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// False if a damaged part of the input was left out, or a named file that may hold device code.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }
}
