//! Finds CUPTI and declares the calls that we make.
//!
//! The structures and constants are cudarc's. Its loader is not used, since it takes the first library with a
//! fixed name, while a process must keep to the copy that it already has. Results and kinds are plain numbers,
//! since a newer CUPTI has values that a Rust enum must not hold.

use std::ffi::{OsStr, c_void};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cudarc::cupti::sys::{self, CUptiResult};
use cudarc::driver::sys::{CUcontext, CUgraphNode};
use libloading::os::unix::{Library, RTLD_LAZY};

use crate::driver;
use sasslens_capture::settings::Settings;

/// CUDA 12.4, which gave sample records their present size.
const OLDEST_VERSION: u32 = 22;
const OLDEST_MAJOR: u32 = 12;
const NEWEST_KNOWN_MAJOR: u32 = 13;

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
            fn bind(library: Library, path: PathBuf) -> Result<Self, libloading::Error> {
                // SAFETY: each signature below is the one in CUPTI's headers.
                Ok(Self { $($field: *unsafe { library.get(stringify!($symbol)) }?,)* path, _library: library })
            }
        }
    };
}

calls! {
    get_version = cuptiGetVersion(*mut u32);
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
    /// The user's choice, else the program's own copy, else the newest one that this driver can run.
    pub fn find(settings: &Settings) -> Result<Self, String> {
        if let Some(chosen) = &settings.cupti {
            return Self::open(Path::new(OsStr::from_bytes(chosen)));
        }
        let newest = driver::version().map_or(NEWEST_KNOWN_MAJOR, |version| version / 1000);
        if newest < OLDEST_MAJOR {
            return Err(format!(
                "the driver supports only CUDA {newest}; recording needs one for CUDA 12.4 or later"
            ));
        }
        let name = |major| PathBuf::from(format!("libcupti.so.{major}"));
        for name in (OLDEST_MAJOR - 1..=newest + 1).map(name) {
            // SAFETY: this flag loads nothing, so no initializer runs.
            if unsafe { Library::open(Some(&name), RTLD_LAZY | libc::RTLD_NOLOAD) }.is_ok() {
                return Self::open(&name);
            }
        }
        let folders = settings.cupti_folders.iter().map(|folder| Path::new(OsStr::from_bytes(folder)));
        // The empty folder leaves the search to the system's loader.
        let folders: Vec<_> = folders.chain([Path::new("")]).collect();
        (OLDEST_MAJOR..=newest)
            .rev()
            .flat_map(|major| folders.iter().map(move |folder| folder.join(name(major))))
            .find_map(|path| Self::open(&path).ok())
            .ok_or_else(|| {
                let package = if newest > 12 { "nvidia-cuda-cupti" } else { "nvidia-cuda-cupti-cu12" };
                format!(
                    "found no CUPTI 12.4 or later that suits CUDA {newest}; install the CUDA toolkit, or \
                     `pip install '{package}=={newest}.*'`, or name a libcupti.so with --cupti"
                )
            })
    }

    fn open(path: &Path) -> Result<Self, String> {
        let unusable = |cause: &dyn fmt::Display| {
            format!("cannot use {} ({cause}); name CUPTI 12.4 or later with --cupti", path.display())
        };
        let explained =
            |error: libloading::Error| unusable(&std::error::Error::source(&error).unwrap_or(&error));
        // SAFETY: CUPTI is made to be loaded at this point of a CUDA program.
        let library =
            unsafe { Library::open(Some(path), RTLD_LAZY | libc::RTLD_NODELETE) }.map_err(explained)?;
        let cupti = Self::bind(library, path.to_owned()).map_err(explained)?;
        let mut version = 0;
        // SAFETY: the pointer is to a local.
        unsafe { (cupti.get_version)(&mut version) }.check().map_err(|status| unusable(&status))?;
        if version < OLDEST_VERSION { Err(unusable(&"it is too old")) } else { Ok(cupti) }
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
