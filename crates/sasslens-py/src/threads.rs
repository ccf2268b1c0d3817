//! Runs work on our threads, with the GIL released.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The pool, and the process that it belongs to. Rayon's global pool would hang a forked worker, which has none of
/// its threads.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

pub fn without_gil<T: Send>(python: Python, work: impl FnOnce() -> PyResult<T> + Send) -> PyResult<T> {
    let pool = pool()?;
    python.detach(|| pool.install(work))
}

fn pool() -> PyResult<Arc<ThreadPool>> {
    let (mut held, process) = (POOL.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    if let Some((_, pool)) = held.as_ref().filter(|(owner, _)| *owner == process) {
        return Ok(pool.clone());
    }
    let pool = Arc::new(
        ThreadPoolBuilder::new().build().map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?,
    );
    // Dropping the parent's pool would signal threads that do not exist here.
    std::mem::forget(held.replace((process, pool.clone())));
    Ok(pool)
}
