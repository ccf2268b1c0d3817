//! Turns CUPTI's callbacks, which run on the program's own threads, into events of the session.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use cudarc::cupti::sys::{
    self, CUpti_CallbackDomain as Domain, CUpti_CallbackIdResource as Resource,
    CUpti_driver_api_trace_cbid_enum as Api,
};

use crate::cupti::{Cupti, Status, name_at};
use crate::driver::{Context, Function, Library, Module};
use crate::launches::Call;
use crate::modules::{self, Cubin, LoadId, Origin};
use crate::session::{self, Session};
use crate::{activity, lock};

const RESOURCE: u32 = Domain::CUPTI_CB_DOMAIN_RESOURCE as u32;
const DRIVER: u32 = Domain::CUPTI_CB_DOMAIN_DRIVER_API as u32;

#[derive(Clone, Copy)]
enum Event {
    ContextCreated,
    ContextEnding,
    ModuleLoaded,
    ModuleUnloading,
    GraphNodeCreated,
    GraphNodeCloned,
}

const EVENTS: [(Resource, Event); 6] = [
    (Resource::CUPTI_CBID_RESOURCE_CONTEXT_CREATED, Event::ContextCreated),
    (Resource::CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, Event::ContextEnding),
    (Resource::CUPTI_CBID_RESOURCE_MODULE_LOADED, Event::ModuleLoaded),
    (Resource::CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, Event::ModuleUnloading),
    (Resource::CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, Event::GraphNodeCreated),
    (Resource::CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, Event::GraphNodeCloned),
];

/// What a driver call does. Its parameters reach us as a row of pointer-sized words.
#[derive(Clone, Copy)]
enum Role {
    /// Launches the function in this parameter.
    Launches(usize),
    LaunchesGraph,
    /// Stores a handle through its first parameter, and may load a module to do so.
    GivesModule,
    GivesFunction,
    /// Stores a kernel of a library that need not be loaded before that kernel's launch.
    GivesKernel,
    ListsKernels,
    BeginsCapture,
    EndsCapture,
}

const ROLES: [(Api, Role); 23] = [
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, Role::Launches(0)),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz, Role::Launches(0)),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, Role::Launches(1)),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz, Role::Launches(1)),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel, Role::Launches(0)),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz, Role::Launches(0)),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, Role::LaunchesGraph),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz, Role::LaunchesGraph),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuModuleLoad, Role::GivesModule),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData, Role::GivesModule),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx, Role::GivesModule),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary, Role::GivesModule),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule, Role::GivesModule),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuModuleGetFunction, Role::GivesFunction),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuKernelGetFunction, Role::GivesFunction),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLibraryGetKernel, Role::GivesKernel),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLibraryEnumerateKernels, Role::ListsKernels),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, Role::BeginsCapture),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz, Role::BeginsCapture),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph, Role::BeginsCapture),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph_ptsz, Role::BeginsCapture),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, Role::EndsCapture),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz, Role::EndsCapture),
];

/// What has happened inside the driver call that this thread is in.
#[derive(Clone, Copy, Default)]
struct Ongoing {
    is_picked: bool,
    began: Option<u64>,
    loads: u32,
    last_load: Option<LoadId>,
    graph_node: Option<u64>,
}

impl Ongoing {
    fn only_load(&self) -> Option<LoadId> {
        self.last_load.filter(|_| self.loads == 1)
    }
}

/// A function in a context, in one generation of modules.
type Handle = (u64, Context, Function);

thread_local! {
    static ONGOING: Cell<Ongoing> = Cell::default();
    /// Spares a thread that launches one kernel over and over a lock and a look-up.
    static LAST_ORIGIN: Cell<Option<(Handle, Origin)>> = const { Cell::new(None) };
    /// Set while we handle a driver call, so that the calls we make are not taken for the program's.
    static IS_HANDLING: Cell<bool> = const { Cell::new(false) };
}

static SUBSCRIBER: AtomicPtr<sys::CUpti_Subscriber_st> = AtomicPtr::new(null_mut());

