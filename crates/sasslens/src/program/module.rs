//! Takes one cubin from its bytes to analysed functions.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::frames::Lines;
use super::notes::Note;
use super::{Detail, Program};
use crate::analysis::nvdisasm_count::{highest_register, nvdisasm_count};
use crate::analysis::occupancy::{self, Launch};
use crate::analysis::{self, Analysed, stalls};
use crate::cubin::{CodeSection, Cubin};
use crate::demangle;
use crate::error::Error;
use crate::model::*;

/// A function that the options select, in a form that is cheap to keep for a whole library.
pub struct Candidate {
    pub label: String,
    pub arch: Arch,
    pub origin: String,
    pub cubin_id: CubinId,
    pub registers: Option<u16>,
    /// Its cubin's position in the program, and its own in that cubin.
    pub(super) cubin: usize,
    pub(super) section: usize,
}

/// A function before it is analysed.
pub(super) struct Heading {
    name: Arc<Name>,
    label: String,
    kind: FunctionKind,
    /// Its position among the cubin's code sections.
    pub section: usize,
    launched_lambda: Option<Arc<Name>>,
}

pub(super) struct Reader<'a> {
    program: &'a Program,
    cubin: &'a Cubin<'a>,
    module: Arc<Module>,
    lines: OnceLock<Lines<'a>>,
    highest_register: OnceLock<u8>,
}

impl<'a> Reader<'a> {
    pub fn new(program: &'a Program, cubin: &'a Cubin<'a>, module: Module) -> Self {
        Self {
            program,
            cubin,
            module: Arc::new(module),
            lines: OnceLock::new(),
            highest_register: OnceLock::new(),
        }
    }

    /// The selected functions, by name.
    pub fn headings(&self) -> Vec<Heading> {
        let sections =
            self.cubin.sections.par_iter().enumerate().filter(|(_, section)| self.has_run(section));
        let mut headings: Vec<Heading> =
            sections.map(|(position, section)| self.heading(position, section)).collect();
        let mut uses = FxHashMap::<String, usize>::default();
        headings.iter().for_each(|heading| *uses.entry(heading.label.clone()).or_default() += 1);
        for overload in headings.iter_mut().filter(|heading| uses[&heading.label] > 1) {
            overload.label.push_str(&overload.name.parameters);
        }
        if let Some(pattern) = &self.program.options.kernels {
            headings.retain(|each| {
                [&each.label, &each.name.qualified, &each.name.symbol]
                    .iter()
                    .any(|name| demangle::is_meant(pattern, name))
            });
        }
        headings.sort_by(|a, b| (a.kind, &a.label, &a.name.symbol).cmp(&(b.kind, &b.label, &b.name.symbol)));
        headings
    }

    pub fn candidates(&self, cubin: usize) -> Vec<Candidate> {
        let candidate = |Heading { label, section, .. }| {
            let registers = self.cubin.sections[section].resources.registers;
            Candidate {
                label,
                arch: self.module.arch,
                origin: self.module.origin.clone(),
                cubin_id: self.module.id,
                registers,
                cubin,
                section,
            }
        };
        self.headings().into_iter().map(candidate).collect()
    }

    fn heading(&self, position: usize, section: &CodeSection) -> Heading {
        let name = self.program.names.of(section.symbol);
        let (mut label, mut launched_lambda) = (name.qualified.clone(), None);
        if label.contains("{lambda") && self.cubin.has_lines() {
            for (closure, lambda) in
                self.lines().frames(section.index, self.cubin.arch, &self.routines(section, &name)).lambdas
            {
                if label.contains(&closure) {
                    label = label.replace(&closure, &lambda.short);
                    launched_lambda.get_or_insert(lambda);
                }
            }
        }

        Heading { name, label, kind: section.kind, section: position, launched_lambda }
    }

    /// A recording's cubins also hold kernels that never ran.
    fn has_run(&self, section: &CodeSection) -> bool {
        self.program.recordings.is_empty() || self.recordings_of(section).next().is_some()
    }

