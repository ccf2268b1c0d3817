//! Tunes one kernel: prepares its builds, serves its launch, and writes down what came of it.

use rayon::prelude::*;
use sasslens::model::SassFunction;
use sasslens::variants::{
    Assemblers, Build, Change, FailedVariant, KernelResults, Measurement, Rebuilder, ReplayNeeds,
    TunedLaunch, Unreplayable, Variant,
};
use sasslens_capture::replay::{Begin, Crash, Target};

use super::contest::{Contest, REBUILT_CONTROL, TrialId};
use super::ranking::Ranked;
use super::replay::{IN_GRAPH, Interruption, Replay, explain};
use super::search::{Search, first_variants};
use super::{TuneOptions, attribution, slow_paths};

/// A kernel that the user has built, to be timed in place of the program's.
pub struct GivenKernel {
    /// The file as the user named it.
    pub file: String,
    pub function: SassFunction,
}

impl GivenKernel {
    /// Symbols in an anonymous namespace change with the build, so the name may stand in for the symbol.
    pub fn stands_for(&self, shipped: &SassFunction) -> bool {
        let (name, other) = (&self.function.name, &shipped.name);
        let is_namesake = name.qualified == other.qualified && name.parameters == other.parameters;
        self.function.arch().number == shipped.arch().number && (name.symbol == other.symbol || is_namesake)
    }
}

enum TunerState {
    /// No launch has been replayed, for this reason so far.
    Waiting(String),
    Tuned {
        results: Box<KernelResults>,
        to_patch: Option<Variant>,
        crash: Option<String>,
    },
}

pub struct Tuner<'a> {
    pub rebuilder: Rebuilder<'a>,
    ranked: Ranked<'a>,
    needs: ReplayNeeds,
    assemblers: &'a Assemblers,
    options: &'a TuneOptions,
    state: TunerState,
}

fn skipped(ranked: &Ranked, reason: impl ToString) -> KernelResults {
    KernelResults { tuned: Some(ranked.launch.clone()), ..KernelResults::skipped(ranked.function, reason) }
}

impl<'a> Tuner<'a> {
    /// Fails with the results of a kernel that is declined.
    pub(super) fn new(
        ranked: Ranked<'a>,
        assemblers: &'a Assemblers,
        options: &'a TuneOptions,
    ) -> Result<Self, Box<KernelResults>> {
        if ranked.is_only_in_graphs {
            return Err(skipped(&ranked, IN_GRAPH).into());
        }
        if let Some(reason) = Unreplayable::of(ranked.function) {
            return Err(skipped(&ranked, reason).into());
        }
        let mut rebuilder =
            Rebuilder::new(ranked.function, assemblers).map_err(|reason| skipped(&ranked, reason))?;
        if let Some(shape) = ranked.shape {
            rebuilder = rebuilder.with_launch(shape.threads_per_block(), shape.dynamic_shared_bytes);
        }
        let needs = ReplayNeeds::of(&rebuilder).map_err(|reason| skipped(&ranked, reason))?;
        let state = TunerState::Waiting(format!(
            "the program did not get to launch {} of it on this machine; --launch-skip picks an earlier one",
            ranked.target.launch_skip.saturating_add(1)
        ));
        Ok(Self { rebuilder, ranked, needs, assemblers, options, state })
    }

    pub(super) fn target(&self) -> &Target {
        &self.ranked.target
    }

    /// The variant that the sources should be made into.
    pub fn to_patch(&self) -> Option<&Variant> {
        match &self.state {
            TunerState::Tuned { to_patch, .. } => to_patch.as_ref(),
            TunerState::Waiting(_) => None,
        }
    }

    /// What ended the program during this kernel's replay, if anything did.
    pub fn crash(&self) -> Option<&str> {
        match &self.state {
            TunerState::Tuned { crash, .. } => crash.as_deref(),
            TunerState::Waiting(_) => None,
        }
    }

    pub(super) fn results(&self) -> KernelResults {
        match &self.state {
            TunerState::Tuned { results, .. } => (**results).clone(),
            TunerState::Waiting(reason) => skipped(&self.ranked, reason),
        }
    }

    fn is_searching(&self) -> bool {
        self.options.asked.is_empty() && self.options.given.is_empty()
    }

    fn starting_variants(&self) -> Vec<Variant> {
        if self.is_searching() {
            return first_variants(&self.rebuilder);
        }
        self.options.asked.iter().map(|variant| self.rebuilder.resolve(variant)).collect()
    }

