//! Runs the recorded program as if sasslens were not there: same streams, same signals, same exit code.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process};
use sasslens_capture::settings::LIBRARY_VARIABLE;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::error::{Error, Result};

/// Returns the program's exit code, or 128 plus the signal that ended it.
pub fn run(command: &mut Command, library: &Path) -> Result<u8> {
    if std::env::var_os(LIBRARY_VARIABLE).is_some_and(|other| !other.is_empty()) {
        return Err(Error::new(format!(
            "{LIBRARY_VARIABLE} is set, so another profiler or `sasslens record` is at work; use one at a time"
        )));
    }
    let ended = command.env(LIBRARY_VARIABLE, library).spawn().and_then(|mut child| wait(&mut child));
    let status = ended.map_err(|cause| {
        let program = command.get_program().display();
        Error::new(format!("cannot run {program}: {cause}; check its path and its permissions"))
    })?;
    Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default()) as u8)
}

/// Handlers come only after the start, or the program would not inherit an ignored signal, as from `nohup`.
fn wait(child: &mut Child) -> io::Result<ExitStatus> {
    let watched = [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(watched)?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // What the kernel sends, such as Ctrl-C, has reached the program too. What a process sends has not.
        let sent = signals.wait().filter(|received| received.si_code <= 0 && received.si_signo != SIGCHLD);
        for signal in sent.filter_map(|received| Signal::from_named_raw(received.si_signo)) {
            let _ = kill_process(Pid::from_child(child), signal);
        }
    }
}
