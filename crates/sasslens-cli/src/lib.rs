//! The `sasslens` command: its arguments, its output and its launcher.
//!
//! It is a library so that the Python module and the fuzz targets can reach it. Programs depend on `sasslens`.

pub mod commands;
pub mod render;

pub mod error;
mod record;
mod tune;
