//! Keeps [`Modules`] up to date from the program's events and calls, and tells which cubin a launch runs.
//!
//! Reports of launch calls add to the cost of every launch. So they are on only while a kernel's symbol alone
//! does not tell its cubin, or once somebody has asked for all of them.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crate::cupti::Status;
use crate::driver::{Context, Function, Library, Module};
use crate::host::lock;
use crate::modules::{CubinHash, LoadedCubin, Modules, Origin};
use crate::subscription::{Api, DriverCall, Event, LAUNCH_CALLS, Launch, LoadId, Subscription, cannot_start};

/// These store a handle through their first parameter, and may load a module to do so.
const GIVE_MODULE: [Api; 5] = [
    Api::CUPTI_DRIVER_TRACE_CBID_cuModuleLoad,
    Api::CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData,
    Api::CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx,
    Api::CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary,
    Api::CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule,
];
const GIVE_FUNCTION: [Api; 2] =
    [Api::CUPTI_DRIVER_TRACE_CBID_cuModuleGetFunction, Api::CUPTI_DRIVER_TRACE_CBID_cuKernelGetFunction];
/// Stores a kernel of a library that need not be loaded before that kernel's launch.
const GIVE_KERNEL: [Api; 1] = [Api::CUPTI_DRIVER_TRACE_CBID_cuLibraryGetKernel];
/// After these only a launch call tells the cubin: of a listed kernel, or of a graph's node.
const NEED_LAUNCHES: [Api; 5] = [
    Api::CUPTI_DRIVER_TRACE_CBID_cuLibraryEnumerateKernels,
    Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2,
    Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz,
    Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph,
    Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph_ptsz,
];

/// The modules that were loaded inside the driver call that this thread is in.
#[derive(Clone, Copy)]
enum Loads {
    None,
    One(LoadId),
    Several,
}

/// A function in a context, and how many unloads had happened. The driver reuses the handles of unloaded code.
type Handle = (Context, Function, u64);

