//! Speed-ups with intervals, from rounds in which every kernel is launched once.
//!
//! Clocks drift, so a variant is only compared with the original's launch in the same round. Launch times have
//! long tails, so the estimate is the median of those ratios, and its interval comes from the sign test, which
//! assumes nothing about their distribution.

/// With fewer rounds, even the lowest and the highest ratio miss too often.
pub const ROUNDS_FOR_INTERVAL: usize = 6;
/// The chance that an interval misses the true speed-up, on each side.
const MISS_CHANCE: f64 = 0.025;
/// Two loads of the same code can differ by nearly this much, through where they lie in memory.
const LEAST_NOISE: f64 = 0.015;
/// GPU events cannot time a launch more finely.
const TIMER_RESOLUTION_NS: f64 = 250.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub median_ns: u64,
    pub speedup: f64,
    pub low: f64,
    pub high: f64,
    pub rounds: usize,
}

impl Estimate {
    /// From two columns with a time for each round. `None` if there was no round.
    pub fn of(times: &[u64], original: &[u64]) -> Option<Self> {
        let mut ratios: Vec<f64> =
            original.iter().zip(times).map(|(&original, &time)| original as f64 / time as f64).collect();
        ratios.sort_by(f64::total_cmp);
        let mut times = times.to_vec();
        times.sort_unstable();
        let last = ratios.len().checked_sub(1)?;
        let outliers = left_outside(ratios.len());
        Some(Self {
            median_ns: times[last / 2].midpoint(times[last.div_ceil(2)]),
            speedup: ratios[last / 2].midpoint(ratios[last.div_ceil(2)]),
            low: ratios[outliers],
            high: ratios[last - outliers],
            rounds: ratios.len(),
        })
    }

    /// Too few rounds cannot tell their own spread, so theirs is taken to be at least the controls' noise.
    pub fn interval(&self, noise: f64) -> [f64; 2] {
        let margin = if self.rounds < ROUNDS_FOR_INTERVAL { self.speedup * noise } else { 0.0 };
        [self.low.min(self.speedup - margin), self.high.max(self.speedup + margin)]
    }

    pub fn is_gain(&self, noise: f64) -> bool {
        self.interval(noise)[0] > 1.0 + noise
    }
}

/// How far from 1 a speed-up can be with no change to the code, going by the controls.
pub fn noise(controls: &[Estimate]) -> f64 {
    let mut noise = LEAST_NOISE;
    for control in controls {
        let resolution = TIMER_RESOLUTION_NS / control.median_ns as f64;
        noise = noise.max(control.high - 1.0).max(1.0 - control.low).max(resolution);
    }
    noise
}

/// How many of `count` sorted samples lie beyond each end of the interval for their median.
fn left_outside(count: usize) -> usize {
    // The number of samples below the true median is binomial.
    let mut chance_of_exactly = 0.5f64.powi(count as i32);
    let mut chance_of_at_most = chance_of_exactly;
    for below in 1..count / 2 {
        chance_of_exactly *= (count + 1 - below) as f64 / below as f64;
        chance_of_at_most += chance_of_exactly;
        if chance_of_at_most > MISS_CHANCE {
            return below - 1;
        }
    }
    0
}

/// Gives each round another order, so that no kernel always follows the same one.
#[derive(Default)]
pub struct Shuffler(u64);

impl Shuffler {
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.next() as usize % (last + 1));
        }
    }

    /// Knuth's linear congruential generator.
    fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 32) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_have_the_ranks_of_the_sign_test_table() {
        // The table's 95% intervals for a median run from the 1st, 2nd, 6th, 10th and 40th sample.
        assert_eq!([1, 6, 10, 20, 30, 100].map(left_outside), [0, 0, 1, 5, 9, 39]);
    }

    #[test]
    fn drift_and_an_outlier_leave_the_speedup_as_it_is() {
        let original: Vec<u64> = (0..10).map(|round| 120_000 + 12_000 * round).collect();
        let mut variant: Vec<u64> = (0..10).map(|round| 100_000 + 10_000 * round).collect();
        variant[3] *= 5;
        let estimate = Estimate::of(&variant, &original).unwrap();
        assert_eq!((estimate.low, estimate.speedup, estimate.high), (1.2, 1.2, 1.2));
    }

    #[test]
    fn equal_kernels_show_no_gain_in_a_thousand_noisy_trials_and_a_faster_one_does() {
        let mut random = Shuffler::default();
        let mut column =
            |base: u64| -> Vec<u64> { (0..20).map(|_| base + u64::from(random.next() % 6_000)).collect() };
        for _ in 0..1000 {
            let original = column(100_000);
            let [again, rebuilt, equal, faster] = [100_000, 100_000, 100_000, 85_000]
                .map(|base| Estimate::of(&column(base), &original).unwrap());
            let noise = noise(&[again, rebuilt]);
            assert!(!equal.is_gain(noise) && faster.is_gain(noise));
        }
    }
}
