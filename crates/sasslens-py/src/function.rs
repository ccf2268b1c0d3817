//! The questions about one function. Each answers as the command of the same name does.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use sasslens::calls::{Grouping, explain_calls};
use sasslens::explain::{Explanation, busiest_at};
use sasslens::listing::Listing;
use sasslens::model::{FunctionId, SassFunction};
use sasslens::source::Sources;
use sasslens::{Session, inlining};
use sasslens_cli::render::page::Page;
use sasslens_cli::render::{self, ListingView, json as records};

use crate::errors::{of_argument, of_input};
use crate::threads::without_gil;

/// As many as `sasslens annotate` shows.
const LISTED_BODIES: usize = 12;

#[pyclass(name = "Function", module = "sasslens._native", frozen)]
pub struct PyFunction {
    pub session: Arc<Session>,
    pub id: FunctionId,
}

#[pymethods]
impl PyFunction {
    fn annotate(&self, python: Python) -> PyResult<String> {
        self.ask(python, |function, sources| {
            Ok(json(&records::ListingRecord::of(function, &Listing::new(function, sources, usize::MAX))))
        })
    }

    fn calls(&self, python: Python) -> PyResult<String> {
        self.ask(python, |function, sources| {
            Ok(json(&records::CallsRecord::of(
                function,
                &explain_calls(function, sources, Grouping::Each),
                self.session.results_of(function),
            )))
        })
    }

    /// At the busiest instruction of a line, or else at the peak.
    fn explain(&self, python: Python, at: Option<(PathBuf, u32)>) -> PyResult<String> {
        self.ask(python, |function, sources| {
            let index = match &at {
                Some((file, line)) => busiest_at(function, file, *line).ok_or_else(|| {
                    of_argument(
                        &function.label,
                        format!("no instruction comes from {}:{line}", file.display()),
                    )
                })?,
                None => function.liveness.as_ref().map_or(0, |liveness| liveness.peak_index),
            };
            Ok(json(&records::ExplanationRecord::of(function, &Explanation::new(function, sources, index))))
        })
    }

    fn inlines(&self, python: Python) -> PyResult<String> {
        self.ask(python, |function, _| {
            let mut roots = vec![inlining::top_down(function, None)];
            let metric = if function.samples.is_some() {
                inlining::Metric::Samples
            } else {
                inlining::Metric::Instructions
            };
            inlining::prune(&mut roots, inlining::Pruning { metric, depth: usize::MAX, least: 0 }, true);
            Ok(json(&records::TreeRecord::of(&roots[0])))
        })
    }

    /// The text of `annotate`, perhaps with a terminal's colour codes.
    fn listing(&self, python: Python, is_colored: bool) -> PyResult<String> {
        self.ask(python, |function, sources| {
            let (mut page, listing) =
                (Page::new(None, is_colored), Listing::new(function, sources, LISTED_BODIES));
            render::listing(
                &mut page,
                &ListingView {
                    function,
                    name: &function.label,
                    listing: &listing,
                    results: self.session.results_of(function),
                    sass: None,
                },
            );
            Ok(page.text().to_owned())
        })
    }
}

impl PyFunction {
    fn ask(
        &self,
        python: Python,
        question: impl FnOnce(&SassFunction, &Sources) -> PyResult<String> + Send,
    ) -> PyResult<String> {
        without_gil(python, || {
            question(&*self.session.function(self.id).map_err(of_input)?, self.session.sources())
        })
    }
}

pub fn json(record: &impl serde::Serialize) -> String {
    serde_json::to_string(record).expect("records have only string keys")
}
