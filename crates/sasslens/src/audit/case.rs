//! What a rule is given and what it answers, and the comparison that most rules share.

use std::collections::BTreeMap;

use super::blame::Blame;
use super::config::Config;
use super::kernel::Kernel;
use super::launch::{GivenLaunch, KernelLaunch};
use super::measure::{FigureChange, Measure, UNBOUNDED};
use super::observed::{CallLine, Measured};
use super::rule::{Level, Rule};
use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::model::Samples;

/// One kernel, and what it is held against.
#[derive(Clone)]
pub struct Case<'a> {
    pub new: &'a Kernel,
    pub old: Option<&'a Kernel>,
    /// Whether there is a baseline that has nothing like it.
    pub is_added: bool,
    /// Whether a rule should also tell of what it normally finds too slight.
    pub is_exhaustive: bool,
    pub config: &'a Config,
    /// The rise above the held registers from which a call is a spike.
    pub spike: u32,
    /// Both builds are judged at this launch.
    pub launch: KernelLaunch,
    /// The block size of a budget that names this kernel, as opposed to all kernels.
    pub own_block_size: Option<u32>,
    budgets: BTreeMap<Measure, u32>,
}

pub type Outcome = Result<Vec<Violation>, Gap>;

#[derive(Clone)]
pub struct Violation {
    /// What the cause does, such as `raises the register count`. Without a cause, the whole message.
    pub effect: &'static str,
    pub blame: Option<Blame>,
    pub changes: Vec<FigureChange>,
    /// What the figures do not say.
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
    pub fn by(blame: Blame, effect: &'static str) -> Self {
        Self { blame: Some(blame), ..Self::plain(effect) }
    }

    /// One that has no cause.
    pub fn plain(message: &'static str) -> Self {
        Self { effect: message, blame: None, changes: Vec::new(), detail: None }
    }

    pub fn with_detail(self, detail: String) -> Self {
        Self { detail: Some(detail), ..self }
    }

    pub fn with_change(self, change: FigureChange) -> Self {
        Self { changes: vec![change], ..self }
    }
}

impl<'a> Case<'a> {
    /// Of the budgets that cover the kernel, the last one to name a figure decides it. What the command line or a
    /// recording says of the launch comes before a budget, and a budget before what the baseline remembers.
    pub fn new(new: &'a Kernel, old: Option<&'a Kernel>, config: &'a Config, spike: u16) -> Self {
        let (mut budgets, mut budgeted, mut own_block_size) = (BTreeMap::new(), GivenLaunch::default(), None);
        for budget in config.budgets.iter().filter(|budget| budget.scope.covers(new)) {
            budgets.extend(&budget.limits);
            budgeted = budget.launch.or(budgeted);
            if budget.launch.block_size.is_some() {
                own_block_size = budget.launch.block_size.filter(|_| budget.scope.kernel.is_some());
            }
        }
        if new.given.block_size.is_some() || new.has_recorded_launch() {
            own_block_size = None;
        }
        let launch = match old {
            Some(old) if old.has_recorded_launch() && !new.has_recorded_launch() => {
                old.launch(GivenLaunch::default())
            }
            Some(old) => new.launch(budgeted.or(old.given)),
            None => new.launch(budgeted),
        };
        Self {
            new,
            old,
            is_added: false,
            is_exhaustive: false,
            config,
            spike: spike.into(),
            launch,
            own_block_size,
            budgets,
        }
    }

