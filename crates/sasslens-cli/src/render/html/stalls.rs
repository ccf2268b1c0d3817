//! The samples of an instruction, a line or a function, as the page's data.

use std::cmp::Reverse;

use sasslens::model::{SassFunction, Stalls, Wait};
use serde::Serialize;

use super::notes::{self, PageNote};
use crate::render::words::percent;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct PageStalls {
    samples: u64,
    /// Of the kernel's samples.
    share: String,
    /// The commonest first. There is at least one.
    reasons: Vec<PageReason>,
    /// What these samples wait for.
    waits: Vec<PageNote>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PageReason {
    /// NVIDIA's name.
    name: String,
    words: String,
    samples: u64,
    share: String,
}

impl PageStalls {
    /// `waits` are those of the instructions that have these stalls. `None` if there is no sample.
    pub fn of(function: &SassFunction, stalls: &Stalls, waits: &[Wait]) -> Option<Self> {
        let (samples, all) = (stalls.total(), function.sampled()?.count());
        if samples == 0 {
            return None;
        }
        let top = stalls.top().map(|(reason, _)| reason);
        let mut ranked: Vec<_> = stalls.iter().collect();
        ranked.sort_by_key(|&(reason, count)| Reverse((count, Some(reason) == top)));
        let reasons = ranked.into_iter().map(|(reason, count)| PageReason {
            name: reason.name().into(),
            words: reason.plain_words().into(),
            samples: count,
            share: percent(count, samples),
        });
        Some(Self {
            samples,
            share: percent(samples, all),
            reasons: reasons.collect(),
            waits: notes::largest_waits(function, waits),
        })
    }
}