    /// The rebuilder keeps its builds, and the search meets any error again.
    pub(super) fn build_ahead(&self) {
        self.starting_variants()
            .par_iter()
            .with_max_len(1)
            .for_each(|variant| _ = self.rebuilder.build(variant));
    }

    /// Of several processes that offer this kernel, the first is served.
    pub(super) fn serve(&mut self, replay: &Replay, announce: impl Fn(&SassFunction)) {
        if matches!(self.state, TunerState::Tuned { .. }) {
            return;
        }
        self.state = if let Some(obstacle) = &replay.offer.obstacle {
            TunerState::Waiting(explain(obstacle))
        } else if !self.is_in(&replay.offer.cubin) {
            TunerState::Waiting("the program's code is not the recorded code; record it again".into())
        } else {
            announce(self.ranked.function);
            self.tune(replay)
        };
    }

    fn is_in(&self, cubin: &[u8]) -> bool {
        let read = |cubin| Build::read(cubin, &self.ranked.function.name.symbol).ok();
        let builds = read(cubin.to_vec().into()).zip(read(self.ranked.function.module.bytes.clone()));
        builds.is_some_and(|(running, recorded)| running.same_code(&recorded))
    }

    fn tune(&self, replay: &Replay) -> TunerState {
        let mut search = Search::new(&self.rebuilder, Contest::new(replay), self.options.budget);
        let mut launch = TunedLaunch { launch: Some(replay.offer.launch), ..self.ranked.launch.clone() };
        let mut recommended = None;
        let measured = self.measure(replay, &mut search, &mut launch).and_then(|best| {
            recommended = best;
            self.count_slow_paths(replay, &mut launch)
        });
        let crash = match measured {
            Ok(()) => None,
            Err(Interruption::Declined(reason)) => return TunerState::Waiting(reason),
            Err(Interruption::Crashed(crash)) => Some(self.blame(&crash, &mut search.contest)),
        };
        let to_patch = recommended.map(|id| &search.contest.trials[id].variant);
        let to_patch = to_patch
            .map(|best| launch.patch_cap.map_or_else(|| best.clone(), |cap| best.with(Change::Cap(cap))));
        TunerState::Tuned {
            results: Box::new(self.write_down(&search, launch, recommended)),
            to_patch,
            crash,
        }
    }

    /// Gives the trial to recommend.
    fn measure(
        &self,
        replay: &Replay,
        search: &mut Search,
        launch: &mut TunedLaunch,
    ) -> Result<Option<TrialId>, Interruption> {
        replay.begin(Begin {
            used_variables: self.needs.used_variables.clone(),
            other_variables: self.needs.other_variables.clone(),
            polls_memory: self.needs.polls_memory,
        })?;
        if self.needs.may_print {
            let probe = self
                .rebuilder
                .build_printf_probe()
                .map_err(|error| Interruption::Declined(error.to_string()))?;
            if search.contest.would_print(&Variant::of([Change::NoPrintf]), &probe)? {
                return Err(Interruption::Declined(PRINTS.into()));
            }
        }
        search.contest.open(self.rebuilder.control())?;

        let started = search.try_all(&self.starting_variants())?;
        let mut requested = Vec::new();
        if self.is_searching() {
            search.climb()?;
        } else {
            requested.extend(started.into_iter().flatten());
        }
        let leader = search.leader().filter(|_| self.is_searching());
        if let Some(leader) = leader {
            launch.gain_by_line = attribution::attribute(search, leader)?;
        }
        for given in self.options.given.iter().filter(|given| given.stands_for(self.ranked.function)) {
            requested.extend(self.enter_given(&mut search.contest, given)?);
        }
        let best = search.decide(&requested)?;
        launch.shipped_ns = search.contest.shipped.map(|estimate| estimate.median_ns as f64);
        launch.noise = Some(search.contest.noise());
        let changes = |id: Option<TrialId>| id.map(|id| &search.contest.trials[id].variant.changes);
        if changes(best) != changes(leader) {
            launch.gain_by_line.clear();
        }
        if let Some(best) = best.filter(|_| self.options.wants_patch) {
            launch.patch_cap = search.pinning_cap(best)?;
        }
        Ok(best)
    }