    /// The same kernel and launch, held against another old kernel or none.
    pub fn against(&self, old: Option<&'a Kernel>) -> Self {
        Self { old, ..self.clone() }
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
            // A budget for spills accepts them, wherever they are.
            Measure::LoopSpills if self.budget(Measure::SpillStoreBytes).is_some() => None,
            Measure::LoopSpills => Some(0),
            Measure::StackBytes => Some(UNBOUNDED - 1),
            Measure::SpillSamples => Some(5),
            Measure::CallSamples => Some(10),
            Measure::Registers | Measure::PeakLive | Measure::Occupancy | Measure::Calls => None,
        })
    }

    /// The outcome of a rule that is about these figures and nothing else.
    pub fn judge(&self, measures: &[Measure], effect: &'static str) -> Outcome {
        let mut changes = Vec::new();
        for &measure in measures {
            changes.extend(self.breach(measure)?);
        }
        let Some(first) = changes.first() else { return Ok(Vec::new()) };
        // A figure that did not grow is explained by what it is, and not by what changed.
        let old = if first.has_worsened() { self.old } else { None };
        let blame = Blame::of(first.measure, self.new, old);
        Ok(vec![Violation { changes, ..Violation::by(blame, effect) }])
    }

    /// A figure fails if it has grown beyond its tolerance, or breaks a budget that it used to keep.
    pub fn breach(&self, measure: Measure) -> Result<Option<FigureChange>, Gap> {
        let (limit, budget) = (self.limit(measure), self.budget(measure));
        if !self.new.has_figure(measure) || limit.is_none() && self.old.is_none() {
            return Ok(None);
        }
        let new = self.figure(measure)?;
        let old = self.old_figure(measure, new)?;

        let is_over = |value| limit.is_some_and(|limit| measure.is_worse(value, limit));
        let fails = match old {
            None => is_over(new),
            Some(old) => {
                // A tolerance overrides the built-in limits, but not a budget that the user wrote.
                let is_strict = budget.is_some() || new == UNBOUNDED;
                measure.is_worse(new, self.allowance(measure, old))
                    || is_strict && is_over(new) && !is_over(old)
            }
        };
        Ok(fails.then_some(FigureChange { measure, old, new, budget: budget.filter(|_| is_over(new)) }))
    }

    /// `None` if there is nothing to compare `new` with.
    fn old_figure(&self, measure: Measure, new: u32) -> Result<Option<u32>, Gap> {
        let Some(old) = self.old.filter(|old| old.has_figure(measure)) else { return Ok(None) };
        match old.figure(measure, self.launch) {
            Some(known) => Ok(Some(known)),
            // A cost of 0 cannot have grown, whatever it was.
            None if new == 0 && measure != Measure::Occupancy => Ok(None),
            None => Err(Gap::new(
                format!("the baseline does not know their {}", measure.words()),
                "write the baseline again",
            )),
        }
    }

    /// The worst that a figure may become. Registers are allocated in steps, and more within a step cost nothing.
    fn allowance(&self, measure: Measure, old: u32) -> u32 {
        let tolerance = self.config.tolerance(measure, old);
        let tolerated = old.saturating_add(tolerance);
        match measure {
            Measure::Occupancy => old.saturating_sub(tolerance),
            Measure::Registers => {
                tolerated.checked_next_multiple_of(ALLOCATION_STEP.into()).unwrap_or(u32::MAX)
            }
            _ => tolerated,
        }
    }

    pub fn figure(&self, measure: Measure) -> Result<u32, Gap> {
        if let Some(figure) = self.new.figure(measure, self.launch) {
            return Ok(figure);
        }
        let undecoded = self.new.observed.as_ref().and_then(|observed| observed.undecoded);
        Err(match (measure, undecoded) {
            (Measure::Occupancy, _) => Gap::new(
                format!("the limits of {} are not known", self.new.key.arch),
                "a newer sasslens may know them",
            ),
            (Measure::Registers | Measure::StackBytes, _) => Gap::new(
                format!("the cubin does not state their {}", measure.words()),
                "check the linked binary",
            ),
            (_, Some(reason)) => Gap::new(
                reason.to_string(),
                "a newer sasslens may know this code; leave its architecture out",
            ),
            (_, None) => Gap::new(
                "the compiler did not mark which local loads and stores are spills",
                "build with CUDA 12.6 or later",
            ),
        })
    }

    /// A rule about calls or single instructions needs all of them decoded.
    pub fn require_code(&self) -> Result<(), Gap> {
        self.figure(Measure::PeakLive).map(drop)
    }

    /// Where the calls are that the old kernel did not make: those to a callee that is called more often, by more
    /// than `tolerance`, from the parts that call it more often.
    pub fn new_sites(&self, tolerance: u32) -> impl Iterator<Item = &'a CallLine> {
        let (new, old) = (self.new, self.old);
        new.sites().iter().filter(move |site| {
            let Some(old) = old else { return true };
            let in_part =
                |kernel: &Kernel| kernel.part(&site.spot.part).map_or(0, |part| part.call_count(&site.key));
            let allowed = old.calls_to(&site.key).count.saturating_add(tolerance);
            new.calls_to(&site.key).count > allowed && in_part(new) > in_part(old)
        })
    }

    /// The kernel's measurements and the number of its samples. Their absence only matters to a user who asked for
    /// the rule.
    pub fn samples(&self, rule: Rule, measure: Measure) -> Result<Option<(&'a Measured, u64)>, Gap> {
        let gap = match self.new.measured() {
            Some(measured) => {
                let total = measured.stalls.as_ref().map_or(0, |stalls| stalls.total());
                if total >= Samples::ENOUGH {
                    return Ok(Some((measured, total)));
                }
                let reason = format!("the recording has under {} samples of them", Samples::ENOUGH);
                Gap::new(reason, "record a longer run, or sample more often")
            }
            None => Gap::new("there is no recording", "check a capture that `sasslens record` made"),
        };
        let is_asked_for =
            self.budget(measure).is_some() || self.config.levels.get(&rule) == Some(&Level::Deny);
        if is_asked_for { Err(gap) } else { Ok(None) }
    }

    /// The share that `samples` are of `all`, if that is over its limit.
    pub fn hot_share(&self, measure: Measure, samples: u64, all: u64) -> Option<FigureChange> {
        let (limit, share) = (self.limit(measure)?, 100.0 * samples as f64 / all as f64);
        let change =
            FigureChange { measure, old: None, new: share.ceil() as u32, budget: self.budget(measure) };
        (share > limit.into()).then_some(change)
    }

    /// Whether a figure is over its budget, but no more than the baseline excuses.
    pub fn is_debt(&self, measure: Measure) -> bool {
        let figure = self.new.figure(measure, self.launch);
        let is_over =
            figure.zip(self.limit(measure)).is_some_and(|(figure, limit)| measure.is_worse(figure, limit));
        is_over && self.breach(measure) == Ok(None)
    }
}
