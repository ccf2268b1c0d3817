//! Analyses code sections that may call each other: one kernel, or all sections of an `-rdc` cubin.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::callees::{self, Destination, Target};
use super::flow::{FlowGraph, Layout, UnknownDestination};
use super::liveness::{self, Body, CallSite, Callers, Solution};
use super::saves::Saves;
use super::{abi, findings};
use crate::cubin::{CodeSection, Cubin};
use crate::model::{Call, FunctionKind, Instruction, Liveness, LocalAccess, Undecoded};
use crate::sass::Decoder;

/// What the analyses found in one section.
pub struct Analysed {
    pub instructions: Vec<Instruction>,
    pub liveness: Result<Liveness, Undecoded>,
    pub calls: Vec<Call>,
    pub traffic: Vec<LocalAccess>,
}

/// `spike` is the rise above the held registers from which a call is a spike.
pub fn analyse(cubin: &Cubin, sections: &[&CodeSection], spike: u16) -> Vec<Analysed> {
    let code: Vec<Vec<Instruction>> = sections.par_iter().map(|section| decode(cubin, section)).collect();
    let (unit, solutions) = Unit::solve(cubin, sections, &code, spike);
    let found: Vec<_> =
        unit.parts.par_iter().zip(solutions).map(|(part, own)| findings::of(&unit, part, own)).collect();
    drop(unit);
    let analysed =
        |(instructions, (liveness, calls, traffic))| Analysed { instructions, liveness, calls, traffic };
    code.into_iter().zip(found).map(analysed).collect()
}

pub fn decode(cubin: &Cubin, section: &CodeSection) -> Vec<Instruction> {
    match Decoder::for_arch(cubin.arch) {
        Some(decoder) => decoder.decode_all(section.words()),
        None => vec![Instruction::UNKNOWN; cubin.arch.instructions_before(section.code.len() as u32)],
    }
}

pub(super) struct Unit<'a> {
    pub cubin: &'a Cubin<'a>,
    pub parts: Vec<Part<'a>>,
    /// The routines of all decoded parts.
    pub bodies: Vec<Body<'a>>,
    pub callers: Vec<Callers>,
    pub is_recursive: Vec<bool>,
    pub spike: u16,
    by_symbol: FxHashMap<&'a str, usize>,
}

/// One section of a unit.
pub(super) struct Part<'a> {
    pub section: &'a CodeSection<'a>,
    pub instructions: &'a [Instruction],
    pub destinations: Vec<Destination<'a>>,
    /// The instructions of each routine.
    pub routines: Vec<Range<usize>>,
    /// Where its routines start among the unit's bodies.
    pub first_body: Result<usize, Undecoded>,
}

impl<'a> Unit<'a> {
    /// Also returns the solutions of each part's routines.
    fn solve(
        cubin: &'a Cubin<'a>,
        sections: &[&'a CodeSection<'a>],
        code: &'a [Vec<Instruction>],
        spike: u16,
    ) -> (Self, Vec<Vec<Solution>>) {
        let read = |(section, code): (&&'a CodeSection, &'a Vec<_>)| Part::read(cubin, section, code);
        let (mut parts, shapes): (Vec<Part>, Vec<Vec<Body>>) =
            sections.par_iter().zip(code).map(read).unzip();
        let mut bodies = Vec::new();
        for (part, shapes) in parts.iter_mut().zip(shapes) {
            part.first_body = part.first_body.map(|_| bodies.len());
            bodies.extend(shapes);
        }
        let by_symbol = parts.iter().enumerate().map(|(index, part)| (part.section.symbol, index)).collect();
        let mut unit =
            Self { cubin, parts, bodies, callers: Vec::new(), is_recursive: Vec::new(), spike, by_symbol };
        unit.link_calls();

        let solutions = liveness::solve(&unit.bodies);
        unit.callers = Callers::of_all(&unit.bodies, &solutions);
        unit.is_recursive = liveness::recursive(&unit.bodies);
        let mut solutions = solutions.into_iter();
        let count = |part: &Part| part.first_body.map_or(0, |_| part.routines.len());
        let by_part = unit.parts.iter().map(|part| solutions.by_ref().take(count(part)).collect()).collect();
        (unit, by_part)
    }

