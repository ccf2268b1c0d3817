//! The builds of one kernel that are loaded beside its launch: whether each gives the same output, and how fast it is.

use std::sync::Arc;
use std::time::Duration;

use sasslens::variants::{Build, FailedVariant, LaunchOutput, PRINTF_FLAG, Variant};
use sasslens_capture::replay::{Check, Checked, ORIGINAL};

use super::replay::{Attempt, Interruption, Replay};
use super::statistics::{self, Estimate, Shuffler};

const MOST_ROUNDS: usize = 40;
/// What the delay, the events and the restoring add to each timed launch.
const LAUNCH_OVERHEAD: Duration = Duration::from_micros(150);
/// A GPU that has been idle needs this much work to reach its usual clocks.
const WARM_UP: Duration = Duration::from_millis(20);
/// How often the shipped kernel is compared with itself.
const SELF_CHECKS: usize = 2;

/// The position of a [`Trial`] in its contest.
pub type TrialId = usize;
/// The unchanged PTX, rebuilt. The other control is the shipped kernel itself, launched a second time.
pub const REBUILT_CONTROL: TrialId = 0;

pub struct Trial {
    pub variant: Variant,
    pub build: Arc<Build>,
    pub output: LaunchOutput,
    /// From the latest race that it was in.
    pub estimate: Option<Estimate>,
    kernel: u32,
    launch: Duration,
}

pub struct Contest<'a> {
    replay: &'a Replay,
    pub trials: Vec<Trial>,
    pub failed: Vec<FailedVariant>,
    /// The shipped kernel's second launch against its first, in the latest race.
    pub shipped: Option<Estimate>,
    /// One launch of the shipped kernel.
    pub launch: Duration,
    /// What each kernel number stands for, from 1 on.
    loaded: Vec<Variant>,
    is_deterministic: bool,
    shuffler: Shuffler,
}

impl<'a> Contest<'a> {
    pub fn new(replay: &'a Replay) -> Self {
        Self {
            replay,
            trials: Vec::new(),
            failed: Vec::new(),
            shipped: None,
            launch: Duration::ZERO,
            loaded: Vec::new(),
            is_deterministic: true,
            shuffler: Shuffler::default(),
        }
    }

    /// The variant behind a kernel number. `None` for the shipped kernel.
    pub fn variant_of(&self, kernel: u32) -> Option<&Variant> {
        self.loaded.get((kernel as usize).checked_sub(1)?)
    }

    fn load(&mut self, variant: &Variant, build: &Build) -> Attempt<u32> {
        Ok(self.replay.load(&build.cubin, &build.symbol)?.inspect(|_| self.loaded.push(variant.clone())))
    }

    /// Launches a build that sets a flag in place of printing, and tells whether it did.
    pub fn would_print(&mut self, variant: &Variant, probe: &Build) -> Result<bool, Interruption> {
        let kernel = self.load(variant, probe)?.map_err(Interruption::Declined)?;
        // Until the shipped kernel has run, the probe's output tells what to restore.
        let check = Check { kernel, is_reference: self.trials.is_empty(), flag: Some(PRINTF_FLAG.into()) };
        Ok(self.replay.check(check)?.map_err(Interruption::Declined)?.is_flag_set)
    }

    /// Takes the shipped kernel's output as the reference, and enters the rebuilt control.
    pub fn open(&mut self, control: Arc<Build>) -> Result<(), Interruption> {
        let check = |is_reference| {
            let check = Check { kernel: ORIGINAL, is_reference, flag: None };
            self.replay.check(check)?.map_err(Interruption::Declined)
        };
        let mut nanoseconds = check(true)?.nanoseconds;
        for _ in 0..SELF_CHECKS {
            let again = check(false)?;
            self.is_deterministic &= again.differing_words == 0;
            nanoseconds = nanoseconds.min(again.nanoseconds);
        }
        self.launch = Duration::from_nanos(nanoseconds);
        if self.enter(Variant::default(), control)?.is_none() {
            let reason = self.failed.pop().map(|failed| failed.reason).unwrap_or_default();
            return Err(Interruption::Declined(format!(
                "its unchanged PTX, rebuilt, does not run: {reason}"
            )));
        }
        Ok(())
    }

