//! Times variants of a program's costliest kernels on its own launches.
//!
//! | Module | Job |
//! |---|---|
//! | `first_run` | Records the program once, where no capture is given |
//! | `ranking` | Which kernels, and which launch of each |
//! | `replay` | The socket to the injected library |
//! | `statistics`, `contest` | Checks outputs, and times builds against the shipped kernel |
//! | `search`, `attribution`, `slow_paths` | Which variants to try, and where their gain comes from |
//! | `kernel` | All of that for one kernel |
//!
//! This file runs the program, and serves each launch that it offers.

mod attribution;
mod contest;
pub mod first_run;
mod kernel;
mod ranking;
mod replay;
mod search;
mod slow_paths;
mod statistics;

use std::io;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use kernel::{GivenKernel, Tuner};
use ranking::Ranking;
use rayon::prelude::*;
use replay::Replay;
use sasslens::model::{Recording, SassFunction};
use sasslens::variants::{Assemblers, KernelResults, Variant};
use sasslens_capture::replay::{ReplaySettings, at_socket};
use sasslens_capture::settings::Settings;

use crate::error::Error;
use crate::record::private_folder::PrivateFolder;
use crate::record::{child, settings};

const ACCEPT_PAUSE: Duration = Duration::from_millis(2);
/// A step is at most about this many launches of a slow kernel, each of which may take the timeout.
const STEP_PATIENCE: u32 = 20;

pub struct TuneOptions {
    /// How many kernels to tune.
    pub top: usize,
    /// Whether the user has picked kernels, so that even cheap ones count.
    pub is_picked: bool,
    /// The time to spend on each.
    pub budget: Duration,
    pub timeout: Duration,
    pub launch_skip: Option<u64>,
    /// Variants to time in place of a search.
    pub asked: Vec<Variant>,
    /// The user's own builds, likewise.
    pub given: Vec<GivenKernel>,
    pub wants_patch: bool,
    pub cupti: Option<PathBuf>,
}

/// The kernels to tune, the costliest first, and those among them that cannot be.
pub struct Plan<'a> {
    pub tuners: Vec<Tuner<'a>>,
    skipped: Vec<KernelResults>,
    /// How many selected kernels ran, and are in neither list.
    pub left_out: usize,
    gpu_time_ns: u64,
    options: &'a TuneOptions,
}

impl<'a> Plan<'a> {
    pub fn new(
        functions: &'a [SassFunction],
        recordings: &[&Recording],
        assemblers: &'a Assemblers,
        options: &'a TuneOptions,
    ) -> Self {
        let ranking = Ranking::new(functions, recordings, options);
        let mut plan = Self {
            tuners: Vec::new(),
            skipped: Vec::new(),
            left_out: ranking.launched,
            gpu_time_ns: ranking.gpu_time_ns,
            options,
        };
        let mut ranked = ranking.kernels.into_iter();
        while plan.tuners.len() < options.top && ranked.len() > 0 {
            let next: Vec<_> = ranked.by_ref().take(options.top - plan.tuners.len()).collect();
            plan.left_out -= next.len();
            let prepared: Vec<_> =
                next.into_par_iter().map(|ranked| Tuner::new(ranked, assemblers, options)).collect();
            for tuner in prepared {
                match tuner {
                    Ok(tuner) => plan.tuners.push(tuner),
                    Err(skipped) => plan.skipped.push(*skipped),
                }
            }
        }
        plan
    }

    /// Runs the program and gives its exit code. `announce` is told of each kernel as its replay starts.
    pub fn run(&mut self, command: &mut Command, announce: impl Fn(&SassFunction)) -> Result<u8, Error> {
        let replay = ReplaySettings {
            targets: self.tuners.iter().map(|tuner| tuner.target().clone()).collect(),
            timeout_ms: self.options.timeout.as_millis() as u64,
            queued_work_ns: self.gpu_time_ns,
        };
        let program = Path::new(command.get_program());
        let settings = Settings {
            replay: Some(replay),
            ..settings::for_cupti(self.options.cupti.as_deref(), Some(program))?
        };
        // A socket needs a local file system, and reaches only this machine anyway.
        let folder = PrivateFolder::create(&std::env::temp_dir().join("socket"), &settings)?;
        let listener = listen(folder.path()).map_err(|cause| Error::writing(folder.path(), cause))?;
        let patience = (self.options.timeout + Duration::from_nanos(self.gpu_time_ns)) * STEP_PATIENCE;

        std::thread::scope(|scope| {
            let program = scope.spawn(|| child::run(command, &folder.library()));
            // ptxas works while the program starts. A launch that comes first waits.
            self.tuners.par_iter().for_each(Tuner::build_ahead);
            loop {
                let has_ended = program.is_finished();
                match listener.accept() {
                    Ok((stream, _)) => {
                        if let Ok(replay) = Replay::accept(stream, folder.library(), patience)
                            && let Some(tuner) = self.tuners.get_mut(replay.offer.target as usize)
                        {
                            tuner.serve(&replay, &announce);
                        }
                    }
                    Err(_) if has_ended => break,
                    Err(_) => std::thread::sleep(ACCEPT_PAUSE),
                }
            }
            program.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// One for each kernel, the costliest first.
    pub fn results(&self) -> Vec<KernelResults> {
        let mut results: Vec<_> =
            self.tuners.iter().map(Tuner::results).chain(self.skipped.iter().cloned()).collect();
        let share = |kernel: &KernelResults| {
            kernel.tuned.as_ref().and_then(|tuned| tuned.gpu_time_share).unwrap_or(0.0)
        };
        results.sort_by(|a, b| share(b).total_cmp(&share(a)));
        results
    }
}

fn listen(folder: &Path) -> io::Result<UnixListener> {
    let listener = at_socket(folder, UnixListener::bind)?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}
