//! `what_if`: for each kernel, its JSON and its text.

use std::path::PathBuf;

use pyo3::prelude::*;
use sasslens::model::{FunctionKind, SassFunction};
use sasslens::variants::{Assemblers, KernelResults, Rebuilder, Variant, survey};
use sasslens_cli::render;
use sasslens_cli::render::page::Page;

use crate::errors::{RebuildError, of_argument, of_input};
use crate::function::json;
use crate::session::PySession;
use crate::threads::without_gil;

/// Each variant is a list of changes such as `div-f64,cap=128`. With none, it tries the usual ones.
#[pyfunction]
pub fn what_if(
    python: Python,
    build: &PySession,
    variants: Vec<String>,
    ptxas: Option<PathBuf>,
) -> PyResult<Vec<(String, String)>> {
    let mut asked: Vec<Variant> = Vec::new();
    for variant in &variants {
        asked.push(variant.parse().map_err(|fault| of_argument(variant, fault))?);
    }
    without_gil(python, || {
        let assemblers = Assemblers::find(ptxas.as_deref(), None)
            .map_err(|error| RebuildError::new_err(error.to_string()))?;
        let rebuild = |function: SassFunction| {
            // A device function is rebuilt as a part of its callers.
            if function.kind != FunctionKind::Kernel {
                return None;
            }
            let results = match Rebuilder::new(&function, &assemblers) {
                Ok(rebuilder) => survey(&rebuilder, &asked, &|| {}),
                Err(skipped) => KernelResults::skipped(&function, skipped),
            };
            let mut page = Page::new(None, false);
            render::what_if::kernels(&mut page, std::slice::from_ref(&results));
            Some((json(&results), page.text().to_owned()))
        };
        Ok(build.session.scan(&build.filter, rebuild).map_err(of_input)?.into_iter().flatten().collect())
    })
}
