//! Runs our last work before the process ends.
//!
//! `exit` runs handlers, but Python's multiprocessing workers leave by `_exit`, and a pool ends its workers with
//! SIGTERM. Either may happen in a signal handler or with a lock of the driver held. So there the last work runs
//! on a thread of ours, and the leaving thread waits for it only so long.

use std::ffi::c_int;
use std::ptr::null;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Once, OnceLock};
use std::time::Duration;

use super::linker::{self, Redirect};
use super::manners::{contain, is_over, spawn, stop, wait_until};

const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(20);

static LAST_WORK: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();
/// A child of `vfork` shares our memory, and its end is not ours.
static PROCESS: AtomicU32 = AtomicU32::new(0);
static IS_LEAVING: AtomicBool = AtomicBool::new(false);

static EXITS: [Redirect; 2] = [
    Redirect::new(c"_exit", leave_at_once as *const ()),
    Redirect::new(c"_Exit", leave_at_once as *const ()),
];

/// Prepares for [`at_end`]. It takes the linker's lock, so call it while the driver is loading us, not in a callback.
pub(crate) fn redirect_exits() {
    linker::redirect(&EXITS);
}

/// Has `work` run once when the process ends, after which [`is_over`] holds. Only the first call counts.
///
/// Call it when the first context exists: exit handlers run in reverse order, so CUDA and CUPTI then outlive it.
pub(crate) fn at_end(work: impl Fn() + Send + Sync + 'static) {
    if LAST_WORK.set(Box::new(work)).is_err() {
        return;
    }
    PROCESS.store(std::process::id(), Ordering::Relaxed);
    // SAFETY: the handlers are functions of this library, which is never unloaded.
    unsafe {
        libc::atexit(finish);
        libc::pthread_atfork(None, None, Some(in_forked_child));
        if termination_handler() == libc::SIG_DFL {
            libc::signal(libc::SIGTERM, on_termination as *const () as libc::sighandler_t);
        }
    }

    spawn("sasslens-end", || {
        while !IS_LEAVING.load(Ordering::Acquire) && !is_over() {
            std::thread::sleep(POLL);
        }
        finish();
    });
}

extern "C" fn finish() {
    static ONCE: Once = Once::new();
    if let Some(work) = LAST_WORK.get().filter(|_| !is_over()) {
        ONCE.call_once(|| contain(work));
        stop();
    }
}

extern "C" fn in_forked_child() {
    stop();
}

fn finish_on_our_thread() {
    if PROCESS.load(Ordering::Relaxed) == std::process::id() {
        IS_LEAVING.store(true, Ordering::Release);
        wait_until(PATIENCE, is_over);
    }
}

extern "C" fn leave_at_once(code: c_int) -> ! {
    finish_on_our_thread();
    // SAFETY: this library's own calls are not redirected.
    unsafe { libc::_exit(code) }
}

extern "C" fn on_termination(signal: c_int) {
    // A handler that the program installed later may call the one that it found. It expected none.
    if termination_handler() != on_termination as *const () as libc::sighandler_t {
        return;
    }
    finish_on_our_thread();
    // SAFETY: the signal ends the process when this handler returns, as it would have without us.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

fn termination_handler() -> libc::sighandler_t {
    // SAFETY: the call only fills a local, for which all zeroes are valid.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGTERM, null(), &mut action);
        action.sa_sigaction
    }
}
