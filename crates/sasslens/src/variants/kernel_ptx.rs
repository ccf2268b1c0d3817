//! Finds the PTX of a kernel, the functions that it reaches, and the operations in them that make calls.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Operation, Skipped};
use crate::cubin::{Cubin, PtxLines};
use crate::error::Malformed;
use crate::model::{CubinId, FrameId, Module, SassFunction};
use crate::ptx::{self, Item, Ptx, PtxFunction};

/// Kernels come in the order of their cubins, so a few recent ones are enough to parse each once.
const CACHED_MODULES: usize = 16;

/// Identifies a [`PtxSite`] of one kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SiteId {
    /// Where its function's body starts in the PTX.
    body: usize,
    statement: usize,
}

/// One division, reciprocal or square root in the PTX. An inlined or unrolled source line has several.
#[derive(Clone, Debug)]
pub struct PtxSite {
    pub id: SiteId,
    pub operation: Operation,
    /// Its innermost frame in the shipped kernel. `None` without line information, or if it left no code.
    pub frame: Option<FrameId>,
    /// The instructions of the shipped kernel that call its slow path.
    pub calls: Vec<usize>,
}

impl SiteId {
    pub(super) fn new(function: &PtxFunction, statement: usize) -> Self {
        Self { body: function.body.start, statement }
    }
}

/// The PTX that one cubin was made from.
struct ModulePtx {
    units: Vec<Ptx>,
    /// Empty if the PTX is not the cubin's own copy.
    lines: PtxLines,
    /// The ELF index of each function's section.
    sections: FxHashMap<String, usize>,
    is_relocatable: bool,
}

#[derive(Default)]
pub(super) struct PtxCache(Mutex<VecDeque<(CubinId, Arc<ModulePtx>)>>);

impl PtxCache {
    fn get(&self, module: &Module) -> Result<Arc<ModulePtx>, Malformed> {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = recent.iter().find(|(id, _)| *id == module.id) {
            return Ok(known.clone());
        }
        let read = Arc::new(ModulePtx::read(module)?);
        recent.push_front((module.id, read.clone()));
        recent.truncate(CACHED_MODULES);
        Ok(read)
    }
}

impl ModulePtx {
    fn read(module: &Module) -> Result<Self, Malformed> {
        let cubin = Cubin::parse(&module.bytes)?;
        let mut units = cubin.ptx()?;
        if units.is_empty()
            && let Some(text) = &*module.fatbin_ptx
        {
            units.push(Ptx::from_stored(text.as_bytes())?);
        }
        Ok(Self {
            units,
            lines: cubin.ptx_lines()?,
            sections: cubin.sections.iter().map(|section| (section.symbol.into(), section.index)).collect(),
            is_relocatable: cubin.has_relocatable_ptx(),
        })
    }
}

pub(super) struct KernelPtx {
    module: Arc<ModulePtx>,
    unit: usize,
    /// The symbols of the kernel and then of every function of its unit that it calls or names.
    reachable: Vec<String>,
    /// Everything that those call by name, `vprintf` included.
    pub callees: BTreeSet<String>,
    pub sites: Vec<PtxSite>,
    /// Whether it was compiled with `-rdc`.
    pub is_relocatable: bool,
    pub uses_dynamic_shared_memory: bool,
}

impl KernelPtx {
    pub fn find(function: &SassFunction, cache: &PtxCache) -> Result<Self, Skipped> {
        if function.module.bytes.is_empty() {
            return Err(Skipped::NoCode);
        }
        let (module, symbol) = (cache.get(&function.module)?, &function.name.symbol);
        let section = module.sections.get(symbol).copied().unwrap_or(0);
        let defines =
            |&unit: &usize| module.units.get(unit).is_some_and(|ptx| ptx.function(symbol).is_some());
        let mut units = module.lines.unit_of(section).into_iter().chain(0..module.units.len());
        let unit = units.find(defines).ok_or(Skipped::NoPtx)?;
        if module.units[unit].is_debug {
            return Err(Skipped::DebugBuild);
        }
        let mut kernel = Self {
            module: module.clone(),
            unit,
            reachable: vec![symbol.clone()],
            callees: BTreeSet::new(),
            sites: Vec::new(),
            is_relocatable: module.is_relocatable,
            uses_dynamic_shared_memory: false,
        };
        kernel.walk(
            &module.units[unit],
            function,
            &instructions_by_line(function, &module.lines, section),
        )?;
        Ok(kernel)
    }

    pub fn ptx(&self) -> &Ptx {
        &self.module.units[self.unit]
    }