    /// Loads a build and checks its output. `None` if the driver refuses it.
    pub fn enter(&mut self, variant: Variant, build: Arc<Build>) -> Result<Option<TrialId>, Interruption> {
        let checked = match self.load(&variant, &build)? {
            Ok(kernel) => self.check(kernel)?.map(|checked| (kernel, checked)),
            Err(reason) => Err(reason),
        };
        match checked {
            Ok((kernel, checked)) => {
                let output = self.judge(kernel, checked)?;
                // A first launch may include loading, so it is trusted only as far as variants usually differ.
                let launch = Duration::from_nanos(checked.nanoseconds).min(self.launch * 4);
                self.trials.push(Trial { variant, build, output, estimate: None, kernel, launch });
                Ok(Some(self.trials.len() - 1))
            }
            Err(reason) => {
                self.failed.push(FailedVariant { changes: variant.changes, reason });
                Ok(None)
            }
        }
    }

    fn check(&self, kernel: u32) -> Attempt<Checked> {
        self.replay.check(Check { kernel, is_reference: false, flag: None })
    }

    fn judge(&mut self, kernel: u32, checked: Checked) -> Result<LaunchOutput, Interruption> {
        if checked.differing_words == 0 && self.is_deterministic {
            return Ok(LaunchOutput::Equal);
        }
        if checked.new_nans > 0 {
            return Ok(LaunchOutput::Differs);
        }
        // The shipped kernel's atomics may have fallen in one order by chance, and this build's in many.
        let is_steady = self.is_deterministic
            && self.check(kernel)?.is_ok_and(|again| again.differing_words == checked.differing_words);
        Ok(if is_steady { LaunchOutput::Differs } else { LaunchOutput::Unknown })
    }

    /// The time of one round with these trials and the controls.
    pub fn round_time(&self, trials: &[TrialId]) -> Duration {
        let controls = [self.launch; 3];
        trials
            .iter()
            .map(|&id| self.trials[id].launch)
            .chain(controls)
            .map(|launch| launch + LAUNCH_OVERHEAD)
            .sum()
    }

    /// Times these trials and the controls, in as many rounds as fit into `allowance`, or else in `least_rounds`.
    pub fn race(
        &mut self,
        trials: &[TrialId],
        allowance: Duration,
        least_rounds: usize,
    ) -> Result<(), Interruption> {
        let mut trials = trials.to_vec();
        trials.sort_unstable();
        trials.dedup();
        trials.retain(|&id| id != REBUILT_CONTROL);
        let round_time = self.round_time(&trials);
        let rounds = (allowance.div_duration_f64(round_time) as usize).clamp(least_rounds, MOST_ROUNDS);
        let warm_up_rounds = WARM_UP.div_duration_f64(round_time).round() as usize;
        trials.push(REBUILT_CONTROL);

        // A lane for the baseline, one for the shipped kernel as a control, and one for each trial.
        let mut kernels = vec![ORIGINAL, ORIGINAL];
        kernels.extend(trials.iter().map(|&id| self.trials[id].kernel));
        let mut lanes: Vec<usize> = (0..kernels.len()).collect();
        let mut order = Vec::new();
        for _ in 0..warm_up_rounds + rounds {
            self.shuffler.shuffle(&mut lanes);
            order.extend(&lanes);
        }
        let times = self
            .replay
            .time(order.iter().map(|&lane: &usize| kernels[lane]))?
            .map_err(Interruption::Declined)?;

        let mut columns = vec![Vec::new(); kernels.len()];
        for (lane, time) in order.into_iter().zip(times).skip(warm_up_rounds * kernels.len()) {
            columns[lane].push(time);
        }
        self.shipped = Estimate::of(&columns[1], &columns[0]);
        for (&id, column) in trials.iter().zip(&columns[2..]) {
            self.trials[id].estimate = Estimate::of(column, &columns[0]);
        }
        Ok(())
    }

    /// The controls' noise in the latest race.
    pub fn noise(&self) -> f64 {
        let rebuilt = self.trials.get(REBUILT_CONTROL).and_then(|control| control.estimate);
        statistics::noise(&self.shipped.into_iter().chain(rebuilt).collect::<Vec<_>>())
    }

    /// 0 for a trial that has not been timed.
    pub fn speedup(&self, id: TrialId) -> f64 {
        self.trials[id].estimate.map_or(0.0, |estimate| estimate.speedup)
    }
}
