//! The native half of the Python module. It answers in the command's JSON, which `python/sasslens` turns into objects.

mod audit;
mod errors;
mod function;
mod session;
mod threads;
mod what_if;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::audit::{check, diff, is_baseline};
    #[pymodule_export]
    use crate::function::PyFunction;
    #[pymodule_export]
    use crate::session::PySession;
    #[pymodule_export]
    use crate::what_if::what_if;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command, and returns its exit code.
    #[pyfunction]
    fn main(python: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
        use std::io::Write;

        let code = python.detach(|| sasslens_cli::commands::main(arguments));
        _ = std::io::stdout().flush();
        code
    }
}
