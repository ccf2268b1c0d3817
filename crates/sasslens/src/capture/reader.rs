//! Adds up a capture's records.

use std::collections::BTreeMap;

use sasslens_capture::records::{self, Entry, Intervals, Launches, Loss, Problem, ProblemKind, Samples};

use super::damaged;
use crate::error::Malformed;
use crate::limits;
use crate::model::{
    Arch, Caveat, ClockControl, CubinId, Device, Durations, KernelKey, KernelRecording, LaunchShape,
    Recording, StallReason,
};

#[derive(Default)]
pub(super) struct Reader {
    recording: Recording,
    devices: BTreeMap<u32, Device>,
    cubins: Vec<CubinId>,
    kernels: Vec<(KernelKey, KernelRecording)>,
    reasons: Vec<Option<StallReason>>,
    held_bytes: u64,
    loss: Loss,
    untimed_launches: u64,
    has_ended: bool,
}

impl Reader {
    pub fn add(&mut self, entry: Entry) -> Result<(), Malformed> {
        match entry {
            Entry::Process(process) => {
                self.recording.host = process.host;
                self.recording.rank = process.rank;
                self.recording.sampling_period = process.sampling_period;
            }
            Entry::Device(record) => _ = self.devices.insert(record.ordinal, device(record)),
            Entry::Cubin(bytes) => {
                self.hold(bytes.len())?;
                let id = CubinId::of(&bytes);
                self.cubins.push(id);
                // An empty cubin stands for code that the recorder could not trace.
                if !bytes.is_empty() {
                    self.recording.cubins.insert(id, bytes);
                }
            }
            Entry::Kernel(kernel) => {
                self.hold(kernel.symbol.len())?;
                let cubin = *self.cubins.get(kernel.cubin as usize).ok_or_else(|| unannounced("cubin"))?;
                self.kernels.push((KernelKey { cubin, symbol: kernel.symbol }, KernelRecording::default()));
            }
            Entry::Reason(counter) => {
                self.hold(counter.len())?;
                self.reasons.push(StallReason::of_counter(&counter));
            }
            Entry::Samples(samples) => self.add_samples(&samples)?,
            Entry::Launches(launches) => self.add_launches(&launches)?,
            Entry::Loss(loss) => self.add_loss(&loss),
            Entry::Problem(problem) => {
                self.hold(problem.text.len())?;
                self.recording.caveats.push(caveat(problem));
            }
            Entry::TritonMetadata(metadata) => {
                let cubin = *self.cubins.get(metadata.cubin as usize).ok_or_else(|| unannounced("cubin"))?;
                self.recording.triton.insert(cubin, serde_json::from_slice(&metadata.json).map_err(damaged)?);
            }
            Entry::End(()) => self.has_ended = true,
            Entry::Source(source) => {
                self.hold(source.path.len() + source.bytes.len())?;
                self.recording.sources.insert(source.path, source.bytes);
            }
        }
        Ok(())
    }

    /// Counts what one more record makes us keep, so that a small file cannot fill the memory.
    fn hold(&mut self, bytes: usize) -> Result<(), Malformed> {
        const BOOKKEEPING_BYTES: u64 = 1 << 10;
        self.held_bytes += bytes as u64 + BOOKKEEPING_BYTES;
        if self.held_bytes > limits::RECORDING_BYTES {
            return Err(Malformed::Refused(format!(
                "the capture's code is over the limit of {} bytes; record fewer kernels",
                limits::RECORDING_BYTES
            )));
        }
        Ok(())
    }

    fn add_loss(&mut self, more: &Loss) {
        self.loss = Loss {
            samples: self.loss.samples.saturating_add(more.samples),
            launches: self.loss.launches.saturating_add(more.launches),
            in_driver: self.loss.in_driver.saturating_add(more.in_driver),
            taken: self.loss.taken.saturating_add(more.taken),
        };
    }

