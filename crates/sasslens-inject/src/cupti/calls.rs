//! The calls that we make to CUPTI.
//!
//! The structures and constants are cudarc's. Its loader is not used, since it takes the first library with a
//! fixed name, while a process must keep to the copy that it already has. Results and kinds are plain numbers,
//! since a newer CUPTI has values that a Rust enum must not hold.

use std::ffi::c_void;
use std::fmt;
use std::path::PathBuf;

use cudarc::cupti::sys::{self, CUptiResult};
use cudarc::driver::sys::{CUcontext, CUgraphNode};
use libloading::os::unix::Library;

use crate::driver;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub(crate) struct Status(u32);

impl Status {
    pub fn check(self) -> Result<(), Self> {
        if self.is(CUptiResult::CUPTI_SUCCESS) { Ok(()) } else { Err(self) }
    }

    pub fn is(self, result: CUptiResult) -> bool {
        self.0 == result as u32
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CUPTI error {}", self.0)
    }
}

type Callback = unsafe extern "C" fn(*mut c_void, u32, u32, *const c_void);
type BufferWanted = unsafe extern "C" fn(*mut *mut u8, *mut usize, *mut usize);
type BufferFilled = unsafe extern "C" fn(CUcontext, u32, *mut u8, usize, usize);

macro_rules! calls {
    ($($field:ident = $symbol:ident($($parameter:ty),*);)*) => {
        pub(crate) struct Cupti {
            $(pub $field: unsafe extern "C" fn($($parameter),*) -> Status,)*
            pub path: PathBuf,
            _library: Library,
        }

        impl Cupti {
            pub(super) fn bind(library: Library, path: PathBuf) -> Result<Self, libloading::Error> {
                // SAFETY: each signature below is the one in CUPTI's headers.
                Ok(Self { $($field: *unsafe { library.get(stringify!($symbol)) }?,)* path, _library: library })
            }
        }
    };
}

calls! {
    get_version = cuptiGetVersion(*mut u32);
        check_support = cuptiComputeCapabilitySupported(i32, i32, *mut i32);
    get_timestamp = cuptiGetTimestamp(*mut u64);
    get_device_id = cuptiGetDeviceId(CUcontext, *mut u32);
    get_graph_node_id = cuptiGetGraphNodeId(CUgraphNode, *mut u64);
    get_cubin_crc = cuptiGetCubinCrc(*mut sys::CUpti_GetCubinCrcParams);
    subscribe = cuptiSubscribe(*mut sys::CUpti_SubscriberHandle, Callback, *mut c_void);
    enable_callback = cuptiEnableCallback(u32, sys::CUpti_SubscriberHandle, u32, u32);
    register_buffers = cuptiActivityRegisterCallbacks(BufferWanted, BufferFilled);
    set_activity_attribute = cuptiActivitySetAttribute(u32, *mut usize, *mut u8);
    enable_activity = cuptiActivityEnable(u32);
    flush_activity = cuptiActivityFlushAll(u32);
    next_record = cuptiActivityGetNextRecord(*mut u8, usize, *mut *mut u32);
    dropped_records = cuptiActivityGetNumDroppedRecords(CUcontext, u32, *mut usize);
    enable_sampling = cuptiPCSamplingEnable(*mut sys::CUpti_PCSamplingEnableParams);
    disable_sampling = cuptiPCSamplingDisable(*mut sys::CUpti_PCSamplingDisableParams);
    start_sampling = cuptiPCSamplingStart(*mut sys::CUpti_PCSamplingStartParams);
    stop_sampling = cuptiPCSamplingStop(*mut sys::CUpti_PCSamplingStopParams);
    count_reasons = cuptiPCSamplingGetNumStallReasons(*mut sys::CUpti_PCSamplingGetNumStallReasonsParams);
    list_reasons = cuptiPCSamplingGetStallReasons(*mut sys::CUpti_PCSamplingGetStallReasonsParams);
    configure_sampling = cuptiPCSamplingSetConfigurationAttribute(*mut sys::CUpti_PCSamplingConfigurationInfoParams);
    get_samples = cuptiPCSamplingGetData(*mut sys::CUpti_PCSamplingGetDataParams);
}

impl Cupti {
    pub fn version(&self) -> Result<u32, Status> {
        let mut version = 0;
        // SAFETY: the pointer is to a local.
        unsafe { (self.get_version)(&mut version) }.check().map(|()| version)
    }

    /// Whether this CUPTI knows GPUs of a compute capability. If it cannot tell, it is worth a try.
    pub fn supports(&self, (major, minor): (i32, i32)) -> bool {
        let mut support = 0;
        // SAFETY: the pointer is to a local.
        unsafe { (self.check_support)(major, minor, &mut support) }.check().is_err() || support != 0
    }

    /// Now, on the clock of activity records.
    pub fn timestamp(&self) -> Option<u64> {
        let mut now = 0;
        // SAFETY: the pointer is to a local.
        unsafe { (self.get_timestamp)(&mut now) }.check().ok().map(|()| now)
    }

    pub fn device_of(&self, context: driver::Context) -> Option<u32> {
        let mut ordinal = 0;
        // SAFETY: the pointer is to a local, and CUPTI checks the handle.
        unsafe { (self.get_device_id)(context.raw(), &mut ordinal) }.check().ok().map(|()| ordinal)
    }

    /// # Safety
    /// The node must be one that CUPTI is reporting on.
    pub unsafe fn graph_node_id(&self, node: CUgraphNode) -> Option<u64> {
        let mut id = 0;
        // SAFETY: the caller vouches for the node.
        unsafe { (self.get_graph_node_id)(node, &mut id) }.check().ok().map(|()| id)
    }

    /// The checksum by which samples name their cubin.
    pub fn cubin_crc(&self, cubin: &[u8]) -> Option<u64> {
        let mut parameters = sys::CUpti_GetCubinCrcParams {
            size: size_of::<sys::CUpti_GetCubinCrcParams>(),
            cubinSize: cubin.len(),
            cubin: cubin.as_ptr().cast(),
            cubinCrc: 0,
        };
        // SAFETY: the pointer and size are those of a slice.
        unsafe { (self.get_cubin_crc)(&mut parameters) }.check().ok().map(|()| parameters.cubinCrc)
    }
}

/// The text of a name that CUPTI handed over.
///
/// # Safety
/// The pointer must be null or a C string that outlives the result.
pub(crate) unsafe fn name_at<'a>(name: *const std::ffi::c_char) -> Option<&'a str> {
    // SAFETY: the caller vouches for it.
    (!name.is_null()).then(|| unsafe { std::ffi::CStr::from_ptr(name) })?.to_str().ok()
}
