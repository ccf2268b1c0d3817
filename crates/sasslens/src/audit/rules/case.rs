//! What a rule is given and what it answers, and the comparison that most rules share.

use std::collections::BTreeMap;

use crate::analysis::occupancy::{ALLOCATION_STEP, Launch};
use crate::audit::kernel::{Kernel, Measured, Part, Site};
use crate::audit::measure::UNBOUNDED;
use crate::audit::{Cause, Change, Config, Level, Measure};
use crate::model::BlockSource;

/// With fewer samples, a share of a few percent is chance.
const ENOUGH_SAMPLES: u64 = 200;

/// One kernel, and what it is held against.
pub struct Case<'a> {
    pub new: &'a Kernel,
    pub old: Option<&'a Kernel>,
    /// Whether there is a baseline that has nothing like it.
    pub is_added: bool,
    pub config: &'a Config,
    pub spike: u32,
    budgets: BTreeMap<Measure, u32>,
    launch: Launch,
}

pub type Outcome = Result<Vec<Violation>, Gap>;

#[derive(Clone)]
pub struct Violation {
    /// What the cause does, such as `raises the register count`.
    pub deed: &'static str,
    pub cause: Option<Cause>,
    pub changes: Vec<Change>,
    pub detail: Option<String>,
}

/// Why a rule cannot be evaluated.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub reason: String,
    pub help: &'static str,
}

impl Gap {
    pub fn new(reason: impl Into<String>, help: &'static str) -> Self {
        Self { reason: reason.into(), help }
    }
}

impl Violation {
    pub fn by(cause: Cause, deed: &'static str) -> Self {
        Self { deed, cause: Some(cause), changes: Vec::new(), detail: None }
    }

    /// One that has no cause.
    pub fn plain(message: &'static str) -> Self {
        Self { deed: message, cause: None, changes: Vec::new(), detail: None }
    }

    pub fn saying(self, detail: String) -> Self {
        Self { detail: Some(detail), ..self }
    }
}

impl<'a> Case<'a> {
    /// Of the budgets that cover the kernel, the last one to name a figure decides it.
    pub fn new(new: &'a Kernel, config: &'a Config, spike: u16) -> Self {
        let (mut budgets, mut launch) = (BTreeMap::new(), new.launch());
        for budget in config.budgets.iter().filter(|budget| budget.scope.covers(new)) {
            budgets.extend(&budget.limits);
            if let Some(threads) = budget.block_size.filter(|_| !new.is_block_known()) {
                launch.block = Some((threads, BlockSource::Given));
            }
        }
        Self { new, old: None, is_added: false, config, spike: spike.into(), budgets, launch }
    }

    /// The budget that the user wrote.
    pub fn budget(&self, measure: Measure) -> Option<u32> {
        self.budgets.get(&measure).copied()
    }

    /// The budget that the user wrote, or else the one that holds with no file.
    pub fn limit(&self, measure: Measure) -> Option<u32> {
        self.budget(measure).or(match measure {
            Measure::SpillStoreBytes | Measure::SpillLoadBytes => Some(0),
            Measure::LocalArrayAccesses | Measure::SharedSpills => Some(0),
            // Who has budgeted spills has accepted them, wherever they are.
            Measure::LoopSpills => self.budget(Measure::SpillStoreBytes).is_none().then_some(0),
            Measure::StackBytes => Some(UNBOUNDED - 1),
            Measure::SpillSamples => Some(5),
            Measure::CallSamples => Some(10),
            Measure::Registers | Measure::PeakLive | Measure::Occupancy | Measure::Calls => None,
        })
    }

    /// The violation of a rule that is about these figures and nothing else.
    pub fn judge(&self, measures: &[Measure], deed: &'static str) -> Outcome {
        let changes = measures.iter().filter_map(|&measure| self.breach(measure).transpose());
        let changes: Vec<Change> = changes.collect::<Result<_, _>>()?;
        let Some(first) = changes.first() else { return Ok(Vec::new()) };
        // A figure that did not grow is explained by what it is, and not by what changed.
        let old = self.old.filter(|_| first.old.is_some_and(|old| first.measure.is_worse(first.new, old)));
        let cause = Cause::of(first.measure, self.new, old);
        Ok(vec![Violation { changes, ..Violation::by(cause, deed) }])
    }

