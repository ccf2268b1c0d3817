//! Calls to the CUDA driver.
//!
//! The declarations are cudarc's, but its loader is not used: that tries `libcuda.so` first, which on many
//! clusters is the toolkit's stub. Call the driver through [`cu!`] only.

use std::ffi::{CStr, CString, c_void};
use std::fmt;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use sasslens_capture::records::Device;

/// Calls a function that cudarc declares, as in `unsafe { cu!(cuCtxGetCurrent(&mut context)) }?`.
macro_rules! cu {
    (@any $argument:expr) => { _ };
    ($name:ident($($argument:expr),* $(,)?)) => {{
        static ADDRESS: ::std::sync::LazyLock<Option<usize>> =
            ::std::sync::LazyLock::new(|| $crate::driver::address_of(stringify!($name)));
        let declared: unsafe fn($($crate::driver::cu!(@any $argument)),*) -> _ = ::cudarc::driver::sys::$name;
        match *ADDRESS {
            Some(address) => {
                $crate::driver::DriverError::check($crate::driver::Declaration::at(declared, address)($($argument),*))
            }
            None => Err($crate::driver::DriverError::MISSING),
        }
    }};
}
pub(crate) use cu;

/// The type of one of cudarc's wrappers, which tells the signature of the C function behind it.
pub(crate) trait Declaration {
    type InC;

    /// # Safety
    /// The address must be that of the declared function.
    unsafe fn at(self, address: usize) -> Self::InC;
}

macro_rules! declarations {
    ($($first:ident $($rest:ident)*)?) => {
        impl<$($first, $($rest),*)?> Declaration for unsafe fn($($first, $($rest),*)?) -> CUresult {
            type InC = unsafe extern "C" fn($($first, $($rest),*)?) -> u32;

            unsafe fn at(self, address: usize) -> Self::InC {
                // SAFETY: the caller vouches for the address.
                unsafe { std::mem::transmute::<usize, Self::InC>(address) }
            }
        }
        $(declarations!($($rest)*);)?
    };
}
declarations!(A B C D E F G H I J K);

pub(crate) fn address_of(symbol: &str) -> Option<usize> {
    // SAFETY: in a CUDA program the driver is loaded already, and elsewhere loading it starts nothing.
    static DRIVER: LazyLock<Option<libloading::Library>> =
        LazyLock::new(|| unsafe { libloading::Library::new("libcuda.so.1") }.ok());
    // SAFETY: only the address is taken.
    let address = unsafe { DRIVER.as_ref()?.get::<*const c_void>(symbol) }.ok()?;
    Some(*address as usize)
}

/// A `CUresult` other than success. It stays a number, since a newer driver has values that cudarc's enum lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DriverError(pub u32);

impl DriverError {
    /// There is no driver, or it is too old to have the function.
    pub const MISSING: Self = Self(CUresult::CUDA_ERROR_NOT_FOUND as u32);

    pub fn check(result: u32) -> Result<(), Self> {
        if result == CUresult::CUDA_SUCCESS as u32 { Ok(()) } else { Err(Self(result)) }
    }

    pub fn is(self, result: CUresult) -> bool {
        self.0 == result as u32
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        type GetErrorName = unsafe extern "C" fn(u32, *mut *const std::ffi::c_char) -> u32;
        let mut name = null();
        // SAFETY: the signature is cuda.h's, and the name that it stores is a constant.
        unsafe {
            if let Some(address) = address_of("cuGetErrorName")
                && std::mem::transmute::<usize, GetErrorName>(address)(self.0, &mut name) == 0
            {
                return f.write_str(&CStr::from_ptr(name).to_string_lossy());
            }
        }
        write!(f, "CUDA error {}", self.0)
    }
}

/// Handles are kept as numbers, since they are only compared and handed back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Context(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Module(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Library(pub usize);

/// A `CUfunction` or a `CUkernel`; launches take either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Function(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stream(pub usize);

impl Context {
    pub fn raw(self) -> sys::CUcontext {
        self.0 as _
    }
}

impl Function {
    /// The module that holds it in the current context. Asking loads a lazily loaded library.
    ///
    /// # Safety
    /// The driver must have returned this handle, and not unloaded it since.
    pub unsafe fn module(self) -> Option<Module> {
        let (mut module, mut function) = (null_mut(), null_mut());
        // SAFETY: the driver tells the two kinds of handle apart, and refuses the wrong one.
        unsafe {
            if cu!(cuFuncGetModule(&mut module, self.0 as _)).is_err() {
                cu!(cuKernelGetFunction(&mut function, self.0 as _)).ok()?;
                cu!(cuFuncGetModule(&mut module, function)).ok()?;
            }
        }
        Some(Module(module as usize))
    }
}

impl Stream {
    /// `CU_STREAM_PER_THREAD`.
    pub const PER_THREAD: Self = Self(2);

    pub fn raw(self) -> sys::CUstream {
        self.0 as _
    }

    /// Whether work sent to it goes into a graph in place of running. A stream in doubt counts as capturing.
    ///
    /// # Safety
    /// The stream must exist.
    pub unsafe fn is_capturing(self) -> bool {
        let none = sys::CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
        let mut status = none;
        // SAFETY: the caller vouches for the stream.
        unsafe { cu!(cuStreamIsCapturing(self.raw(), &mut status)) }.is_err() || status != none
    }
}

/// Such as 13000 for a CUDA 13.0 driver. `None` without a driver.
pub(crate) fn version() -> Option<u32> {
    let mut version = 0;
    // SAFETY: the pointer is to a local.
    unsafe { cu!(cuDriverGetVersion(&mut version)) }.ok().map(|()| version as u32)
}

pub(crate) fn device(ordinal: u32) -> Result<sys::CUdevice, DriverError> {
    let mut device = 0;
    // SAFETY: the pointer is to a local.
    unsafe { cu!(cuDeviceGet(&mut device, ordinal as i32)) }.map(|()| device)
}

pub(crate) fn describe(ordinal: u32) -> Option<Device> {
    let device = device(ordinal).ok()?;
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: the pointer is to a local.
        unsafe { cu!(cuDeviceGetAttribute(&mut value, which, device)) }.ok().map(|()| value as u32)
    };
    let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    let mut name = [0u8; 256];
    // SAFETY: the length is that of the buffer.
    unsafe { cu!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device)) }.ok()?;
    Some(Device {
        ordinal,
        name: CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into_owned(),
        compute_capability: major.zip(minor).map(|(major, minor)| 10 * major + minor),
        multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        ..Device::default()
    })
}

/// The address that finds this device in NVML, which numbers devices in another order.
pub(crate) fn bus_address(ordinal: u32) -> Option<CString> {
    let (mut text, device) = ([0u8; 32], device(ordinal).ok()?);
    // SAFETY: the length is that of the buffer.
    unsafe { cu!(cuDeviceGetPCIBusId(text.as_mut_ptr().cast(), text.len() as i32, device)) }.ok()?;
    CStr::from_bytes_until_nul(&text).ok().map(CStr::to_owned)
}

/// Names a GPU, or a partition of one, alike in every process.
pub(crate) fn identity(ordinal: u32) -> Option<u128> {
    let (mut uuid, device) = (sys::CUuuid { bytes: [0; 16] }, device(ordinal).ok()?);
    // SAFETY: the pointer is to a local.
    unsafe { cu!(cuDeviceGetUuid_v2(&mut uuid, device)) }.ok()?;
    Some(u128::from_be_bytes(uuid.bytes.map(|byte| byte.to_ne_bytes()[0])))
}
