//! The few things that we ask of the CUDA driver.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;

use cudarc::driver::result;
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};

use sasslens_capture::records::Device;

/// Handles are kept as numbers, since they are only compared and handed back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Context(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Module(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Library(pub usize);

/// A `CUfunction` or a `CUkernel`; launches take either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Function(pub usize);

impl Context {
    pub fn raw(self) -> sys::CUcontext {
        self.0 as _
    }
}

impl Function {
    /// # Safety
    /// The driver must have just returned or accepted this handle.
    pub unsafe fn module(self) -> Option<Module> {
        let (mut module, mut function) = (null_mut(), null_mut());
        // SAFETY: the driver tells the two kinds of handle apart, and refuses the wrong one.
        unsafe {
            if sys::cuFuncGetModule(&mut module, self.0 as _).result().is_err() {
                sys::cuKernelGetFunction(&mut function, self.0 as _).result().ok()?;
                sys::cuFuncGetModule(&mut module, function).result().ok()?;
            }
        }
        Some(Module(module as usize))
    }
}

/// Such as 13000 for a CUDA 13.0 driver. `None` without a driver.
pub(crate) fn version() -> Option<u32> {
    let mut version = 0;
    // SAFETY: the call is made only if the library is there, with a pointer to a local.
    let known = unsafe { sys::is_culib_present() && sys::cuDriverGetVersion(&mut version).result().is_ok() };
    known.then_some(version as u32)
}

/// Waits for the current context. After a failed kernel there is nothing left to wait for.
pub(crate) fn synchronize() {
    let _ = result::ctx::synchronize();
}

pub(crate) fn describe(ordinal: u32) -> Option<Device> {
    let device = result::device::get(ordinal as i32).ok()?;
    // SAFETY: the device came from the driver.
    let attribute =
        |which| unsafe { result::device::get_attribute(device, which) }.ok().map(|value| value as u32);
    let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    Some(Device {
        ordinal,
        name: result::device::get_name(device).ok()?,
        compute_capability: major.zip(minor).map(|(major, minor)| 10 * major + minor),
        multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        ..Device::default()
    })
}

/// The address that finds this device in NVML, which numbers devices in another order.
pub(crate) fn bus_address(ordinal: u32) -> Option<CString> {
    let device = result::device::get(ordinal as i32).ok()?;
    let mut text = [0u8; 32];
    // SAFETY: the length is that of the buffer.
    unsafe { sys::cuDeviceGetPCIBusId(text.as_mut_ptr().cast(), text.len() as i32, device) }.result().ok()?;
    CStr::from_bytes_until_nul(&text).ok().map(CStr::to_owned)
}

/// Names a GPU, or a partition of one, alike in every process.
pub(crate) fn identity(ordinal: u32) -> Option<u128> {
    let uuid = result::device::get_uuid(result::device::get(ordinal as i32).ok()?).ok()?;
    Some(u128::from_be_bytes(uuid.bytes.map(|byte| byte as u8)))
}
