//! One cubin that has been read and parsed, with what its functions share.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::context::SessionContext;
use super::filter::Heading;
use super::frames::Lines;
use super::recordings::{Charges, Recordings};
use crate::analysis::nvdisasm_count::{highest_register, nvdisasm_count};
use crate::analysis::{self, Linkage};
use crate::container::StoredCubin;
use crate::cubin::{CodeSection, Cubin, kernel_parameters};
use crate::diagnostic::Problem;
use crate::error::Malformed;
use crate::model::{CubinId, Flow, FunctionId, Lazy, Module, Name, Routine, lazy};

self_cell::self_cell! {
    struct Parsed {
        owner: Bytes,
        #[covariant]
        dependent: Cubin,
    }
}

pub(super) struct Opened {
    pub module: Arc<Module>,
    pub context: Arc<SessionContext>,
    /// By section.
    pub headings: Vec<Heading>,
    parsed: Parsed,
    lines: OnceLock<Lines>,
    highest_register: OnceLock<u8>,
    links: OnceLock<(Linkage, Charges)>,
}

impl Opened {
    pub fn new(stored: &StoredCubin, context: Arc<SessionContext>) -> Result<Self, Malformed> {
        let bytes = stored.unpack()?;
        let parsed = Parsed::try_new(bytes.clone(), |bytes| Cubin::parse(bytes))?;
        let cubin = parsed.borrow_dependent();
        let arch = match stored.arch {
            Some(entry) if entry.number == cubin.arch.number => entry.max(cubin.arch),
            _ => cubin.arch,
        };
        let ptx = stored.ptx.clone();
        let module = Module {
            id: CubinId::of(&bytes),
            origin: stored.origin.to_string(),
            arch,
            linked: cubin.linked,
            toolchain: cubin.toolchain.clone(),
            triton: stored.triton,
            // These only add detail, so a cubin in which they are damaged goes without.
            ptx_lines: from_bytes(&bytes, |bytes| Cubin::parse(bytes)?.ptx_line_of_each_instruction()),
            parameters: from_bytes(&bytes, kernel_parameters),
            ptx_widths: from_bytes(&bytes, |bytes| Cubin::parse(bytes)?.ptx_widths()),
            bytes,
            fatbin_ptx: lazy(move || {
                Some(String::from_utf8_lossy(&ptx?.unpack().ok()?).trim_end_matches('\0').into())
            }),
        };
        let (headings, lines, highest_register, links) = Default::default();
        let mut opened =
            Self { module: Arc::new(module), context, headings, parsed, lines, highest_register, links };
        opened.headings = opened.read_headings(&stored.origin);
        Ok(opened)
    }

    pub fn cubin(&self) -> &Cubin<'_> {
        self.parsed.borrow_dependent()
    }

    fn read_headings(&self, origin: &Arc<str>) -> Vec<Heading> {
        let sections = self.cubin().sections.par_iter().enumerate();
        let mut headings: Vec<Heading> =
            sections.map(|(position, section)| self.heading(position, section, origin)).collect();

        let mut namesakes = FxHashMap::<&str, usize>::default();
        for heading in &headings {
            *namesakes.entry(&heading.label).or_default() += 1;
        }
        let is_overload: Vec<bool> = headings.iter().map(|heading| namesakes[&*heading.label] > 1).collect();
        for (heading, is_overload) in headings.iter_mut().zip(is_overload) {
            if is_overload {
                heading.label.push_str(&heading.name.parameters);
            }
        }
        headings
    }

    fn heading(&self, position: usize, section: &CodeSection, origin: &Arc<str>) -> Heading {
        let name = self.context.names.of(section.symbol);
        let (mut label, mut launched_lambda) = (name.qualified.clone(), None);
        if label.contains("{lambda") && self.cubin().has_lines() {
            for placed in self.lines().lambdas(section, self.cubin().arch, &self.routines(section, &name)) {
                let Some(lambda) = placed.lambda.as_ref().filter(|lambda| label.contains(&lambda.closure))
                else {
                    continue;
                };
                label = label.replace(&lambda.closure, &placed.short);
                launched_lambda.get_or_insert(placed.clone());
            }
        }
        Heading {
            id: FunctionId { cubin: self.module.id, section: position as u32 },
            name,
            label,
            kind: section.kind,
            arch: self.module.arch,
            origin: origin.clone(),
            triton: self.module.triton,
            registers: section.resources.registers,
            launched_lambda,
        }
    }

    pub fn routines(&self, section: &CodeSection, name: &Arc<Name>) -> Vec<Routine> {
        let mut routines = Vec::with_capacity(section.routines.len());
        for (routine, instructions) in section.routines.iter().zip(section.routine_indexes(self.cubin().arch))
        {
            let name =
                if routines.is_empty() { name.clone() } else { self.context.names.of(routine.function()) };
            routines.push(Routine { name, instructions });
        }
        routines
    }

    pub fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| {
            let table = self.cubin().line_table().unwrap_or_else(|fault| {
                let subject = format!("{}'s line table", self.module.origin);
                self.context.diagnostics.add(Problem::Malformed(fault), &subject);
                Default::default()
            });
            Lines::new(table, self.context.clone())
        })
    }

    /// What the sections know of each other, and the samples that they are charged with for each other.
    pub fn links(&self, recordings: &Recordings) -> &(Linkage, Charges) {
        if let Some(links) = self.links.get() {
            return links;
        }
        // This runs on rayon, so it must stay outside the lock, which a job stolen meanwhile could need.
        let linkage = Linkage::of(self.cubin());
        let charges = recordings.charges(self.module.id, self.cubin(), &linkage);
        self.links.get_or_init(|| (linkage, charges))
    }

    pub fn nvdisasm_counts(&self, position: usize) -> Vec<u16> {
        let cubin = self.cubin();
        let highest_in = |section| highest_register(section, &analysis::decode(cubin, section));
        let instructions = analysis::decode(cubin, &cubin.sections[position]);
        let mut highest = 0;
        if instructions.iter().any(|each| matches!(each.flow, Flow::Call { .. } | Flow::Return { .. })) {
            highest = *self
                .highest_register
                .get_or_init(|| cubin.sections.iter().map(highest_in).max().unwrap_or(0));
        }
        nvdisasm_count(&cubin.sections[position], &instructions, highest)
    }
}

fn from_bytes<T: Default + 'static>(bytes: &Bytes, read: fn(&[u8]) -> Result<T, Malformed>) -> Lazy<T> {
    let bytes = bytes.clone();
    lazy(move || read(&bytes).unwrap_or_default())
}
