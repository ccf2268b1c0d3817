//! Panics, messages, locks and threads that leave the host program undisturbed.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(100);

static IS_OVER: AtomicBool = AtomicBool::new(false);

/// Whether our work in this process has ended: after a failure to start, at exit, or in a forked child, which
/// has none of our threads and cannot use CUDA.
pub(crate) fn is_over() -> bool {
    IS_OVER.load(Ordering::Acquire)
}

pub(crate) fn stop() {
    IS_OVER.store(true, Ordering::Release);
}

/// Every entry from C goes through here, so that a panic of ours stops short of the host.
pub(crate) fn contain(work: impl FnOnce()) {
    let _ = catch_unwind(AssertUnwindSafe(work));
}

/// One write, so that the lines of several ranks do not mix.
pub(crate) fn say(message: &str) {
    let _ = std::io::stderr().write_all(format!("sasslens: {message}\n").as_bytes());
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tries to start a thread that takes none of the program's signals.
pub(crate) fn spawn(name: &str, run: impl FnOnce() + Send + 'static) {
    // SAFETY: the sets are locals, and this thread's mask is restored once the new one has inherited it.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let _ = std::thread::Builder::new().name(name.to_owned()).spawn(run);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
    }
}

/// Does some work ten times a second, on a thread of its own, until our work is over.
pub(crate) fn repeat(name: &str, work: impl Fn() + Send + 'static) {
    spawn(name, move || {
        std::thread::sleep(TICK);
        while !is_over() {
            contain(&work);
            std::thread::sleep(TICK);
        }
    });
}

/// Polls for at most `patience`, and tells whether the condition came true. It is safe in a signal handler.
pub(crate) fn wait_until(patience: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !condition() {
        if began.elapsed() > patience {
            return false;
        }
        std::thread::sleep(Duration::from_micros(50));
    }
    true
}
