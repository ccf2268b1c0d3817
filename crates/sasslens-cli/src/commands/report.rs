//! `sasslens report`: everything on one page.

use std::path::PathBuf;

use crate::render::html::{self, Document};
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
    /// Leave out all source text and the names of variables; paths and function names stay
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
        let report = Report::new(program, settings, audit.as_ref(), html::store)?;
        let document = Document { inputs: &args.inputs, program, report: &report, audit: audit.as_ref() };
        args.output.write(|out| document.write(out))
    })
}
