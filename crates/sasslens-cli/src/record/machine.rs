//! What this machine offers for recording, found by trying it as the injected library would.

use std::path::{Path, PathBuf};

use sasslens::model::{Caveat, Device};

use crate::error::Result;

/// Each fault says what to do about it.
pub struct Machine {
    /// The newest CUDA release that the driver supports, such as (13, 0). `None` without a driver.
    pub driver: Option<(u32, u32)>,
    pub cupti: Result<PathBuf, String>,
    pub gpus: Result<Vec<Gpu>, String>,
}

pub struct Gpu {
    pub device: Device,
    /// Whether it can be sampled now. `None` if that could not be tried.
    pub sampling: Option<Result<(), Caveat>>,
}

impl Machine {
    #[cfg(not(target_os = "linux"))]
    pub fn examine(_: Option<&Path>) -> Result<Self> {
        let needs_linux = || "recording needs Linux".to_owned();
        Ok(Self { driver: None, cupti: Err(needs_linux()), gpus: Err(needs_linux()) })
    }

    #[cfg(target_os = "linux")]
    pub fn examine(cupti: Option<&Path>) -> Result<Self> {
        use sasslens::capture;
        use sasslens_inject::probe::{self, Probe};

        let probe = Probe::new(&super::settings::for_cupti(cupti, None)?);
        let examine = |device: sasslens_capture::records::Device| Gpu {
            sampling: probe.as_ref().ok().map(|probe| probe.sample(device.ordinal).map_err(capture::caveat)),
            device: capture::device(device),
        };
        Ok(Self {
            driver: probe::driver_version().map(|version| (version / 1000, version % 1000 / 10)),
            gpus: probe::devices().map(|devices| devices.into_iter().map(examine).collect()),
            cupti: probe.map(|probe| probe.cupti_path().to_owned()),
        })
    }

    pub fn can_sample(&self) -> bool {
        self.gpus.iter().flatten().any(|gpu| gpu.sampling == Some(Ok(())))
    }
}

pub(super) fn has_driver() -> bool {
    #[cfg(target_os = "linux")]
    return sasslens_inject::probe::driver_version().is_some();
    #[cfg(not(target_os = "linux"))]
    false
}
