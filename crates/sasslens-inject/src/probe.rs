//! Looks at this machine as the injected library would, for `sasslens doctor`.

use std::path::Path;

use cudarc::driver::result::{self, primary_ctx};

use crate::cupti::Cupti;
use crate::driver::{self, Context};
use crate::ledger::Pending;
use crate::sampler::Sampler;
use sasslens_capture::records::{Device, Problem, ProblemKind};
use sasslens_capture::settings::{DEFAULT_PERIOD, Settings};

/// Such as 13000 for a CUDA 13.0 driver. `None` without a driver.
pub fn driver_version() -> Option<u32> {
    driver::version()
}

/// The GPUs that the driver offers, or why there are none.
pub fn devices() -> Result<Vec<Device>, String> {
    driver::version().ok_or("none can be used without a driver")?;
    let count = result::init().and_then(|()| result::device::get_count()).map_err(|error| {
        format!("the driver offers none ({:?}); check nvidia-smi and CUDA_VISIBLE_DEVICES", error.0)
    })?;
    Ok((0..count as u32).filter_map(driver::describe).collect())
}

/// Holds the CUPTI that a program with none of its own would get.
pub struct Probe(&'static Cupti);

impl Probe {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        // CUPTI is never unloaded, so this lasts as long as it does.
        Cupti::find(settings).map(|cupti| Self(Box::leak(Box::new(cupti))))
    }

    pub fn cupti_path(&self) -> &Path {
        &self.0.path
    }

    /// Takes a GPU's sampler and gives it back, which is the only sure way to learn whether that is allowed.
    pub fn sample(&self, ordinal: u32) -> Result<(), Problem> {
        let unusable = |error: result::DriverError| {
            Problem::new(ProblemKind::Other, format!("cannot be used now ({:?}); check nvidia-smi", error.0))
        };
        let device = result::device::get(ordinal as i32).map_err(unusable)?;
        // SAFETY: the device came from the driver, and its context is released only after its last use.
        unsafe {
            let context = primary_ctx::retain(device).map_err(unusable)?;
            let sampled = result::ctx::set_current(context).map_err(unusable).and_then(|()| {
                let mut pending = Pending::default();
                Sampler::enable(self.0, Context(context as usize), DEFAULT_PERIOD, false)?
                    .finish(&mut pending);
                pending.problems.pop().map_or(Ok(()), Err)
            });
            let _ = primary_ctx::release(device);
            sampled
        }
    }
}
