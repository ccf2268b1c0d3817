//! The options that all analysing commands share: what to analyse, and where its sources are.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use regex::Regex;
use sasslens::Error;
use sasslens::model::Arch;
use sasslens::program::{Options, Program};
use sasslens::source::Libraries;

use super::output;

/// Less than this takes under a second.
const BYTES_WORTH_A_BAR: u64 = 100 << 20;

pub const INPUT_HELP: &str =
    "A cubin, fatbin, object, archive, executable, library, wheel, folder, capture or .ncu-rep";

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Only the kernels whose name or symbol matches
    #[arg(short, long, value_name = "REGEX")]
    pub kernel: Option<Regex>,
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
    /// A call is a spike when it needs this many registers above those held across it
    #[arg(long, value_name = "N", default_value_t = Options::default().spike, help_heading = "Analysis")]
    spike: u16,
    /// Threads to use [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Analysis")]
    jobs: Option<u16>,
}

impl Selection {
    pub fn options(&self) -> Options {
        Options {
            kernels: self.kernel.clone(),
            archs: self.arch.clone(),
            source_roots: self.source_root.clone(),
            remaps: self.remap.clone(),
            libraries: Libraries { more: self.library.clone(), own: self.own.clone() },
            unfold: self.unfold,
            block_size: self.block_size,
            spike: self.spike,
            launch: self.launch,
        }
    }

    /// Opens the inputs, answers, and then says what the user must know about them.
    pub fn with_program<T>(
        &self,
        inputs: &[PathBuf],
        answer: impl FnOnce(&Program) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let program = self.open(inputs, self.options())?;
        answer(&program).inspect(|_| program.warnings().iter().for_each(output::warning))
    }

    pub fn open(&self, inputs: &[PathBuf], options: Options) -> Result<Program, Error> {
        // Only the first call builds the pool, and a command has only one -j.
        _ = rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.map_or(0, usize::from))
            .use_current_thread()
            .build_global();
        let mut program = Program::open(inputs, options)?;
        if program.size() >= BYTES_WORTH_A_BAR {
            let style = ProgressStyle::with_template("analysing {wide_bar} {percent}%")
                .expect("the template is valid");
            let bar =
                ProgressBar::new(program.size()).with_style(style).with_finish(ProgressFinish::AndClear);
            program.report_progress(move |bytes| {
                bar.inc(bytes);
                if Some(bar.position()) >= bar.length() {
                    bar.finish_and_clear();
                }
            });
        }
        Ok(program)
    }
}

pub fn folder(text: &str) -> Result<PathBuf, String> {
    Some(PathBuf::from(text)).filter(|path| path.is_dir()).ok_or_else(|| "there is no such folder".into())
}

fn remap(text: &str) -> Result<(PathBuf, PathBuf), String> {
    let (old, new) = text.split_once('=').ok_or("write it as OLD=NEW, such as /build/src=src")?;
    Ok((old.into(), new.into()))
}
