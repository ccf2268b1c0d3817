//! The command line: a file for each command, and the options and output that they share.

mod annotate;
mod baseline;
mod calls;
mod check;
pub mod criteria;
mod diff;
mod doctor;
mod dump;
mod explain;
mod generate;
mod inlines;
mod output;
mod patch_file;
mod pick;
mod record;
mod report;
pub mod selection;
mod summary;
mod tune;
mod what_if;

use clap::Parser;

use crate::error::Error;

/// Bad usage or input, or nothing could be judged.
const CANNOT_ANSWER: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  sasslens summary build/                     which kernels need a look?
  sasslens annotate app -k cell_flux          what does each line cost?
  sasslens record -o run.capture -- ./app     sample it on a GPU, then name the capture in place of the binary

Compile with -lineinfo for results by line.
Exit codes: 0 done, 1 an audit failed, 2 bad usage or input, or nothing could be judged.";

/// Tells which source line, inlined function or call costs a CUDA kernel its registers and stalls.
#[derive(Parser)]
#[command(name = "sasslens", version, after_help = EXAMPLES, max_term_width = 120)]
enum Command {
    /// Which kernels need a look? One row each
    Summary(summary::Args),
    /// What does each source line cost?
    Annotate(annotate::Args),
    /// Which calls raise the live count, by how much, and why?
    Calls(calls::Args),
    /// Which values fill the registers at the peak, or at a line?
    Explain(explain::Args),
    /// What does each inlined function cost?
    Inlines(inlines::Args),
    /// What could I change, and at what price? Rebuilds kernels with ptxas
    WhatIf(what_if::Args),
    /// Which change makes a kernel faster? Times each one inside your program
    Tune(tune::Args),
    /// Write down what each kernel costs, for later builds to be held to
    Baseline(baseline::Args),
    /// Does a build keep its budgets and its baseline, and if not, why?
    Check(check::Args),
    /// What changed between two builds or two recordings, and why?
    Diff(diff::Args),
    /// Run a program on a GPU, and sample it
    Record(record::Args),
    /// All of it on one page that works offline
    Report(report::Args),
    /// Everything per instruction, as JSON Lines
    Dump(dump::Args),
    /// What was found on this machine, and what is missing for what?
    Doctor(doctor::Args),
    /// Print shell completions, the man page or a JSON Schema
    #[command(subcommand)]
    Generate(generate::What),
}

/// Runs a command line, which starts with the program's name, and returns its exit code.
pub fn main(arguments: Vec<std::ffi::OsString>) -> u8 {
    run(Command::parse_from(&arguments), &arguments).unwrap_or_else(|error| {
        output::error(&error);
        CANNOT_ANSWER
    })
}

fn run(command: Command, arguments: &[std::ffi::OsString]) -> Result<u8, Error> {
    let done = |()| 0;
    match command {
        Command::Summary(args) => summary::run(&args).map(done),
        Command::Annotate(args) => annotate::run(&args).map(done),
        Command::Calls(args) => calls::run(&args).map(done),
        Command::Explain(args) => explain::run(&args).map(done),
        Command::Inlines(args) => inlines::run(&args).map(done),
        Command::WhatIf(args) => what_if::run(args).map(done),
        Command::Tune(args) => tune::run(args),
        Command::Record(args) => record::run(args),
        Command::Report(args) => report::run(&args, arguments).map(done),
        Command::Baseline(args) => baseline::run(&args).map(done),
        Command::Check(args) => check::run(&args),
        Command::Diff(args) => diff::run(&args).map(done),
        Command::Dump(args) => dump::run(&args).map(done),
        Command::Doctor(args) => doctor::run(&args).map(done),
        Command::Generate(what) => generate::run(what).map(done),
    }
}
