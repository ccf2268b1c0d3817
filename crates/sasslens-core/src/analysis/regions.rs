//! The parts of a kernel that run under each `setmaxnreg` limit.

use std::collections::BTreeMap;

use super::flow::FlowGraph;
use crate::model::{Instruction, OpcodeClass, Region, Role, SassFunction};

/// Empty if the kernel never changes its limit.
pub(super) fn regions(
    instructions: &[Instruction],
    graph: &FlowGraph,
    counts: &[Option<u16>],
    at_launch: u16,
) -> Vec<Region> {
    let mut regions = BTreeMap::new();
    for (index, limit) in limits(instructions, graph, at_launch).into_iter().enumerate() {
        let Some(peak) = counts[index] else { continue };
        let here = Region { limit, peak, peak_index: index };
        let region = regions.entry(limit).or_insert(here.clone());
        if peak > region.peak {
            *region = here;
        }
    }
    regions.into_values().collect()
}

/// The register limit at each instruction of the kernel's own routine. Empty if it never changes its limit.
pub fn limits_at(function: &SassFunction) -> Vec<u16> {
    let Some(graph) = FlowGraph::of_routine(function, 0) else { return Vec::new() };
    let instructions = &function.instructions[function.routines[0].instructions.clone()];
    limits(instructions, &graph, function.resources.registers.unwrap_or(255))
}

/// Code that two limits reach must fit the lower one.
fn limits(instructions: &[Instruction], graph: &FlowGraph, at_launch: u16) -> Vec<u16> {
    let limit_set_at = |index: usize| match instructions[index].role() {
        Role::RegisterLimit(limit) => Some(limit),
        _ => None,
    };
    if !instructions.iter().any(|instruction| instruction.opcode.class == OpcodeClass::RegisterLimit) {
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
    let mut at_each = Vec::with_capacity(instructions.len());
    for (block, mut limit) in graph.blocks.iter().zip(limits) {
        for index in block.instructions.clone() {
            at_each.push(limit);
            limit = limit_set_at(index).unwrap_or(limit);
        }
    }
    at_each
}
