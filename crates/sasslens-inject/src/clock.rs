//! Reads the SM clock through NVML, which comes with the driver. Nothing here changes a clock.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use libloading::Library;

const SUCCESS: u32 = 0;
const SM_CLOCK: u32 = 1;

struct Nvml {
    device_at: unsafe extern "C" fn(*const c_char, *mut *mut c_void) -> u32,
    clock_of: unsafe extern "C" fn(*mut c_void, u32, *mut u32) -> u32,
    _library: Library,
}

// SAFETY: the signatures are those of nvml.h.
static NVML: LazyLock<Option<Nvml>> = LazyLock::new(|| unsafe {
    let library = Library::new("libnvidia-ml.so.1").ok()?;
    let initialize = *library.get::<unsafe extern "C" fn() -> u32>("nvmlInit_v2").ok()?;
    let nvml = Nvml {
        device_at: *library.get("nvmlDeviceGetHandleByPciBusId_v2").ok()?,
        clock_of: *library.get("nvmlDeviceGetClockInfo").ok()?,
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
