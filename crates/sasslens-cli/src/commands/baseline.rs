//! `sasslens baseline`: what each kernel costs today, for `check` to hold later builds to.

use std::path::PathBuf;

use crate::render::words::counted;
use sasslens::Error;
use sasslens::audit::Snapshot;

use super::output::{self, Output};
use super::selection::{INPUT_HELP, Selection};

const EXAMPLES: &str = "\
Examples:
  sasslens baseline build/app -o registers.baseline     then commit the file
  sasslens check build/app --baseline registers.baseline

This accepts whatever the build costs. `check --ratchet` only ever lowers a baseline.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<(), Error> {
    args.output.spare(&args.inputs)?;
    args.selection.with_program(&args.inputs, |program| {
        let snapshot = Snapshot::of(program)?;
        if let Some(damage) = program.damaged().first() {
            return Err(Error::new(format!(
                "{damage}\nno baseline was written, since it would lack kernels"
            )));
        }
        args.output.write(|out| write!(out, "{snapshot}"))?;
        if let count @ 1.. = snapshot.incomplete_count() {
            let kernels = counted(count, "kernel");
            output::warning(format!(
                "figures of {kernels} are unknown, so `check` cannot judge their growth"
            ));
        }
        Ok(())
    })
}
