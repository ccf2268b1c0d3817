//! Turns measurements into a capture's records.
//!
//! A measurement whose cubin cannot be told is never dropped, and never given to a guess. It goes to a kernel
//! of the empty cubin, which readers show as a row without code.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use sasslens_capture::records::{Entry, Kernel, Launches, Loss, Samples};

use super::pending::{LaunchedCode, Pending, Timings, index_in};
use crate::cupti::Cupti;
use crate::modules::{CubinHash, LoadedCubin};

/// Numbers cubins, kernels and reasons, and announces each before its first use.
#[derive(Default)]
pub(super) struct Ledger {
    cubins: HashMap<Option<CubinHash>, u32>,
    kernels: HashMap<(u32, String), u32>,
    reasons: Vec<String>,
    has_launches: bool,
    /// Records that are ready to be written.
    pub entries: Vec<Entry>,
}

impl Ledger {
    /// Whether any launch has been entered, as such or as lost.
    pub fn has_launches(&self) -> bool {
        self.has_launches
    }

    pub fn has_measurements(&self) -> bool {
        self.has_launches || !self.kernels.is_empty()
    }

    pub fn enter(&mut self, pending: Pending, cubins: &[Arc<LoadedCubin>], cupti: &Cupti) {
        self.has_launches |= pending.launch_count > 0 || pending.loss.launches > 0;
        for (code, samples) in pending.samples {
            let cubin =
                only(cubins, |cubin| cubin.defines(&code.symbol) && cubin.crc(cupti) == Some(code.crc));
            let kernel = self.kernel_number(cubin, &code.symbol);
            self.enter_samples(kernel, &samples, &pending.reasons);
        }
        for (code, timings) in pending.launches {
            let cubin = only(cubins, |cubin| match code.cubin {
                Some(hash) => cubin.hash == hash,
                None => cubin.defines(code.symbol),
            });
            let kernel = self.kernel_number(cubin, code.symbol);
            self.enter_launches(kernel, code, timings);
        }
        if pending.loss != Loss::default() {
            self.entries.push(Entry::Loss(pending.loss));
        }
    }

    fn enter_samples(&mut self, kernel: u32, samples: &BTreeMap<(u32, usize), u64>, reasons: &[String]) {
        let record = Samples {
            kernel,
            offsets: samples.keys().map(|&(offset, _)| offset).collect(),
            reasons: samples.keys().map(|&(_, reason)| self.reason_number(&reasons[reason])).collect(),
            counts: samples.values().copied().collect(),
        };
        self.entries.push(Entry::Samples(record));
    }

    fn enter_launches(&mut self, kernel: u32, code: LaunchedCode, timings: Timings) {
        self.entries.push(Entry::Launches(Box::new(Launches {
            kernel,
            block: code.shape.block.to_vec(),
            grid: code.shape.grid.to_vec(),
            static_shared_bytes: code.shape.static_shared_bytes,
            dynamic_shared_bytes: code.shape.dynamic_shared_bytes,
            execution: timings.execution.into_intervals(),
            call: timings.call.into_intervals(),
            waiting: timings.waiting.into_intervals(),
            latency: timings.latency.into_intervals(),
            untimed: timings.untimed,
            last_start_ns: timings.last_start,
            in_graphs: timings.in_graphs,
        })));
    }

    fn kernel_number(&mut self, cubin: Option<&LoadedCubin>, symbol: &str) -> u32 {
        let (next_cubin, next_kernel) = (self.cubins.len() as u32, self.kernels.len() as u32);
        let cubin = *self.cubins.entry(cubin.map(|cubin| cubin.hash)).or_insert_with(|| {
            self.entries.push(Entry::Cubin(cubin.map(|cubin| cubin.bytes.clone()).unwrap_or_default()));
            next_cubin
        });
        *self.kernels.entry((cubin, symbol.to_owned())).or_insert_with(|| {
            self.entries.push(Entry::Kernel(Kernel { cubin, symbol: symbol.to_owned() }));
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

/// The cubin that passes the test, unless several do.
fn only(cubins: &[Arc<LoadedCubin>], test: impl Fn(&LoadedCubin) -> bool) -> Option<&LoadedCubin> {
    let mut candidates = cubins.iter().map(Arc::as_ref).filter(|cubin| test(cubin));
    candidates.next().filter(|_| candidates.next().is_none())
}
