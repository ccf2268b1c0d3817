//! The `sasslens` command: its arguments, its output and its launcher.
//!
//! It is a library only so that the fuzz targets can reach the renderers. Programs depend on `sasslens`.

pub mod commands;
pub mod render;

mod record;
mod tune;
