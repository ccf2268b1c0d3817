//! Asks NVML, which comes with the driver, about the GPUs. Nothing here changes a setting.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use libloading::Library;

const SUCCESS: u32 = 0;
const SM_CLOCK: u32 = 1;

struct Nvml {
    device_at: unsafe extern "C" fn(*const c_char, *mut *mut c_void) -> u32,
    clock_of: unsafe extern "C" fn(*mut c_void, u32, *mut u32) -> u32,
    device_numbered: unsafe extern "C" fn(u32, *mut *mut c_void) -> u32,
    count_devices: unsafe extern "C" fn(*mut u32) -> u32,
    capability_of: unsafe extern "C" fn(*mut c_void, *mut i32, *mut i32) -> u32,
    _library: Library,
}

// SAFETY: the signatures are those of nvml.h.
static NVML: LazyLock<Option<Nvml>> = LazyLock::new(|| unsafe {
    let library = Library::new("libnvidia-ml.so.1").ok()?;
    let initialize = *library.get::<unsafe extern "C" fn() -> u32>("nvmlInit_v2").ok()?;
    let nvml = Nvml {
        device_at: *library.get("nvmlDeviceGetHandleByPciBusId_v2").ok()?,
        clock_of: *library.get("nvmlDeviceGetClockInfo").ok()?,
        device_numbered: *library.get("nvmlDeviceGetHandleByIndex_v2").ok()?,
        count_devices: *library.get("nvmlDeviceGetCount_v2").ok()?,
        capability_of: *library.get("nvmlDeviceGetCudaComputeCapability").ok()?,
        _library: library,
    };
    (initialize() == SUCCESS).then_some(nvml)
});

pub(crate) fn sm_clock_mhz(bus_address: &CStr) -> Option<u32> {
    let nvml = NVML.as_ref()?;
    let (mut device, mut clock) = (null_mut(), 0);
    // SAFETY: the pointers are to locals, and the handle is used only if NVML gave it.
    let known = unsafe {
        (nvml.device_at)(bus_address.as_ptr(), &mut device) == SUCCESS
            && (nvml.clock_of)(device, SM_CLOCK, &mut clock) == SUCCESS
    };
    known.then_some(clock)
}

/// The distinct compute capabilities of this machine's GPUs. The driver cannot be asked while it loads us.
pub(crate) fn compute_capabilities() -> Vec<(i32, i32)> {
    let Some(nvml) = NVML.as_ref() else { return Vec::new() };
    let (mut count, mut found) = (0, Vec::new());
    // SAFETY: the pointers are to locals, and a handle is used only if NVML gave it.
    unsafe {
        (nvml.count_devices)(&mut count);
        for index in 0..count {
            let (mut device, mut major, mut minor) = (null_mut(), 0, 0);
            if (nvml.device_numbered)(index, &mut device) == SUCCESS
                && (nvml.capability_of)(device, &mut major, &mut minor) == SUCCESS
                && !found.contains(&(major, minor))
            {
                found.push((major, minor));
            }
        }
    }
    found
}
