//! Adds up a report's launches.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use prost::bytes::Bytes;
use prost::{DecodeError, Message};

use super::messages::{BlockHeader, Extent, Launch, Module};
use super::metrics::Measurements;
use crate::cubin::Cubin;
use crate::error::Malformed;
use crate::limits;
use crate::model::{
    Arch, Caveat, ClockControl, CubinId, Device, KernelKey, KernelRecording, LaunchShape, Recorder, Recording,
};

/// A cubin, and where its code was in the GPU's memory.
struct LoadedModule {
    cubin: CubinId,
    code_bytes: HashMap<String, u64>,
    symbols_by_address: BTreeMap<u64, String>,
}

impl LoadedModule {
    /// The symbol and offset of an address. `None` for code elsewhere, such as the driver's `printf`.
    fn locate(&self, address: u64) -> Option<(&str, u32)> {
        let (start, symbol) = self.symbols_by_address.range(..=address).next_back()?;
        let offset = Some(address - start).filter(|offset| Some(offset) < self.code_bytes.get(symbol))?;
        Some((symbol, offset.try_into().ok()?))
    }
}

#[derive(Default)]
pub(super) struct ReportReader {
    wanted: Option<usize>,
    recording: Recording,
    metric_names: Vec<String>,
    process: u32,
    /// By process and module id.
    modules: HashMap<(u32, u64), LoadedModule>,
    devices: BTreeMap<Option<u64>, Device>,
    sampling_periods: BTreeSet<u64>,
    held_bytes: u64,
    results: usize,
    unread_results: usize,
    launches_without_cubin: u64,
    was_sampled: bool,
    has_dropped_samples: bool,
}

impl ReportReader {
    pub fn new(wanted: Option<usize>) -> Self {
        Self { wanted, ..Self::default() }
    }

    pub fn begin_block(&mut self, header: &mut BlockHeader) -> Result<(), Malformed> {
        self.process = header.process.as_ref().map_or(0, |process| process.id);
        // Each block lists only the names that no earlier block has.
        for name in header.names.take().into_iter().flat_map(|table| table.names) {
            self.hold(size_of::<String>() + name.len())?;
            self.metric_names.push(name);
        }
        Ok(())
    }

    pub fn add_module(&mut self, module: Module) -> Result<(), Malformed> {
        for source in module.sources.into_iter().flat_map(|sources| sources.files) {
            if let Some(text) = source.text.filter(|text| !text.is_empty()) {
                let path = String::from_utf8_lossy(&source.path).into_owned();
                if !self.recording.sources.contains_key(&path) {
                    self.hold(text.len())?;
                    self.recording.sources.insert(path, text);
                }
            }
        }
        if !module.cubin.is_empty() {
            self.add_cubin(module.id, module.cubin)?;
        }
        // Functions are loaded when first needed, so later messages without a cubin place more of them.
        if let Some(loaded) = self.modules.get_mut(&(self.process, module.id)) {
            let placed = module.placement.into_iter().flat_map(|placement| placement.functions);
            let placed = placed.filter(|function| loaded.code_bytes.contains_key(&function.symbol));
            loaded.symbols_by_address.extend(placed.map(|function| (function.address, function.symbol)));
        }
        Ok(())
    }

    fn add_cubin(&mut self, module: u64, bytes: Vec<u8>) -> Result<(), Malformed> {
        // A cubin that cannot be parsed is still handed on, so that its fault is told where all others are.
        let sections = Cubin::parse(&bytes).map(|cubin| cubin.sections).unwrap_or_default();
        let code_bytes =
            sections.iter().map(|section| (section.symbol.to_owned(), section.code.len() as u64)).collect();
        let cubin = CubinId::of(&bytes);
        self.modules.insert(
            (self.process, module),
            LoadedModule { cubin, code_bytes, symbols_by_address: BTreeMap::new() },
        );
        if !self.recording.cubins.contains_key(&cubin) {
            self.hold(bytes.len())?;
            self.recording.cubins.insert(cubin, bytes);
        }
        Ok(())
    }

