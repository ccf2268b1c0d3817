//! Runs a program with the library in `inject/` loaded into it, and completes the captures that it leaves.

mod captures;
mod child;
mod machine;
mod private_folder;

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sasslens_capture::frames;
use sasslens_capture::settings::{self, KernelFilter, Settings};
use sasslens_inject::probe;

pub use captures::Written;
pub use machine::{Gpu, Machine};
use private_folder::PrivateFolder;
use sasslens::error::{Error, Result};

const USUAL_PERIOD: u32 = 1 << settings::DEFAULT_PERIOD;
/// A few picked launches would otherwise get too few samples.
const PICKED_PERIOD: u32 = USUAL_PERIOD / 4;
const SHORTEST_PERIOD: u32 = 32;

pub struct Request {
    pub output: PathBuf,
    pub program: OsString,
    pub arguments: Vec<OsString>,
    /// Clock cycles between two samples of one multiprocessor.
    pub period: Option<u32>,
    pub kernel_pattern: Option<String>,
    pub launch_skip: u64,
    pub launch_count: Option<u64>,
    pub launch_overhead: bool,
    pub with_sources: bool,
    pub cupti: Option<PathBuf>,
}

pub struct Outcome {
    /// The program's, or 128 plus the signal that ended it.
    pub exit_code: u8,
    /// One for each process that launched a kernel.
    pub captures: Vec<Result<Written>>,
    /// Why there is no capture, unless the injected library has said so itself.
    pub why_none: Option<String>,
}

/// Fails only if the program could not be started. A program that cannot be recorded still runs.
pub fn run(request: &Request) -> Result<Outcome> {
    let output = checked_output(&request.output)?;
    let folder = PrivateFolder::create(&output, &request.settings(&output)?)?;
    let exit_code = child::run(&request.program, &request.arguments, &folder.library())?;
    let names = folder.claimed_names();
    let complete = |name| captures::complete(request.output.with_file_name(name), request.with_sources);
    let why_none = (names.is_empty() && !folder.has(settings::FAILED_FILE)).then(|| {
        let why = request.why_none(folder.has(settings::STARTED_FILE));
        let stale =
            output.exists().then(|| format!(" ({} is from an earlier run)", request.output.display()));
        format!("nothing was recorded{}: {why}", stale.unwrap_or_default())
    });
    Ok(Outcome { exit_code, captures: names.par_iter().map(complete).collect(), why_none })
}

impl Request {
    fn settings(&self, output: &Path) -> Result<Settings> {
        let period =
            self.period.unwrap_or(if self.launch_count.is_some() { PICKED_PERIOD } else { USUAL_PERIOD });
        if !period.is_power_of_two() || period < SHORTEST_PERIOD {
            let problem = format!("--period must be a power of two from {SHORTEST_PERIOD} up, such as 16384");
            return Err(Error::new(problem));
        }
        KernelFilter::new(self.kernel_pattern.as_deref())
            .map_err(|fault| Error::new(format!("-k is no valid regular expression: {fault}")))?;
        Ok(Settings {
            output: bytes_of(output.to_owned()),
            period: period.ilog2(),
            kernel_pattern: self.kernel_pattern.clone(),
            launch_skip: self.launch_skip,
            launch_count: self.launch_count,
            launch_overhead: self.launch_overhead,
            ..cupti_settings(self.cupti.as_deref(), Some(Path::new(&self.program)))?
        })
    }

    fn why_none(&self, has_used_cuda: bool) -> &'static str {
        let is_filtered = self.kernel_pattern.is_some() || self.launch_skip > 0;
        match has_used_cuda {
            true if is_filtered => "no launch matched; check -k and --launch-skip, or record without them",
            true => "the program launched no kernel, or was killed before one had ended",
            false if probe::driver_version().is_none() => {
                "this machine has no NVIDIA driver; record where there is a GPU, and read the capture anywhere"
            }
            false => {
                "the program never started CUDA; if it runs elsewhere or clears its environment, put `sasslens \
                 record` directly before the command that uses the GPU"
            }
        }
    }
}

/// Settings that say only where CUPTI is.
fn cupti_settings(chosen: Option<&Path>, program: Option<&Path>) -> Result<Settings> {
    let found = |path: &Path| path.canonicalize().map_err(|cause| Error::reading(path, &cause));
    Ok(Settings {
        cupti: chosen.map(found).transpose()?.map(bytes_of),
        cupti_folders: sasslens::toolkit::cupti_folders(program).into_iter().map(bytes_of).collect(),
        ..Settings::default()
    })
}

/// The output as an absolute path, since the program may change its folder. A capture replaces only a capture.
fn checked_output(output: &Path) -> Result<PathBuf> {
    let unwritable = |cause| Error::writing(output, &cause);
    let absolute = std::path::absolute(output).map_err(unwritable)?;
    if let Ok(metadata) = absolute.metadata()
        && !(metadata.is_file() && (metadata.len() == 0 || is_capture(&absolute)))
    {
        return Err(Error::in_file(output.display(), "exists and is no capture; give -o another file name"));
    }
    let is_folder = output.as_os_str().as_encoded_bytes().ends_with(b"/");
    tempfile::tempfile_in(absolute.parent().filter(|_| !is_folder).unwrap_or(&absolute))
        .map_err(unwritable)?;
    Ok(absolute)
}

fn is_capture(path: &Path) -> bool {
    let mut start = [0; frames::MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && sasslens::capture::is_capture(&start)
}

fn bytes_of(path: PathBuf) -> Vec<u8> {
    path.into_os_string().into_vec()
}
