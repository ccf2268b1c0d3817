//! What changed between two builds or two recordings, by cause. Nothing is judged here.

mod timed;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::kernel::Kernel;
use super::pairing::{self, Archs};
use super::places::Locator;
use super::{Affected, Cause, Change, KernelName, Measure, Pairing, Snapshot};
use crate::error::{Error, Result};
use crate::program::{Options, Program};
use crate::summary::SCHEMA;
pub use timed::{StallShare, Timed};

/// One side of a comparison.
pub struct Side<'a> {
    pub name: String,
    pub snapshot: Snapshot,
    /// `None` for a baseline.
    pub program: Option<&'a Program>,
}

#[derive(Serialize, JsonSchema)]
pub struct Diff {
    pub schema: u32,
    pub old: String,
    pub new: String,
    /// Such as a changed compiler.
    pub notes: Vec<String>,
    /// Why the times may not be comparable.
    pub warnings: Vec<String>,
    pub pairing: Pairing,
    /// Paired kernels with a figure that is unknown on either side, and so was not compared.
    pub incomplete: usize,
    /// The figures that changed in any kernel.
    pub totals: Vec<Total>,
    /// Each changed kernel is under one cause. The largest change is first.
    pub worse: Vec<Shift>,
    pub better: Vec<Shift>,
    /// Kernels that were recorded on both sides. The largest change in time is first.
    pub timed: Vec<Timed>,
}

/// In how many kernels a figure changed.
#[derive(Serialize, JsonSchema)]
pub struct Total {
    pub measure: Measure,
    pub worse: usize,
    pub better: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Shift {
    pub cause: Cause,
    pub kernels: Vec<Affected>,
}

impl Diff {
    /// Paths start at `repository`. Fails if no kernel is on both sides.
    pub fn between(old: &Side, new: &Side, options: &Options, repository: &Path) -> Result<Self> {
        let (before, after) = (old.snapshot.archs(), new.snapshot.archs());
        let mut notes = new.snapshot.compiler_changes(&old.snapshot);
        let archs = match (Vec::from_iter(before).as_slice(), Vec::from_iter(after).as_slice()) {
            ([before], [after]) if before != after => {
                notes.push(format!("the architecture changed from {before} to {after}"));
                Archs::Any
            }
            _ => Archs::Same,
        };
        let olds = match old.program {
            Some(_) => old.snapshot.kernels.iter().collect(),
            None => old.snapshot.selected(options, &new.snapshot),
        };
        let news = match new.program {
            Some(_) => new.snapshot.kernels.iter().collect(),
            None => new.snapshot.selected(options, &old.snapshot),
        };
        let pairs = pairing::pair(olds, news, archs);
        if pairs.is_empty() {
            let archs = new.snapshot.other_archs(&old.snapshot);
            let problem =
                format!("no kernel matches one in {}{archs}; name two builds of one program", old.name);
            return Err(Error::in_file(&new.name, problem));
        }
        let changes: Vec<Vec<Change>> = pairs.paired.iter().map(|(old, new)| changes(old, new)).collect();
        let [mut worse, better] = [true, false].map(|is_worse| shifts(&pairs.paired, &changes, is_worse));
        if let Some(locator) = new.program.map(|program| Locator::new(program, repository)) {
            worse.iter_mut().flat_map(|shift| shift.cause.places()).for_each(|place| locator.locate(place));
        }
        Ok(Self {
            schema: SCHEMA,
            old: old.name.clone(),
            new: new.name.clone(),
            notes,
            warnings: timed::warnings(old, new, &pairs.paired),
            pairing: pairs.outline(),
            incomplete: pairs
                .paired
                .iter()
                .filter(|(old, new)| !old.is_complete() || !new.is_complete())
                .count(),
            totals: totals(&changes),
            worse,
            better,
            timed: timed::compare(&pairs.paired),
        })
    }
}

fn changes(old: &Kernel, new: &Kernel) -> Vec<Change> {
    // Both are judged at one block size, unless each was recorded at its own.
    let launch = |kernel: &Kernel, other: &Kernel| match (kernel.is_block_known(), other.is_block_known()) {
        (true, _) => kernel.launch(),
        (false, true) => other.launch(),
        (false, false) => new.launch(),
    };
    let change = |measure| {
        let (before, after) =
            (old.figure(measure, launch(old, new))?, new.figure(measure, launch(new, old))?);
        (before != after).then_some(Change { measure, old: Some(before), new: after, budget: None })
    };
    Measure::compiled().filter_map(change).collect()
}

fn is_worse(change: &Change) -> bool {
    change.old.is_some_and(|old| change.measure.is_worse(change.new, old))
}

/// In eighths of a register, roughly, so that changes of different kinds can be set against each other.
fn weight(change: &Change) -> i64 {
    let size = i64::from(change.new.abs_diff(change.old.unwrap_or(0)));
    let weight = match change.measure {
        Measure::Registers | Measure::Occupancy => 8 * size,
        Measure::LoopSpills => 16 * size.min(128),
        Measure::SpillStoreBytes | Measure::SpillLoadBytes | Measure::SharedSpills => 4 * size.min(1024),
        Measure::StackBytes | Measure::PeakLive => size.min(64),
        _ => 2 * size.min(32),
    };
    if is_worse(change) { weight } else { -weight }
}

/// A kernel got worse or better on balance, and its weightiest change in that direction is explained.
fn shifts(paired: &[(&Kernel, &Kernel)], changes: &[Vec<Change>], wants_worse: bool) -> Vec<Shift> {
    let balance = |changes: &[Change]| changes.iter().map(weight).sum::<i64>();
    let mut changed: Vec<_> =
        paired.iter().zip(changes).filter(|(_, changes)| (balance(changes) >= 0) == wants_worse).collect();
    changed.sort_by_key(|(_, changes)| Reverse(balance(changes).abs()));
    let (mut shifts, mut known) = (Vec::<Shift>::new(), BTreeMap::new());
    for (&(old, new), changes) in changed {
        let alike = changes.iter().filter(|change| is_worse(change) == wants_worse);
        let Some(gravest) = alike.max_by_key(|change| weight(change).abs()) else { continue };
        // What made a kernel better is what would make it worse on the way back.
        let cause = match wants_worse {
            true => Cause::of(gravest.measure, new, Some(old)),
            false => Cause::of(gravest.measure, old, Some(new)).in_hindsight(),
        };
        let position = *known.entry(cause.identity()).or_insert_with(|| {
            shifts.push(Shift { cause, kernels: Vec::new() });
            shifts.len() - 1
        });
        shifts[position].kernels.push(Affected {
            kernel: KernelName::of(new),
            changes: changes.clone(),
            detail: None,
        });
    }
    shifts
}

fn totals(changes: &[Vec<Change>]) -> Vec<Total> {
    let total = |measure| {
        let all = || changes.iter().flatten().filter(|change| change.measure == measure);
        let worse = all().filter(|change| is_worse(change)).count();
        Total { measure, worse, better: all().count() - worse }
    };
    Measure::compiled().map(total).filter(|total| total.worse + total.better > 0).collect()
}
