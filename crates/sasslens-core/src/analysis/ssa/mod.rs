//! Builds the def-use [`Chains`] of a routine.
//!
//! One pass visits the blocks in reverse postorder, carrying the value of each register. A block gets a phi for a
//! live register if its predecessors disagree on it or, at a loop header, if the loop writes it. A move hands its
//! source's value on. Phis that turn out to join a value only with itself are then replaced by that value. All of it
//! takes time in proportion to the instructions, times the depth of loops.

mod finish;
mod loops;
mod slots;

use std::ops::Range;

use loops::LoopNest;
use slots::{Slots, Spill};

use super::flow::FlowGraph;
use crate::model::{
    CallSite, Chains, Def, DefId, Direction, Instruction, LocalAccess, LocalAccessKind, LoopId,
    MemoryOperation, Operand, RegisterFile, RegisterSet, Role, Use,
};

/// One routine. The slices are those of its whole section.
#[derive(Clone, Copy)]
pub struct RoutineCode<'a> {
    pub instructions: &'a [Instruction],
    pub indexes: &'a Range<usize>,
    pub graph: &'a FlowGraph,
    pub calls: &'a [CallSite],
    /// Spills are followed only if they are listed here.
    pub local_accesses: &'a [LocalAccess],
    /// At each instruction. Without it, dead registers get phis too.
    pub live: Option<&'a [RegisterSet]>,
}

/// The value in each general register, then in each uniform one, then in each spill slot.
type SsaState = Vec<DefId>;
const FIRST_UNIFORM: usize = 256;
const FIRST_SLOT: usize = FIRST_UNIFORM + 80;
/// RZ, which stands for the register of a zero that is stored straight into a slot.
const ZERO_REGISTER: u8 = 255;

pub fn build(code: RoutineCode) -> Chains {
    let nest = LoopNest::new(&code);
    let mut builder = ChainBuilder {
        code,
        nest,
        defs: vec![Def::Undefined],
        inputs: Vec::new(),
        reads: Vec::new(),
        contents: Vec::new(),
        header_phis: Vec::new(),
        exits: vec![SsaState::new(); code.graph.blocks.len()],
        slots: Slots::new(&code),
    };
    for &block in code.graph.postorder.iter().rev() {
        let mut state = builder.enter(block);
        for index in code.indexes_of(block) {
            builder.run(index, &mut state);
        }
        builder.exits[block] = state;
    }
    builder.close_loops();
    log::trace!("{} defs in instructions {:?}", builder.defs.len(), code.indexes);
    builder.finish()
}

impl RoutineCode<'_> {
    fn indexes_of(&self, block: usize) -> Range<usize> {
        let own = &self.graph.blocks[block].instructions;
        self.indexes.start + own.start..self.indexes.start + own.end
    }

    /// The arguments and the results of a call. Both are empty for any other instruction.
    fn passed_at(&self, index: usize) -> (RegisterSet, RegisterSet) {
        let call = self.calls.binary_search_by_key(&index, |call| call.index).ok();
        let pressure = call.and_then(|call| self.calls[call].pressure);
        pressure.map_or_else(Default::default, |pressure| (pressure.arguments, pressure.results))
    }

    fn local_access_at(&self, index: usize) -> Option<&LocalAccess> {
        let position = self.local_accesses.binary_search_by_key(&index, |access| access.index).ok()?;
        Some(&self.local_accesses[position])
    }

    fn is_live(&self, index: usize, place: usize) -> bool {
        place >= FIRST_UNIFORM || self.live.is_none_or(|live| live[index].contains(place as u8))
    }
}

struct ChainBuilder<'a> {
    code: RoutineCode<'a>,
    nest: LoopNest,
    defs: Vec<Def>,
    /// Each phi with each of its inputs.
    inputs: Vec<(DefId, DefId)>,
    reads: Vec<Use>,
    /// A general register, and the instruction from which it holds a value.
    contents: Vec<(u8, u32, DefId)>,
    /// A phi, its block and its place. It still lacks the values that come round the loop.
    header_phis: Vec<(DefId, usize, usize)>,
    /// By block. Empty until it is visited.
    exits: Vec<SsaState>,
    slots: Slots,
}

