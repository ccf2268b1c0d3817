//! Why a sampled warp was not running, and counts of samples by that reason.

use std::borrow::Cow;
use std::fmt;

use serde::{Serialize, Serializer};

/// NVIDIA's short name, a word or two for a table, and what a programmer should understand by it.
const KNOWN: &[(&str, &str, &str)] = &[
    ("barrier", "barrier", "waiting for the rest of the block at a barrier"),
    ("branch_resolving", "branch", "waiting for a branch's target"),
    ("dispatch_stall", "dispatch", "held back by the dispatcher, as in a register port conflict"),
    ("drain", "stores", "finished, and waiting for its stores to complete"),
    ("gmma", "tensor core", "waiting for the warpgroup's matrix instructions"),
    ("imc_miss", "constants", "waiting for a constant that was not in the cache"),
    ("lg_throttle", "memory queue", "the queue for global and local memory instructions is full"),
    ("long_scoreboard", "memory", "waiting for a global, local or texture load"),
    ("math_pipe_throttle", "math busy", "the arithmetic unit that it needs is busy"),
    ("membar", "fence", "waiting at a memory fence"),
    ("mio_throttle", "shared queue", "the queue for shared memory and special functions is full"),
    ("misc", "other", "stalled for another hardware reason"),
    ("no_instructions", "fetch", "waiting for its next instruction to be fetched"),
    ("not_selected", "ready", "ready, but the scheduler picked another warp"),
    ("selected", "running", "issuing an instruction"),
    ("short_scoreboard", "shared/special", "waiting for shared memory or a special function"),
    ("sleeping", "sleep", "asleep or yielding"),
    ("tex_throttle", "texture queue", "the queue for texture instructions is full"),
    ("wait", "latency", "waiting out the fixed latency of the instruction before"),
    ("warpgroup_arrive", "tensor core", "waiting for the warpgroup's matrix instructions"),
];

/// A warp's state in one sample, by NVIDIA's short name. Names that newer chips bring are kept.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StallReason(Cow<'static, str>);

impl StallReason {
    pub const DRAIN: Self = Self(Cow::Borrowed("drain"));
    pub const LONG_SCOREBOARD: Self = Self(Cow::Borrowed("long_scoreboard"));
    pub const SHORT_SCOREBOARD: Self = Self(Cow::Borrowed("short_scoreboard"));
    pub const SELECTED: Self = Self(Cow::Borrowed("selected"));

    pub fn named(name: &str) -> Self {
        Self(known(name).map_or_else(|| Cow::Owned(name.to_owned()), |entry| Cow::Borrowed(entry.0)))
    }

    /// The reason that a sampling counter counts. Totals count none, and neither do the `_not_issued`
    /// counters, each of which repeats a part of its plain twin.
    pub fn of_counter(counter: &str) -> Option<Self> {
        let name = counter.strip_prefix("smsp__pcsamp_warps_issue_stalled_")?;
        (!name.ends_with("_not_issued")).then(|| Self::named(name))
    }

    /// Such as `long_scoreboard`.
    pub fn name(&self) -> &str {
        &self.0
    }

    /// Such as `memory`; NVIDIA's name for a reason that we do not know.
    pub fn plain_words(&self) -> &str {
        known(&self.0).map_or(&self.0, |entry| entry.1)
    }

    /// Such as `waiting for a global, local or texture load`.
    pub fn explanation(&self) -> Option<&'static str> {
        known(&self.0).map(|entry| entry.2)
    }
}

fn known(name: &str) -> Option<&'static (&'static str, &'static str, &'static str)> {
    KNOWN.iter().find(|entry| entry.0 == name)
}

impl fmt::Display for StallReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Samples by reason, in order of name. Only reasons that were seen take room.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stalls(Vec<(StallReason, u64)>);

impl Stalls {
    pub fn add(&mut self, reason: &StallReason, samples: u64) {
        match self.0.binary_search_by(|(held, _)| held.cmp(reason)) {
            Ok(at) => self.0[at].1 = self.0[at].1.saturating_add(samples),
            Err(at) if samples > 0 => self.0.insert(at, (reason.clone(), samples)),
            Err(_) => {}
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(reason, samples)| self.add(reason, samples));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&StallReason, u64)> {
        self.0.iter().map(|(reason, samples)| (reason, *samples))
    }

    pub fn of(&self, reason: &StallReason) -> u64 {
        self.iter().find(|(held, _)| *held == reason).map_or(0, |(_, samples)| samples)
    }

    pub fn total(&self) -> u64 {
        self.iter().map(|(_, samples)| samples).fold(0, u64::saturating_add)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The commonest reason and its samples.
    pub fn top(&self) -> Option<(&StallReason, u64)> {
        self.iter().max_by_key(|(_, samples)| *samples)
    }
}

/// A map from NVIDIA's short name to the count.
impl Serialize for Stalls {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(reason, samples)| (reason.name(), samples)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_that_repeat_others_are_no_reasons() {
        let reason = |counter| StallReason::of_counter(counter);
        assert_eq!(
            reason("smsp__pcsamp_warps_issue_stalled_long_scoreboard"),
            Some(StallReason::LONG_SCOREBOARD)
        );
        assert_eq!(reason("smsp__pcsamp_warps_issue_stalled_long_scoreboard_not_issued"), None);
        assert_eq!(reason("smsp__pcsamp_sample_count"), None);
        assert_eq!(reason("smsp__pcsamp_warps_issue_stalled_novel").unwrap().plain_words(), "novel");
    }
}
