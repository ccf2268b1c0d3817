//! Collects samples of program counters, with one [`Sampler`] for each context.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use sasslens_capture::records::Problem;
use sasslens_capture::settings::DEFAULT_PERIOD;

use super::pending::Pending;
use super::sampler::Sampler;
use crate::cupti::Cupti;
use crate::driver::Context;
use crate::host::lock;

/// A context's sampler, until the context ends.
type SampleKey = Arc<Mutex<Option<Sampler>>>;

pub(super) struct SampleCollector {
    cupti: &'static Cupti,
    period: u32,
    on_demand: bool,
    slots: Mutex<HashMap<Context, SampleKey>>,
    /// Only threads that call CUPTI for samples take this, so they may hold it meanwhile.
    pending: Mutex<Pending>,
    problems: Mutex<Vec<Problem>>,
}

impl SampleCollector {
    /// With `on_demand`, samples are taken only between [`Self::start`] and [`Self::stop`].
    pub fn new(cupti: &'static Cupti, period: u32, on_demand: bool) -> Self {
        let (slots, pending, problems) = Default::default();
        Self { cupti, period, on_demand, slots, pending, problems }
    }

    pub fn begin_context(&self, context: Context) {
        match Sampler::enable(self.cupti, context, self.period, self.on_demand) {
            Ok(sampler) => _ = lock(&self.slots).insert(context, Arc::new(Mutex::new(Some(sampler)))),
            Err(problem) => self.report(problem),
        }
    }

    pub fn end_context(&self, context: Context) {
        let slot = lock(&self.slots).remove(&context);
        if let Some(sampler) = slot.and_then(|slot| lock(&slot).take()) {
            sampler.finish(&mut lock(&self.pending));
        }
    }

    pub fn finish(&self) {
        for context in self.contexts() {
            self.end_context(context);
        }
    }

    pub fn is_sampling(&self, context: Context) -> bool {
        self.slot(context).is_some()
    }

    pub fn start(&self, context: Context) {
        self.control(context, Sampler::start);
    }

    pub fn stop(&self, context: Context) {
        self.control(context, Sampler::stop);
    }

    pub fn drain(&self) {
        for context in self.contexts() {
            self.control(context, Sampler::drain);
        }
    }

    /// Never waits: a thread that holds the locks is draining now, and may be waiting for the driver.
    pub fn try_drain(&self, context: Context) {
        if let Some(slot) = self.slot(context)
            && let (Ok(mut sampler), Ok(mut pending)) = (slot.try_lock(), self.pending.try_lock())
            && let Some(sampler) = sampler.as_mut()
        {
            sampler.drain(&mut pending);
        }
    }

    pub fn report(&self, problem: Problem) {
        lock(&self.problems).push(problem);
    }

    /// What has been collected since the last call.
    pub fn take(&self) -> Pending {
        let mut pending = std::mem::take(&mut *lock(&self.pending));
        for problem in lock(&self.problems).drain(..) {
            pending.report(problem);
        }
        pending
    }

    fn contexts(&self) -> Vec<Context> {
        lock(&self.slots).keys().copied().collect()
    }

    fn slot(&self, context: Context) -> Option<SampleKey> {
        lock(&self.slots).get(&context).cloned()
    }

    fn control(&self, context: Context, control: fn(&mut Sampler, &mut Pending)) {
        if let Some(slot) = self.slot(context)
            && let Some(sampler) = lock(&slot).as_mut()
        {
            control(sampler, &mut lock(&self.pending));
        }
    }
}

/// Takes a context's sampler and gives it back.
pub(crate) fn try_sampler(cupti: &'static Cupti, context: Context) -> Result<(), Problem> {
    let mut pending = Pending::default();
    Sampler::enable(cupti, context, DEFAULT_PERIOD, false)?.finish(&mut pending);
    pending.problems.pop().map_or(Ok(()), Err)
}
