//! Cubins, SASS and the analyses of both. Nothing here opens a file.
//!
//! This crate serves `sasslens`, which is the one to depend on.

pub mod analysis;
pub mod cubin;
pub mod demangle;
pub mod error;
pub mod limits;
pub mod model;
pub mod ptx;
pub mod sass;
