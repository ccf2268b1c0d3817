//! Maps the library's errors to the exceptions of `sasslens.errors`.

use std::fmt::Display;

use pyo3::PyErr;
use pyo3::exceptions::PyValueError;
use sasslens::Error;

pyo3::import_exception!(sasslens.errors, AuditError);
pyo3::import_exception!(sasslens.errors, InputError);
pyo3::import_exception!(sasslens.errors, NoKernelError);
pyo3::import_exception!(sasslens.errors, ReadError);
pyo3::import_exception!(sasslens.errors, RebuildError);

pub fn of_input(error: Error) -> PyErr {
    match error {
        Error::Read { .. } => ReadError::new_err(error.to_string()),
        Error::NoFunction { .. } => NoKernelError::new_err(error.to_string()),
        _ => InputError::new_err(error.to_string()),
    }
}

pub fn of_audit(error: sasslens::audit::AuditError) -> PyErr {
    match error {
        sasslens::audit::AuditError::Input(error) => of_input(error),
        _ => AuditError::new_err(error.to_string()),
    }
}

pub fn of_argument(name: &str, fault: impl Display) -> PyErr {
    PyValueError::new_err(format!("{name}: {fault}"))
}
