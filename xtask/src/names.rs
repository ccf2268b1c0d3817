//! Compares the function that tree-sitter finds around a line with the one that the compiler names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use sasslens::source::ScopeKind;
use sasslens::{Filter, Fold, Session};

#[derive(clap::Args)]
pub struct Options {
    /// Built with -lineinfo, and with its sources still in place.
    cubin: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let session =
        Session::open([&options.cubin], sasslens::Options { fold: Fold::AsRecorded, ..Default::default() })?;
    let frames = session.scan(&Filter::default(), |function| function.frames.all.clone())?;
    let positions: BTreeSet<_> = frames
        .iter()
        .flatten()
        .map(|frame| (&frame.at, frame.function.base(), frame.function.is_lambda()))
        .collect();
    let mut mismatches = BTreeMap::<_, usize>::new();
    for &(at, compiled, is_lambda) in &positions {
        let source = session.sources().get(&at.file);
        let kind = if is_lambda { ScopeKind::Lambda } else { ScopeKind::Function };
        let written = source
            .as_ref()
            .and_then(|source| source.outline().innermost(kind, at.line))
            .map(|scope| scope.name.clone());
        if !written.as_ref().is_some_and(|written| is_lambda || *written == compiled) {
            *mismatches.entry((at.file.name(), compiled, written)).or_default() += 1;
        }
    }
    ensure!(!positions.is_empty(), "the cubin has no line information");
    mismatches.iter().for_each(|((file, compiled, written), count)| {
        println!("{count} in {file}: {compiled}, but {written:?}")
    });
    let agreeing = positions.len() - mismatches.values().sum::<usize>();
    println!(
        "{agreeing} of {} positions agree: {:.2}%",
        positions.len(),
        100.0 * agreeing as f64 / positions.len() as f64
    );
    Ok(())
}
