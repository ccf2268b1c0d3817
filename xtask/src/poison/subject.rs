//! A kernel with the functions that it can call: where it can be patched, and what is dead there.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use sasslens::analysis::flow::FlowGraph;
use sasslens::cubin::{CodeSection, Cubin};
use sasslens::model::{
    CallTarget, Flow, INSTRUCTION_BYTES, Instruction, RegisterFile, RegisterSet, Role, SassFunction,
};

use super::{elf, encode};

/// The hardware keeps the last two registers of each thread for itself.
const RESERVED_REGISTERS: u16 = 2;

pub struct Subject<'a> {
    pub kernel: &'a SassFunction,
    pub sites: Vec<Site<'a>>,
    /// The code of each section, by its ELF index, made safe for detours.
    code: BTreeMap<usize, Vec<u128>>,
}

/// An instruction that can move to a detour.
pub struct Site<'a> {
    pub function: &'a SassFunction,
    pub index: usize,
    /// Just before it runs.
    pub dead: RegisterSet,
    /// Its section, and the first instruction of its basic block.
    pub block: (usize, usize),
    word: u128,
}

impl Site<'_> {
    pub fn instruction(&self) -> &Instruction {
        &self.function.instructions[self.index]
    }

    pub fn routine(&self) -> &str {
        &self.function.routines[self.function.routine_of(self.index)].name.symbol
    }
}

impl<'a> Subject<'a> {
    /// `functions` are all those of one cubin.
    pub fn new(functions: &'a [SassFunction], kernel: &str) -> Result<Self> {
        let found = functions.iter().position(|function| function.label == kernel);
        let position = found.with_context(|| format!("there is no kernel {kernel}"))?;
        let kernel = &functions[position];
        let cubin = Cubin::parse(&kernel.module.bytes)?;
        let slow = slow_mnemonics(functions);

        let mut subject = Self { kernel, sites: Vec::new(), code: BTreeMap::new() };
        for (position, held) in held_by_callers(functions, position) {
            let function = &functions[position];
            let section = cubin.sections.iter().find(|section| section.symbol == function.name.symbol);
            let section = section.context("a function has no section")?;
            let words = section.words().zip(&function.instructions);
            let code: Vec<_> =
                words.map(|((_, word), instruction)| made_safe(word, instruction, &slow)).collect();
            subject.add_sites(function, section, &code, held)?;
            subject.code.insert(section.index, code);
        }
        Ok(subject)
    }

    fn add_sites(
        &mut self,
        function: &'a SassFunction,
        section: &CodeSection,
        code: &[u128],
        held: RegisterSet,
    ) -> Result<()> {
        let liveness =
            function.liveness.as_ref().map_err(|reason| anyhow!("{}: {reason}", function.label))?;
        let registers = function
            .resources
            .registers
            .min(self.kernel.resources.registers)
            .context("a function has no register count")?;
        let usable = RegisterSet::range(0, registers.saturating_sub(RESERVED_REGISTERS) as u8) - held;
        let pinned = pinned(function, section)?;
        for (number, routine) in function.routines.iter().enumerate() {
            let graph = FlowGraph::of_routine(function, number).context("a routine has no flow graph")?;
            for block in graph.blocks.iter().filter(|block| block.rank.is_some()) {
                let first = routine.instructions.start + block.instructions.start;
                for (index, &word) in (first..).zip(&code[first..first + block.instructions.len()]) {
                    let is_pinned = pinned.iter().any(|offsets| offsets.contains(&function.offset(index)));
                    if can_move(&function.instructions[index]) && !is_pinned {
                        let (dead, block) = (usable - liveness.live[index], (section.index, first));
                        self.sites.push(Site { function, index, dead, block, word });
                    }
                }
            }
        }
        Ok(())
    }

