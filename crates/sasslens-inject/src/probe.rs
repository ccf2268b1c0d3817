//! Looks at this machine as the injected library would, for `sasslens doctor`.

use std::path::Path;
use std::ptr::null_mut;

use sasslens_capture::records::{Device, Problem, ProblemKind};
use sasslens_capture::settings::Settings;

use crate::cupti::Cupti;
use crate::driver::{self, Context, DriverError, cu};
use crate::record;

/// Such as 13000 for a CUDA 13.0 driver. `None` without a driver.
pub fn driver_version() -> Option<u32> {
    driver::version()
}

/// The GPUs that the driver offers, or why there are none.
pub fn devices() -> Result<Vec<Device>, String> {
    driver::version().ok_or("none can be used without a driver")?;
    let mut count = 0;
    // SAFETY: the pointer is to a local.
    unsafe { cu!(cuInit(0)).and_then(|()| cu!(cuDeviceGetCount(&mut count))) }.map_err(|error| {
        format!("the driver offers none ({error}); check nvidia-smi and CUDA_VISIBLE_DEVICES")
    })?;
    Ok((0..count as u32).filter_map(driver::describe).collect())
}

/// Holds the CUPTI that a program with none of its own would get.
pub struct Probe(&'static Cupti);

impl Probe {
    /// Fails with what is missing, and what to do about it.
    pub fn new(settings: &Settings) -> Result<Self, String> {
        Cupti::find(settings).map(Self)
    }

    /// The file that CUPTI was loaded from.
    pub fn cupti_path(&self) -> &Path {
        &self.0.path
    }

    /// Takes a GPU's sampler and gives it back, which is the only sure way to learn whether that is allowed.
    pub fn sample(&self, ordinal: u32) -> Result<(), Problem> {
        let unusable = |error: DriverError| {
            Problem::new(ProblemKind::Other, format!("cannot be used now ({error}); check nvidia-smi"))
        };
        let device = driver::device(ordinal).map_err(unusable)?;
        let mut context = null_mut();
        // SAFETY: the device came from the driver, and its context is released only after its last use.
        unsafe {
            cu!(cuDevicePrimaryCtxRetain(&mut context, device)).map_err(unusable)?;
            let is_current = cu!(cuCtxSetCurrent(context)).map_err(unusable);
            let sampled = is_current.and_then(|()| record::try_sampler(self.0, Context(context as usize)));
            let _ = cu!(cuDevicePrimaryCtxRelease_v2(device));
            sampled
        }
    }
}
