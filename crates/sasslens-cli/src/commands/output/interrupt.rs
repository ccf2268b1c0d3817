//! Removes unfinished output files when a signal such as Ctrl-C ends the process.

use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{fs, io, mem, ptr, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use tempfile::NamedTempFile;

const FATAL_SIGNALS: [c_int; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ];

/// Every temporary file made so far. A finished one has been renamed, so removing its old name does nothing.
static TEMPORARY_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Creates a temporary file that no signal leaves behind.
pub fn removing_on_signal(create: impl FnOnce() -> io::Result<NamedTempFile>) -> io::Result<NamedTempFile> {
    let mut files = TEMPORARY_FILES.lock().unwrap_or_else(PoisonError::into_inner);
    if files.is_empty() {
        watch_signals()?;
    }
    let file = create()?;
    files.push(file.path().to_owned());
    Ok(file)
}

fn watch_signals() -> io::Result<()> {
    let mut signals = Signals::new(FATAL_SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)))?;
    thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            // The lock is held until the process ends, so that no further file is created.
            let files = TEMPORARY_FILES.lock().unwrap_or_else(PoisonError::into_inner);
            for file in files.iter() {
                _ = fs::remove_file(file);
            }
            _ = emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// `nohup` and a shell's background jobs start with some signals ignored, and these must stay harmless.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only reads the current one.
    unsafe {
        let mut current: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