    fn hold(&mut self, bytes: usize) -> Result<(), Malformed> {
        self.held_bytes += bytes as u64;
        if self.held_bytes > limits::RECORDING_BYTES {
            return Err(Malformed::Refused(format!(
                "the report's code is over the limit of {} bytes; profile fewer kernels with `ncu -k`",
                limits::RECORDING_BYTES
            )));
        }
        Ok(())
    }

    pub fn skip_results(&mut self, counts: [u32; 3]) {
        let count: usize = counts.into_iter().map(|count| count as usize).sum();
        self.unread_results += count;
        self.results += count;
    }

    pub fn add_launch(&mut self, message: Bytes) -> Result<(), DecodeError> {
        self.results += 1;
        if self.wanted.is_some_and(|wanted| wanted != self.results - 1) {
            return Ok(());
        }
        let launch = Launch::decode(message)?;
        let measured = Measurements::read(&launch.metrics, &self.metric_names)?;
        self.add_device(&launch, &measured);
        self.sampling_periods.extend(measured.sampling_period);
        self.was_sampled |= !measured.stalls.is_empty();
        self.has_dropped_samples |= measured.dropped_sample_bytes.is_some_and(|bytes| bytes > 0);

        let Some(module) =
            launch.module.as_ref().and_then(|module| self.modules.get_mut(&(self.process, module.id)))
        else {
            // Without its cubin, a launch still has its time and its samples.
            self.launches_without_cubin += 1;
            let mut kernel = launched_once(&launch, &measured);
            for (reason, counts) in &measured.stalls {
                let count = counts.iter().map(|&(_, count)| count).fold(0, u64::saturating_add);
                kernel.samples.entry(NO_ADDRESS).or_default().add(reason, count);
            }
            let key = KernelKey { cubin: CubinId::of(&[]), symbol: launch.symbol };
            self.recording.kernels.entry(key).or_default().merge(&kernel);
            return Ok(());
        };
        module
            .symbols_by_address
            .extend(measured.kernel_address.map(|address| (address, launch.symbol.clone())));
        for (symbol, section) in by_section(&launch, &measured, module) {
            let key = KernelKey { cubin: module.cubin, symbol: symbol.to_owned() };
            self.recording.kernels.entry(key).or_default().merge(&section);
        }
        Ok(())
    }

    fn add_device(&mut self, launch: &Launch, measured: &Measurements) {
        let capability = measured
            .major
            .zip(measured.minor)
            .map(|(major, minor)| major.saturating_mul(10).saturating_add(minor));
        let device = self.devices.entry(measured.device_index).or_insert_with(|| Device {
            name: measured.device_name.clone().unwrap_or_else(|| "unknown GPU".to_owned()),
            arch: capability.and_then(|number| number.try_into().ok()).map(Arch::sm),
            multiprocessors: measured.multiprocessors.and_then(|count| count.try_into().ok()),
            ..Device::default()
        });
        if let Some(clock) = measured.clock_mhz() {
            let (lowest, highest) = device.sm_clock_mhz.unwrap_or((clock, clock));
            device.sm_clock_mhz = Some((lowest.min(clock), highest.max(clock)));
        }
        if let Some(clocks) = launch.clocks.as_ref().filter(|_| device.clock_control != ClockControl::Locked)
        {
            device.clock_control =
                if clocks.were_locked { ClockControl::Locked } else { ClockControl::Untouched };
        }
    }

