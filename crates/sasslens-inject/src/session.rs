//! The state of this process's recording, and what happens to it as contexts, launches and the process end.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once, OnceLock};
use std::time::Duration;

use cudarc::cupti::sys::CUptiResult;
use prost::Message;

use crate::cupti::{Cupti, Status};
use crate::driver::{self, Context};
use crate::launches::{Call, Calls, Execution, Timeline, Work};
use crate::ledger::{LaunchedCode, Pending};
use crate::modules::{LoadId, Modules};
use crate::ranges::LaunchRange;
use crate::sampler::Sampler;
use crate::watch::Watch;
use crate::writer::Writer;
use crate::{activity, callbacks, contain, lock};
use sasslens_capture::records::{Problem, ProblemKind};
use sasslens_capture::settings::{self, KernelFilter, Settings};

const TICK: Duration = Duration::from_millis(100);

static SESSION: OnceLock<Session> = OnceLock::new();
/// Set at exit, and in a forked child, which has none of our threads and cannot use CUDA.
static IS_OVER: AtomicBool = AtomicBool::new(false);

/// A context's sampler, until the context ends.
type SamplerSlot = Arc<Mutex<Option<Sampler>>>;

pub(crate) struct Session {
    pub cupti: Cupti,
    pub settings: Settings,
    pub filter: KernelFilter,
    pub private_folder: PathBuf,
    pub modules: Mutex<Modules>,
    pub calls: Mutex<Calls>,
    pub range: Option<Mutex<LaunchRange>>,
    /// Only threads that call CUPTI for samples take this, so they may hold it meanwhile.
    pub samples: Mutex<Pending>,
    pub launches: Mutex<Pending>,
    /// The devices that have run a kernel since their clock was last read.
    pub active_devices: Mutex<BTreeSet<u32>>,
    watch: Watch,
    timeline: Mutex<Timeline>,
    samplers: Mutex<Vec<(Context, SamplerSlot)>>,
    writer: Mutex<Writer>,
    has_flushed_last_timings: Mutex<bool>,
}

pub(crate) fn is_over() -> bool {
    IS_OVER.load(Ordering::Relaxed)
}

