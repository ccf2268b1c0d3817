//! `sasslens tune`: times variants of a program's kernels on its own launches.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use sasslens::model::{FunctionKind, SassFunction};
use sasslens::variants::{Assemblers, Change, Patch, Variant};
use sasslens::{Filter, Session};

use super::output::{self, Output, TextOrJson};
use super::patch_file;
use super::selection::Selection;
use crate::error::Error;
use crate::render::page::printable;
use crate::render::{self, json};
use crate::tune::first_run::{self, RepeatedInput};
use crate::tune::{GivenKernel, Plan, TuneOptions};

const EXAMPLES: &str = "\
Examples:
  sasslens tune -- ./app input.dat
  sasslens tune -k flux --capture run.capture --patch flux.diff -- ./app
  sasslens tune --with edited/app -- ./app

The exit code is the program's, or 2 if a variant faults or hangs.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("output", |arg| arg.help("Save the results in this file, as JSON Lines")))]
#[command(mut_args(|arg| if ["launch", "block_size", "dynamic_shared", "spike"].contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg }))]
pub struct Args {
    /// Rank the kernels by this recording of the program, and spare it a first run
    #[arg(long, value_name = "FILE")]
    capture: Vec<PathBuf>,
    /// How many kernels to tune, the costliest first
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    top: u16,
    /// About how long to search, for each kernel
    #[arg(long, value_name = "SECONDS", default_value = "3", value_parser = seconds)]
    budget: Duration,
    /// Replay the launch that follows N others of the kernel [default: the middle one]
    #[arg(long, value_name = "N")]
    launch_skip: Option<u64>,
    /// Time this register cap, and do not search
    #[arg(long, value_name = "N", value_delimiter = ',')]
    cap: Vec<u8>,
    /// Time these changes together, and do not search; `what-if --help` lists the codes
    #[arg(long, value_name = "CODE,...")]
    change: Vec<Variant>,
    /// Time your own build of the kernel, from this cubin, object or program, and do not search
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// Write the recommended edits to this file, as a unified diff
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// How much longer than usual the GPU may take before a variant counts as hung
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// The assembler [default: the installed one that is closest to the one that built the kernel]
    #[arg(long, value_name = "PATH")]
    ptxas: Option<PathBuf>,
    /// The libcupti.so to use, in place of the one that is found
    #[arg(long, value_name = "FILE")]
    cupti: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    /// The program to run, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

fn seconds(text: &str) -> Result<Duration, String> {
    const DAY: f64 = 86_400.0;
    let seconds = text.parse::<f64>().ok().filter(|seconds| (0.001..=DAY).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("give a number of seconds from 0.001 to {DAY}"))
}

pub fn run(mut args: Args) -> Result<u8, Error> {
    let saved = args.output.output.take();
    let inputs = [&args.capture[..], &args.with, &[PathBuf::from(&args.command[0])]].concat();
    output::refuse_repeats(saved.iter().chain(&args.patch))?;
    for path in saved.iter().chain(&args.patch) {
        output::spare(path, &inputs)?;
        refuse_unwritable(path)?;
    }
    let assemblers = Assemblers::find(args.ptxas.as_deref(), Some(Path::new(&args.command[0])))
        .map_err(|error| Error::new(format!("{error}; --ptxas PATH names one")))?;
    let options = args.options()?;

    let mut command = args.command();
    let session = args.recorded_session(&mut command)?;
    let mut functions = session.scan(&args.selection.filter(), |function| function)?;
    args.take_ptx_from_program(&mut functions);
    let recordings: Vec<_> = session.recordings().iter().map(|recorded| &recorded.recording).collect();
    let mut plan = Plan::new(&functions, &recordings, &assemblers, &options);
    if plan.results().is_empty() {
        return Err(Error::new(if args.with.is_empty() {
            "no kernel that was launched is selected, or takes 1% of the GPU time; pick one with -k"
        } else {
            "--with holds none of the selected kernels that the program launches; build it for the same GPU"
        }));
    }

    let exit_code = plan.run(&mut command, |function| say(&format!("tuning {}", function.label)))?;

    args.report(&plan, &session, saved.as_deref())?;
    if let Some(crash) = plan.tuners.iter().find_map(|tuner| tuner.crash()) {
        return Err(Error::new(format!(
            "{crash}, so the program was stopped; --change times only the variants that you name"
        )));
    }
    Ok(exit_code)
}

impl Args {
    fn command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
    }

