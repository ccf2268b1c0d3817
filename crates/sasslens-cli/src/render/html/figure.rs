//! A number that the page both sorts by and prints.

use serde::Serialize;

/// The script never formats a figure, so the page and the commands cannot round differently.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct PageFigure {
    value: f64,
    text: String,
}

impl PageFigure {
    pub fn new(value: impl Into<f64>, text: impl Into<String>) -> Self {
        Self { value: value.into(), text: text.into() }
    }
}
