//! Chooses which variants to build and time, and which one to recommend.
//!
//! Changes do not add up: two that help alone can lose together, and a cap that loses alone can win beside
//! another change. So the search starts from each single change and from the combinations that usually win,
//! and then moves from the best variant to its best neighbour for as long as that helps and time remains.
//! The best of many noisy timings flatters its variant, so the leaders are timed afresh at the end.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use sasslens::variants::{Change, FailedVariant, Guarantee, LaunchOutput, Rebuilder, Variant};

use super::contest::{Contest, REBUILT_CONTROL, Trial, TrialId};
use super::replay::Interruption;
use super::statistics::ROUNDS_FOR_INTERVAL;

/// A simpler variant is preferred to one that is faster by less than this.
const TIE: f64 = 0.01;
/// Registers are allocated in steps of this many.
const REGISTER_STEP: u16 = 8;
const FINALISTS: usize = 3;
/// The part of the budget that one race may take.
const RACE_SHARE: f64 = 0.06;
/// However slow the kernel, this many variants of each batch are timed.
const LEAST_BATCH: usize = 3;

/// The variants to start from, the likeliest to win first.
pub fn first_variants(rebuilder: &Rebuilder) -> Vec<Variant> {
    let changes = rebuilder.changes();
    let call_free: Vec<Change> =
        changes.iter().filter(|change| matches!(change, Change::CallFree(_))).cloned().collect();
    let caps = || changes.iter().filter(|change| matches!(change, Change::Cap(_))).cloned();
    let mut variants = Vec::new();
    if call_free.len() > 1 {
        variants.push(Variant::of(call_free.clone()));
    }
    variants.extend(changes.iter().map(|change| Variant::of([change.clone()])));
    if !call_free.is_empty() {
        variants.extend(caps().map(|cap| Variant::of(call_free.iter().cloned().chain([cap]))));
    }
    if changes.contains(&Change::SharedSpills) {
        let today = rebuilder.control().price.registers.unwrap_or(0);
        let next_lower = caps().find(|cap| matches!(*cap, Change::Cap(cap) if cap < today));
        variants.extend(next_lower.map(|cap| Variant::of([cap, Change::SharedSpills])));
    }
    variants
}

/// The variants that have one change more or less than this one, or another cap.
fn neighbours(rebuilder: &Rebuilder, variant: &Variant) -> Vec<Variant> {
    let is_cap = |change: &Change| matches!(change, Change::Cap(_));
    let mut neighbours = Vec::new();
    for toggled in rebuilder.changes() {
        let mut changes = variant.changes.clone();
        changes.retain(|change| *change != toggled && !(is_cap(change) && is_cap(&toggled)));
        if !variant.changes.contains(&toggled) {
            changes.push(toggled);
        }
        neighbours.push(Variant::of(changes));
    }
    neighbours
}

pub struct Search<'a> {
    pub rebuilder: &'a Rebuilder<'a>,
    pub contest: Contest<'a>,
    /// The single changes that left the code as it was.
    pub without_effect: Vec<Change>,
    /// The variants that were built, and not timed for lack of time.
    pub untried: usize,
    /// The trial with each variant's code. `None` if it has none.
    tried: HashMap<Variant, Option<TrialId>>,
    budget: Duration,
    deadline: Instant,
    /// How long the latest batch of builds and timings took.
    batch_time: Duration,
}

impl<'a> Search<'a> {
    pub fn new(rebuilder: &'a Rebuilder<'a>, contest: Contest<'a>, budget: Duration) -> Self {
        Self {
            rebuilder,
            contest,
            without_effect: Vec::new(),
            untried: 0,
            tried: HashMap::from([(Variant::default(), Some(REBUILT_CONTROL))]),
            budget,
            deadline: Instant::now() + budget,
            batch_time: Duration::ZERO,
        }
    }

    /// Whether this many more batches are likely to fit into the budget.
    pub fn has_time_for(&self, batches: u32) -> bool {
        Instant::now() + self.batch_time * batches < self.deadline
    }

    /// Moves from the leader to its best neighbour, until none is better.
    pub fn climb(&mut self) -> Result<(), Interruption> {
        let mut visited = Vec::new();
        // A second batch is kept back for the attribution.
        while let Some(best) = self.leader().filter(|best| !visited.contains(best) && self.has_time_for(2)) {
            visited.push(best);
            self.try_all(&neighbours(self.rebuilder, &self.contest.trials[best].variant))?;
        }
        Ok(())
    }

