//! Sums up samples and launches between two flushes, and turns them into a capture's records.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::cupti::Cupti;
use crate::launches::{Overhead, Shape};
use crate::modules::{Cubin, CubinHash};
use sasslens_capture::records::{Entry, Intervals, Kernel, Launches, Loss, Problem, Samples};
use sasslens_capture::settings::KernelFilter;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct SampledCode {
    pub crc: u64,
    pub symbol: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LaunchedCode {
    /// `None` if the launch call was not seen, or did not tell.
    pub cubin: Option<CubinHash>,
    pub symbol: &'static str,
    pub shape: Shape,
}

/// How often each length of time was seen. A GPU's timer is coarse, so they repeat.
#[derive(Default)]
struct Tally(BTreeMap<u64, u64>);

impl Tally {
    fn add(&mut self, nanoseconds: u64) {
        *self.0.entry(nanoseconds).or_default() += 1;
    }

    fn into_intervals(self) -> Option<Intervals> {
        let (nanoseconds, counts): (Vec<_>, _) = self.0.into_iter().unzip();
        (!nanoseconds.is_empty()).then_some(Intervals { nanoseconds, counts })
    }
}

#[derive(Default)]
struct Timings {
    execution: Tally,
    call: Tally,
    waiting: Tally,
    latency: Tally,
    untimed: u64,
}

/// What has been measured since the last flush.
#[derive(Default)]
pub(crate) struct Pending {
    /// By offset and index into `reasons`.
    samples: HashMap<SampledCode, BTreeMap<(u32, usize), u64>>,
    reasons: Vec<String>,
    launches: HashMap<LaunchedCode, Timings>,
    pub launch_count: usize,
    pub loss: Loss,
    pub problems: Vec<Problem>,
}

impl Pending {
    pub fn report(&mut self, problem: Problem) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    pub fn add_samples<'a>(
        &mut self,
        code: SampledCode,
        offset: u32,
        counts: impl Iterator<Item = (&'a str, u64)>,
    ) {
        let samples = self.samples.entry(code).or_default();
        for (reason, count) in counts {
            *samples.entry((offset, index_in(&mut self.reasons, reason))).or_default() += count;
        }
    }

    pub fn add_launch(&mut self, code: LaunchedCode, duration: Option<u64>, overhead: Option<Overhead>) {
        self.launch_count += 1;
        let timings = self.launches.entry(code).or_default();
        let Some(nanoseconds) = duration else { return timings.untimed += 1 };
        timings.execution.add(nanoseconds);
        if let Some(overhead) = overhead {
            timings.call.add(overhead.call);
            timings.waiting.add(overhead.waiting);
            timings.latency.add(overhead.latency);
        }
    }
}

fn index_in(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}

/// Numbers cubins, kernels and reasons, and announces each before its first use.
#[derive(Default)]
pub(crate) struct Ledger {
    cubins: HashMap<CubinHash, u32>,
    kernels: HashMap<(CubinHash, String), u32>,
    reasons: Vec<String>,
    is_wanted: HashMap<String, bool>,
    /// Records that are ready to be written.
    pub entries: Vec<Entry>,
}

/// What is needed to tell which code a measurement belongs to, and whether it is wanted.
pub(crate) struct Lookup<'a> {
    pub cupti: &'a Cupti,
    pub cubins: &'a [Arc<Cubin>],
    pub filter: &'a KernelFilter,
}

impl Lookup<'_> {
    fn defining(&self, symbol: &str) -> impl Iterator<Item = &Cubin> {
        self.cubins.iter().map(Arc::as_ref).filter(move |cubin| cubin.defines(symbol))
    }

    /// The only cubin that has the symbol and passes the test. A guess could confuse two kernels.
    fn only(&self, symbol: &str, test: impl Fn(&Cubin) -> bool) -> Option<&Cubin> {
        let mut candidates = self.defining(symbol).filter(|cubin| test(cubin));
        candidates.next().filter(|_| candidates.next().is_none())
    }
}