/// Asks for every callback but those of kernel launches.
pub(crate) fn subscribe(cupti: &Cupti) -> Result<(), Status> {
    let mut subscriber = null_mut();
    // SAFETY: the callback is a function of this library, which is never unloaded.
    unsafe { (cupti.subscribe)(&mut subscriber, on_callback, null_mut()) }.check()?;
    SUBSCRIBER.store(subscriber, Ordering::Release);
    EVENTS.iter().try_for_each(|&(id, _)| switch(cupti, RESOURCE, id as u32, true))?;
    let mut calls = ROLES.iter().filter(|(_, role)| !matches!(role, Role::Launches(_)));
    calls.try_for_each(|&(id, _)| switch(cupti, DRIVER, id as u32, true))
}

pub(crate) fn report_launches(cupti: &Cupti, is_on: bool) -> Result<(), Status> {
    let mut calls = ROLES.iter().filter(|(_, role)| matches!(role, Role::Launches(_)));
    calls.try_for_each(|&(id, _)| switch(cupti, DRIVER, id as u32, is_on))
}

fn switch(cupti: &Cupti, domain: u32, id: u32, is_on: bool) -> Result<(), Status> {
    // SAFETY: CUPTI checks the handle.
    unsafe { (cupti.enable_callback)(is_on.into(), SUBSCRIBER.load(Ordering::Acquire), domain, id) }.check()
}

unsafe extern "C" fn on_callback(_: *mut c_void, domain: u32, id: u32, data: *const c_void) {
    // SAFETY: the domain tells the type of the data, which lasts until we return.
    session::with(|session| unsafe {
        if domain == RESOURCE
            && let Some(&(_, event)) = EVENTS.iter().find(|(known, _)| *known as u32 == id)
        {
            on_event(session, event, &*data.cast());
        } else if domain == DRIVER
            && let Some(&(_, role)) = ROLES.iter().find(|(known, _)| *known as u32 == id)
            && !IS_HANDLING.replace(true)
        {
            on_call(session, role, &*data.cast());
            IS_HANDLING.set(false);
        }
    });
}

/// # Safety
/// The data must be CUPTI's for this event.
unsafe fn on_event(session: &'static Session, event: Event, data: &sys::CUpti_ResourceData) {
    let context = Context(data.context as usize);
    let module = data.resourceDescriptor.cast::<sys::CUpti_ModuleResourceData>();
    let graph = data.resourceDescriptor.cast::<sys::CUpti_GraphData>();
    // SAFETY: each arm reads the descriptor as the type that its event has.
    unsafe {
        match event {
            Event::ContextCreated => session.begin_context(context),
            Event::ContextEnding => session.end_context(context),
            Event::ModuleLoaded if (*module).pCubin.is_null() => {}
            Event::ModuleLoaded => {
                let id = LoadId((*module).moduleId);
                let cubin =
                    Cubin::new(std::slice::from_raw_parts((*module).pCubin.cast(), (*module).cubinSize));
                session.change_modules(|modules| modules.load(id, context, cubin));
                ONGOING.set(Ongoing { loads: ONGOING.get().loads + 1, last_load: Some(id), ..ONGOING.get() });
            }
            Event::ModuleUnloading => session.unload(context, LoadId((*module).moduleId)),
            Event::GraphNodeCreated => {
                session.watch_all_launches();
                ONGOING
                    .set(Ongoing { graph_node: session.cupti.graph_node_id((*graph).node), ..ONGOING.get() });
            }
            Event::GraphNodeCloned => {
                let ids =
                    [(*graph).originalNode, (*graph).node].map(|node| session.cupti.graph_node_id(node));
                if let [Some(original), Some(clone)] = ids {
                    lock(&session.calls).clone_graph_node(original, clone);
                }
            }
        }
    }
}

