//! Turns CUPTI's callbacks, which run on the program's own threads, into typed events for one listener.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;

pub(crate) use cudarc::cupti::sys::CUpti_driver_api_trace_cbid_enum as Api;
use cudarc::cupti::sys::{
    self, CUpti_CallbackDomain as Domain, CUpti_CallbackIdResource as Resource, CUptiResult,
};

use crate::cupti::{Cupti, Status, name_at};
use crate::driver::{Context, Function, Stream};
use crate::host;

const RESOURCE: u32 = Domain::CUPTI_CB_DOMAIN_RESOURCE as u32;
const DRIVER: u32 = Domain::CUPTI_CB_DOMAIN_DRIVER_API as u32;

const CONTEXT_CREATED: u32 = Resource::CUPTI_CBID_RESOURCE_CONTEXT_CREATED as u32;
const CONTEXT_ENDING: u32 = Resource::CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING as u32;
const MODULE_LOADED: u32 = Resource::CUPTI_CBID_RESOURCE_MODULE_LOADED as u32;
const MODULE_UNLOADING: u32 = Resource::CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING as u32;
const NODE_CREATED: u32 = Resource::CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED as u32;
const NODE_CLONED: u32 = Resource::CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED as u32;

/// The calls that launch one kernel, each beside its twin for a per-thread default stream.
pub(crate) const LAUNCH_CALLS: [Api; 6] = [
    Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
    Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
    Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
    Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
    Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
    Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
];
pub(crate) const GRAPH_LAUNCH_CALLS: [Api; 2] =
    [Api::CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, Api::CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz];

/// Receives what happens in the program.
pub(crate) trait Listener: Sync {
    fn on_event(&'static self, event: &Event);
    /// The entry to or exit from a call that is switched on. The calls that a listener makes are not reported.
    fn on_call(&'static self, call: &DriverCall);
}

/// CUPTI's number for one load of a cubin into a context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LoadId(pub u32);

/// A change in what the driver holds.
pub(crate) enum Event<'a> {
    ContextCreated(Context),
    ContextEnding(Context),
    ModuleLoaded { context: Context, load: LoadId, cubin: &'a [u8] },
    ModuleUnloading { context: Context, load: LoadId },
    GraphNodeCreated { node: Option<u64> },
    GraphNodeCloned { original: u64, clone: u64 },
}

/// A driver call of the program's, at its entry or its exit.
pub(crate) struct DriverCall<'a> {
    /// An [`Api`] value.
    pub id: u32,
    pub is_entry: bool,
    pub context: Context,
    /// The number by which activity records refer to this call.
    pub correlation: u32,
    data: &'a sys::CUpti_CallbackData,
}

/// What every kind of kernel launch has.
#[derive(Clone, Copy)]
pub(crate) struct Launch<'a> {
    pub context: Context,
    pub function: Function,
    pub stream: Stream,
    symbol: &'a *const std::ffi::c_char,
}

impl<'a> Launch<'a> {
    pub fn symbol(&self) -> &'a str {
        // SAFETY: the name lasts as long as the callback's data.
        unsafe { name_at(*self.symbol) }.unwrap_or_default()
    }
}

impl<'a> DriverCall<'a> {
    pub fn is_any_of(&self, calls: &[Api]) -> bool {
        calls.iter().any(|&call| call as u32 == self.id)
    }

    /// False at the entry.
    pub fn has_succeeded(&self) -> bool {
        // SAFETY: every driver call returns a `CUresult`, which exists at the exit.
        !self.is_entry && unsafe { *self.data.functionReturnValue.cast::<u32>() } == 0
    }

    /// # Safety
    /// `T` must be the call's `_params` structure, or a start of it.
    pub unsafe fn parameters<T>(&self) -> &'a T {
        // SAFETY: the caller vouches for the type.
        unsafe { &*self.data.functionParams.cast() }
    }

    /// # Safety
    /// The call's parameters must be pointer-sized up to this one.
    pub unsafe fn parameter(&self, index: usize) -> usize {
        // SAFETY: the caller vouches for the layout.
        unsafe { *self.data.functionParams.cast::<usize>().add(index) }
    }

    /// `None` unless it is one of [`LAUNCH_CALLS`].
    pub fn launch(&self) -> Option<Launch<'a>> {
        let position = LAUNCH_CALLS.iter().position(|&call| call as u32 == self.id)?;
        let (is_extended, is_per_thread) = (position >= 4, position % 2 == 1);
        // SAFETY: these are the parameters of the calls in that list. The driver refuses a null configuration.
        let (function, stream) = unsafe {
            if is_extended {
                let configuration =
                    (self.parameter(0) as *const cudarc::driver::sys::CUlaunchConfig).as_ref()?;
                (self.parameter(1), configuration.hStream as usize)
            } else {
                let parameters = self.parameters::<PlainLaunch>();
                (parameters.function, parameters.stream)
            }
        };
        Some(Launch {
            context: self.context,
            function: Function(function),
            stream: if stream == 0 && is_per_thread { Stream::PER_THREAD } else { Stream(stream) },
            symbol: &self.data.symbolName,
        })
    }
}