impl Ledger {
    /// Whether any kernel has been entered.
    pub fn has_kernels(&self) -> bool {
        !self.kernels.is_empty()
    }

    pub fn enter(&mut self, pending: Pending, lookup: &Lookup) {
        let mut loss = pending.loss;
        for (code, samples) in pending.samples {
            loss.samples += self.enter_samples(&code, &samples, &pending.reasons, lookup);
        }
        for (code, timings) in pending.launches {
            loss.launches += self.enter_launches(code, timings, lookup);
        }
        if loss != Loss::default() {
            self.entries.push(Entry::Loss(loss));
        }
    }

    /// Returns how many samples were lost.
    fn enter_samples(
        &mut self,
        code: &SampledCode,
        samples: &BTreeMap<(u32, usize), u64>,
        reasons: &[String],
        lookup: &Lookup,
    ) -> u64 {
        let Some(cubin) = lookup.only(&code.symbol, |cubin| cubin.crc(lookup.cupti) == Some(code.crc)) else {
            return samples.values().sum();
        };
        // A separately compiled function is kept, since a wanted kernel may have called it.
        if !cubin.defines_kernel(&code.symbol) || self.is_wanted(&code.symbol, lookup) {
            let record = Samples {
                kernel: self.kernel_number(cubin, &code.symbol),
                offsets: samples.keys().map(|&(offset, _)| offset).collect(),
                reasons: samples.keys().map(|&(_, reason)| self.reason_number(&reasons[reason])).collect(),
                counts: samples.values().copied().collect(),
            };
            self.entries.push(Entry::Samples(record));
        }
        0
    }

    /// Returns how many launches were lost.
    fn enter_launches(&mut self, code: LaunchedCode, timings: Timings, lookup: &Lookup) -> u64 {
        if !self.is_wanted(code.symbol, lookup) {
            return 0;
        }
        let Some(cubin) = lookup.only(code.symbol, |cubin| code.cubin.is_none_or(|hash| hash == cubin.hash))
        else {
            return timings.execution.0.values().sum::<u64>() + timings.untimed;
        };
        let record = Launches {
            kernel: self.kernel_number(cubin, code.symbol),
            block: code.shape.block.to_vec(),
            grid: code.shape.grid.to_vec(),
            static_shared_bytes: code.shape.static_shared_bytes,
            dynamic_shared_bytes: code.shape.dynamic_shared_bytes,
            execution: timings.execution.into_intervals(),
            call: timings.call.into_intervals(),
            waiting: timings.waiting.into_intervals(),
            latency: timings.latency.into_intervals(),
            untimed: timings.untimed,
        };
        self.entries.push(Entry::Launches(Box::new(record)));
        0
    }

    fn is_wanted(&mut self, symbol: &str, lookup: &Lookup) -> bool {
        *self.is_wanted.entry(symbol.to_owned()).or_insert_with(|| lookup.filter.matches(symbol))
    }

    fn kernel_number(&mut self, cubin: &Cubin, symbol: &str) -> u32 {
        let (next_cubin, next_kernel) = (self.cubins.len() as u32, self.kernels.len() as u32);
        let cubin_number = *self.cubins.entry(cubin.hash).or_insert_with(|| {
            self.entries.push(Entry::Cubin(cubin.bytes.clone()));
            next_cubin
        });
        *self.kernels.entry((cubin.hash, symbol.to_owned())).or_insert_with(|| {
            self.entries.push(Entry::Kernel(Kernel { cubin: cubin_number, symbol: symbol.to_owned() }));
            next_kernel
        })
    }

    fn reason_number(&mut self, reason: &str) -> u32 {
        let known = self.reasons.len();
        let number = index_in(&mut self.reasons, reason);
        if number == known {
            self.entries.push(Entry::Reason(reason.to_owned()));
        }
        number as u32
    }
}
