//! Picks out of a launch's hundreds of metrics the few that a recording holds.

use prost::bytes::Bytes;
use prost::{DecodeError, Message};

use super::messages::{Metric, MetricName, Part};
use crate::model::StallReason;

/// Pairs of an instruction's address and a count.
pub(super) type CountsByAddress = Vec<(u64, u64)>;

#[derive(Default)]
pub(super) struct Measurements {
    pub stalls: Vec<(StallReason, CountsByAddress)>,
    pub executed: Option<CountsByAddress>,
    pub kernel_address: Option<u64>,
    pub nanoseconds: Option<u64>,
    pub cycles: Option<u64>,
    pub static_shared_bytes: Option<u64>,
    pub dynamic_shared_bytes: Option<u64>,
    pub sampling_period: Option<u64>,
    pub dropped_sample_bytes: Option<u64>,
    pub device_index: Option<u64>,
    pub device_name: Option<String>,
    pub major: Option<u64>,
    pub minor: Option<u64>,
    pub multiprocessors: Option<u64>,
}

impl Measurements {
    pub fn read(metrics: &[Bytes], names: &[String]) -> Result<Self, DecodeError> {
        let mut measurements = Self::default();
        for metric in metrics {
            if let Some(name) = names.get(MetricName::decode(&metric[..])?.position as usize) {
                measurements.add(name, || Metric::decode(&metric[..]))?;
            }
        }
        Ok(measurements)
    }

    fn add(
        &mut self,
        name: &str,
        decode: impl FnOnce() -> Result<Metric, DecodeError>,
    ) -> Result<(), DecodeError> {
        if let Some(reason) = StallReason::of_counter(name) {
            self.stalls.push((reason, counts(&decode()?)));
        } else if let Some(number) = self.number_named(name) {
            *number = decode()?.total.and_then(|total| total.number());
        } else if name == "inst_executed" {
            self.executed = Some(counts(&decode()?)).filter(|counts| !counts.is_empty());
        } else if name == "launch__function_pcs" {
            // A kernel that calls separately compiled functions is listed among them, in order of address.
            self.kernel_address = <[_; 1]>::try_from(counts(&decode()?)).ok().map(|[(_, address)]| address);
        } else if name == "device__attribute_display_name" {
            self.device_name = decode()?.total.and_then(|total| total.text);
        }
        Ok(())
    }

    fn number_named(&mut self, name: &str) -> Option<&mut Option<u64>> {
        Some(match name {
            "gpu__time_duration.sum" => &mut self.nanoseconds,
            "gpc__cycles_elapsed.max" => &mut self.cycles,
            "launch__shared_mem_per_block_static" => &mut self.static_shared_bytes,
            "launch__shared_mem_per_block_dynamic" => &mut self.dynamic_shared_bytes,
            "smsp__pcsamp_interval_cycles" => &mut self.sampling_period,
            "smsp__pcsamp_dropped_bytes" => &mut self.dropped_sample_bytes,
            "device__attribute_device_index" => &mut self.device_index,
            "device__attribute_compute_capability_major" => &mut self.major,
            "device__attribute_compute_capability_minor" => &mut self.minor,
            "device__attribute_multiprocessor_count" => &mut self.multiprocessors,
            _ => return None,
        })
    }

    pub fn clock_mhz(&self) -> Option<u32> {
        self.cycles?.checked_mul(1000)?.checked_div(self.nanoseconds?)?.try_into().ok()
    }
}

fn counts(metric: &Metric) -> CountsByAddress {
    let pair = |part: &Part| Some((part.instance.as_ref()?.number()?, part.value.as_ref()?.number()?));
    metric.parts.iter().filter_map(pair).filter(|&(_, count)| count > 0).collect()
}