impl ChainBuilder<'_> {
    fn define(&mut self, def: Def) -> DefId {
        self.defs.push(def);
        DefId(self.defs.len() as u32 - 1)
    }

    fn phi(&mut self, index: usize, round: Option<LoopId>, inputs: &[DefId]) -> DefId {
        let phi = self.define(Def::Phi { index, round });
        self.inputs.extend(inputs.iter().map(|&input| (phi, input)));
        phi
    }

    /// The state at the start of a block.
    fn enter(&mut self, block: usize) -> SsaState {
        let start = self.code.indexes_of(block).start;
        let predecessors = self.code.graph.predecessors(block);
        let visited: Vec<usize> =
            predecessors.iter().copied().filter(|&each| !self.exits[each].is_empty()).collect();
        let round = self.nest.headed_by(block);
        let mut state = vec![DefId::UNDEFINED; FIRST_SLOT + self.slots.count()];
        let mut incoming = Vec::new();
        for (place, value) in state.iter_mut().enumerate() {
            if !self.code.is_live(start, place) {
                continue;
            }
            incoming.clear();
            if block == 0 && place < FIRST_UNIFORM {
                incoming.push(self.define(Def::LiveIn { register: place as u8 }));
            }
            incoming.extend(visited.iter().map(|&each| self.exits[each][place]));
            incoming.retain(|&each| each != DefId::UNDEFINED);
            incoming.dedup();
            if round.is_some_and(|round| self.nest.writes(round, place)) {
                *value = self.phi(start, round, &incoming);
                self.header_phis.push((*value, block, place));
            } else if incoming.len() > 1 {
                *value = self.phi(start, None, &incoming);
            } else if let Some(&only) = incoming.first() {
                *value = only;
            }
            // Contents are looked up in address order, so a value that stays from the block before needs no record.
            let before = block.checked_sub(1).and_then(|before| self.exits[before].get(place));
            if before != Some(value) {
                self.hold(place, start, *value);
            }
        }
        state
    }

    fn hold(&mut self, place: usize, index: usize, value: DefId) {
        if place < FIRST_UNIFORM {
            self.contents.push((place as u8, index as u32, value));
        }
    }

    fn run(&mut self, index: usize, state: &mut SsaState) {
        let instruction = &self.code.instructions[index];
        if instruction.guard.is_some_and(|guard| guard.is_never()) {
            return;
        }
        let (arguments, results) = self.code.passed_at(index);
        let first_read = self.reads.len();
        let spill = Spill::at(&self.code, index);
        let operands = instruction.operands();
        self.read_sources(index, &operands, spill.is_some(), state);
        for register in arguments.iter() {
            let def = state[usize::from(register)];
            self.reads.push(Use { def, index, register, source: None, part: 0, width: 1, is_move: false });
        }

        if let Some(spill) = spill.as_ref().filter(|spill| spill.access.operation == MemoryOperation::Store) {
            for word in 0..spill.words() {
                let stored = self.reads[first_read..].iter().find(|read| read.is_move && read.part == word);
                if let Some(place) = self.slots.place(spill, word) {
                    self.write(index, place, stored.map(|read| read.def), state);
                }
            }
        }
        for operand in value_operands(&operands, Direction::Write) {
            for (part, place) in places(operand) {
                let moved = match &spill {
                    Some(reload) => self.slots.place(reload, part).map(|slot| state[slot]),
                    None => {
                        let source = self.reads.get(first_read + usize::from(part));
                        source.filter(|source| source.is_move).map(|source| source.def)
                    }
                };
                self.write(index, place, moved, state);
            }
        }
        for register in results.iter() {
            self.write(index, register.into(), None, state);
        }
    }

    fn read_sources(&mut self, index: usize, operands: &[Operand], is_spill: bool, state: &SsaState) {
        let role = self.code.instructions[index].role();
        let is_copy =
            role == Role::Copy && operands.iter().all(|operand| operand.file != RegisterFile::Uniform);
        let is_save =
            self.code.local_access_at(index).is_some_and(|each| each.class == LocalAccessKind::CalleeSave);
        let has_address = matches!(role, Role::Memory(access) if access.address.is_some());
        for (source, operand) in value_operands(operands, Direction::Read).enumerate() {
            let is_data = operand.file == RegisterFile::General && (source > 0 || !has_address);
            for (part, place) in places(operand) {
                let (def, register) = (state[place], operand.first + part);
                let is_move = is_copy || is_data && (is_spill || is_save);
                let source = Some(source as u8);
                self.reads.push(Use { def, index, register, source, part, width: operand.count, is_move });
            }
        }
    }

    fn write(&mut self, index: usize, place: usize, moved: Option<DefId>, state: &mut SsaState) {
        let register = if place < FIRST_SLOT { (place % FIRST_UNIFORM) as u8 } else { ZERO_REGISTER };
        let written =
            Def::Write { index, register, is_uniform: (FIRST_UNIFORM..FIRST_SLOT).contains(&place) };
        let mut value =
            moved.filter(|&moved| moved != DefId::UNDEFINED).unwrap_or_else(|| self.define(written));
        let may_keep_old = self.code.instructions[index].guard.is_some()
            && state[place] != DefId::UNDEFINED
            && self.code.is_live(index.saturating_sub(1), place);
        if may_keep_old && state[place] != value {
            value = self.phi(index, None, &[value, state[place]]);
        }
        state[place] = value;
        self.hold(place, index, value);
    }

    /// Gives the phis of loop headers the values that come back to them.
    fn close_loops(&mut self) {
        let graph = self.code.graph;
        for &(phi, header, place) in &self.header_phis {
            for &latch in graph.predecessors(header) {
                if graph.blocks[latch].rank <= graph.blocks[header].rank {
                    self.inputs.push((phi, self.exits[latch][place]));
                }
            }
        }
    }
}

/// An instruction's general and uniform operands.
fn value_operands(operands: &[Operand], direction: Direction) -> impl Iterator<Item = Operand> {
    operands.iter().copied().filter(move |operand| {
        operand.access == direction && matches!(operand.file, RegisterFile::General | RegisterFile::Uniform)
    })
}

/// Each register of an operand: its position there, and its place in a [`SsaState`].
fn places(operand: Operand) -> impl Iterator<Item = (u8, usize)> {
    let first =
        usize::from(operand.first) + if operand.file == RegisterFile::Uniform { FIRST_UNIFORM } else { 0 };
    (0..operand.count).zip(first..FIRST_SLOT)
}
