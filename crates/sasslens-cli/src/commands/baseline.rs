//! `sasslens baseline`: what each kernel costs today, for `check` to hold later builds to.

use std::path::{Path, PathBuf};

use sasslens::audit::Snapshot;
use sasslens::wording::some_of;
use sasslens::{Filter, Session};

use super::criteria::{BaselineLock, hidden_code, refusal};
use super::output::{self, Output};
use super::selection::{INPUT_HELP, Selection};
use crate::error::Error;
use crate::render::words::counted;

const EXAMPLES: &str = "\
Examples:
  sasslens baseline build/app -o registers.baseline     then commit the file
  sasslens check build/app --baseline registers.baseline

This accepts whatever the build costs. With -k or --arch it updates only those kernels of the file.
`check --ratchet` only ever lowers a baseline.";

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
    args.selection.with_session(&args.inputs, |session, filter| {
        let snapshot = Snapshot::of(session, filter)?;
        refuse_if_incomplete(session, false)?;
        match &args.output.output {
            Some(file) if file.is_file() || !file.exists() => update(file, &snapshot, session, filter)?,
            _ => args.output.write(|out| write!(out, "{snapshot}"))?,
        }
        warn_about(&snapshot);
        Ok(())
    })
}

fn refuse_if_incomplete(session: &Session, drops_kernels: bool) -> Result<(), Error> {
    match hidden_code(session, drops_kernels) {
        Some(hidden) => {
            Err(Error::new(format!("{hidden}\nno baseline was written, since it would lack kernels")))
        }
        None => Ok(()),
    }
}

/// Keeps what `file` says of the kernels that were not selected, and of how kernels are launched.
fn update(file: &Path, build: &Snapshot, session: &Session, filter: &Filter) -> Result<(), Error> {
    let _lock = BaselineLock::take(file)?;
    let is_partial = filter.kernels.is_some() || !filter.archs.is_empty() || !session.has_binaries();
    let existing = match Snapshot::is_baseline(file).then(|| Snapshot::read(file)) {
        Some(Ok(existing)) => existing,
        Some(Err(error)) if is_partial => return Err(refusal(error)),
        // Writing it again in full is the way out of a merge conflict.
        Some(Err(_)) | None => Snapshot::default(),
    };
    let updated = existing.updated(build, session, filter);
    refuse_if_incomplete(session, !updated.dropped.is_empty())?;
    output::write_to(Some(file), |out| write!(out, "{}", updated.baseline))?;
    if !updated.dropped.is_empty() {
        let (count, names) = (counted(updated.dropped.len(), "kernel"), some_of(&updated.dropped, 3));
        output::warning(format!("{} no longer has {count} that the input lacks: {names}", file.display()));
    }
    Ok(())
}

fn warn_about(snapshot: &Snapshot) {
    if let count @ 1.. = snapshot.incomplete_count() {
        let kernels = counted(count, "kernel");
        output::warning(format!("figures of {kernels} are unknown, so `check` cannot judge their growth"));
    }
    let copies = snapshot.differing_copies();
    if !copies.is_empty() {
        output::warning(format!(
            "the input has differing copies of {}, perhaps from a stale build; a build with fewer copies is held to the cheapest",
            some_of(copies, 3)
        ));
    }
}