thread_local! {
    static LOADS: Cell<Loads> = const { Cell::new(Loads::None) };
    /// Spares a thread that launches one kernel over and over a lock and a look-up.
    static LAST_ORIGIN: Cell<Option<(Handle, Origin)>> = const { Cell::new(None) };
    static IS_UNTRACKED: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
struct Watch {
    is_on: bool,
    is_permanent: bool,
}

pub(crate) struct ModuleTracker {
    subscription: &'static Subscription,
    modules: Mutex<Modules>,
    unloads: AtomicU64,
    has_context: AtomicBool,
    watch: Mutex<Watch>,
    failure: OnceLock<Status>,
}

impl ModuleTracker {
    /// The listener must pass every event and call on to it.
    pub fn new(subscription: &'static Subscription) -> Result<Self, String> {
        for calls in [&GIVE_MODULE[..], &GIVE_FUNCTION, &GIVE_KERNEL, &NEED_LAUNCHES] {
            subscription.switch(calls, true).map_err(cannot_start)?;
        }
        Ok(Self {
            subscription,
            modules: Mutex::default(),
            unloads: AtomicU64::new(0),
            has_context: AtomicBool::new(false),
            watch: Mutex::default(),
            failure: OnceLock::new(),
        })
    }

    pub fn on_event(&self, event: &Event) {
        match *event {
            _ if IS_UNTRACKED.get() => {}
            Event::ContextCreated(_) => {
                // In a second context any launch may load a library again, and from another cubin.
                if self.has_context.swap(true, Ordering::Relaxed) {
                    self.watch_all_launches();
                }
            }
            Event::ContextEnding(context) => self.unload(context, None),
            Event::ModuleLoaded { context, load, cubin } => {
                let cubin = LoadedCubin::new(cubin);
                self.change(|modules| modules.load(load, context, cubin));
                LOADS.set(if matches!(LOADS.get(), Loads::None) { Loads::One(load) } else { Loads::Several });
            }
            Event::ModuleUnloading { context, load } => self.unload(context, Some(load)),
            Event::GraphNodeCreated { .. } => self.watch_all_launches(),
            Event::GraphNodeCloned { .. } => {}
        }
    }

    pub fn on_call(&self, call: &DriverCall) {
        if call.is_entry {
            LOADS.set(Loads::None);
        }
        if !call.has_succeeded() {
            return;
        }
        // SAFETY: each of these calls has stored a handle through its first parameter, and takes one as its second.
        unsafe {
            let given = || *(call.parameter(0) as *const usize);
            if call.is_any_of(&GIVE_MODULE) {
                self.bind_load(|| Some(Module(given())));
            } else if call.is_any_of(&GIVE_FUNCTION) {
                self.bind_load(|| Function(given()).module());
                self.change(|modules| modules.settle_library_of(Function(call.parameter(1))));
            } else if call.is_any_of(&GIVE_KERNEL) {
                self.change(|modules| {
                    modules.await_library_of(Function(given()), Library(call.parameter(1)))
                });
            } else if call.is_any_of(&NEED_LAUNCHES) {
                self.watch_all_launches();
            }
        }
    }

    /// Which cubin a launch runs. Asking at the call's entry loads a lazily loaded library a moment early.
    pub fn origin(&self, launch: &Launch) -> Origin {
        let handle = (launch.context, launch.function, self.unloads.load(Ordering::Relaxed));
        if let Some((_, origin)) = LAST_ORIGIN.get().filter(|(last, _)| *last == handle) {
            return origin;
        }
        let known = lock(&self.modules).recall(launch.context, launch.function);
        let origin = known.unwrap_or_else(|| {
            // SAFETY: the program is launching it.
            let module = unsafe { launch.function.module() };
            self.bind_load(|| module);
            self.change(|modules| modules.learn(launch.context, launch.function, module, launch.symbol()))
        });
        LAST_ORIGIN.set(Some((handle, origin)));
        origin
    }

    /// The cubin behind [`Self::origin`].
    pub fn cubin_of(&self, launch: &Launch) -> Option<Arc<LoadedCubin>> {
        let hash = self.origin(launch).cubin?;
        lock(&self.modules).cubin(hash)
    }

    /// Runs work that loads or unloads modules of our own, which no launch of the program can come from.
    pub fn untracked<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = IS_UNTRACKED.replace(true);
        let result = work();
        IS_UNTRACKED.set(before);
        result
    }

    /// Where a launch of this symbol came from, if its call went unreported or its origin was the usual one.
    pub fn usual_cubin(&self, symbol: &str) -> Option<CubinHash> {
        lock(&self.modules).usual_cubin(symbol)
    }

    /// Every distinct cubin that measurements may still refer to.
    pub fn cubins(&self) -> Vec<Arc<LoadedCubin>> {
        lock(&self.modules).cubins()
    }

    /// Has every launch call reported, from now to the end.
    pub fn watch_all_launches(&self) {
        lock(&self.watch).is_permanent = true;
        self.review_watch();
    }

    /// Why launch calls could not be followed, if so.
    pub fn failure(&self) -> Option<Status> {
        self.failure.get().copied()
    }

    /// If the ongoing call has loaded one cubin, that cubin became this module.
    fn bind_load(&self, module: impl FnOnce() -> Option<Module>) {
        if let Loads::One(load) = LOADS.replace(Loads::None)
            && let Some(module) = module()
        {
            self.change(|modules| modules.bind(load, module));
        }
    }

    fn unload(&self, context: Context, load: Option<LoadId>) {
        lock(&self.modules).unload(context, load);
        self.unloads.fetch_add(1, Ordering::Relaxed);
    }

    fn change<T>(&self, change: impl FnOnce(&mut Modules) -> T) -> T {
        let result = change(&mut lock(&self.modules));
        self.review_watch();
        result
    }

    /// The modules are read under the watch's lock, so that an older answer cannot win.
    fn review_watch(&self) {
        let mut watch = lock(&self.watch);
        let is_needed = watch.is_permanent || lock(&self.modules).may_be_confused();
        if std::mem::replace(&mut watch.is_on, is_needed) != is_needed
            && let Err(status) = self.subscription.switch(&LAUNCH_CALLS, is_needed)
        {
            let _ = self.failure.set(status);
        }
    }
}
