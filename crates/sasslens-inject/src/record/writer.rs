//! Decides when measurements are flushed, and appends them to the capture.

use std::mem::take;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sasslens_capture::records::{Device, Entry, Problem, ProblemKind};

use super::capture_file::CaptureFile;
use super::ledger::Ledger;
use super::pending::Pending;
use crate::cupti::Cupti;
use crate::host::say;
use crate::modules::LoadedCubin;
use crate::private_folder::PrivateFolder;

/// Flushes grow rarer as a run goes on, so a kill loses a small share of it and the file stays small.
const SHARE_OF_RUN_BETWEEN_FLUSHES: u32 = 20;
const LONGEST_BETWEEN_FLUSHES: Duration = Duration::from_secs(30);
const MOST_LAUNCHES_BETWEEN_FLUSHES: usize = 1 << 16;

enum Output {
    /// A process that launches nothing leaves no file.
    NotYet,
    Open(CaptureFile),
    Closed,
}

pub(super) struct Writer {
    folder: &'static PrivateFolder,
    ledger: Ledger,
    output: Output,
    said: Vec<Problem>,
    began: Instant,
    flushed: Instant,
    is_closed: bool,
}

impl Writer {
    pub fn new(folder: &'static PrivateFolder) -> Self {
        let (ledger, now) = (Ledger::default(), Instant::now());
        Self {
            folder,
            ledger,
            output: Output::NotYet,
            said: Vec::new(),
            began: now,
            flushed: now,
            is_closed: false,
        }
    }

    /// Whether [`Self::finish`] has run.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn is_due(&self, pending_launches: usize) -> bool {
        let interval = (self.began.elapsed() / SHARE_OF_RUN_BETWEEN_FLUSHES).min(LONGEST_BETWEEN_FLUSHES);
        self.flushed.elapsed() >= interval
            || !self.ledger.has_launches()
            || pending_launches >= MOST_LAUNCHES_BETWEEN_FLUSHES
    }

    pub fn add(&mut self, collected: [Pending; 2], cubins: &[Arc<LoadedCubin>], cupti: &Cupti) {
        for mut pending in collected {
            for problem in take(&mut pending.problems) {
                self.say_once(problem);
            }
            self.ledger.enter(pending, cubins, cupti);
        }
    }

    pub fn add_devices(&mut self, devices: Vec<Device>) {
        self.ledger.entries.extend(devices.into_iter().map(Entry::Device));
    }

    pub fn write(&mut self) {
        self.flushed = Instant::now();
        if let Err(cause) = self.try_write() {
            say(&format!("cannot write the capture: {cause}; check the folder and its free space"));
            self.folder.mark_failed();
            self.output = Output::Closed;
        }
    }

    pub fn finish(&mut self) {
        self.ledger.entries.push(Entry::End(()));
        self.write();
        let has_explained = self.said.iter().any(|problem| problem.kind() == ProblemKind::Other);
        if matches!(self.output, Output::NotYet) && has_explained {
            self.folder.mark_failed();
        }
        (self.output, self.is_closed) = (Output::Closed, true);
    }

    fn say_once(&mut self, problem: Problem) {
        if !self.said.contains(&problem) {
            say(&problem.text);
            self.ledger.entries.push(Entry::Problem(problem.clone()));
            self.said.push(problem);
        }
    }

    fn try_write(&mut self) -> std::io::Result<()> {
        if matches!(self.output, Output::NotYet) && self.ledger.has_measurements() {
            self.output = Output::Open(CaptureFile::create(self.folder)?);
        }
        match &mut self.output {
            Output::NotYet => {}
            Output::Open(file) => file.append(take(&mut self.ledger.entries))?,
            Output::Closed => self.ledger.entries.clear(),
        }
        Ok(())
    }
}
