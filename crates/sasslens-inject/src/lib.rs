//! The part of `sasslens record` that runs inside the recorded program. It is no public API.
//!
//! The CUDA driver loads the library named by `CUDA_INJECTION64_PATH` and calls [`initialize`]. From then on
//! CUPTI reports modules, launches and samples, which are summed up and appended to a capture.
//!
//! Three rules keep the host program safe:
//! - Nothing unwinds into it, and nothing is written to its stdout.
//! - A lock that a callback takes is never held across a call to CUPTI or the driver, which have locks of
//!   their own. The exceptions guard samplers and their samples, which launches do not need unless picked,
//!   and the switching of callbacks, which CUPTI asks us to do one at a time.
//! - A failure costs the recording, or a part of it, and is said once on stderr.

pub mod probe;

mod activity;
mod callbacks;
mod capture_file;
mod clock;
mod cupti;
mod driver;
mod launches;
mod ledger;
mod modules;
mod ranges;
mod reservation;
mod sampler;
mod session;
mod watch;
mod writer;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// Starts recording this process.
pub fn initialize() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        contain(|| {
            if let Err(problem) = session::start() {
                say(&format!("{problem}; the program runs on unrecorded"));
            }
        });
    });
}

/// Every entry from C goes through here, so that a panic of ours stops short of the host.
fn contain(work: impl FnOnce()) {
    let _ = catch_unwind(AssertUnwindSafe(work));
}

/// One write, so that the lines of several ranks do not mix.
fn say(message: &str) {
    let _ = std::io::stderr().write_all(format!("sasslens: {message}\n").as_bytes());
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
