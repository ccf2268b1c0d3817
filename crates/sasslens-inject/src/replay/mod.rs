//! Replays chosen launches of the program with other builds of their kernels, for `sasslens tune`.
//!
//! At the entry to a chosen launch call we hold the program's other threads at the driver, wait for the GPU,
//! and copy its memory. The launcher then has us load, launch and time variants, and the memory is restored
//! after each launch. At last the call goes ahead as if nothing had happened. Whatever could not be restored
//! is a reason to decline the launch, and is looked for before anything runs.

mod allocations;
mod bench;
mod connection;
mod counts;
mod gate;
mod halt;
mod kernel;
mod launch;
mod regions;
mod snapshot;
mod stopwatch;
mod threads;
mod tools;

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::CString;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use allocations::Allocations;
use bench::{Bench, WaitingLaunch};
use connection::Connection;
use gate::Gate;
use halt::Halt;
use launch::SavedLaunch;
use sasslens_capture::replay::{
    Answer, Begin, ObstacleKind, Offer, ReplaySettings, Step, Target, cubin_hash,
};

use crate::cupti::Cupti;
use crate::driver::Context;
use crate::host::{self, lock};
use crate::modules::CubinHash;
use crate::private_folder::PrivateFolder;
use crate::subscription::{Api, DriverCall, Event, Launch, Listener, Subscription};
use crate::tracker::ModuleTracker;

/// At how many launches a kernel is tried, if other host threads are in the way.
const ATTEMPTS: u32 = 4;
/// How many times as long as the original a variant may take, beyond the timeout.
const SLOWEST_VARIANT: u64 = 20;
/// What sasslens exits with when it cannot go on.
const EXIT_FAILURE: i32 = 2;

const BEGIN_CAPTURE: [Api; 4] = [
    Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2,
    Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz,
    Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph,
    Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph_ptsz,
];
const END_CAPTURE: [Api; 2] =
    [Api::CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, Api::CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz];