/// Runs work for a callback, unless the recording is over.
pub(crate) fn with(work: impl FnOnce(&'static Session)) {
    if let Some(session) = SESSION.get().filter(|_| !is_over()) {
        contain(|| work(session));
    }
}

pub(crate) fn start() -> Result<(), String> {
    let library = std::env::var_os(settings::LIBRARY_VARIABLE).unwrap_or_default();
    let folder = Path::new(&library).parent().unwrap_or(Path::new("/"));
    let _ = File::create(folder.join(settings::STARTED_FILE));
    subscribe(folder).inspect_err(|_| {
        IS_OVER.store(true, Ordering::Relaxed);
        let _ = File::create(folder.join(settings::FAILED_FILE));
    })
}

fn subscribe(private_folder: &Path) -> Result<(), String> {
    let session = Session::new(private_folder)?;
    let session = SESSION.get_or_init(|| session);
    spawn("sasslens-stock", activity::stock_buffers);
    let subscribed = callbacks::subscribe(&session.cupti);
    if subscribed.is_ok() && (session.range.is_some() || session.settings.launch_overhead) {
        session.watch_all_launches();
    }
    subscribed.and_then(|()| activity::enable(&session.cupti, session.settings.launch_overhead)).map_err(
        |status| {
            if status.is(CUptiResult::CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
                "another profiler is using CUPTI in this process; turn it off".to_owned()
            } else {
                format!("cannot start CUPTI ({status}); name one that suits this driver and GPU with --cupti")
            }
        },
    )
}

extern "C" fn at_exit() {
    with(|session| {
        // Other threads may still be launching, and must give way to the last flush.
        session.watch_all_launches();
        // Waits for a tick that is under way, and keeps another from starting.
        let mut writer = lock(&session.writer);
        session.flush_timings(true);
        writer.read_clocks(session);
        let contexts: Vec<_> = lock(&session.samplers).iter().map(|(context, _)| *context).collect();
        contexts.into_iter().for_each(|context| session.finish_sampler(context));
        writer.finish(session);
        IS_OVER.store(true, Ordering::Relaxed);
    });
}

extern "C" fn in_forked_child() {
    IS_OVER.store(true, Ordering::Relaxed);
}

/// Does some work every tick. Without the thread, everything is still written at exit.
fn repeat(name: &str, work: fn(&'static Session)) {
    spawn(name, move || {
        while !is_over() {
            std::thread::sleep(TICK);
            with(work);
        }
    });
}

/// Tries to start a thread that takes none of the program's signals.
fn spawn(name: &str, run: impl FnOnce() + Send + 'static) {
    // SAFETY: the sets are locals, and this thread's mask is restored once the new one has inherited it.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let _ = std::thread::Builder::new().name(name.to_owned()).spawn(run);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
    }
}

impl Session {
    fn new(private_folder: &Path) -> Result<Self, String> {
        let path = private_folder.join(settings::SETTINGS_FILE);
        let unreadable = |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}", path.display());
        let bytes = fs::read(&path).map_err(|cause| unreadable(&cause))?;
        let settings = Settings::decode(bytes.as_slice()).map_err(|cause| unreadable(&cause))?;
        Ok(Self {
            cupti: Cupti::find(&settings)?,
            filter: KernelFilter::new(settings.kernel_pattern.as_deref())
                .map_err(|cause| unreadable(&cause))?,
            range: LaunchRange::of(&settings).map(Mutex::new),
            settings,
            private_folder: private_folder.to_owned(),
            modules: Mutex::default(),
            calls: Mutex::default(),
            samples: Mutex::default(),
            launches: Mutex::default(),
            active_devices: Mutex::default(),
            watch: Watch::default(),
            timeline: Mutex::default(),
            samplers: Mutex::default(),
            writer: Mutex::default(),
            has_flushed_last_timings: Mutex::default(),
        })
    }

    /// Tells the launcher that a missing capture has been explained.
    pub fn mark_failed(&self) {
        let _ = File::create(self.private_folder.join(settings::FAILED_FILE));
    }

    /// Makes a change that may decide whether launches must be watched.
    pub fn change_modules<T>(&self, change: impl FnOnce(&mut Modules) -> T) -> T {
        let result = change(&mut lock(&self.modules));
        self.check_watch(self.watch.review(&self.cupti, &self.modules));
        result
    }

    pub fn watch_all_launches(&self) {
        self.check_watch(self.watch.keep_on(&self.cupti));
    }

    fn check_watch(&self, switched: Result<(), Status>) {
        if let Err(status) = switched {
            let text = format!(
                "cannot follow launch calls ({status}), so launches and times may belong to other kernels of \
                 the same name; name another CUPTI with --cupti"
            );
            lock(&self.launches).report(Problem::new(ProblemKind::Other, text));
        }
    }

    pub fn begin_context(&'static self, context: Context) {
        match Sampler::enable(&self.cupti, context, self.settings.period, self.range.is_some()) {
            Ok(sampler) => lock(&self.samplers).push((context, Arc::new(Mutex::new(Some(sampler))))),
            Err(problem) => lock(&self.launches).report(problem),
        }
        static FIRST_CONTEXT: Once = Once::new();
        let mut is_first = false;
        FIRST_CONTEXT.call_once(|| {
            is_first = true;
            // SAFETY: both are functions of this library, which is never unloaded. Handlers run in reverse
            // order, so one registered this late runs while CUDA and CUPTI still work.
            unsafe {
                libc::atexit(at_exit);
                libc::pthread_atfork(None, None, Some(in_forked_child));
            }
            // Two threads, so that samples keep coming while a flush of timings waits for the driver.
            repeat("sasslens-write", |session| lock(&session.writer).tick(session));
            repeat("sasslens-time", |session| session.flush_timings(false));
        });
        // Any launch may load a library again there, and from another cubin.
        if !is_first {
            self.watch_all_launches();
        }
    }

    pub fn end_context(&self, context: Context) {
        self.finish_sampler(context);
        lock(&self.modules).unload(context, None);
    }

    /// Another module may take this one's addresses, so its samples are fetched first.
    pub fn unload(&self, context: Context, load: LoadId) {
        // A thread that holds these locks is fetching them now, and may be waiting for the driver.
        if let Some(slot) = self.sampler(context)
            && let (Ok(mut sampler), Ok(mut samples)) = (slot.try_lock(), self.samples.try_lock())
            && let Some(sampler) = sampler.as_mut()
        {
            sampler.drain(&mut samples);
        }
        lock(&self.modules).unload(context, Some(load));
    }

    fn sampler(&self, context: Context) -> Option<SamplerSlot> {
        lock(&self.samplers).iter().find(|(held, _)| *held == context).map(|(_, slot)| slot.clone())
    }

    fn finish_sampler(&self, context: Context) {
        if let Some(sampler) = self.sampler(context).and_then(|slot| lock(&slot).take()) {
            sampler.finish(&mut lock(&self.samples));
        }
        lock(&self.samplers).retain(|(held, _)| *held != context);
    }

    pub fn drain_samplers(&self) {
        let slots: Vec<_> = lock(&self.samplers).iter().map(|(_, slot)| slot.clone()).collect();
        for slot in slots {
            if let Some(sampler) = lock(&slot).as_mut() {
                sampler.drain(&mut lock(&self.samples));
            }
        }
    }

    /// Starts sampling for a picked launch. Without the wait, the range would hold earlier work instead.
    pub fn open_range(&self, context: Context) {
        driver::synchronize();
        self.control_sampler(context, Sampler::start);
    }

    pub fn close_range(&self, context: Context) {
        driver::synchronize();
        self.control_sampler(context, Sampler::stop);
    }

    fn control_sampler(&self, context: Context, control: fn(&mut Sampler, &mut Pending)) {
        if let Some(slot) = self.sampler(context)
            && let Some(sampler) = lock(&slot).as_mut()
        {
            control(sampler, &mut lock(&self.samples));
        }
    }

    pub fn count_graph_captures(&self, change: i32) {
        if let Some(range) = &self.range {
            let mut range = lock(range);
            range.graph_captures = range.graph_captures.saturating_add_signed(change);
        }
    }

    fn flush_timings(&self, is_last: bool) {
        let mut has_flushed_last = lock(&self.has_flushed_last_timings);
        if !*has_flushed_last {
            activity::flush(&self.cupti, is_last);
            *has_flushed_last = is_last;
        }
    }

    pub fn add_work(&self, work: &[Work<'static>], dropped: u64) {
        lock(&self.launches).loss.launches += dropped;
        if self.settings.launch_overhead {
            let mut timeline = lock(&self.timeline);
            work.iter().for_each(|work| timeline.add(work));
        }
        for (work, kernel) in work.iter().filter_map(|work| Some((work, work.kernel.as_ref()?))) {
            lock(&self.active_devices).insert(work.device);
            if let Some(call) = self.call_of(kernel) {
                let overhead = call.interval.map(|interval| lock(&self.timeline).overhead(work, interval));
                let code = LaunchedCode { cubin: call.cubin, symbol: kernel.symbol, shape: kernel.shape };
                lock(&self.launches).add_launch(code, work.duration(), overhead);
            }
        }
    }

    /// `None` for a launch that was not picked.
    fn call_of(&self, kernel: &Execution) -> Option<Call> {
        if self.range.is_some() && kernel.graph_node.is_some() {
            let text = "kernels in CUDA graphs were left out, since --launch-skip and --launch-count cannot pick \
                        them; use -k alone";
            lock(&self.launches).report(Problem::new(ProblemKind::Other, text));
            return None;
        }
        let noted = lock(&self.calls).take(kernel);
        let usual = || Call { cubin: lock(&self.modules).usual_cubin(kernel.symbol), interval: None };
        noted.or_else(|| self.range.is_none().then(usual))
    }
}