    fn add_samples(&mut self, samples: &Samples) -> Result<(), Malformed> {
        let (_, kernel) =
            self.kernels.get_mut(samples.kernel as usize).ok_or_else(|| unannounced("kernel"))?;
        if samples.offsets.len() != samples.counts.len() || samples.reasons.len() != samples.counts.len() {
            return Err(damaged("columns of samples differ in length"));
        }
        for ((&offset, &reason), &count) in samples.offsets.iter().zip(&samples.reasons).zip(&samples.counts)
        {
            if let Some(reason) =
                self.reasons.get(reason as usize).ok_or_else(|| unannounced("stall reason"))?
            {
                kernel.samples.entry(offset).or_default().add(reason, count);
            }
        }
        Ok(())
    }

    fn add_launches(&mut self, launches: &Launches) -> Result<(), Malformed> {
        let (_, kernel) =
            self.kernels.get_mut(launches.kernel as usize).ok_or_else(|| unannounced("kernel"))?;
        let shape = LaunchShape {
            block: launches.block.as_slice().try_into().map_err(|_| damaged("a launch has no block size"))?,
            grid: launches.grid.as_slice().try_into().ok(),
            static_shared_bytes: launches.static_shared_bytes,
            dynamic_shared_bytes: launches.dynamic_shared_bytes,
        };
        let count = add_intervals(&mut kernel.durations, launches.execution.as_ref());
        kernel.add_launches(shape, count.saturating_add(launches.untimed));
        self.untimed_launches = self.untimed_launches.saturating_add(launches.untimed);
        kernel.last_start_ns = kernel.last_start_ns.max(launches.last_start_ns);
        kernel.launches_in_graphs = kernel.launches_in_graphs.saturating_add(launches.in_graphs);
        if launches.call.is_some() {
            let overhead = kernel.overhead.get_or_insert_default();
            add_intervals(&mut overhead.call, launches.call.as_ref());
            add_intervals(&mut overhead.waiting, launches.waiting.as_ref());
            add_intervals(&mut overhead.latency, launches.latency.as_ref());
        }
        Ok(())
    }

    pub fn finish(self, is_whole: bool) -> Recording {
        let mut recording = self.recording;
        recording.devices = self.devices.into_values().collect();
        for (key, kernel) in self.kernels {
            recording.kernels.entry(key).or_default().merge(&kernel);
        }
        let caveats = [
            (!is_whole || !self.has_ended).then_some(Caveat::Partial),
            (self.loss.samples > 0).then_some(Caveat::LostSamples(self.loss.samples)),
            percent_in_driver(&self.loss).map(Caveat::SamplesInDriver),
            (self.loss.launches > 0).then_some(Caveat::LostLaunches(self.loss.launches)),
            (self.untimed_launches > 0).then_some(Caveat::UntimedLaunches(self.untimed_launches)),
        ];
        recording.caveats.extend(caveats.into_iter().flatten());
        recording
    }
}

/// Every launch and fill spends a few samples in the driver, so only a large share is worth a word.
fn percent_in_driver(loss: &Loss) -> Option<u8> {
    let percent = loss.in_driver.saturating_mul(100).checked_div(loss.taken)?;
    (percent >= 10).then_some(percent.min(100) as u8)
}

/// Returns how many there were.
fn add_intervals(durations: &mut Durations, intervals: Option<&Intervals>) -> u64 {
    let before = durations.count();
    for (&nanoseconds, &times) in intervals.iter().flat_map(|seen| seen.nanoseconds.iter().zip(&seen.counts))
    {
        durations.add(nanoseconds, times);
    }
    durations.count() - before
}

pub fn device(record: records::Device) -> Device {
    Device {
        name: record.name,
        arch: record.compute_capability.and_then(|number| number.try_into().ok()).map(Arch::sm),
        multiprocessors: record.multiprocessors,
        sm_clock_mhz: record.lowest_clock_mhz.zip(record.highest_clock_mhz),
        clock_control: ClockControl::Untouched,
    }
}

pub fn caveat(problem: Problem) -> Caveat {
    match problem.kind() {
        ProblemKind::SamplerDenied => Caveat::SamplerDenied,
        ProblemKind::SamplerBusy => Caveat::SamplerBusy,
        ProblemKind::BufferFull => Caveat::BufferFull,
        ProblemKind::Other => Caveat::Other(problem.text),
    }
}

fn unannounced(what: &str) -> Malformed {
    damaged(format!("a record refers to a {what} that it does not hold"))
}
