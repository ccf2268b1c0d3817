//! `sasslens diff`: what changed between two builds or two recordings.

use std::path::{Path, PathBuf};

use sasslens::audit::{Diff, Side, Snapshot, StatedPair};
use sasslens::{Filter, Session};

use super::criteria::{Criteria, hidden_code, refusal, stated_pair};
use super::output::Output;
use super::selection::{INPUT_HELP, Selection, tell};
use crate::error::Error;
use crate::render::{audit as render, json};

const EXAMPLES: &str = "\
Examples:
  sasslens diff old/libsolver.so new/libsolver.so --arch sm_90
  sasslens diff registers.baseline build/app --format markdown
  sasslens diff before.capture after.capture

A kernel is worse where `check` would find a regression, but `diff` exits with 0 whatever changed.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = format!("{INPUT_HELP}, or a baseline"))]
    old: PathBuf,
    /// Any of the same
    new: PathBuf,
    /// The old kernel OLD is now called NEW; may be repeated
    #[arg(long, value_name = "OLD=NEW", value_parser = stated_pair)]
    pair: Vec<StatedPair>,

    /// Tolerances, block sizes and pairs, as for `check` [default: the nearest sasslens.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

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
    let mut criteria = Criteria::without_baseline(args.config.as_deref())?;
    criteria.config.pairs.splice(..0, args.pair.iter().cloned());
    args.output.spare(&[args.old.clone(), args.new.clone()])?;
    let filter = args.selection.filter();
    let old_session = args.open(&args.old)?;
    let old = side(&args.old, old_session.as_ref(), &filter)?;
    let new_session = args.open(&args.new)?;
    let new = side(&args.new, new_session.as_ref(), &filter)?;
    let diff = Diff::between(&old, &new, &filter, &criteria.config, &criteria.repository).map_err(refusal)?;
    if let Some(idle) = args.pair.iter().find(|pair| diff.idle_pairs.contains(&pair.to_string())) {
        return Err(Error::new(format!(
            "--pair {idle} pairs no kernels; `sasslens summary` lists the names on each side"
        )));
    }

    let mut diagnostics = old_session.as_ref().map_or(Vec::new(), Session::diagnostics);
    for diagnostic in new_session.iter().flat_map(Session::diagnostics) {
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }
    tell(&diagnostics);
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

    // What one side hides shows as kernels that only the other has.
    for (session, unmatched) in [(&old_session, &diff.pairing.added), (&new_session, &diff.pairing.removed)] {
        if let Some(hidden) = session.as_ref().and_then(|session| hidden_code(session, !unmatched.is_empty()))
        {
            return Err(Error::new(format!("the comparison is incomplete: {}", hidden.statement())));
        }
    }
    Ok(())
}

impl Args {
    /// `None` for a baseline.
    fn open(&self, path: &PathBuf) -> Result<Option<Session>, Error> {
        if Snapshot::is_baseline(path) {
            return Ok(None);
        }
        self.selection.open(std::slice::from_ref(path), self.selection.options()).map(Some)
    }
}

fn side<'a>(path: &Path, session: Option<&'a Session>, filter: &Filter) -> Result<Side<'a>, Error> {
    let snapshot = match session {
        Some(session) => Snapshot::of(session, filter)?,
        None => Snapshot::read(path).map_err(refusal)?,
    };
    Ok(Side { name: path.display().to_string(), snapshot, session })
}
