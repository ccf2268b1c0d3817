//! `sasslens calls`: each call, and what it costs.

use std::path::PathBuf;

use crate::render::{self, CallsSection, json};
use sasslens::Error;
use sasslens::calls::{Grouping, explain_calls};
use sasslens::program::{Detail, Program};

use super::output::{Output, Stop, TextOrJson};
use super::selection::{INPUT_HELP, Selection};

const EXAMPLES: &str = "\
Examples:
  sasslens calls app -k cell_flux
  sasslens calls run.capture --spike 16";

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
    args.selection.with_program(&args.inputs, |program| match args.format {
        TextOrJson::Text => show(program, &args.output),
        TextOrJson::Json => args.output.write(|out| {
            let line = |function| {
                json::line(&json::Calls::of(
                    &function,
                    &explain_calls(&function, &program.sources, Grouping::Each),
                ))
            };
            program.stream(Detail::ALL, line, |line| out.write_all(&line).map_err(Stop::from))
        }),
    })
}

fn show(program: &Program, output: &Output) -> Result<(), Error> {
    let blank = output.page();
    let section = |function| {
        let calls = explain_calls(&function, &program.sources, Grouping::Alike);
        CallsSection::new(blank.clone(), &function, &calls)
    };
    let mut page = blank.clone();
    render::calls(&mut page, program.map(Detail::ALL, section)?);
    output.show(page.text())
}
