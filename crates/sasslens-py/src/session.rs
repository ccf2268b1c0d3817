//! A session with its filter.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use sasslens::summary::Function;
use sasslens::{Filter, Session};
use sasslens_cli::commands::selection::Selection;

use crate::errors::{of_argument, of_input};
use crate::function::{PyFunction, json};
use crate::threads::without_gil;

/// One input: a path, or a name, bytes and perhaps the JSON of Triton's metadata.
#[derive(FromPyObject)]
enum Input {
    Bytes(String, pyo3::pybacked::PyBackedBytes, Option<String>),
    Path(PathBuf),
}

#[pyclass(name = "Session", module = "sasslens._native", frozen)]
pub struct PySession {
    pub session: Arc<Session>,
    pub filter: Filter,
}

#[pymethods]
impl PySession {
    /// `options` are those of the command line, such as `--arch=sm_90`.
    #[new]
    fn new(python: Python, inputs: Vec<Input>, options: Vec<String>) -> PyResult<Self> {
        let selection = Selection::parse(&options).map_err(pyo3::exceptions::PyValueError::new_err)?;
        let (filter, options) = (selection.filter(), selection.options());
        without_gil(python, || {
            let mut session = Session::with_options(options);
            for input in &inputs {
                input.add_to(&mut session)?;
            }
            Ok(Self { session: Arc::new(session), filter })
        })
    }

    /// Each selected function, with its row of `summary`.
    fn functions(&self, python: Python) -> PyResult<Vec<(PyFunction, String)>> {
        let row = |function: sasslens::model::SassFunction| {
            (PyFunction { session: self.session.clone(), id: function.id }, json(&Function::of(&function)))
        };
        without_gil(python, || self.session.scan(&self.filter, row).map_err(of_input))
    }

    /// What the user must know of all that was asked so far, and for each whether it is damage.
    fn diagnostics(&self) -> Vec<(String, bool)> {
        let mut all = Vec::new();
        for diagnostic in self.session.diagnostics().iter().filter(|each| !each.problem.is_note()) {
            let is_damage = matches!(diagnostic.problem, sasslens::diagnostic::Problem::Malformed(_));
            all.push((diagnostic.to_string(), is_damage));
        }
        all
    }
}

impl Input {
    fn add_to(&self, session: &mut Session) -> PyResult<()> {
        let added = match self {
            Self::Path(path) => session.add_path(path),
            Self::Bytes(name, bytes, None) => session.add_bytes(name, bytes.to_vec()),
            Self::Bytes(name, bytes, Some(triton)) => {
                let metadata =
                    serde_json::from_str(triton).map_err(|fault| of_argument("Triton's metadata", fault))?;
                session.add_triton_cubin(name, bytes.to_vec(), metadata)
            }
        };
        added.map_err(of_input)
    }
}
