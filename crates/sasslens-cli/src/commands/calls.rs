//! `sasslens calls`: each call, and what it costs.

use std::path::PathBuf;

use sasslens::calls::{Grouping, explain_calls};
use sasslens::{Filter, Session};

use super::output::{Output, Stop, TextOrJson};
use super::selection::{INPUT_HELP, Selection};
use crate::error::Error;
use crate::render::{self, CallsSection, json};

const EXAMPLES: &str = "\
Examples:
  sasslens calls app -k cell_flux
  sasslens calls run.capture --spike 16
  sasslens calls app tuned.json     with what `tune -o tuned.json` measured";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<(), Error> {
    args.output.spare(&args.inputs)?;
    args.selection.with_session(&args.inputs, |session, filter| match args.format {
        TextOrJson::Text => show(session, filter, &args.output),
        TextOrJson::Json => args.output.write(|out| {
            let line = |function| {
                json::line(&json::CallsRecord::of(
                    &function,
                    &explain_calls(&function, session.sources(), Grouping::Each),
                    session.results_of(&function),
                ))
            };
            session.stream(filter, line, |line| out.write_all(&line).map_err(Stop::from))
        }),
    })
}

fn show(session: &Session, filter: &Filter, output: &Output) -> Result<(), Error> {
    let blank = output.page();
    let section = |function| {
        let calls = explain_calls(&function, session.sources(), Grouping::Alike);
        CallsSection::new(blank.clone(), &function, &calls, session.results_of(&function))
    };
    let mut page = blank.clone();
    render::calls(&mut page, session.scan(filter, section)?);
    output.show(page.text())
}