thread_local! {
    /// How many of the program's driver calls this thread is in.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// What the program holds at the moment.
#[derive(Default)]
struct Holdings {
    allocations: Allocations,
    contexts: Vec<Context>,
    graph_captures: u32,
}

/// How far a target has come.
#[derive(Clone, Default)]
struct ReplayProgress {
    launches: u64,
    attempts: u32,
    has_reported_graph: bool,
    is_finished: bool,
    /// Whether each namesake seen so far is the target.
    namesakes: HashMap<CubinHash, bool>,
}

struct Replayer {
    folder: &'static PrivateFolder,
    settings: &'static ReplaySettings,
    subscription: &'static Subscription,
    tracker: ModuleTracker,
    gate: Gate,
    holdings: Mutex<Holdings>,
    has_device_heap: AtomicBool,
    /// One for each target. It stays locked during a replay, so there is one at a time.
    progress: Mutex<Vec<ReplayProgress>>,
}

pub(crate) fn start(
    folder: &'static PrivateFolder,
    settings: &'static ReplaySettings,
    cupti: &'static Cupti,
) -> Result<(), String> {
    let subscription = Subscription::new(cupti)?;
    let replayer = Box::leak(Box::new(Replayer {
        folder,
        settings,
        subscription,
        tracker: ModuleTracker::new(subscription)?,
        gate: Gate::default(),
        holdings: Mutex::default(),
        has_device_heap: AtomicBool::new(false),
        progress: Mutex::new(vec![ReplayProgress::default(); settings.targets.len()]),
    }));
    replayer.tracker.watch_all_launches();
    subscription.deliver_to(replayer);
    if !settings.targets.is_empty() {
        subscription.switch_all(true);
    }
    Ok(())
}

impl Listener for Replayer {
    fn on_event(&'static self, event: &Event) {
        self.tracker.on_event(event);
        match *event {
            Event::ContextCreated(context) => lock(&self.holdings).contexts.push(context),
            Event::ContextEnding(context) => {
                let mut holdings = lock(&self.holdings);
                holdings.contexts.retain(|other| *other != context);
                holdings.allocations.end_context(context);
            }
            Event::ModuleLoaded { cubin, .. } if memchr::memmem::find(cubin, b"\0malloc\0").is_some() => {
                self.has_device_heap.store(true, Ordering::Relaxed);
            }
            _ => {}
        }
    }

    fn on_call(&'static self, call: &DriverCall) {
        if threads::is_ours() {
            return;
        }
        let depth = DEPTH.get();
        self.tracker.on_call(call);
        if call.is_entry {
            if depth == 0 {
                if let Some(launch) = call.launch() {
                    self.on_launch(call, &launch);
                }
                self.gate.enter();
            }
            DEPTH.set(depth + 1);
        }
        {
            let mut holdings = lock(&self.holdings);
            holdings.allocations.on_call(call);
            if call.has_succeeded() && call.is_any_of(&BEGIN_CAPTURE) {
                holdings.graph_captures += 1;
            } else if !call.is_entry && call.is_any_of(&END_CAPTURE) {
                holdings.graph_captures = holdings.graph_captures.saturating_sub(1);
            }
        }
        // The call in which we were loaded has an exit but no entry.
        if !call.is_entry && depth > 0 {
            DEPTH.set(depth - 1);
            if depth == 1 {
                self.gate.leave();
            }
        }
    }
}

impl Replayer {
    fn on_launch(&self, call: &DriverCall, launch: &Launch) {
        let symbol = launch.symbol();
        for (index, target) in
            self.settings.targets.iter().enumerate().filter(|(_, target)| target.symbol == symbol)
        {
            let mut all = lock(&self.progress);
            let progress = &mut all[index];
            // SAFETY: the call is a launch, and we are in its callback.
            let Some(saved) = (unsafe { SavedLaunch::of(call) }) else { return };
            let has_grid = target.grid.is_empty() || target.grid == saved.grid;
            if progress.is_finished || !has_grid || !self.is_target_cubin(target, launch, progress) {
                continue;
            }
            let offer = Offer {
                target: index as u32,
                process: std::process::id(),
                launch: progress.launches,
                ..Offer::default()
            };
            // Waiting for the GPU would break a capture, whichever stream it is on.
            if lock(&self.holdings).graph_captures > 0 {
                if !std::mem::replace(&mut progress.has_reported_graph, true) {
                    self.report(offer, ObstacleKind::GraphCapture);
                }
                continue;
            }
            progress.launches += 1;
            if progress.launches > target.launch_skip {
                progress.attempts += 1;
                let obstacle = self.tracker.cubin_of(launch).map(|cubin| {
                    let offer = Offer { cubin: cubin.bytes.clone(), ..offer.clone() };
                    self.tracker.untracked(|| self.replay(&offer, self.waiting_launch(target, launch, saved)))
                });
                if obstacle.is_none() {
                    self.report(offer, ObstacleKind::UnknownCubin);
                }
                progress.is_finished =
                    obstacle != Some(Some(ObstacleKind::HostThreads)) || progress.attempts == ATTEMPTS;
            }
            if all.iter().all(|progress| progress.is_finished) {
                host::stop();
                self.subscription.switch_all(false);
            }
        }
    }

    fn is_target_cubin(&self, target: &Target, launch: &Launch, progress: &mut ReplayProgress) -> bool {
        let Some(wanted) = target.cubin_hash else { return true };
        let Some(cubin) = self.tracker.cubin_of(launch) else { return false };
        *progress.namesakes.entry(cubin.hash).or_insert_with(|| cubin_hash(&cubin.bytes) == wanted)
    }

    fn waiting_launch(&self, target: &Target, launch: &Launch, saved: SavedLaunch) -> WaitingLaunch {
        WaitingLaunch {
            context: launch.context,
            function: launch.function,
            symbol: CString::new(target.symbol.as_str()).unwrap_or_default(),
            // SAFETY: the call has no parameters.
            thread: unsafe { libc::syscall(libc::SYS_gettid) } as libc::pid_t,
            saved,
            kernel_timeout: self.timeout()
                + Duration::from_nanos(target.longest_ns.saturating_mul(SLOWEST_VARIANT)),
        }
    }

    fn timeout(&self) -> Duration {
        Duration::from_millis(self.settings.timeout_ms)
    }

    fn report(&self, offer: Offer, obstacle: ObstacleKind) {
        let _ = Connection::offer(&self.folder.path, &Offer { obstacle: Some(obstacle.into()), ..offer });
    }

    /// Serves the launcher until it hangs up. Gives what stood in the way, if anything did.
    fn replay(&self, offer: &Offer, launch: WaitingLaunch) -> Option<ObstacleKind> {
        let mut connection = Connection::offer(&self.folder.path, offer).ok()?;
        let Step::Begin(begin) = connection.next_step()? else { return None };
        let halt = self.serve(&mut connection, launch, &begin).err()?;
        let obstacle = if let Halt::Declined(obstacle) = &halt { Some(obstacle.kind()) } else { None };
        connection.answer(halt.into());
        obstacle
    }

    fn serve(&self, connection: &mut Connection, launch: WaitingLaunch, begin: &Begin) -> Result<(), Halt> {
        let idle_timeout = self.timeout() + Duration::from_nanos(self.settings.queued_work_ns);
        let _closed = self.gate.close(idle_timeout).ok_or(ObstacleKind::GpuBusy)?;
        let (allocations, contexts) = {
            let holdings = lock(&self.holdings);
            if holdings.graph_captures > 0 {
                return Err(ObstacleKind::GraphCapture.into());
            }
            (holdings.allocations.clone(), holdings.contexts.clone())
        };
        if self.has_device_heap.load(Ordering::Relaxed) {
            return Err(ObstacleKind::DeviceHeap.into());
        }
        threads::wait_until_idle(contexts, idle_timeout)?;
        // SAFETY: we are in the launch's callback, on its thread, and have just closed the gate and waited.
        let mut bench = unsafe { Bench::set_up(self.subscription.cupti, launch, begin, &allocations) }?;
        connection.answer(Answer::Done(()));
        while let Some(step) = connection.next_step() {
            match bench.take_step(step) {
                Ok(answer) => connection.answer(answer),
                Err(Halt::Refused(reason)) => connection.answer(Answer::Refused(reason)),
                Err(Halt::Declined(obstacle)) => return Err(Halt::Declined(obstacle)),
                Err(Halt::Crashed(crash)) => {
                    connection.answer(Answer::Crashed(crash));
                    end_program();
                }
            }
        }
        Ok(())
    }
}

/// After a fault or a hang the context is lost, and a program that ignores errors would write wrong results.
fn end_program() -> ! {
    // SAFETY: flushing keeps what the program has printed. Its exit handlers would wait for the GPU.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(EXIT_FAILURE)
    }
}