    /// A figure fails if it has grown beyond its tolerance, or breaks a budget that it used to keep.
    pub fn breach(&self, measure: Measure) -> Result<Option<Change>, Gap> {
        let limit = self.limit(measure);
        if !self.new.has_figure(measure) || limit.is_none() && self.old.is_none() {
            return Ok(None);
        }
        let new = self.figure(measure)?;
        let old = match self.old.filter(|old| old.has_figure(measure)) {
            Some(old) => match old.figure(measure, self.launch) {
                // Nothing can have been less than nothing.
                None if new == 0 && measure != Measure::Occupancy => None,
                None => {
                    let reason = format!("the baseline does not know their {}", measure.words());
                    return Err(Gap::new(reason, "write the baseline again"));
                }
                known => known,
            },
            None => None,
        };
        let is_over = |value| limit.is_some_and(|limit| measure.is_worse(value, limit));
        // A tolerance in the file also holds against the budgets that are not.
        let is_tolerated = old.is_some() && self.budget(measure).is_none() && new != UNBOUNDED;
        let is_new_debt = is_over(new) && !old.is_some_and(is_over) && !is_tolerated;
        let has_grown = old.is_some_and(|old| measure.is_worse(new, self.allowance(measure, old)));
        let budget = self.budget(measure).filter(|_| is_over(new));
        Ok((is_new_debt || has_grown).then_some(Change { measure, old, new, budget }))
    }

    /// The worst that a figure may become. Registers are allocated in steps, and within one more cost nothing.
    fn allowance(&self, measure: Measure, old: u32) -> u32 {
        let tolerance = self.config.tolerance(measure, old);
        match measure {
            Measure::Occupancy => old.saturating_sub(tolerance),
            Measure::Registers => old
                .saturating_add(tolerance)
                .checked_next_multiple_of(ALLOCATION_STEP.into())
                .unwrap_or(u32::MAX),
            _ => old.saturating_add(tolerance),
        }
    }

    pub fn figure(&self, measure: Measure) -> Result<u32, Gap> {
        self.new.figure(measure, self.launch).ok_or_else(|| {
            let undecoded = self.new.seen.as_ref().and_then(|seen| seen.undecoded.as_ref());
            match (measure, undecoded) {
                (Measure::Occupancy, _) => Gap::new(
                    format!("the limits of {} are not known", self.new.key.arch),
                    "a newer sasslens may know them",
                ),
                (Measure::Registers | Measure::StackBytes, _) => Gap::new(
                    format!("the cubin does not state their {}", measure.words()),
                    "check the linked binary",
                ),
                (_, Some(reason)) => {
                    Gap::new(reason, "a newer sasslens may know this code; --arch leaves it out")
                }
                (_, None) => Gap::new(
                    "the compiler did not mark which local loads and stores are spills",
                    "build with CUDA 12.6 or later",
                ),
            }
        })
    }

    /// A rule about calls needs all of them.
    pub fn require_calls(&self) -> Result<(), Gap> {
        self.figure(Measure::Calls).map(drop)
    }

    /// Where the calls are that the old kernel did not make: those to a callee that is called more often, by
    /// more than `tolerance`, from the parts that call it more often.
    pub fn new_sites(&self, tolerance: u32) -> impl Iterator<Item = &'a Site> {
        let (new, old) = (self.new, self.old);
        new.sites().iter().filter(move |site| {
            let Some(old) = old else { return true };
            let count = |part: &Part| {
                part.calls.iter().find(|calls| calls.title == site.title).map(|calls| calls.count)
            };
            new.calls_to(&site.title).count > old.calls_to(&site.title).count.saturating_add(tolerance)
                && count(&new.cost.parts[site.part]) > old.part(&site.spot.function).and_then(count)
        })
    }

    /// The kernel's measurements and its samples. Their absence only matters to a user who asked for the rule.
    pub fn samples(&self, measure: Measure) -> Result<Option<(&'a Measured, u64)>, Gap> {
        let is_asked_for =
            self.budget(measure).is_some() || self.config.levels.get(&measure.rule()) == Some(&Level::Deny);
        let gap = match self.new.measured().map(|measured| (measured, measured.stalls.as_ref())) {
            Some((measured, Some(stalls))) if stalls.total() >= ENOUGH_SAMPLES => {
                return Ok(Some((measured, stalls.total())));
            }
            Some(_) => Gap::new(
                format!("the recording has under {ENOUGH_SAMPLES} samples of them"),
                "record a longer run, or a shorter --period",
            ),
            None => Gap::new("there is no recording", "check a capture that `sasslens record` made"),
        };
        if is_asked_for { Err(gap) } else { Ok(None) }
    }

    /// The share that `samples` are of `all`, if that is over its limit.
    pub fn hot_share(&self, measure: Measure, samples: u64, all: u64) -> Option<Change> {
        let (limit, share) = (self.limit(measure)?, 100.0 * samples as f64 / all as f64);
        let change = Change { measure, old: None, new: share.ceil() as u32, budget: self.budget(measure) };
        (share > limit.into()).then_some(change)
    }

    /// Whether a figure is over its budget. If that is no violation, then it is an old debt.
    pub fn is_over_budget(&self, measure: Measure) -> bool {
        let figure = self.new.figure(measure, self.launch);
        figure.zip(self.limit(measure)).is_some_and(|(figure, limit)| measure.is_worse(figure, limit))
    }
}
