//! The parts of a function that cost time, and that not every question needs.

use std::sync::LazyLock;

/// A value that is computed when it is first looked at.
pub type Lazy<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

/// `compute` must not use rayon: a worker that waits in it could steal a job that needs the same value.
pub fn lazy<T>(compute: impl FnOnce() -> T + Send + 'static) -> Lazy<T> {
    LazyLock::new(Box::new(compute))
}
