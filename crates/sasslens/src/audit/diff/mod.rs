//! What changed between two builds or two recordings, by cause.

mod timed;
mod trend;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
pub use timed::{StallShare, Timed};
use trend::{Compared, Trend};

use super::cause::Cause;
use super::compiler;
use super::config::Config;
use super::error::{AuditError, Result};
use super::kernel::Kernel;
use super::measure::Measure;
use super::pairing::{self, Archs, KernelName, Pairing};
use super::places::Locator;
use super::report::{Affected, AssumedBlock};
use super::snapshot::Snapshot;
use crate::summary::SCHEMA;
use crate::{Filter, Options, Session, wording};

/// One side of a comparison.
pub struct Side<'a> {
    /// What to call it.
    pub name: String,
    /// Its kernels.
    pub snapshot: Snapshot,
    /// `None` for a baseline.
    pub session: Option<&'a Session>,
}

/// How two builds differ.
#[derive(Serialize, JsonSchema)]
pub struct Diff {
    /// The version of this JSON form.
    pub schema: u32,
    /// The name of the old side.
    pub old: String,
    /// The name of the new side.
    pub new: String,
    /// Such as a changed compiler.
    pub notes: Vec<String>,
    /// Why the times may not be comparable.
    pub warnings: Vec<String>,
    /// Which kernels came, went or changed their name.
    pub pairing: Pairing,
    /// The stated pairs that paired nothing, each as `OLD=NEW`.
    pub idle_pairs: Vec<String>,
    /// Null unless some kernel's occupancy was compared without knowing its block size.
    pub assumed_block: Option<AssumedBlock>,
    /// Paired kernels with a figure that is unknown on either side, and so was not compared.
    pub incomplete: usize,
    /// The figures that changed in any kernel.
    pub totals: Vec<Total>,
    /// The kernels in which an audit finds a regression. Each is under one cause, and the largest change is first.
    pub worse: Vec<Shift>,
    /// Those in which it finds none, and that cost less.
    pub better: Vec<Shift>,
    /// The other kernels that changed: by no more than an audit tolerates, or with a fault that outweighs any gain.
    pub tolerated: Vec<Shift>,
    /// Kernels that were recorded on both sides. The largest change in time is first.
    pub timed: Vec<Timed>,
}

/// In how many kernels a figure changed.
#[derive(Serialize, JsonSchema)]
pub struct Total {
    /// Which figure.
    pub measure: Measure,
    /// In how many it got worse.
    pub worse: usize,
    /// In how many it got better.
    pub better: usize,
}

/// Kernels that changed for one cause.
#[derive(Serialize, JsonSchema)]
pub struct Shift {
    /// For kernels that got better, what they no longer pay for.
    pub cause: Cause,
    /// Whether they gave up registers for memory, or the reverse. Only a measurement tells if that pays.
    pub is_trade: bool,
    /// The most changed first.
    pub kernels: Vec<Affected>,
}

impl Diff {
    /// Compares what `filter` selects, by the rules of `config`. Paths start at `repository`. Fails if no kernel is
    /// known to be on both sides.
    pub fn between(
        old: &Side,
        new: &Side,
        filter: &Filter,
        config: &Config,
        repository: &Path,
    ) -> Result<Self> {
        let mut notes = compiler::changes(&old.snapshot.compilers, &new.snapshot.compilers);
        let mut archs = Archs::Same;
        if let ([before], [after]) =
            (&Vec::from_iter(old.snapshot.archs())[..], &Vec::from_iter(new.snapshot.archs())[..])
            && before != after
        {
            notes.push(format!("the architecture changed from {before} to {after}"));
            archs = Archs::Any;
        }
        let pairs = pairing::pair(old.kernels(filter, new), new.kernels(filter, old), &config.pairs, archs);
        if pairs.paired.is_empty() {
            let archs =
                if archs == Archs::Same { new.snapshot.other_archs(&old.snapshot) } else { String::new() };
            return Err(AuditError::NothingPaired { old: old.name.clone(), new: new.name.clone(), archs });
        }

        let spike =
            new.session.or(old.session).map_or(Options::default().spike, |session| session.options().spike);
        let mut compared: Vec<Compared> =
            pairs.paired.par_iter().map(|&(old, new)| Compared::of(old, new, config, spike)).collect();
        compared.sort_by_key(|each| Reverse(each.weight));
        let [mut worse, better, mut tolerated] =
            [Trend::Worse, Trend::Better, Trend::Tolerated].map(|trend| shifts(&compared, trend));
        if let Some(session) = new.session {
            Cause::add_names(worse.iter_mut().map(|shift| &mut shift.cause), session)?;
            let locator = Locator::new(session, repository);
            for place in worse.iter_mut().chain(&mut tolerated).flat_map(|shift| shift.cause.places()) {
                locator.locate(place);
            }
        }
        Ok(Self {
            schema: SCHEMA,
            old: old.name.clone(),
            new: new.name.clone(),
            notes,
            warnings: timed::warnings(old, new, &pairs.paired),
            pairing: Pairing::of(&pairs),
            idle_pairs: pairs
                .idle_statements
                .iter()
                .map(|&position| config.pairs[position].to_string())
                .collect(),
            assumed_block: AssumedBlock::among(compared.iter().map(|each| each.assumed_block)),
            incomplete: pairs
                .paired
                .iter()
                .filter(|(old, new)| !old.is_complete() || !new.is_complete())
                .count(),
            totals: totals(&compared),
            worse,
            better,
            tolerated,
            timed: timed::compare(&pairs.paired),
        })
    }
}

impl Side<'_> {
    /// A session's snapshot has been filtered already, and a baseline has not.
    fn kernels(&self, filter: &Filter, other: &Side) -> Vec<&Kernel> {
        match self.session {
            Some(_) => self.snapshot.kernels.iter().collect(),
            None => self.snapshot.selected(filter, &other.snapshot),
        }
    }
}

/// Gathers the kernels with one trend by their cause.
fn shifts(compared: &[Compared], wanted: Trend) -> Vec<Shift> {
    let (mut shifts, mut positions) = (Vec::<Shift>::new(), BTreeMap::new());
    for each in compared {
        let Some((_, blame)) = each.trend.as_ref().filter(|(trend, _)| *trend == wanted) else { continue };
        let position = *positions.entry((blame.identity(), each.is_trade)).or_insert(shifts.len());
        if position == shifts.len() {
            let cause = Cause::of(blame, wording::cause);
            let cause = if each.is_in_hindsight { cause.in_hindsight() } else { cause };
            shifts.push(Shift { cause, is_trade: each.is_trade, kernels: Vec::new() });
        }
        let (changes, detail) = (each.changes.clone(), each.hazards.clone());
        shifts[position].kernels.push(Affected {
            kernel: KernelName::of(each.new),
            changes,
            detail,
            place: None,
        });
    }
    shifts
}

fn totals(compared: &[Compared]) -> Vec<Total> {
    let mut totals = BTreeMap::new();
    for change in compared.iter().flat_map(|each| &each.changes) {
        let total =
            totals.entry(change.measure).or_insert(Total { measure: change.measure, worse: 0, better: 0 });
        if change.has_worsened() {
            total.worse += 1;
        } else {
            total.better += 1;
        }
    }
    totals.into_values().collect()
}
