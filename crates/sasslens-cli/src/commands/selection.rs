//! The options that all analysing commands share: what to analyse, and where its sources are.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use regex::Regex;
use sasslens::diagnostic::Diagnostic;
use sasslens::model::Arch;
use sasslens::source::Libraries;
use sasslens::{Filter, Fold, KernelPattern, Options, Session};

use super::output;
use crate::error::Error;

/// Less than this takes under a second.
const BYTES_WORTH_A_BAR: u64 = 100 << 20;

pub const INPUT_HELP: &str =
    "A cubin, fatbin, object, archive, executable, library, wheel, folder, capture or .ncu-rep";

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Only the kernels whose name or symbol matches: a regular expression, or a name as any command prints it
    #[arg(short, long, value_name = "PATTERN")]
    pub kernel: Option<KernelPattern>,
    /// Only this architecture; sm_90 includes sm_90a
    #[arg(long, value_name = "sm_NN", value_delimiter = ',')]
    arch: Vec<Arch>,
    /// One launch of an Nsight Compute report, by its ID there, and not all merged
    #[arg(long, value_name = "N")]
    launch: Option<usize>,
    /// Look for sources under this folder
    #[arg(long, value_name = "DIR", value_parser = folder, help_heading = "Sources")]
    source_root: Vec<PathBuf>,
    /// Sources that were compiled under OLD are now under NEW
    #[arg(long, value_name = "OLD=NEW", value_parser = remap, help_heading = "Sources")]
    remap: Vec<(PathBuf, PathBuf)>,
    /// Show library frames, which otherwise fold onto your nearest line
    #[arg(long, help_heading = "Sources")]
    unfold: bool,
    /// Source paths that match are library code
    #[arg(long, value_name = "REGEX", help_heading = "Sources")]
    library: Vec<Regex>,
    /// Source paths that match are your own code, whatever they look like
    #[arg(long, value_name = "REGEX", help_heading = "Sources")]
    own: Vec<Regex>,
    /// Threads in a block, for occupancy [default: as recorded, launch bounds, or 128]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024), help_heading = "Analysis")]
    block_size: Option<u32>,
    /// Dynamic shared memory of a block, for occupancy [default: as recorded, as Triton's cache says, or 0]
    #[arg(long, value_name = "BYTES", help_heading = "Analysis")]
    dynamic_shared: Option<u32>,
    /// A call is a spike when it needs this many registers above those held across it
    #[arg(long, value_name = "N", default_value_t = Options::default().spike, help_heading = "Analysis")]
    spike: u16,
    /// Threads to use [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Analysis")]
    jobs: Option<u16>,
}

impl Selection {
    /// Reads these options alone, such as `--arch=sm_90`. The error is the first line of clap's.
    pub fn parse(options: &[String]) -> Result<Self, String> {
        let command = <Self as clap::Args>::augment_args(clap::Command::new("sasslens").no_binary_name(true));
        let parsed = command
            .try_get_matches_from(options)
            .and_then(|found| clap::FromArgMatches::from_arg_matches(&found));
        parsed
            .map_err(|error| error.to_string().lines().next().unwrap_or_default().replacen("error: ", "", 1))
    }
    pub fn filter(&self) -> Filter {
        Filter { kernels: self.kernel.clone(), archs: self.arch.clone(), with_unrecorded: false }
    }

    pub fn options(&self) -> Options {
        Options {
            source_roots: self.source_root.clone(),
            remaps: self.remap.clone(),
            libraries: Libraries { more: self.library.clone(), own: self.own.clone() },
            fold: if self.unfold { Fold::Nothing } else { Fold::Libraries },
            block_size: self.block_size,
            dynamic_shared_bytes: self.dynamic_shared,
            spike: self.spike,
            launch: self.launch,
        }
    }

    /// Opens the inputs, answers, and then says what the user must know about them.
    pub fn with_session<T>(
        &self,
        inputs: &[PathBuf],
        answer: impl FnOnce(&Session, &Filter) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let session = self.open(inputs, self.options())?;
        let answered = answer(&session, &self.filter())?;
        tell(&session.diagnostics());
        Ok(answered)
    }

    pub fn open(&self, inputs: &[PathBuf], options: Options) -> Result<Session, Error> {
        // Only the first call builds the pool, and a command has only one -j.
        _ = rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.map_or(0, usize::from))
            .use_current_thread()
            .build_global();
        let mut session = Session::open(inputs, options)?;
        let is_report =
            |each: &sasslens::Recorded| each.recording.recorder == sasslens::model::Recorder::NsightCompute;
        if self.launch.is_some() && !session.recordings().iter().any(is_report) {
            return Err(Error::new(
                "--launch picks from an Nsight Compute report, and no input is one; leave it out",
            ));
        }
        let bar = std::sync::LazyLock::new(progress_bar);
        session.on_progress(move |done, total| {
            if total >= BYTES_WORTH_A_BAR {
                bar.set_length(total);
                bar.set_position(done);
                if done >= total {
                    bar.finish_and_clear();
                }
            }
        });
        Ok(session)
    }
}

fn progress_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("analysing {wide_bar} {percent}%").expect("the template is valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

/// Prints diagnostics on stderr.
pub fn tell(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        let say = if diagnostic.problem.is_note() { output::note } else { output::warning };
        say(crate::render::diagnostic(diagnostic));
    }
}

pub fn folder(text: &str) -> Result<PathBuf, String> {
    Some(PathBuf::from(text)).filter(|path| path.is_dir()).ok_or_else(|| "there is no such folder".into())
}

fn remap(text: &str) -> Result<(PathBuf, PathBuf), String> {
    let (old, new) = text.split_once('=').ok_or("write it as OLD=NEW, such as /build/src=src")?;
    Ok((old.into(), new.into()))
}
