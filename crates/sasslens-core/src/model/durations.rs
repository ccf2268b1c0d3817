//! Statistics of any number of time intervals, in bounded memory.

use std::collections::BTreeMap;

/// Leading bits of an interval that choose its bucket, which keeps the median within 0.2%.
const BUCKET_BITS: u32 = 10;

/// Intervals in nanoseconds. All figures but the median are exact, and are `None` while there are none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Durations {
    count: u64,
    total: u128,
    total_of_squares: u128,
    range: Option<(u64, u64)>,
    /// Intervals by their value with all but the leading bits cleared.
    buckets: BTreeMap<u64, u64>,
}

impl Durations {
    /// Adds an interval that was seen `times` times.
    pub fn add(&mut self, nanoseconds: u64, times: u64) {
        if times == 0 {
            return;
        }
        let total = u128::from(nanoseconds) * u128::from(times);
        self.add_sums(times, total, total.saturating_mul(nanoseconds.into()), (nanoseconds, nanoseconds));
        let cleared = (u64::BITS - nanoseconds.leading_zeros()).saturating_sub(BUCKET_BITS);
        self.add_to_bucket(nanoseconds >> cleared << cleared, times);
    }

    pub fn merge(&mut self, other: &Self) {
        let Some(range) = other.range else { return };
        self.add_sums(other.count, other.total, other.total_of_squares, range);
        other.buckets.iter().for_each(|(&bucket, &times)| self.add_to_bucket(bucket, times));
    }

    fn add_sums(&mut self, count: u64, total: u128, total_of_squares: u128, (min, max): (u64, u64)) {
        self.count = self.count.saturating_add(count);
        self.total = self.total.saturating_add(total);
        self.total_of_squares = self.total_of_squares.saturating_add(total_of_squares);
        self.range = Some(self.range.map_or((min, max), |held| (held.0.min(min), held.1.max(max))));
    }

    fn add_to_bucket(&mut self, bucket: u64, times: u64) {
        let held = self.buckets.entry(bucket).or_default();
        *held = held.saturating_add(times);
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn total(&self) -> Option<u64> {
        self.range.map(|_| self.total.try_into().unwrap_or(u64::MAX))
    }

    pub fn min(&self) -> Option<u64> {
        self.range.map(|(min, _)| min)
    }

    pub fn max(&self) -> Option<u64> {
        self.range.map(|(_, max)| max)
    }

    pub fn mean(&self) -> Option<f64> {
        self.range.map(|_| self.total as f64 / self.count as f64)
    }

    /// The standard deviation of the intervals themselves, not an estimate for a larger population.
    pub fn deviation(&self) -> Option<f64> {
        let mean = self.mean()?;
        Some((self.total_of_squares as f64 / self.count as f64 - mean * mean).max(0.0).sqrt())
    }

    pub fn median(&self) -> Option<u64> {
        Some(self.nth(self.count.checked_sub(1)? / 2)?.midpoint(self.nth(self.count / 2)?))
    }

    fn nth(&self, index: u64) -> Option<u64> {
        let mut passed = 0u64;
        let (&bucket, _) = self.buckets.iter().find(|&(_, &times)| {
            passed = passed.saturating_add(times);
            passed > index
        })?;
        Some(bucket.max(self.min()?))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn merged_halves_agree_with_the_sorted_list(mut all in prop::collection::vec(1u64..1 << 36, 1..200)) {
            let mut halves = [Durations::default(), Durations::default()];
            all.iter().enumerate().for_each(|(index, &interval)| halves[index % 2].add(interval, 1));
            let [mut merged, other] = halves;
            merged.merge(&other);

            all.sort_unstable();
            let count = all.len();
            let mean = all.iter().sum::<u64>() as f64 / count as f64;
            let variance = all.iter().map(|&x| (x as f64 - mean).powi(2)).sum::<f64>() / count as f64;
            let median = (all[(count - 1) / 2] + all[count / 2]) / 2;
            prop_assert_eq!(merged.total(), Some(all.iter().sum()));
            prop_assert_eq!((merged.min(), merged.max()), (Some(all[0]), Some(all[count - 1])));
            prop_assert!(merged.median().unwrap().abs_diff(median) <= median / 500);
            prop_assert!((merged.deviation().unwrap() - variance.sqrt()).abs() <= mean * 1e-6);
        }
    }

    #[test]
    fn nothing_measured_is_unknown_and_not_zero() {
        let none = Durations::default();
        assert_eq!((none.total(), none.median(), none.mean()), (None, None, None));
    }
}
