//! `check` and `diff`. Each returns its JSON and its text.

use std::path::PathBuf;

use pyo3::prelude::*;
use sasslens::audit::{Audit, Config, Diff, Side, Snapshot};
use sasslens_cli::commands::criteria::{Criteria, hidden_code};
use sasslens_cli::render::audit as render;
use sasslens_cli::render::page::Page;

use crate::errors::{AuditError, of_audit, of_input};
use crate::function::json;
use crate::session::PySession;
use crate::threads::without_gil;

/// `budget` is the text of a configuration, which takes the place of any file.
#[pyfunction]
pub fn check(
    python: Python,
    build: &PySession,
    baseline: Option<PathBuf>,
    config: Option<PathBuf>,
    budget: Option<&str>,
) -> PyResult<(String, String)> {
    without_gil(python, || {
        let mut criteria = Criteria::without_baseline(config.as_deref()).map_err(refused)?;
        if let Some(budget) = budget {
            criteria.config = Config::parse("budget", budget).map_err(of_audit)?;
        }
        criteria.read_baseline(baseline.as_deref()).map_err(refused)?;
        let audit = Audit { names_values: true, ..criteria.audit() };
        let report = audit.run(&build.session, &build.filter).map_err(of_input)?;
        Ok((json(&report), render::diagnostics(&Page::new(None, false), false, &report, false)))
    })
}

/// One side of a comparison.
#[derive(FromPyObject)]
pub enum Compared {
    Build(Py<PySession>),
    Baseline(PathBuf),
}

#[pyfunction]
pub fn is_baseline(path: PathBuf) -> bool {
    Snapshot::is_baseline(&path)
}

#[pyfunction]
pub fn diff(
    python: Python,
    old: (String, Compared),
    new: (String, Compared),
    config: Option<PathBuf>,
) -> PyResult<(String, String)> {
    without_gil(python, || {
        let criteria = Criteria::without_baseline(config.as_deref()).map_err(refused)?;
        let build = old.1.build().or(new.1.build());
        let filter = build.map(|build| build.filter.clone()).unwrap_or_default();
        let (old, new) = (old.1.side(&old.0)?, new.1.side(&new.0)?);
        let diff =
            Diff::between(&old, &new, &filter, &criteria.config, &criteria.repository).map_err(of_audit)?;
        // What one side hides shows as kernels that only the other has.
        for (side, unmatched) in [(&old, &diff.pairing.added), (&new, &diff.pairing.removed)] {
            if let Some(hidden) = side.session.and_then(|session| hidden_code(session, !unmatched.is_empty()))
            {
                return Err(refused(format!("the comparison is incomplete: {}", hidden.statement())));
            }
        }
        let mut page = Page::new(None, false);
        render::diff(&mut page, &diff, None);
        Ok((json(&diff), page.text().to_owned()))
    })
}

impl Compared {
    fn build(&self) -> Option<&PySession> {
        match self {
            Self::Build(build) => Some(build.get()),
            Self::Baseline(_) => None,
        }
    }

    fn side(&self, name: &str) -> PyResult<Side<'_>> {
        let snapshot = match self {
            Self::Build(build) => {
                Snapshot::of(&build.get().session, &build.get().filter).map_err(of_input)?
            }
            Self::Baseline(path) => Snapshot::read(path).map_err(of_audit)?,
        };
        Ok(Side { name: name.to_owned(), snapshot, session: self.build().map(|build| &*build.session) })
    }
}

fn refused(why: impl ToString) -> PyErr {
    AuditError::new_err(why.to_string())
}