    /// The user's build is held to the same rules as the shipped kernel.
    fn enter_given(
        &self,
        contest: &mut Contest,
        given: &GivenKernel,
    ) -> Result<Option<TrialId>, Interruption> {
        let variant = Variant::of([Change::Given(given.file.clone())]);
        let examine = || -> Result<_, Box<dyn std::error::Error>> {
            let rebuilder = Rebuilder::new(&given.function, self.assemblers)?;
            let probe =
                ReplayNeeds::of(&rebuilder)?.may_print.then(|| rebuilder.build_printf_probe()).transpose()?;
            Ok((Build::read(given.function.module.bytes.clone(), &given.function.name.symbol)?, probe))
        };
        let reason = match examine() {
            Ok((_, Some(probe))) if contest.would_print(&variant, &probe)? => PRINTS.into(),
            Ok((build, _)) => return contest.enter(variant, build.into()),
            Err(error) => error.to_string(),
        };
        contest.failed.push(FailedVariant { changes: variant.changes, reason });
        Ok(None)
    }

    fn count_slow_paths(&self, replay: &Replay, launch: &mut TunedLaunch) -> Result<(), Interruption> {
        let function = self.ranked.function;
        if !function.calls.iter().any(|call| call.is_hidden()) {
            launch.slow_paths = Some(Vec::new());
            return Ok(());
        }
        match replay.count()? {
            Ok(warps) => launch.slow_paths = Some(slow_paths::of(function, &warps)),
            Err(reason) => launch.slow_paths_failure = Some(reason),
        }
        Ok(())
    }

    /// Lists the variant that crashed as failed, and says what happened.
    fn blame(&self, crash: &Crash, contest: &mut Contest) -> String {
        let changes =
            contest.variant_of(crash.kernel).map(|variant| variant.changes.clone()).unwrap_or_default();
        let reason = match &crash.fault {
            Some(fault) => format!("it faulted with {fault}"),
            None => "it hung".to_owned(),
        };
        let variant = Change::describe_all(&changes, self.rebuilder.control().price.registers);
        let codes: Vec<String> = changes.iter().map(Change::to_string).collect();
        let codes = if codes.is_empty() { String::new() } else { format!(" ({})", codes.join(",")) };
        let message = format!("{}, {variant}{codes}: {reason}", self.ranked.function.label);
        contest.failed.push(FailedVariant { changes, reason });
        message
    }

    fn write_down(
        &self,
        search: &Search,
        mut launch: TunedLaunch,
        recommended: Option<TrialId>,
    ) -> KernelResults {
        let contest = &search.contest;
        let noise = launch.noise.unwrap_or_else(|| contest.noise());
        let mut results = KernelResults::of(&self.rebuilder);
        results.variants.clear();
        results.without_effect = search.without_effect.clone();
        results.failed = contest.failed.clone();

        // The variants with only some lines changed are summed up in `gain_by_line`.
        let is_listed =
            |id: &TrialId| contest.trials[*id].variant.sites.is_none() || Some(*id) == recommended;
        let mut listed: Vec<TrialId> = (0..contest.trials.len()).filter(is_listed).collect();
        listed.sort_by(|&a, &b| contest.speedup(b).total_cmp(&contest.speedup(a)));
        listed.sort_by_key(|&id| id != REBUILT_CONTROL);
        for &id in &listed {
            let trial = &contest.trials[id];
            let mut result = self.rebuilder.result(&trial.variant, &trial.build);
            result.measured = trial.estimate.map(|estimate| Measurement {
                median_ns: estimate.median_ns as f64,
                speedup: estimate.speedup,
                speedup_interval: estimate.interval(noise),
                rounds: estimate.rounds,
                is_gain: estimate.is_gain(noise),
                output: trial.output,
                only_some_lines: trial.variant.sites.is_some(),
            });
            results.variants.push(result);
        }

        launch.untried = search.untried;
        launch.recommended = listed.iter().position(|&id| Some(id) == recommended);
        if let Some((id, share)) = recommended.zip(launch.gpu_time_share) {
            launch.program_speedup = Some(1.0 / (1.0 - share + share / contest.speedup(id)));
            attribution::add_shares(&mut launch.gain_by_line, contest.speedup(id));
        } else {
            launch.gain_by_line.clear();
        }
        KernelResults { tuned: Some(launch), ..results }
    }
}

const PRINTS: &str =
    "it prints in this launch, and would print in every replay; --launch-skip picks another launch";