    /// Builds and times variants. Gives the trial that has each one's code, if any has.
    pub fn try_all(&mut self, variants: &[Variant]) -> Result<Vec<Option<TrialId>>, Interruption> {
        let began = Instant::now();
        let new: Vec<&Variant> =
            variants.iter().filter(|variant| !self.tried.contains_key(variant)).collect();
        let rebuilder = self.rebuilder;
        let builds: Vec<_> = new.par_iter().with_max_len(1).map(|variant| rebuilder.build(variant)).collect();
        let mut entered = Vec::new();
        for (variant, build) in new.into_iter().zip(builds) {
            let trial = match build {
                Ok(build) => {
                    let twin = self.contest.trials.iter().position(|trial| trial.build.same_code(&build));
                    if let Some(twin) = twin {
                        self.note_twin(variant, twin);
                        Some(twin)
                    } else if entered.len() >= LEAST_BATCH
                        && Instant::now() + self.contest.round_time(&entered) > self.deadline
                    {
                        self.untried += 1;
                        None
                    } else {
                        self.contest.enter(variant.clone(), build)?.inspect(|&trial| entered.push(trial))
                    }
                }
                Err(error) => {
                    let failed =
                        FailedVariant { changes: variant.changes.clone(), reason: error.to_string() };
                    self.contest.failed.push(failed);
                    None
                }
            };
            self.tried.insert(variant.clone(), trial);
        }
        if !entered.is_empty() {
            self.contest.race(&entered, self.budget.mul_f64(RACE_SHARE), 1)?;
            self.batch_time = began.elapsed();
        }
        Ok(variants.iter().map(|variant| self.tried[variant]).collect())
    }

    /// Of two variants with the same code, the trial is named after the one with fewer changes.
    fn note_twin(&mut self, variant: &Variant, twin: TrialId) {
        let known = &mut self.contest.trials[twin].variant;
        if let (REBUILT_CONTROL, [change], None) = (twin, &variant.changes[..], &variant.sites) {
            self.without_effect.push(change.clone());
        } else if variant.changes.len() < known.changes.len() && variant.sites.is_none() {
            *known = variant.clone();
        }
    }

    /// The trial to build on, going by the timings so far.
    pub fn leader(&self) -> Option<TrialId> {
        self.choose(&self.promising())
    }

    /// Times the leaders afresh, beside the `requested` trials. Gives the one to recommend, if any gains beyond
    /// the noise.
    pub fn decide(&mut self, requested: &[TrialId]) -> Result<Option<TrialId>, Interruption> {
        let mut finalists = self.promising();
        finalists.truncate(if self.has_time_for(0) { FINALISTS } else { 1 });
        finalists.extend(self.leader().iter().chain(requested));
        self.contest.race(&finalists, self.budget.mul_f64(RACE_SHARE), ROUNDS_FOR_INTERVAL)?;
        let noise = self.contest.noise();
        let gains =
            |id: &TrialId| self.contest.trials[*id].estimate.is_some_and(|estimate| estimate.is_gain(noise));
        let mut winners = self.promising();
        winners.retain(|id| finalists.contains(id) && gains(id));
        Ok(self.choose(&winners))
    }

    /// A cap at a variant's own register count, if the variant is as fast with it.
    ///
    /// ptxas picks a register count by rules of thumb, and edited source gives it other PTX than our rewriting
    /// does. The cap keeps that from tipping it to another occupancy step.
    pub fn pinning_cap(&mut self, id: TrialId) -> Result<Option<u16>, Interruption> {
        let Trial { variant, build, .. } = &self.contest.trials[id];
        let is_call_free = variant.changes.iter().any(|change| matches!(change, Change::CallFree(_)));
        let Some(registers) = build.price.registers.filter(|_| is_call_free && variant.cap().is_none())
        else {
            return Ok(None);
        };
        let cap = registers.next_multiple_of(REGISTER_STEP).min(u8::MAX.into());
        let pinned = variant.with(Change::Cap(cap));
        if self.rebuilder.build(&pinned).is_err() {
            return Ok(None);
        }
        let Some(pinned) = self.try_all(&[pinned])?[0] else { return Ok(None) };
        let is_as_good = self.contest.speedup(pinned) >= self.contest.speedup(id) * (1.0 - 2.0 * TIE)
            && self.contest.trials[pinned].output == self.contest.trials[id].output;
        Ok(is_as_good.then_some(cap))
    }

    /// The trials that could be recommended and look faster than the shipped kernel, the fastest first.
    fn promising(&self) -> Vec<TrialId> {
        let is_safe = |id: &TrialId| {
            let trial = &self.contest.trials[*id];
            let is_given = matches!(trial.variant.changes[..], [Change::Given(_)]);
            trial.output != LaunchOutput::Differs
                && (is_given || trial.variant.guarantee() != Guarantee::Approximate)
        };
        let mut trials: Vec<TrialId> = (1..self.contest.trials.len()).filter(is_safe).collect();
        trials.retain(|&id| self.contest.speedup(id) > 1.0 + TIE);
        trials.sort_by(|&a, &b| self.contest.speedup(b).total_cmp(&self.contest.speedup(a)));
        trials
    }

    /// The simplest of the trials that tie with the fastest.
    fn choose(&self, trials: &[TrialId]) -> Option<TrialId> {
        let fastest = trials.iter().map(|&id| self.contest.speedup(id)).reduce(f64::max)?;
        let tied = trials.iter().copied().filter(|&id| self.contest.speedup(id) >= fastest * (1.0 - TIE));
        tied.min_by_key(|&id| {
            let variant = &self.contest.trials[id].variant;
            let sites = self
                .rebuilder
                .sites()
                .iter()
                .filter(|site| variant.change_at(site.id, site.operation).is_some());
            (variant.guarantee(), sites.count(), variant.changes.len())
        })
    }
}