    fn options(&self) -> Result<TuneOptions, Error> {
        let caps = self.cap.iter().map(|&cap| Variant::of([Change::Cap(cap.into())]));
        let mut given = Vec::new();
        for path in &self.with {
            let kernels = self
                .open(std::slice::from_ref(path))?
                .scan(&self.selection.filter(), |function| function)?
                .into_iter();
            let kernels = kernels.filter(|function: &SassFunction| function.kind == FunctionKind::Kernel);
            given.extend(kernels.map(|function| GivenKernel { file: path.display().to_string(), function }));
        }
        Ok(TuneOptions {
            top: self.top.into(),
            is_picked: self.selection.kernel.is_some(),
            budget: self.budget,
            timeout: self.timeout,
            launch_skip: self.launch_skip,
            asked: caps.chain(self.change.iter().cloned()).collect(),
            given,
            wants_patch: self.patch.is_some(),
            cupti: self.cupti.clone(),
        })
    }

    fn open(&self, paths: &[PathBuf]) -> Result<Session, Error> {
        self.selection.open(paths, self.selection.options())
    }

    /// Without `-lineinfo` a recorded cubin holds no PTX, but its fatbin in the program's own file may.
    fn take_ptx_from_program(&self, functions: &mut [SassFunction]) {
        let mut bare: Vec<_> =
            functions.iter_mut().filter(|function| function.frames.all.is_empty()).collect();
        if bare.is_empty() {
            return;
        }
        // A script or an interpreter holds no kernels, and those that stay without PTX are declined for that.
        let Ok(program) = self.open(&[PathBuf::from(&self.command[0])]) else { return };
        let held = program.functions(&Filter::default()).unwrap_or_default();
        let held: HashSet<_> = held.into_iter().collect();
        bare.retain(|function| held.contains(&function.id));
        let ids: Vec<_> = bare.iter().map(|function| function.id).collect();
        for (recorded, own) in
            bare.into_iter().zip(program.scan_only(&ids, |function| function).unwrap_or_default())
        {
            *recorded = own;
        }
    }

    /// The captures that were given, or those of a first run. `second_run` then gets the same input as that.
    fn recorded_session(&self, second_run: &mut Command) -> Result<Session, Error> {
        if !self.capture.is_empty() {
            let session = self.open(&self.capture)?;
            if session.recordings().is_empty() {
                let advice = "is no capture; `sasslens record` writes one, or leave --capture out";
                return Err(Error::in_file(self.capture[0].display(), advice));
            }
            return Ok(session);
        }
        say(
            "the program runs twice: first without its output, to rank its kernels (--capture FILE spares that)",
        );
        let folder = tempfile::tempdir().map_err(|cause| Error::writing(&std::env::temp_dir(), cause))?;
        let input = RepeatedInput::new();
        let open_input = || input.open().map_err(|cause| Error::reading(Path::new("stdin"), cause));
        let captures =
            first_run::record(self.command().stdin(open_input()?), folder.path(), self.cupti.clone())?;
        second_run.stdin(open_input()?);
        self.open(&captures)
    }

    /// A file that cannot be written costs neither the other file nor the results on the screen.
    fn report(&self, plan: &Plan, session: &Session, saved: Option<&Path>) -> Result<(), Error> {
        let kernels = plan.results();
        let mut written = Ok(());
        if saved.is_some() || self.format == TextOrJson::Json {
            let lines: Vec<u8> = kernels.iter().flat_map(json::line).collect();
            written = output::write_to(saved, |out| out.write_all(&lines));
        }
        let mut page = self.output.page();
        if self.format == TextOrJson::Text {
            render::tune::kernels(&mut page, &kernels, plan.left_out, self.patch.is_some());
        }
        if let Some(path) = &self.patch {
            let mut patch = Patch::default();
            for tuner in &plan.tuners {
                if let Some(variant) = tuner.to_patch() {
                    patch.add(&tuner.rebuilder, variant, session.sources());
                }
            }
            written = written.and(patch_file::write(&patch, path, &mut page));
        }
        // The program's output is on the screen, where a pager would hide it.
        match self.format {
            TextOrJson::Text => self.output.write(|out| write!(out, "\n{}", page.text()))?,
            TextOrJson::Json => anstream::eprint!("{}", page.text()),
        }
        written
    }
}

/// Finds out before the program runs, and not after.
fn refuse_unwritable(path: &Path) -> Result<(), Error> {
    if path.exists() {
        return Ok(());
    }
    let trial =
        std::path::absolute(path).and_then(|path| tempfile::tempfile_in(path.parent().unwrap_or(&path)));
    trial.map(drop).map_err(|cause| Error::writing(path, cause))
}

/// One write, so that it does not mix with the program's own lines.
fn say(message: &str) {
    _ = io::stderr().write_all(format!("sasslens: {}\n", printable(message)).as_bytes());
}