/// How the parameters of `cuLaunchKernel` and `cuLaunchCooperativeKernel` begin.
#[repr(C)]
struct PlainLaunch {
    function: usize,
    grid_block_and_shared_bytes: [u32; 7],
    stream: usize,
}

/// This process's one subscription to CUPTI.
pub(crate) struct Subscription {
    pub cupti: &'static Cupti,
    handle: usize,
}

static LISTENER: OnceLock<(&'static Cupti, &'static dyn Listener)> = OnceLock::new();

thread_local! {
    /// Set while this thread handles a driver call, so that the calls we make are not taken for the program's.
    static IS_HANDLING: Cell<bool> = const { Cell::new(false) };
}

impl Subscription {
    /// Asks for every [`Event`], and for no call yet.
    pub fn new(cupti: &'static Cupti) -> Result<&'static Self, String> {
        let mut handle = null_mut();
        // SAFETY: the callback is a function of this library, which is never unloaded.
        unsafe { (cupti.subscribe)(&mut handle, on_callback, null_mut()) }.check().map_err(cannot_start)?;
        let subscription = Self { cupti, handle: handle as usize };
        for id in
            [CONTEXT_CREATED, CONTEXT_ENDING, MODULE_LOADED, MODULE_UNLOADING, NODE_CREATED, NODE_CLONED]
        {
            subscription.enable(RESOURCE, id, true).map_err(cannot_start)?;
        }
        Ok(Box::leak(Box::new(subscription)))
    }

    pub fn deliver_to(&self, listener: &'static dyn Listener) {
        let _ = LISTENER.set((self.cupti, listener));
    }

    /// Turns the reports of some driver calls on or off.
    pub fn switch(&self, calls: &[Api], is_on: bool) -> Result<(), Status> {
        calls.iter().try_for_each(|&call| self.enable(DRIVER, call as u32, is_on))
    }

    /// Turns the reports of all driver calls on or off, including those that are newer than this library.
    pub fn switch_all(&self, is_on: bool) {
        const MOST_CALLS: u32 = 1024;
        for id in 1..MOST_CALLS {
            // CUPTI refuses a number that stands for no call.
            let _ = self.enable(DRIVER, id, is_on);
        }
    }

    fn enable(&self, domain: u32, id: u32, is_on: bool) -> Result<(), Status> {
        // SAFETY: CUPTI checks the handle.
        unsafe { (self.cupti.enable_callback)(is_on.into(), self.handle as _, domain, id) }.check()
    }
}

/// Words a failure of CUPTI during start-up.
pub(crate) fn cannot_start(status: Status) -> String {
    if status.is(CUptiResult::CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        "another profiler, such as torch.profiler, is using CUPTI in this process; turn it off".to_owned()
    } else {
        format!("cannot start CUPTI ({status}); name one that suits this driver and GPU with --cupti")
    }
}

unsafe extern "C" fn on_callback(_: *mut c_void, domain: u32, id: u32, data: *const c_void) {
    let Some(&(cupti, listener)) = LISTENER.get().filter(|_| !host::is_over()) else { return };
    if domain == RESOURCE {
        host::contain(|| {
            // SAFETY: the domain tells the type of the data, which lasts until we return.
            if let Some(event) = unsafe { event(cupti, id, &*data.cast()) } {
                listener.on_event(&event);
            }
        });
    } else if domain == DRIVER && !IS_HANDLING.replace(true) {
        // SAFETY: as above.
        let data: &sys::CUpti_CallbackData = unsafe { &*data.cast() };
        let call = DriverCall {
            id,
            is_entry: data.callbackSite == sys::CUpti_ApiCallbackSite::CUPTI_API_ENTER,
            context: Context(data.context as usize),
            correlation: data.correlationId,
            data,
        };
        host::contain(|| listener.on_call(&call));
        IS_HANDLING.set(false);
    }
}

/// # Safety
/// The data must be CUPTI's for this callback.
unsafe fn event<'a>(cupti: &Cupti, id: u32, data: &'a sys::CUpti_ResourceData) -> Option<Event<'a>> {
    let context = Context(data.context as usize);
    let module = data.resourceDescriptor.cast::<sys::CUpti_ModuleResourceData>();
    let graph = data.resourceDescriptor.cast::<sys::CUpti_GraphData>();
    // SAFETY: each arm reads the descriptor as the type that its callback has.
    unsafe {
        Some(match id {
            CONTEXT_CREATED => Event::ContextCreated(context),
            CONTEXT_ENDING => Event::ContextEnding(context),
            MODULE_LOADED if !(*module).pCubin.is_null() => Event::ModuleLoaded {
                context,
                load: LoadId((*module).moduleId),
                cubin: std::slice::from_raw_parts((*module).pCubin.cast(), (*module).cubinSize),
            },
            MODULE_UNLOADING => Event::ModuleUnloading { context, load: LoadId((*module).moduleId) },
            NODE_CREATED => Event::GraphNodeCreated { node: cupti.graph_node_id((*graph).node) },
            NODE_CLONED => Event::GraphNodeCloned {
                original: cupti.graph_node_id((*graph).originalNode)?,
                clone: cupti.graph_node_id((*graph).node)?,
            },
            _ => return None,
        })
    }
}
