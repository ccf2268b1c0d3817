//! The replay's own threads, and whether the program's other threads have run.

use std::cell::Cell;
use std::fs;
use std::sync::mpsc;
use std::time::Duration;

use sasslens_capture::replay::ObstacleKind;

use super::halt::Halt;
use crate::driver::{Context, DriverError, cu};
use crate::host;

const OUR_NAME: &str = "sasslens-replay";

thread_local! {
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is the replay's, so that its calls to the driver are not the program's.
pub(super) fn is_ours() -> bool {
    IS_OURS.get()
}

fn join_context(context: Context) -> Result<(), DriverError> {
    IS_OURS.set(true);
    // SAFETY: the context exists, since the gate keeps the program from ending one.
    unsafe { cu!(cuCtxSetCurrent(context.raw())) }
}

/// Waits on a thread of its own, since earlier work may itself be waiting for the launch that we hold up.
pub(super) fn wait_until_idle(contexts: Vec<Context>, timeout: Duration) -> Result<(), Halt> {
    let (sender, receiver) = mpsc::channel();
    host::spawn(OUR_NAME, move || {
        // SAFETY: the call has no parameters.
        let wait_for = |context| join_context(context).and_then(|()| unsafe { cu!(cuCtxSynchronize()) });
        let _ = sender.send(contexts.into_iter().try_for_each(wait_for));
    });
    Ok(receiver.recv_timeout(timeout).map_err(|_| ObstacleKind::GpuBusy)??)
}

/// Does some work in a context on another thread, and waits for it.
pub(super) fn on_own_thread<T: Send>(
    context: Context,
    work: impl FnOnce() -> Result<T, Halt> + Send,
) -> Result<T, Halt> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name(OUR_NAME.into()).spawn_scoped(scope, || {
            join_context(context)?;
            work()
        });
        let joined = thread.ok().and_then(|thread| thread.join().ok());
        joined.unwrap_or_else(|| Err(Halt::Refused("a thread failed".into())))
    })
}

/// The gate cannot keep a thread from writing to pinned or managed memory, and such a write must not be undone
/// as if a kernel had made it. A thread whose CPU time stands still has written nothing.
pub(super) struct OtherThreads {
    /// The thread whose launch is replayed.
    launching: libc::pid_t,
    cpu_times: Vec<(libc::pid_t, libc::time_t, libc::c_long)>,
}

impl OtherThreads {
    pub fn watch(launching: libc::pid_t) -> Self {
        let mut threads = Self { launching, cpu_times: Vec::new() };
        threads.have_run();
        threads
    }

    /// Whether one has run, started or ended since this was last asked. If that cannot be told, one has.
    pub fn have_run(&mut self) -> bool {
        let Ok(tasks) = fs::read_dir("/proc/self/task") else { return true };
        let mut cpu_times = Vec::new();
        for task in tasks.flatten() {
            let Ok(id) = task.file_name().to_string_lossy().parse::<libc::pid_t>() else { continue };
            let name = fs::read_to_string(task.path().join("comm")).unwrap_or_default();
            if id == self.launching || is_ours_or_the_drivers(name.trim_end()) {
                continue;
            }
            // Linux's encoding of a thread's scheduler clock, as in `pthread_getcpuclockid`.
            let clock = (!id << 3) | 6;
            let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
            // SAFETY: the pointer is to a local.
            unsafe { libc::clock_gettime(clock, &mut time) };
            cpu_times.push((id, time.tv_sec, time.tv_nsec));
        }
        let have_run = cpu_times != self.cpu_times;
        self.cpu_times = cpu_times;
        have_run
    }
}

/// The driver calls its threads `cuda-EvtHandlr`, and `cuda` with eleven hexadecimal digits.
fn is_ours_or_the_drivers(name: &str) -> bool {
    let is_number = |digits: &str| digits.len() == 11 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    [OUR_NAME, "cuda-EvtHandlr"].contains(&name) || name.strip_prefix("cuda").is_some_and(is_number)
}
