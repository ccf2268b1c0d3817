//! `sasslens dump`: everything per instruction, for scripts.

use std::io::Write;
use std::path::PathBuf;

use rayon::prelude::*;
use sasslens::model::SassFunction;
use sasslens::{Filter, Fold, Options, Session};

use super::output::{Output, Stop};
use super::selection::{INPUT_HELP, Selection, tell};
use crate::error::Error;
use crate::render::json;

const EXAMPLES: &str = "\
Frames are as the line table has them, never folded: each says whether it is a library's.

Examples:
  sasslens dump app -k cell_flux | jq '.instructions[] | select(.live_count > 48) | .offset'
  sasslens generate schema dump";

/// JSON is several times larger than what it is made from, so only this much of it exists at a time.
const INSTRUCTIONS_AT_ONCE: usize = 100_000;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    #[arg(long, default_value = "json", value_parser = ["json"])]
    format: String,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<(), Error> {
    args.output.spare(&args.inputs)?;
    let options = Options { fold: Fold::AsRecorded, ..args.selection.options() };
    let session = args.selection.open(&args.inputs, options)?;
    args.output.write(|out| write(&session, &args.selection.filter(), out))?;
    tell(&session.diagnostics());
    Ok(())
}

fn write(session: &Session, filter: &Filter, out: &mut dyn Write) -> Result<(), Stop> {
    let mut print = |functions: Vec<SassFunction>| {
        let lines: Vec<_> =
            functions.into_par_iter().map(|function| json::line(&json::Dump::of(&function))).collect();
        lines.iter().try_for_each(|line| out.write_all(line)).map_err(Stop::from)
    };
    let (mut waiting, mut instructions) = (Vec::new(), 0);
    session.stream(filter, std::convert::identity, |function: SassFunction| {
        instructions += function.instructions.len();
        waiting.push(function);
        if instructions < INSTRUCTIONS_AT_ONCE {
            return Ok(());
        }
        instructions = 0;
        print(std::mem::take(&mut waiting))
    })?;
    print(waiting)
}
