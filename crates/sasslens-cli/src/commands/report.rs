//! `sasslens report`: everything on one page.

use std::path::PathBuf;

use crate::render::html::{self, Document};
use clap::CommandFactory;
use clap::parser::ValueSource;
use sasslens::Error;
use sasslens::report::{Choice, Report, Settings};

use super::criteria::Criteria;
use super::output::Output;
use super::selection::{INPUT_HELP, Selection};

const EXAMPLES: &str = "\
Examples:
  sasslens report run.ncu-rep -o page.html
  sasslens report app -k cell_flux --no-sources -o for-the-forum.html
  sasslens report build/app --baseline registers.baseline -o audit.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// Also show what `sasslens check` finds against this baseline
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Also show what it finds by these rules [default with --baseline: the nearest sasslens.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Leave out source text, the names of variables and absolute paths; file and function names stay
    #[arg(long)]
    no_sources: bool,
    /// Show the code of the worst N kernels, and only a row for the others [default: as many as keep the page small]
    #[arg(long, value_name = "N")]
    details: Option<usize>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<(), Error> {
    if args.output.is_terminal() {
        return Err(Error::new("a page is for a browser, not a terminal; name a file, as in `-o page.html`"));
    }
    let read = || Criteria::read(args.config.as_deref(), args.baseline.as_deref());
    let criteria = (args.baseline.is_some() || args.config.is_some()).then(read).transpose()?;
    let files = criteria.iter().flat_map(Criteria::files);
    args.output.spare(&args.inputs.iter().cloned().chain(files).collect::<Vec<_>>())?;
    args.selection.with_program(&args.inputs, |program| {
        let audit = criteria.as_ref().map(|criteria| criteria.audit().check(program)).transpose()?;
        let choice = args.details.map_or(Choice::Usual, Choice::First);
        let settings = Settings { choice, has_sources: !args.no_sources };
        let session = program.session;
        let summaries =
            session.scan(&program.filter, |function| sasslens::summary::Summary::of(&function))?;
        let report = Report::new(session, summaries, settings, audit.as_ref(), html::store)?;
        let options = &options_to_repeat();
        let document =
            Document { inputs: &args.inputs, options, session, report: &report, audit: audit.as_ref() };
        args.output.write(|out| document.write(out))
    })
}

/// The options that were given, but for those that the page sets itself in the command that it offers for one kernel.
fn options_to_repeat() -> Vec<String> {
    // The number of threads must not show in a page.
    const LEFT_OUT: [&str; 5] = ["kernel", "arch", "details", "output", "jobs"];
    let command = super::Command::command();
    let matches = command.clone().get_matches();
    let Some((report, given)) = command.find_subcommand("report").zip(matches.subcommand_matches("report"))
    else {
        return Vec::new();
    };
    let mut options = Vec::new();
    for argument in report.get_arguments() {
        let id = argument.get_id().as_str();
        let Some(flag) = argument.get_long().filter(|flag| !LEFT_OUT.contains(flag)) else { continue };
        if given.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        if argument.get_action().takes_values() {
            for value in given.get_raw(id).into_iter().flatten() {
                options.push(format!("--{flag}={}", value.display()));
            }
        } else {
            options.push(format!("--{flag}"));
        }
    }
    options
}
