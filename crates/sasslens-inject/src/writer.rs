//! Gathers measurements while the program runs, and flushes them to the capture.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::mem::take;
use std::time::{Duration, Instant};

use crate::capture_file::CaptureFile;
use crate::ledger::{Ledger, Lookup};
use crate::session::Session;
use crate::{activity, clock, driver, lock, say};
use sasslens_capture::records::{Device, Entry, Problem, ProblemKind};

/// Flushes grow rarer as a run goes on, so a kill loses a small share of it and the file stays small.
const SHARE_OF_RUN_BETWEEN_FLUSHES: u32 = 20;
const LONGEST_BETWEEN_FLUSHES: Duration = Duration::from_secs(30);
const MOST_LAUNCHES_BETWEEN_FLUSHES: usize = 1 << 16;

#[derive(Default)]
enum Output {
    /// A process that launches nothing leaves no file.
    #[default]
    NotYet,
    Open(CaptureFile),
    Closed,
}

struct WatchedDevice {
    record: Device,
    bus_address: Option<CString>,
    is_written: bool,
}

pub(crate) struct Writer {
    ledger: Ledger,
    output: Output,
    devices: BTreeMap<u32, WatchedDevice>,
    said: Vec<Problem>,
    began: Instant,
    flushed: Instant,
}

impl Default for Writer {
    fn default() -> Self {
        let now = Instant::now();
        let (ledger, output, devices, said) = Default::default();
        Self { ledger, output, devices, said, began: now, flushed: now }
    }
}

impl Writer {
    pub fn tick(&mut self, session: &Session) {
        // The process may have begun to exit while this thread waited for its turn.
        if crate::session::is_over() {
            return;
        }
        if activity::is_flush_starved() {
            session.watch_all_launches();
        }
        self.read_clocks(session);
        session.drain_samplers();
        let interval = (self.began.elapsed() / SHARE_OF_RUN_BETWEEN_FLUSHES).min(LONGEST_BETWEEN_FLUSHES);
        if self.flushed.elapsed() >= interval
            || !self.ledger.has_kernels()
            || lock(&session.launches).launch_count >= MOST_LAUNCHES_BETWEEN_FLUSHES
        {
            self.gather(session);
            self.write(session);
        }
    }

    pub fn finish(&mut self, session: &Session) {
        self.gather(session);
        self.ledger.entries.push(Entry::End(()));
        self.write(session);
        if matches!(self.output, Output::NotYet)
            && self.said.iter().any(|problem| problem.kind() == ProblemKind::Other)
        {
            session.mark_failed();
        }
        self.output = Output::Closed;
    }

    /// Reads the clock of each device that has just run a kernel. An idle GPU's would say nothing.
    pub fn read_clocks(&mut self, session: &Session) {
        let active = take(&mut *lock(&session.active_devices));
        for ordinal in active {
            if !self.devices.contains_key(&ordinal)
                && let Some(record) = driver::describe(ordinal)
            {
                let bus_address = driver::bus_address(ordinal);
                self.devices.insert(ordinal, WatchedDevice { record, bus_address, is_written: false });
            }
            if let Some(device) = self.devices.get_mut(&ordinal) {
                device.read_clock();
            }
        }
    }

    fn gather(&mut self, session: &Session) {
        self.flushed = Instant::now();
        let samples = take(&mut *lock(&session.samples));
        let launches = take(&mut *lock(&session.launches));
        let cubins = lock(&session.modules).cubins();
        for mut pending in [samples, launches] {
            take(&mut pending.problems).into_iter().for_each(|problem| self.say_once(problem));
            self.ledger
                .enter(pending, &Lookup { cupti: &session.cupti, cubins: &cubins, filter: &session.filter });
        }
        for device in self.devices.values_mut().filter(|device| !device.is_written) {
            device.is_written = true;
            self.ledger.entries.push(Entry::Device(device.record.clone()));
        }
    }

    fn say_once(&mut self, problem: Problem) {
        if !self.said.contains(&problem) {
            say(&problem.text);
            self.ledger.entries.push(Entry::Problem(problem.clone()));
            self.said.push(problem);
        }
    }

    fn write(&mut self, session: &Session) {
        if let Err(cause) = self.try_write(session) {
            say(&format!("cannot write the capture: {cause}; check the folder and its free space"));
            session.mark_failed();
            self.output = Output::Closed;
        }
    }

    fn try_write(&mut self, session: &Session) -> std::io::Result<()> {
        let has_loss = || {
            self.ledger.entries.iter().any(|entry| matches!(entry, Entry::Loss(loss) if loss.launches > 0))
        };
        if matches!(self.output, Output::NotYet) && (self.ledger.has_kernels() || has_loss()) {
            self.output = Output::Open(CaptureFile::create(&session.settings, &session.private_folder)?);
        }
        match &mut self.output {
            Output::NotYet => {}
            Output::Open(file) => file.append(take(&mut self.ledger.entries))?,
            Output::Closed => self.ledger.entries.clear(),
        }
        Ok(())
    }
}

impl WatchedDevice {
    fn read_clock(&mut self) {
        let Some(now) = self.bus_address.as_deref().and_then(clock::sm_clock_mhz) else { return };
        let before = (self.record.lowest_clock_mhz, self.record.highest_clock_mhz);
        let range = (Some(before.0.unwrap_or(now).min(now)), Some(before.1.unwrap_or(now).max(now)));
        self.is_written &= range == before;
        (self.record.lowest_clock_mhz, self.record.highest_clock_mhz) = range;
    }
}
