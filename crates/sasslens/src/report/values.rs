//! The values in the registers along a function. A page cannot work them out, so it carries them.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::kernel::Room;
use crate::explain::{Value, Values};
use crate::model::Function;
use crate::source::Sources;

/// A function with more instructions, or on a page with more, has its values at the high points only.
const WHOLE_FUNCTION: usize = 6_000;
const WHOLE_PAGE: usize = 40_000;
/// How many high points a page has in all, and one function at least and at most.
const POINTS_OF_A_PAGE: usize = 10_000;
const FEWEST_POINTS: usize = 100;
const MOST_POINTS: usize = 1_000;
const POINTS_PER_TASK: usize = 256;

pub struct LiveValues {
    /// The instructions whose values are known, sorted: all of a small function, and the high points of a large one.
    pub points: Vec<usize>,
    pub values: Vec<LiveValue>,
}

pub struct LiveValue {
    /// Its next use is that from the first of its points.
    pub value: Value,
    /// The positions in `points` at which it is live.
    pub runs: Vec<Range<usize>>,
}

impl LiveValues {
    pub(super) fn new(function: &Function, sources: &Sources, room: Room) -> Self {
        let points = points(function, room.page_instructions);
        let at_each = |chunk: &[usize]| {
            let values = Values::new(function, sources);
            chunk.iter().map(|&index| values.at(index)).collect::<Vec<_>>()
        };
        let at_points: Vec<Vec<Value>> = points.par_chunks(POINTS_PER_TASK).flat_map_iter(at_each).collect();

        let (mut values, mut known) = (Vec::<LiveValue>::new(), FxHashMap::default());
        for (point, live) in at_points.into_iter().enumerate() {
            for mut value in live {
                let key = (
                    value.identity.clone(),
                    value.why,
                    value.count,
                    value.registers,
                    value.made,
                    value.last_use,
                );
                let position = *known.entry((key, value.statement)).or_insert_with(|| {
                    if !room.has_sources {
                        forget_name(&mut value);
                    }
                    values.push(LiveValue { value, runs: Vec::new() });
                    values.len() - 1
                });
                match values[position].runs.last_mut() {
                    Some(run) if run.end == point => run.end += 1,
                    _ => values[position].runs.push(point..point + 1),
                }
            }
        }
        Self { points, values }
    }
}

/// A variable's name is source text.
pub(super) fn forget_name(value: &mut Value) {
    value.identity.forget_name();
}

/// The peak, the highest calls, and the highest instruction of each stretch: whatever stands out on a chart.
fn points(function: &Function, page_instructions: usize) -> Vec<usize> {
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
