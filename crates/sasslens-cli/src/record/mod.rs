//! Runs a program with `sasslens-inject` loaded into it, and completes the captures that it leaves.

mod captures;
pub mod child;
mod machine;
mod narrow;
pub mod private_folder;
pub mod settings;
mod triton;

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::Command;

use captures::Completion;
pub use captures::WrittenCapture;
pub use machine::{Gpu, Machine};
use private_folder::PrivateFolder;
use rayon::prelude::*;
use sasslens::KernelPattern;
use sasslens_capture::settings::{DEFAULT_PERIOD, FAILED_FILE, STARTED_FILE, Settings};
use settings::CapturePath;

use crate::error::{Error, Result};

const USUAL_PERIOD: u32 = 1 << DEFAULT_PERIOD;
/// A few picked launches would otherwise get too few samples.
const PICKED_PERIOD: u32 = USUAL_PERIOD / 4;
const SHORTEST_PERIOD: u32 = 32;

#[derive(Default)]
pub struct RecordRequest {
    pub output: PathBuf,
    /// Clock cycles between two samples of one multiprocessor.
    pub period: Option<u32>,
    pub kernel_pattern: Option<KernelPattern>,
    pub launch_skip: u64,
    pub launch_count: Option<u64>,
    pub launch_overhead: bool,
    pub with_sources: bool,
    pub cupti: Option<PathBuf>,
}

pub struct RecordOutcome {
    /// The program's, or 128 plus the signal that ended it.
    pub exit_code: u8,
    /// One for each process that launched a kernel.
    pub captures: Vec<Result<WrittenCapture>>,
    /// Why there is no capture, unless the injected library has said so itself.
    pub why_none: Option<String>,
}

/// Fails only if the program could not be started. A program that cannot be recorded still runs.
pub fn run(request: &RecordRequest, command: &mut Command) -> Result<RecordOutcome> {
    let destination = CapturePath::check(&request.output)?;
    let settings = request.settings(&destination, Path::new(command.get_program()))?;

    let folder = PrivateFolder::create(&destination.path, &settings)?;

    let exit_code = child::run(command, &folder.library())?;

    let completion = Completion {
        run: settings.run,
        pattern: request.kernel_pattern.clone(),
        with_sources: request.with_sources,
        triton_caches: folder.triton_caches(),
    };
    let names = folder.claimed_names();
    let captures =
        names.par_iter().map(|name| completion.apply(request.output.with_file_name(name))).collect();
    let why_none = (names.is_empty() && !folder.has(FAILED_FILE)).then(|| {
        let why = request.why_none(folder.has(STARTED_FILE));
        let stale = destination
            .path
            .exists()
            .then(|| format!(" ({} is from an earlier run)", request.output.display()));
        format!("nothing was recorded{}: {why}", stale.unwrap_or_default())
    });
    Ok(RecordOutcome { exit_code, captures, why_none })
}

impl RecordRequest {
    fn settings(&self, destination: &CapturePath, program: &Path) -> Result<Settings> {
        let period =
            self.period.unwrap_or(if self.launch_count.is_some() { PICKED_PERIOD } else { USUAL_PERIOD });
        if !period.is_power_of_two() || period < SHORTEST_PERIOD {
            let problem = format!("--period must be a power of two from {SHORTEST_PERIOD} up, such as 16384");
            return Err(Error::new(problem));
        }
        Ok(Settings {
            output: settings::bytes_of(destination.path.clone()),
            began_ns: destination.checked_ns,
            run: RandomState::new().hash_one(()),
            period: period.ilog2(),
            launch_skip: self.launch_skip,
            launch_count: self.launch_count,
            launch_overhead: self.launch_overhead,
            ..settings::for_cupti(self.cupti.as_deref(), Some(program))?
        })
    }

    fn why_none(&self, has_used_cuda: bool) -> &'static str {
        match has_used_cuda {
            true if self.launch_skip > 0 => "no launch matched; check --launch-skip, or record without it",
            true => "the program launched no kernel, or was killed before one had ended",
            false if !machine::has_driver() => {
                "this machine has no NVIDIA driver; record where there is a GPU, and read the capture anywhere"
            }
            false => {
                "the program never started CUDA; if it runs elsewhere or clears its environment, put `sasslens \
                 record` directly before the command that uses the GPU"
            }
        }
    }
}
