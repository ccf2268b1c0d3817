//! What many rows add up to.

use super::Function;

/// Counts over any number of functions, which need not be kept.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub kernels: usize,
    /// Separately compiled functions.
    pub functions: usize,
    /// Those that spill, to local or to shared memory.
    pub spilling: usize,
    /// Those with a call that is a spike.
    pub spiking: usize,
    /// Those whose live counts or spills are unknown.
    pub incomplete: usize,
    /// Each sample once.
    pub samples: u64,
}

impl Totals {
    /// Of these rows.
    pub fn of(rows: &[Function]) -> Self {
        let mut totals = Self::default();
        for row in rows {
            totals.add(row);
        }
        totals
    }

    /// Counts one more row.
    pub fn add(&mut self, row: &Function) {
        self.kernels += usize::from(row.is_kernel);
        self.functions += usize::from(!row.is_kernel);
        self.spilling += usize::from(row.traffic.keys().any(|class| class.is_spill()));
        self.spiking += usize::from(row.spikes() > 0);
        self.incomplete += usize::from(!row.decoded || row.spill_store_bytes.is_none());
        self.samples = self.samples.saturating_add(row.own_samples().unwrap_or(0));
    }

    /// Kernels and functions together.
    pub fn rows(&self) -> usize {
        self.kernels + self.functions
    }
}