    fn link_calls(&mut self) {
        for part in &self.parts {
            let Ok(first_body) = part.first_body else { continue };
            for destination in &part.destinations {
                let routine = part.routines.partition_point(|routine| routine.end <= destination.index);
                let site = self.call_site(part, destination, part.routines[routine].start);
                self.bodies[first_body + routine].calls.push(site);
            }
        }
    }

    fn call_site(&self, part: &Part, destination: &Destination, routine_start: usize) -> CallSite {
        let targets: Vec<usize> =
            destination.targets.iter().filter_map(|&target| self.body_of(part, target)).collect();
        let may_be_elsewhere = destination.through_pointer && !self.cubin.linked;
        let has_all_bodies =
            !targets.is_empty() && targets.len() == destination.targets.len() && !may_be_elsewhere;
        let symbol = match destination.targets[..] {
            [Target::Named(symbol)] => Some(symbol),
            _ => None,
        };
        let arguments = || abi::arguments(symbol, &part.instructions[routine_start..destination.index]);
        CallSite {
            index: destination.index - routine_start,
            is_certain: destination.is_certain,
            targets,
            unseen_arguments: (!has_all_bodies).then(arguments),
        }
    }

    pub fn part_named(&self, symbol: &str) -> Option<&Part<'a>> {
        self.by_symbol.get(symbol).map(|&part| &self.parts[part])
    }

    /// A kernel is never called, though a launch from device code takes its address.
    pub fn body_of(&self, caller: &Part, target: Target) -> Option<usize> {
        let body = match target {
            Target::Copied(routine) => caller.first_body.ok()? + routine,
            Target::Named(symbol) => self.part_named(symbol)?.first_body.ok()?,
        };
        (!self.bodies[body].is_kernel).then_some(body)
    }
}

impl<'a> Part<'a> {
    /// Also returns its routines, still without their calls.
    fn read(
        cubin: &'a Cubin,
        section: &'a CodeSection,
        instructions: &'a [Instruction],
    ) -> (Self, Vec<Body<'a>>) {
        let routines = section.routine_indexes(cubin.arch).collect();
        let destinations = callees::destinations(section, instructions, &cubin.links);
        let mut part = Self { section, instructions, destinations, routines, first_body: Ok(0) };
        let bodies =
            part.bodies(cubin).inspect_err(|&reason| part.first_body = Err(reason)).unwrap_or_default();
        (part, bodies)
    }

    fn bodies(&self, cubin: &Cubin) -> Result<Vec<Body<'a>>, Undecoded> {
        Decoder::for_arch(cubin.arch).ok_or(Undecoded::Architecture(cubin.arch))?;
        if let Some(index) = self.instructions.iter().position(Instruction::is_unknown) {
            return Err(Undecoded::Word { offset: cubin.arch.instruction_offset(index) });
        }
        let routine_starts: Vec<u32> = self.section.routine_starts().collect();
        let body = |(routine, indexes): (usize, &Range<usize>)| {
            let instructions = &self.instructions[indexes.clone()];
            let (start, jump_tables) = (routine_starts[routine], &self.section.jump_tables);
            let graph =
                FlowGraph::new(instructions, Layout { start, routine_starts: &routine_starts, jump_tables });
            let graph = graph.map_err(|UnknownDestination(offset)| Undecoded::Destination { offset })?;
            let is_kernel = routine == 0 && self.section.kind == FunctionKind::Kernel;
            let saves = if is_kernel { Saves::default() } else { Saves::find(instructions) };
            Ok(Body { instructions, graph, calls: Vec::new(), saves, is_kernel })
        };
        self.routines.iter().enumerate().map(body).collect()
    }
}
