//! Prepares one code section for liveness: its routines, their flow graphs, and where their calls go.

use std::ops::Range;

use super::abi;
use super::callees::{self, CallDestination, Reached};
use super::flow::{FlowGraph, Layout, UnknownDestination};
use super::liveness::{CallEdge, RoutineBody, RoutineSummary};
use super::saves::Saves;
use crate::cubin::{CodeSection, Cubin};
use crate::model::{FunctionKind, Instruction, Undecoded};
use crate::sass::Decoder;

/// The instructions of a section. All are unknown on an architecture that is not decoded.
pub fn decode(cubin: &Cubin, section: &CodeSection) -> Vec<Instruction> {
    match Decoder::for_arch(cubin.arch) {
        Some(decoder) => decoder.decode_all(section.code),
        None => vec![Instruction::UNKNOWN; cubin.arch.instructions_before(section.code.len() as u32)],
    }
}

/// Gives the summary of a function in another section, if its body is there.
pub(super) type Elsewhere<'a, 'summary> = &'a dyn Fn(&str) -> Option<&'summary RoutineSummary>;

pub(super) struct Unit<'a> {
    pub cubin: &'a Cubin<'a>,
    pub section: &'a CodeSection<'a>,
    pub instructions: &'a [Instruction],
    pub destinations: Vec<CallDestination<'a>>,
    /// The instructions of each routine.
    pub routines: Vec<Range<usize>>,
    pub bodies: Result<Vec<RoutineBody<'a>>, Undecoded>,
}

impl<'a> Unit<'a> {
    pub fn new(
        cubin: &'a Cubin,
        section: &'a CodeSection,
        instructions: &'a [Instruction],
        elsewhere: Elsewhere,
    ) -> Self {
        let mut unit = Self {
            cubin,
            section,
            instructions,
            destinations: callees::destinations(section, instructions, &cubin.links),
            routines: section.routine_indexes(cubin.arch).collect(),
            bodies: Ok(Vec::new()),
        };
        unit.bodies =
            flow_graphs(cubin, section, instructions).map(|graphs| unit.bodies_of(graphs, elsewhere));
        unit
    }

    /// The routine that holds an instruction of the section, and the instruction's index in it.
    pub fn routine_and_index(&self, index: usize) -> (usize, usize) {
        let routine = self.routines.partition_point(|routine| routine.end <= index);
        (routine, index - self.routines[routine].start)
    }

    fn bodies_of(&self, graphs: Vec<FlowGraph>, elsewhere: Elsewhere) -> Vec<RoutineBody<'a>> {
        let mut bodies = Vec::with_capacity(graphs.len());
        for (graph, indexes) in graphs.into_iter().zip(&self.routines) {
            let instructions = &self.instructions[indexes.clone()];
            let is_kernel = bodies.is_empty() && self.section.kind == FunctionKind::Kernel;
            let saves = if is_kernel { Saves::default() } else { Saves::find(instructions) };
            bodies.push(RoutineBody { instructions, graph, calls: Vec::new(), saves, is_kernel });
        }
        for destination in &self.destinations {
            let (routine, _) = self.routine_and_index(destination.index);
            bodies[routine].calls.push(self.call_site(destination, elsewhere));
        }
        bodies
    }

    fn call_site(&self, destination: &CallDestination, elsewhere: Elsewhere) -> CallEdge {
        let (_, index) = self.routine_and_index(destination.index);
        let mut site =
            CallEdge { index, is_certain: destination.is_certain, targets: Vec::new(), outside: None };
        // Before linking, a pointer may lead to a function of another object.
        let mut lacks_a_body =
            destination.targets.is_empty() || destination.through_pointer && !self.cubin.linked;
        for &target in &destination.targets {
            match target {
                Reached::Copied(0) if self.section.kind == FunctionKind::Kernel => lacks_a_body = true,
                Reached::Copied(routine) => site.targets.push(routine),
                Reached::Named(symbol) => match elsewhere(symbol) {
                    Some(summary) => site.outside.get_or_insert_default().merge(summary),
                    None => lacks_a_body = true,
                },
            }
        }
        if lacks_a_body {
            let symbol = match destination.targets[..] {
                [Reached::Named(symbol)] => Some(symbol),
                _ => None,
            };
            let arguments =
                abi::arguments(symbol, &self.instructions[destination.index - index..destination.index]);
            site.outside.get_or_insert_default().merge(&RoutineSummary::by_convention(arguments));
        }
        site
    }
}

/// The flow graph of each routine, or why the section has none.
pub(super) fn flow_graphs(
    cubin: &Cubin,
    section: &CodeSection,
    instructions: &[Instruction],
) -> Result<Vec<FlowGraph>, Undecoded> {
    if Decoder::for_arch(cubin.arch).is_none() {
        return Err(Undecoded::Architecture(cubin.arch));
    }
    if let Some(index) = instructions.iter().position(Instruction::is_unknown) {
        return Err(Undecoded::Word { offset: cubin.arch.instruction_offset(index) });
    }
    let routine_starts: Vec<u32> = section.routine_starts().collect();
    let mut graphs = Vec::with_capacity(routine_starts.len());
    for (&start, indexes) in routine_starts.iter().zip(section.routine_indexes(cubin.arch)) {
        let layout = Layout { start, routine_starts: &routine_starts, jump_tables: &section.jump_tables };
        match FlowGraph::new(&instructions[indexes], layout) {
            Ok(graph) => graphs.push(graph),
            Err(UnknownDestination(offset)) => return Err(Undecoded::Destination { offset }),
        }
    }
    Ok(graphs)
}
