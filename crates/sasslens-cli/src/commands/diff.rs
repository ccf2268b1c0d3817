//! `sasslens diff`: what changed between two builds or two recordings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::render::{audit as render, json};
use sasslens::Error;
use sasslens::audit::{Diff, Side, Snapshot};
use sasslens::program::Program;

use super::criteria::repository;
use super::output::{self, Output};
use super::selection::{INPUT_HELP, Selection};

const EXAMPLES: &str = "\
Examples:
  sasslens diff old/libsolver.so new/libsolver.so --arch sm_90
  sasslens diff registers.baseline build/app --format markdown
  sasslens diff before.capture after.capture

It exits with 0 whatever changed. `check` is the command that fails.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = format!("{INPUT_HELP}, or a baseline"))]
    old: PathBuf,
    /// Any of the same
    new: PathBuf,
    /// Rows for what got worse; what got better has half as many
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
    /// Show every cause and every kernel
    #[arg(long, conflicts_with = "top")]
    all: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(args: &Args) -> Result<(), Error> {
    args.output.spare(&[args.old.clone(), args.new.clone()])?;
    let open = |path: &PathBuf| {
        let open = || args.selection.open(std::slice::from_ref(path), args.selection.options());
        (!Snapshot::is_baseline(path)).then(open).transpose()
    };
    let old_program = open(&args.old)?;
    let old = side(&args.old, old_program.as_ref())?;
    let new_program = open(&args.new)?;
    let new = side(&args.new, new_program.as_ref())?;
    let diff = Diff::between(&old, &new, &args.selection.options(), &repository())?;

    let programs = || old_program.iter().chain(&new_program);
    programs().flat_map(Program::warnings).collect::<BTreeSet<_>>().iter().for_each(output::warning);
    let top = (!args.all).then_some(args.top as usize);
    match args.format {
        Format::Text => {
            let mut page = args.output.page();
            render::diff(&mut page, &diff, top);
            args.output.show(page.text())
        }
        Format::Json => args.output.write_all([json::line(&diff)]),
        Format::Markdown => args.output.write_all([render::diff_markdown(&diff, top).into()]),
    }?;
    match programs().any(|program| !program.damaged().is_empty()) {
        true => Err(Error::new("the comparison is incomplete, since a part of the input is damaged")),
        false => Ok(()),
    }
}

fn side<'a>(path: &Path, program: Option<&'a Program>) -> Result<Side<'a>, Error> {
    let snapshot = program.map_or_else(|| Snapshot::read(path), Snapshot::of)?;
    Ok(Side { name: path.display().to_string(), snapshot, program })
}
