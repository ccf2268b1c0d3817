//! The parts of a kernel that run under each `setmaxnreg` limit.

use std::collections::BTreeMap;

use super::flow::FlowGraph;
use crate::model::{Instruction, Region, Role};

/// Empty if the kernel never changes its limit. Code that two limits reach must fit the lower one.
pub fn regions(
    instructions: &[Instruction],
    graph: &FlowGraph,
    counts: &[Option<u16>],
    at_launch: u16,
) -> Vec<Region> {
    let limit_set_at = |index: usize| match instructions[index].role {
        Role::RegisterLimit(limit) => Some(limit),
        _ => None,
    };
    if !(0..instructions.len()).any(|index| limit_set_at(index).is_some()) {
        return Vec::new();
    }
    let mut limits = vec![u16::MAX; graph.blocks.len()];
    let mut pending = vec![(0, at_launch)];
    while let Some((block, limit)) = pending.pop() {
        if limit < limits[block] {
            limits[block] = limit;
            let after =
                graph.blocks[block].instructions.clone().rev().find_map(limit_set_at).unwrap_or(limit);
            pending.extend(graph.successors(block).map(|successor| (successor, after)));
        }
    }
    let mut regions = BTreeMap::new();
    for (block, mut limit) in graph.blocks.iter().zip(limits) {
        for (index, peak) in block.instructions.clone().filter_map(|index| Some((index, counts[index]?))) {
            let here = Region { limit, peak, peak_index: index };
            let region = regions.entry(limit).or_insert(here.clone());
            if peak > region.peak {
                *region = here;
            }
            limit = limit_set_at(index).unwrap_or(limit);
        }
    }
    regions.into_values().collect()
}
