//! `sasslens report`: everything on one page.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::CommandFactory;
use clap::parser::ValueSource;
use sasslens::audit::{Audit, Report, Snapshot};
use sasslens::report::{Choice, PageContent, PageSettings};
use sasslens::{Filter, Function, Session};

use super::criteria::Criteria;
use super::output::Output;
use super::selection::{INPUT_HELP, Selection};
use crate::error::Error;
use crate::render::html::{self, Document};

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

/// `command_line` is what `args` was parsed from.
pub fn run(args: &Args, command_line: &[OsString]) -> Result<(), Error> {
    if args.output.is_terminal() {
        return Err(Error::new("a page is for a browser, not a terminal; name a file, as in `-o page.html`"));
    }
    let read = || Criteria::read(args.config.as_deref(), args.baseline.as_deref());
    let criteria = (args.baseline.is_some() || args.config.is_some()).then(read).transpose()?;
    let files = criteria.iter().flat_map(Criteria::files);
    args.output.spare(&args.inputs.iter().cloned().chain(files).collect::<Vec<_>>())?;
    args.selection.with_session(&args.inputs, |session, filter| {
        let choice = args.details.map_or(Choice::Usual, Choice::First);
        let settings = PageSettings { choice, has_sources: !args.no_sources };
        let audit = criteria
            .as_ref()
            .map(|criteria| Audit { names_values: settings.has_sources, ..criteria.audit() });
        let (summaries, audit) = summarise(session, filter, audit)?;
        let report = PageContent::new(session, summaries, settings, audit.as_ref(), html::store)?;
        let options = &options_to_repeat(command_line);
        let document =
            Document { inputs: &args.inputs, options, session, report: &report, audit: audit.as_ref() };
        args.output.write(|out| document.write(out))
    })
}

/// Every function's row and the audit's report, from one pass over the input.
fn summarise(
    session: &Session,
    filter: &Filter,
    audit: Option<Audit>,
) -> Result<(Vec<Function>, Option<Report>), Error> {
    let Some(audit) = audit else {
        return Ok((session.scan(filter, |function| Function::of(&function))?, None));
    };
    let (build, rows) = Snapshot::with(session, filter, Function::of)?;
    Ok((rows, Some(audit.judge(&build, session, filter)?)))
}

/// The options that were given, but for those that the page sets itself in the command that it offers for one kernel.
fn options_to_repeat(command_line: &[OsString]) -> Vec<String> {
    // The number of threads must not show in a page.
    const LEFT_OUT: [&str; 5] = ["kernel", "arch", "details", "output", "jobs"];
    let command = super::Command::command();
    let matches = command.clone().get_matches_from(command_line);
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
