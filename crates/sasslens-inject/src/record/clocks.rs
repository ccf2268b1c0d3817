//! Collects each device's description, and the range of its SM clock while kernels ran.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;

use sasslens_capture::records::Device;

use crate::{driver, nvml};

#[derive(Default)]
pub(super) struct Clocks(BTreeMap<u32, WatchedDevice>);

struct WatchedDevice {
    record: Device,
    bus_address: Option<CString>,
    has_changed: bool,
}

impl Clocks {
    /// Reads the clocks of the devices that have just run a kernel. An idle GPU's would say nothing.
    pub fn read(&mut self, active: BTreeSet<u32>) {
        for ordinal in active {
            if !self.0.contains_key(&ordinal)
                && let Some(record) = driver::describe(ordinal)
            {
                let bus_address = driver::bus_address(ordinal);
                self.0.insert(ordinal, WatchedDevice { record, bus_address, has_changed: true });
            }
            if let Some(device) = self.0.get_mut(&ordinal) {
                device.read_clock();
            }
        }
    }

    /// The devices whose record has changed since the last call.
    pub fn take_changed(&mut self) -> Vec<Device> {
        let mut changed = Vec::new();
        for device in self.0.values_mut().filter(|device| device.has_changed) {
            device.has_changed = false;
            changed.push(device.record.clone());
        }
        changed
    }
}

impl WatchedDevice {
    fn read_clock(&mut self) {
        let Some(now) = self.bus_address.as_deref().and_then(nvml::sm_clock_mhz) else { return };
        if self.record.lowest_clock_mhz.is_none_or(|lowest| now < lowest) {
            (self.record.lowest_clock_mhz, self.has_changed) = (Some(now), true);
        }
        if self.record.highest_clock_mhz.is_none_or(|highest| now > highest) {
            (self.record.highest_clock_mhz, self.has_changed) = (Some(now), true);
        }
    }
}