    fn recordings_of(
        &self,
        section: &CodeSection,
    ) -> impl Iterator<Item = (&'a super::Recorded, &'a KernelRecording)> + use<'a> {
        let key = KernelKey { cubin: self.module.id, symbol: section.symbol.into() };
        self.program.recordings.iter().filter_map(move |each| Some((each, each.recording.kernels.get(&key)?)))
    }

    pub fn map<T: Send>(
        &self,
        headings: Vec<Heading>,
        detail: Detail,
        each: &(impl Fn(Function) -> T + Sync),
    ) -> Vec<T> {
        let (sections, spike) = (&self.cubin.sections, self.program.options.spike);
        let finish = |heading, analysed| each(self.function(heading, analysed, detail));
        if headings.is_empty() || sections.iter().all(|section| section.kind == FunctionKind::Kernel) {
            let alone = |heading: Heading| {
                let analysed = analysis::analyse(self.cubin, &[&sections[heading.section]], spike).pop()?;
                Some(finish(heading, analysed))
            };
            return headings.into_par_iter().with_max_len(1).filter_map(alone).collect();
        }
        let together = analysis::analyse(self.cubin, &sections.iter().collect::<Vec<_>>(), spike);
        let mut together: Vec<Option<Analysed>> = together.into_iter().map(Some).collect();
        let selected: Vec<_> =
            headings.into_iter().filter_map(|each| Some((together[each.section].take()?, each))).collect();
        selected
            .into_par_iter()
            .with_max_len(1)
            .map(|(analysed, heading)| finish(heading, analysed))
            .collect()
    }

    fn function(&self, heading: Heading, analysed: Analysed, detail: Detail) -> Function {
        let section = &self.cubin.sections[heading.section];
        let Heading { name, label, kind, launched_lambda, .. } = heading;
        let (module, resources) = (self.module.clone(), section.resources);
        let Analysed { instructions, liveness, calls, traffic } = analysed;
        // Code that never touches local memory has no spill, marked or not.
        let is_plainly_spill_free =
            liveness.is_ok() && traffic.iter().all(|each| each.class != LocalAccessKind::Unknown);
        let is_spill = |offset| {
            traffic.binary_search_by_key(&module.arch.instructions_before(offset), |each| each.index).is_ok()
        };
        let has_all_spills = self.cubin.marks_spills && section.spills.iter().copied().all(is_spill);
        let mut function = Function {
            routines: self.routines(section, &name),
            jump_tables: section.jump_tables.clone(),
            knows_spills: if self.cubin.marks_spills { has_all_spills } else { is_plainly_spill_free },
            occupancy: None,
            nvdisasm_counts: Vec::new(),
            frames: Frames::default(),
            samples: None,
            name,
            label,
            kind,
            module,
            resources,
            instructions,
            liveness,
            calls,
            local_accesses: traffic,
            launched_lambda,
        };
        if detail.frames {
            function.frames = self.lines().frames(section.index, function.arch(), &function.routines).frames;
        }
        if detail.frames && !detail.frames_as_recorded {
            super::repair::move_calls_to_their_lines(&mut function, &self.program.sources);
            if !self.program.options.unfold {
                function.frames = function.frames.folded();
            }
        }
        // Without -rdc the compiler gives the stack of one turn of a recursion.
        if function.calls.iter().any(|call| call.cause == CallCause::Recursion) {
            function.resources.stack = Stack::Unbounded;
        }
        if detail.nvdisasm_counts && function.liveness.is_ok() {
            function.nvdisasm_counts = self.nvdisasm_counts(section, &function);
        }
        function.samples = self.samples(section, &function);
        function.occupancy = self.occupancy(&function);
        self.program.notes.observe(&function, detail);
        function
    }

    fn routines(&self, section: &CodeSection, name: &Arc<Name>) -> Vec<Routine> {
        let names = section.routines.iter().skip(1).map(|routine| self.program.names.of(routine.function()));
        let names = std::iter::once(name.clone()).chain(names);
        names
            .zip(section.routine_indexes(self.cubin.arch))
            .map(|(name, instructions)| Routine { name, instructions })
            .collect()
    }

    fn lines(&self) -> &Lines<'a> {
        self.lines.get_or_init(|| {
            let damaged = |fault: &_| {
                self.program
                    .notes
                    .damage(Error::damaged(format!("{}'s line table", self.module.origin), fault))
            };
            let table = self.cubin.line_table().inspect_err(damaged).unwrap_or_default();
            Lines::new(table, &self.program.options.libraries, &self.program.sources)
        })
    }

    fn nvdisasm_counts(&self, section: &CodeSection, function: &Function) -> Vec<u16> {
        let highest_in = |section| highest_register(section, &analysis::decode(self.cubin, section));
        let highest = || {
            *self
                .highest_register
                .get_or_init(|| self.cubin.sections.iter().map(highest_in).max().unwrap_or(0))
        };
        let needs_highest = function
            .instructions
            .iter()
            .any(|each| matches!(each.flow, Flow::Call { .. } | Flow::Return { .. }));
        nvdisasm_count(section, &function.instructions, if needs_highest { highest() } else { 0 })
    }

    fn samples(&self, section: &CodeSection, function: &Function) -> Option<Samples> {
        let (mut all, mut processes) = (KernelRecording::default(), Vec::new());
        for (recorded, kernel) in self.recordings_of(section) {
            all.merge(kernel);
            let durations = kernel.durations.clone();
            processes.push(ProcessShare {
                process: recorded.process(),
                samples: recorded.has_samples.then(|| kernel.total_samples()),
                durations,
            });
        }
        (!processes.is_empty()).then_some(())?;
        let (samples, stray) = stalls::merge(function, all);
        if stray > 0 {
            self.program.notes.add(Note::StraySamples, &function.label);
        }
        Some(Samples { processes, ..samples })
    }

    fn occupancy(&self, function: &Function) -> Option<Occupancy> {
        (function.kind == FunctionKind::Kernel).then_some(())?;
        let shape = function.samples.as_ref().and_then(|samples| samples.recorded.usual_shape());
        let given = self.program.options.block_size.map(|threads| (threads, BlockSource::Given));
        let block = given.or(shape.map(|shape| (shape.threads_per_block(), BlockSource::Recorded)));
        let launch =
            Launch { block, dynamic_shared_bytes: shape.map_or(0, |shape| shape.dynamic_shared_bytes) };
        occupancy::occupancy(function.arch(), &function.resources, launch)
    }
}