/// # Safety
/// The data must be CUPTI's for a call with this role.
unsafe fn on_call(session: &Session, role: Role, data: &sys::CUpti_CallbackData) {
    let is_entry = data.callbackSite == sys::CUpti_ApiCallbackSite::CUPTI_API_ENTER;
    // SAFETY: the role tells which parameters there are and what they point to. A result exists on exit.
    unsafe {
        let parameter = |index: usize| *data.functionParams.cast::<usize>().add(index);
        let given_handle = || *(parameter(0) as *const usize);
        let has_succeeded = !is_entry && *data.functionReturnValue.cast::<u32>() == 0;
        let bind = |module: &dyn Fn() -> Option<Module>| {
            if let Some((load, Some(module))) = ONGOING.take().only_load().map(|load| (load, module())) {
                session.change_modules(|modules| modules.bind(load, module));
            }
        };
        match role {
            Role::Launches(index) => {
                let launch = Launch { session, data, function: Function(parameter(index)) };
                if is_entry { launch.begin() } else { launch.end(has_succeeded) }
            }
            Role::LaunchesGraph if is_entry => activity::give_way_to_flush(),
            _ if is_entry => ONGOING.set(Ongoing::default()),
            Role::GivesModule if has_succeeded => bind(&|| Some(Module(given_handle()))),
            Role::GivesFunction if has_succeeded => {
                bind(&|| Function(given_handle()).module());
                session.change_modules(|modules| modules.settle_library_of(Function(parameter(1))));
            }
            Role::GivesKernel if has_succeeded => {
                let (kernel, library) = (Function(given_handle()), Library(parameter(1)));
                session.change_modules(|modules| modules.await_library_of(kernel, library));
            }
            Role::ListsKernels => session.watch_all_launches(),
            Role::BeginsCapture if has_succeeded => {
                // Only a captured launch tells which cubin its node is from.
                session.watch_all_launches();
                session.count_graph_captures(1);
            }
            Role::EndsCapture => session.count_graph_captures(-1),
            _ => {}
        }
    }
}

/// A launch call that is under way.
struct Launch<'a> {
    session: &'a Session,
    data: &'a sys::CUpti_CallbackData,
    function: Function,
}

impl Launch<'_> {
    fn context(&self) -> Context {
        Context(self.data.context as usize)
    }

    fn symbol(&self) -> &str {
        // SAFETY: the name lasts as long as the callback's data.
        unsafe { name_at(self.data.symbolName) }.unwrap_or_default()
    }

    fn now(&self) -> Option<u64> {
        self.session.settings.launch_overhead.then(|| self.session.cupti.timestamp())?
    }

    fn begin(&self) {
        activity::give_way_to_flush();
        let session = self.session;
        let range = session.range.as_ref();
        let is_picked =
            range.is_some_and(|range| lock(range).picks(self.function, self.symbol(), &session.filter));
        if is_picked {
            session.open_range(self.context());
        }
        ONGOING.set(Ongoing { is_picked, began: self.now(), ..Ongoing::default() });
    }

    fn end(&self, has_succeeded: bool) {
        let (returned, ongoing) = (self.now(), ONGOING.take());
        if has_succeeded {
            self.note(&ongoing, ongoing.began.zip(returned));
        }
        if ongoing.is_picked {
            self.session.close_range(self.context());
        }
    }

    /// Keeps what the record of the kernel's execution will not tell.
    fn note(&self, ongoing: &Ongoing, interval: Option<(u64, u64)>) {
        let Origin { cubin, is_usual } = self.origin(ongoing);
        let is_needed =
            if self.session.range.is_some() { ongoing.is_picked } else { !is_usual || interval.is_some() };
        if let Some((node, cubin)) = ongoing.graph_node.zip(cubin) {
            lock(&self.session.calls).add_graph_node(node, cubin);
        } else if is_needed {
            lock(&self.session.calls).add(self.data.correlationId, Call { cubin, interval });
        }
    }

    fn origin(&self, ongoing: &Ongoing) -> Origin {
        let handle = (modules::generation(), self.context(), self.function);
        if let Some((_, origin)) = LAST_ORIGIN.get().filter(|(last, _)| *last == handle) {
            return origin;
        }
        let known = lock(&self.session.modules).recall(self.context(), self.function);
        let origin = known.unwrap_or_else(|| self.learn_origin(ongoing));
        LAST_ORIGIN.set(Some((handle, origin)));
        origin
    }

    fn learn_origin(&self, ongoing: &Ongoing) -> Origin {
        // SAFETY: the driver has just launched it.
        let module = unsafe { self.function.module() };
        self.session.change_modules(|modules| {
            if let Some((load, module)) = ongoing.only_load().zip(module) {
                modules.bind(load, module);
            }
            modules.learn(self.context(), self.function, module, self.symbol())
        })
    }
}
