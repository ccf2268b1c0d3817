//! The values in the registers along a function. A page cannot work them out, so it carries them.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::kernel::Room;
use crate::explain::{SpilledValue, StackContent, Value, Values, Why};
use crate::model::SassFunction;
use crate::source::Sources;

/// A function with more instructions, or on a page with more, has its values at the high points only.
const WHOLE_FUNCTION: usize = 6_000;
const WHOLE_PAGE: usize = 40_000;
/// How many high points a page has in all, and one function at least and at most.
const POINTS_OF_A_PAGE: usize = 10_000;
const FEWEST_POINTS: usize = 100;
const MOST_POINTS: usize = 1_000;

/// What a function keeps in registers and in local memory.
pub struct LiveValues {
    /// The instructions whose values are known, sorted: all of a small function, and the high points of a large one.
    pub points: Vec<usize>,
    pub values: Vec<LiveValue>,
    pub spills: Vec<SpilledValue>,
    pub stack: Vec<StackContent>,
}

/// A value, which is stored once for all the points at which it is the same.
pub struct LiveValue {
    /// Its next use is that from the first of its points.
    pub value: Value,
    /// The positions in `points` at which it is live.
    pub runs: Vec<Range<usize>>,
}

impl LiveValues {
    pub(super) fn new(function: &SassFunction, sources: &Sources, room: Room) -> Self {
        let (analysis, points) = (Values::new(function, sources), points(function, room.page_instructions));
        let (mut values, mut positions) = (Vec::<LiveValue>::new(), FxHashMap::default());
        for (point, &index) in points.iter().enumerate() {
            for value in analysis.at(index) {
                let what = (value.identity.clone(), value.count, value.registers, value.statement);
                let first_use = value.next_use.filter(|_| value.why == Some(Why::Early));
                let around = value.through_loop.as_ref().map(|place| place.header);
                let live_range = (value.why, value.made, first_use, value.last_use, around);
                let position = *positions.entry((what, live_range)).or_insert_with(|| {
                    values.push(LiveValue { value, runs: Vec::new() });
                    values.len() - 1
                });
                match values[position].runs.last_mut() {
                    Some(run) if run.end == point => run.end += 1,
                    _ => values[position].runs.push(point..point + 1),
                }
            }
        }
        Self { points, values, spills: analysis.spills(), stack: analysis.stack() }
    }

    /// A variable's name is source text.
    pub(super) fn forget_names(&mut self) {
        for live in &mut self.values {
            live.value.identity.forget_name();
        }
        for spill in &mut self.spills {
            spill.identity.forget_name();
        }
        for content in &mut self.stack {
            content.name = None;
            content.shared_with.clear();
        }
    }
}

/// The peak, the highest calls, and the highest instruction of each stretch: whatever stands out on a chart.
fn points(function: &SassFunction, page_instructions: usize) -> Vec<usize> {
    let Ok(liveness) = &function.liveness else { return Vec::new() };
    let counted: Vec<usize> = function.code().filter(|&index| function.count_at(index).is_some()).collect();
    let is_whole = counted.len() <= WHOLE_FUNCTION && page_instructions <= WHOLE_PAGE;
    let share =
        (POINTS_OF_A_PAGE * counted.len() / page_instructions.max(1)).clamp(FEWEST_POINTS, MOST_POINTS);
    let stretch = if is_whole { 1 } else { counted.len().div_ceil(share).max(1) };
    let lowness = |&index: &usize| Reverse(function.count_at(index));
    let mut points: Vec<usize> =
        counted.chunks(stretch).filter_map(|each| each.iter().copied().min_by_key(lowness)).collect();
    let mut calls: Vec<usize> = function.calls.iter().map(|call| call.index).collect();
    calls.sort_by_key(lowness);
    calls.truncate(points.len());
    points.extend(calls.into_iter().chain([liveness.peak_index]));
    points.retain(|&index| function.count_at(index).is_some());
    points.sort_unstable();
    points.dedup();
    points
}