    pub fn entry(&self) -> &PtxFunction {
        self.reachable().next().expect("the unit was chosen because it defines the kernel")
    }

    pub fn reachable(&self) -> impl Iterator<Item = &PtxFunction> {
        self.reachable.iter().filter_map(|symbol| self.ptx().function(symbol))
    }

    fn walk(
        &mut self,
        ptx: &Ptx,
        shipped: &SassFunction,
        by_line: &FxHashMap<u32, Vec<usize>>,
    ) -> Result<(), Malformed> {
        let dynamic_shared =
            declarations(ptx).filter(|text| has_word(text, ".extern") && has_word(text, ".shared"));
        let dynamic_shared: FxHashSet<&str> = dynamic_shared.filter_map(declared_name).collect();
        let mut seen: FxHashSet<String> = self.reachable.iter().cloned().collect();
        let mut next = 0;
        while let Some(function) = self.reachable.get(next).and_then(|symbol| ptx.function(symbol)) {
            next += 1;
            for (position, statement) in ptx.body(function)?.iter().enumerate() {
                let Some(instruction) = statement.instruction() else { continue };
                self.callees.extend(instruction.callee().map(str::to_owned));
                for word in instruction.operands.iter().flat_map(|operand| ptx::words(operand)) {
                    self.uses_dynamic_shared_memory |= dynamic_shared.contains(word);
                    if ptx.function(word).is_some() && seen.insert(word.to_owned()) {
                        self.reachable.push(word.to_owned());
                    }
                }
                if let Some(operation) = Operation::of_opcode(instruction.opcode) {
                    let instructions = by_line.get(&statement.line).map_or(&[][..], Vec::as_slice);
                    self.sites.push(site(SiteId::new(function, position), operation, shipped, instructions));
                }
            }
        }
        Ok(())
    }

    /// The other units that define what the kernel's unit declares `.extern`, and so on.
    pub fn needed_units(&self) -> Vec<&Ptx> {
        let units = &self.module.units;
        let mut defined_in = FxHashMap::default();
        for (unit, ptx) in units.iter().enumerate() {
            let variables =
                declarations(ptx).filter(|text| !has_word(text, ".extern")).filter_map(declared_name);
            for name in ptx.functions.iter().map(|function| &*function.symbol).chain(variables) {
                defined_in.entry(name).or_insert(unit);
            }
        }
        let (mut needed, mut pending) = (BTreeSet::from([self.unit]), vec![self.unit]);
        while let Some(unit) = pending.pop() {
            let external = declarations(&units[unit]).filter(|text| has_word(text, ".extern"));
            for &other in external.flat_map(ptx::words).filter_map(|name| defined_in.get(name)) {
                if needed.insert(other) {
                    pending.push(other);
                }
            }
        }
        needed.into_iter().filter(|&unit| unit != self.unit).map(|unit| &units[unit]).collect()
    }
}

fn site(id: SiteId, operation: Operation, shipped: &SassFunction, instructions: &[usize]) -> PtxSite {
    let calls: Vec<usize> =
        instructions.iter().copied().filter(|&index| shipped.call_at(index).is_some()).collect();
    let frame = calls.first().or(instructions.last()).and_then(|&index| shipped.frames.innermost_at(index));
    PtxSite { id, operation, frame, calls }
}

/// The instructions that each PTX line became. Compiler helpers have no frames, and belong to no line.
fn instructions_by_line(
    function: &SassFunction,
    lines: &PtxLines,
    section: usize,
) -> FxHashMap<u32, Vec<usize>> {
    let mut by_line = FxHashMap::<u32, Vec<usize>>::default();
    for index in function.code().filter(|&index| function.frames.innermost_at(index).is_some()) {
        if let Some(line) = lines.line_at(section, function.offset(index)) {
            by_line.entry(line).or_default().push(index);
        }
    }
    by_line
}

/// The variables and prototypes of a module.
pub(super) fn declarations(ptx: &Ptx) -> impl Iterator<Item = &str> {
    ptx.items.iter().filter_map(|item| match item {
        Item::Other(bytes) => Some(&ptx.text()[bytes.clone()]),
        _ => None,
    })
}

pub(super) fn has_word(declaration: &str, directive: &str) -> bool {
    declaration.split_whitespace().take_while(|&word| word != "=").any(|word| word == directive)
}

/// The name in a variable's declaration, such as `p` in `.param .align 8 .b8 p[16];`.
pub(super) fn declared_name(declaration: &str) -> Option<&str> {
    ptx::words(declaration).find(|word| !word.starts_with(|first: char| first.is_ascii_digit()))
}
