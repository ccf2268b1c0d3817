//! What the lazy parts of a function need of their session, which they may outlive.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Options;
use super::inputs::Inputs;
use crate::demangle::Names;
use crate::diagnostic::Diagnostics;
use crate::source::{Finder, Sources};

pub(super) struct SessionContext {
    pub options: Options,
    pub sources: Sources,
    pub names: Names,
    pub diagnostics: Arc<Diagnostics>,
}

impl SessionContext {
    pub fn new(options: &Options, inputs: &Inputs) -> Self {
        let mut nearby = vec![PathBuf::from(".")];
        for folder in inputs.folders.iter().map(|folder| Path::new(".").join(folder)) {
            if !nearby.contains(&folder) {
                nearby.push(folder);
            }
        }
        let finder = Finder::new(&options.remaps, &options.source_roots, &nearby);
        Self {
            options: options.clone(),
            sources: Sources::reporting_to(finder, inputs.sources.clone(), inputs.diagnostics.clone()),
            names: Names::default(),
            diagnostics: inputs.diagnostics.clone(),
        }
    }
}