    /// The cubin with each given site replaced by a branch to the end of its section. There the extra
    /// instructions run, then the site's own, then a branch back.
    pub fn with_detours<'s>(
        &self,
        detours: impl Iterator<Item = (&'s Site<'s>, Vec<u128>)>,
    ) -> Result<Vec<u8>> {
        let next_offset = |code: &[u128]| code.len() as u32 * INSTRUCTION_BYTES;
        let mut sections = self.code.clone();
        for (site, extra) in detours {
            let code = sections.get_mut(&site.block.0).context("a site is in another kernel")?;
            let offset = site.function.offset(site.index);
            code[site.index] = encode::branch(offset, next_offset(code));
            code.extend([encode::SETTLE].into_iter().chain(extra).chain([encode::SETTLE]));
            let target = relative_target(site.instruction());
            code.push(target.map_or(site.word, |target| encode::aimed(site.word, next_offset(code), target)));
            code.push(encode::branch(next_offset(code), offset + INSTRUCTION_BYTES));
        }
        let mut cubin = self.kernel.module.bytes.to_vec();
        for (section, mut code) in sections {
            // The processor fetches ahead, so a whole step of padding follows.
            let (step, length) = (elf::GROWTH_STEP / INSTRUCTION_BYTES as usize, self.code[&section].len());
            code.resize(length + (code.len() - length).next_multiple_of(step) + step, encode::SETTLE);
            let bytes: Vec<u8> = code.iter().flat_map(|word| word.to_le_bytes()).collect();
            cubin = elf::replace_code(&cubin, section, &bytes)?;
        }
        Ok(cubin)
    }
}

/// The kernel and the separately compiled functions below it. The live sets of those leave out what their
/// callers hold, which comes with each.
fn held_by_callers(functions: &[SassFunction], kernel: usize) -> BTreeMap<usize, RegisterSet> {
    let mut held = BTreeMap::from([(kernel, RegisterSet::EMPTY)]);
    let mut pending = vec![kernel];
    while let Some(caller) = pending.pop() {
        for call in &functions[caller].calls {
            let across = held[&caller] | call.pressure.map_or(RegisterSet::ALL, |pressure| pressure.held);
            for callee in call.callees.iter().filter(|callee| callee.routine.is_none()) {
                let Some(callee) = functions.iter().position(|each| each.name.symbol == callee.name.symbol)
                else {
                    continue;
                };
                let all = across | held.get(&callee).copied().unwrap_or_default();
                pending.extend((held.insert(callee, all) != Some(all)).then_some(callee));
            }
        }
    }
    held
}

fn has_scoreboard(instruction: &Instruction) -> bool {
    instruction.schedule().scoreboards().next().is_some()
}

/// The opcodes that take no fixed time, as far as the compiler shows it.
fn slow_mnemonics(functions: &[SassFunction]) -> HashSet<&'static str> {
    let all = functions.iter().flat_map(|function| &function.instructions);
    let slow = all.filter(|each| has_scoreboard(each) || matches!(each.role(), Role::Memory(_)));
    slow.map(|each| each.mnemonic()).chain(["LDGSTS"]).collect()
}

/// The compiler gives a slow instruction no scoreboard if it will not overwrite its sources in time. Poison will.
fn made_safe(word: u128, instruction: &Instruction, slow: &HashSet<&str>) -> u128 {
    let reads_late = slow.contains(instruction.mnemonic())
        && instruction.flow == Flow::Next
        && !instruction.reads(RegisterFile::General).is_empty();
    encode::without_reuse(if reads_late && !has_scoreboard(instruction) {
        encode::with_source_scoreboard(word)
    } else {
        word
    })
}

fn relative_target(instruction: &Instruction) -> Option<u32> {
    match instruction.flow {
        Flow::Branch { target, .. } | Flow::Call { target: CallTarget::Local(target), .. } => Some(target),
        _ => None,
    }
}

fn can_move(instruction: &Instruction) -> bool {
    relative_target(instruction).is_some()
        || (instruction.flow == Flow::Next && instruction.role() != Role::ReturnAddress)
}

/// What the driver may patch in place, and the stretches that a warp must run as they are.
fn pinned(function: &SassFunction, section: &CodeSection) -> Result<Vec<Range<u32>>> {
    let relocated = elf::relocated_offsets(&function.module.bytes, section.index)?;
    let relocated = relocated.into_iter().map(|offset| offset as u32 / INSTRUCTION_BYTES * INSTRUCTION_BYTES);
    let named = section.labels.iter().copied().filter(|offset| !section.spills.contains(offset));
    let collective = function.instructions.iter().enumerate().filter_map(|(index, each)| match each.flow {
        Flow::Rendezvous { target } if each.mnemonic() == "WARPSYNC" => Some(function.offset(index)..target),
        _ => None,
    });
    Ok(relocated.chain(named).map(|offset| offset..offset + 1).chain(collective).collect())
}
