//! `sasslens record`: runs a program and samples it.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;

use sasslens::KernelPattern;

use crate::error::Error;
use crate::record::{self, RecordRequest, WrittenCapture};
use crate::render::page::printable;

const EXAMPLES: &str = "\
Examples:
  sasslens record -o run.capture -- ./app input.dat
  sasslens record -k flux --launch-skip 599 --launch-count 1 -- python train.py
  mpirun -n 4 sasslens record -o run.capture -- ./app";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The capture to write. Ranks and further processes add their host and number to its name
    #[arg(short, long, value_name = "PATH", default_value = "sasslens.capture")]
    output: PathBuf,
    /// Keep only the kernels whose name or symbol matches: a regular expression, or a name as any command prints it
    #[arg(short, long, value_name = "PATTERN")]
    kernel: Option<KernelPattern>,
    /// Leave out the first N launches of each kernel
    #[arg(long, value_name = "N", default_value_t = 0)]
    launch_skip: u64,
    /// Keep only N launches of each kernel
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    launch_count: Option<u64>,
    /// Also time each launch call, and the delay from it to the kernel's start
    #[arg(long)]
    launch_overhead: bool,
    /// Clock cycles between two samples, a power of two. Shorter gives more samples [default: 65536, or 16384 with --launch-count]
    #[arg(long, value_name = "CYCLES")]
    period: Option<u32>,
    /// Leave the source files out of the capture
    #[arg(long)]
    no_sources: bool,
    /// The libcupti.so to use, in place of the one that is found
    #[arg(long, value_name = "FILE")]
    cupti: Option<PathBuf>,
    /// The program to run, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<u8, Error> {
    let request = RecordRequest {
        output: args.output,
        period: args.period,
        kernel_pattern: args.kernel,
        launch_skip: args.launch_skip,
        launch_count: args.launch_count,
        launch_overhead: args.launch_overhead,
        with_sources: !args.no_sources,
        cupti: args.cupti,
    };
    let outcome = record::run(&request, Command::new(&args.command[0]).args(&args.command[1..]))?;
    for capture in &outcome.captures {
        match capture {
            Ok(written) => describe(written),
            Err(error) => say(error),
        }
    }
    if let Some(why) = outcome.why_none {
        say(why);
    }
    Ok(outcome.exit_code)
}

fn describe(WrittenCapture { path, kernels, launches, samples, caveats, is_unmatched }: &WrittenCapture) {
    let path = path.display();
    if *is_unmatched {
        say(format!("no launch matched -k, so all were kept; `sasslens summary {path}` lists their names"));
    }
    say(format!("wrote {path} (kernels: {kernels}, launches: {launches}, samples: {samples})"));
    for caveat in caveats {
        say(format!("{path}: {caveat}"));
    }
}

/// One write, so that the lines of several ranks do not mix.
fn say(message: impl Display) {
    _ = io::stderr().write_all(format!("sasslens: {}\n", printable(&message.to_string())).as_bytes());
}