    pub fn finish(self, is_whole: bool) -> Result<Recording, Malformed> {
        if self.recording.kernels.is_empty() || self.recording.cubins.is_empty() {
            return Err(Malformed::Refused(self.why_empty(is_whole)));
        }
        let is_locked = self.devices.values().any(|device| device.clock_control == ClockControl::Locked);
        let unread =
            format!("{} results for ranges or whole graphs were not read; {BY_KERNEL}", self.unread_results);
        let caveats = [
            (!is_whole).then_some(Caveat::Partial),
            (!self.was_sampled).then_some(Caveat::ReportWithoutSamples),
            is_locked.then_some(Caveat::ClocksLocked),
            self.has_dropped_samples.then(|| Caveat::Other(DROPPED.to_owned())),
            (self.unread_results > 0 && self.wanted.is_none()).then_some(Caveat::Other(unread)),
        ];
        let mut recording = self.recording;
        let used: BTreeSet<_> = recording.kernels.keys().map(|key| key.cubin).collect();
        recording.cubins.retain(|cubin, _| used.contains(cubin));
        recording.recorder = Recorder::NsightCompute;
        recording.devices = self.devices.into_values().collect();
        recording.sampling_period =
            self.sampling_periods.first().copied().filter(|_| self.sampling_periods.len() == 1);
        recording.caveats = caveats.into_iter().flatten().collect();
        Ok(recording)
    }

    fn why_empty(&self, is_whole: bool) -> String {
        match self.wanted {
            _ if self.launches_without_cubin > 0 => {
                "the report holds no cubin; profile with `ncu --section SourceCounters --import-sass yes`"
                    .to_owned()
            }
            _ if !is_whole => {
                "the report is cut short before any launch that was asked for; copy or profile it again"
                    .to_owned()
            }
            Some(wanted) if wanted >= self.results && self.results > 0 => {
                format!("the report has no launch {wanted}; its launches are 0 to {}", self.results - 1)
            }
            _ if self.unread_results > 0 => {
                format!("the report measures ranges or whole graphs; {BY_KERNEL}")
            }
            _ => {
                "the report holds no launch; check that the filters given to `ncu` match a kernel".to_owned()
            }
        }
    }
}

const BY_KERNEL: &str = "profile single kernels with `ncu --replay-mode kernel --graph-profiling node`";
const DROPPED: &str = "Nsight Compute dropped an unknown number of samples; profile with a larger \
                       --warp-sampling-buffer-size or --warp-sampling-interval";

/// Stands for the address of a sample in code that the report does not hold, such as the driver's `printf`.
const NO_ADDRESS: u32 = u32::MAX;

/// One launch's figures for its kernel and the functions that it called.
fn by_section<'a>(
    launch: &'a Launch,
    measured: &Measurements,
    module: &'a LoadedModule,
) -> HashMap<&'a str, KernelRecording> {
    let kernel = launch.symbol.as_str();
    let mut sections = HashMap::from([(kernel, launched_once(launch, measured))]);
    for (reason, counts) in &measured.stalls {
        for &(address, count) in counts {
            let (symbol, offset) = module.locate(address).unwrap_or((kernel, NO_ADDRESS));
            sections.entry(symbol).or_default().samples.entry(offset).or_default().add(reason, count);
            if symbol != kernel {
                let in_callees = &mut sections.entry(kernel).or_default().samples_in_callees;
                in_callees.entry(symbol.into()).or_default().add(reason, count);
            }
        }
    }
    for &(address, count) in measured.executed.iter().flatten() {
        if let Some((symbol, offset)) = module.locate(address) {
            sections.entry(symbol).or_default().executed.get_or_insert_default().insert(offset, count);
        }
    }
    sections
}

fn launched_once(launch: &Launch, measured: &Measurements) -> KernelRecording {
    let bytes = |count: Option<u64>| count.unwrap_or(0).try_into().unwrap_or(u32::MAX);
    let mut kernel = KernelRecording::default();
    let shape = LaunchShape {
        block: launch.block.as_ref().map(Extent::sizes).unwrap_or_default(),
        grid: launch.grid.as_ref().map(Extent::sizes),
        static_shared_bytes: bytes(measured.static_shared_bytes),
        dynamic_shared_bytes: bytes(measured.dynamic_shared_bytes),
    };
    kernel.add_launches(shape, 1);
    if let Some(nanoseconds) = measured.nanoseconds {
        kernel.durations.add(nanoseconds, 1);
    }
    kernel
}
