//! The def-use chains of one routine, in static single assignment (SSA) form.
//!
//! Each write of a register defines a value, and so does each place where different values meet in one register (a
//! phi). A move, or a spill and its reload, defines none: the value only changes its place. Instruction indexes count
//! from the start of the section.

use std::ops::Range;

/// A value of one routine's [`Chains`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DefId(pub(crate) u32);

impl DefId {
    /// What a register holds where it is not live.
    pub const UNDEFINED: Self = Self(0);

    /// Its position in a table with an entry for each def.
    pub fn position(self) -> usize {
        self.0 as usize
    }
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    Undefined,
    /// The general register held it when the routine began.
    LiveIn {
        register: u8,
    },
    /// An instruction wrote it, or the callee of a call did. `register` is general unless `is_uniform`.
    Write {
        index: usize,
        register: u8,
        is_uniform: bool,
    },
    /// Values meet at this instruction: it starts a block, or it is predicated and may leave the old value.
    /// `round` is the loop whose header it is in.
    Phi {
        index: usize,
        round: Option<LoopId>,
    },
}

/// One register that an instruction reads.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub def: DefId,
    pub index: usize,
    pub register: u8,
    /// Which of the instruction's general and uniform sources has it. `None` for an argument of a call.
    pub source: Option<u8>,
    /// Its position in that source: 1 for the high half of a pair.
    pub part: u8,
    /// How many registers that source has.
    pub width: u8,
    /// Whether the value only changes its place here: a move, a spill or the save of a caller's register.
    pub is_move: bool,
}

/// A loop of one routine's [`Chains`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub(crate) u32);

/// A cycle in the machine code. A loop of the source that was unrolled in full is none.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// Its first instruction.
    pub header: usize,
    /// The last branch back to the header.
    pub latch: usize,
    pub parent: Option<LoopId>,
}

/// A list for each of a run of keys, all in one allocation.
pub(crate) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Keeps the order of the items of each key.
    pub fn new(keys: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0u32; keys + 1];
        for (key, _) in pairs.clone() {
            starts[key + 1] += 1;
        }
        for key in 0..keys {
            starts[key + 1] += starts[key];
        }
        let mut items: Vec<T> = pairs.clone().map(|(_, item)| item).collect();
        let mut next = starts.clone();
        for (key, item) in pairs {
            items[next[key] as usize] = item;
            next[key] += 1;
        }
        Self { starts, items }
    }

    pub fn of(&self, key: usize) -> &[T] {
        match self.starts.get(key..key + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}

/// Every def of a routine with its uses, and every use with its def.
pub struct Chains {
    pub(crate) instructions: Range<usize>,
    pub(crate) defs: Vec<Def>,
    /// By def: the values that meet in a phi.
    pub(crate) inputs: Lists<DefId>,
    /// By def: the phis that it is an input of.
    pub(crate) phis: Lists<DefId>,
    /// By def, in address order, without moves.
    pub(crate) uses: Lists<Use>,
    /// By instruction of the routine.
    pub(crate) reads: Lists<Use>,
    /// By instruction of the routine: the values that it computes.
    pub(crate) results: Lists<DefId>,
    /// By general register, in address order: from this instruction on it holds this value.
    pub(crate) contents: Lists<(u32, DefId)>,
    /// By def: the last instruction in address order that uses it, or a phi that it flows into.
    pub(crate) last_uses: Vec<Option<u32>>,
    pub(crate) loops: Vec<Loop>,
    /// The first instruction of each block, and the innermost loop around it.
    pub(crate) blocks: Vec<(usize, Option<LoopId>)>,
}

impl Chains {
    /// Definitions come before their uses, except round a loop.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = DefId> + ExactSizeIterator + use<> {
        (0..self.defs.len() as u32).map(DefId)
    }

    pub fn def(&self, id: DefId) -> Def {
        self.defs[id.position()]
    }

    /// The instruction that computes a value, if one does.
    pub fn instruction_of(&self, id: DefId) -> Option<usize> {
        match self.def(id) {
            Def::Write { index, .. } => Some(index),
            _ => None,
        }
    }

    /// The values that meet in a phi.
    pub fn inputs(&self, phi: DefId) -> &[DefId] {
        self.inputs.of(phi.position())
    }

    /// The phis that a value flows straight into.
    pub fn phis(&self, id: DefId) -> &[DefId] {
        self.phis.of(id.position())
    }

    /// The uses of this very value, in address order. Moves are left out.
    pub fn uses(&self, id: DefId) -> &[Use] {
        self.uses.of(id.position())
    }

    /// The general and uniform registers that an instruction reads, in the order of its operands.
    pub fn reads(&self, index: usize) -> &[Use] {
        self.reads.of(index.wrapping_sub(self.instructions.start))
    }

    /// The values that an instruction computes, by rising register. None for a move or a reload.
    pub fn results(&self, index: usize) -> &[DefId] {
        self.results.of(index.wrapping_sub(self.instructions.start))
    }

    /// The value in a general register once the instruction at `index` has run.
    pub fn value_after(&self, index: usize, register: u8) -> DefId {
        let contents = self.contents.of(register.into());
        let known = contents.partition_point(|&(from, _)| from as usize <= index);
        known.checked_sub(1).map_or(DefId::UNDEFINED, |last| contents[last].1)
    }

    /// The last instruction in address order that uses a value, or a phi that it flows into.
    pub fn last_use(&self, id: DefId) -> Option<usize> {
        self.last_uses[id.position()].map(|index| index as usize)
    }

    pub fn get_loop(&self, id: LoopId) -> Loop {
        self.loops[id.0 as usize]
    }

    /// The loops around an instruction, innermost first.
    pub fn loops_around(&self, index: usize) -> impl Iterator<Item = LoopId> {
        let block = self.blocks.partition_point(|&(start, _)| start <= index);
        let innermost = block.checked_sub(1).and_then(|block| self.blocks[block].1);
        std::iter::successors(innermost, |&id| self.get_loop(id).parent)
    }

    pub fn is_in_loop(&self, index: usize, id: LoopId) -> bool {
        self.loops_around(index).any(|around| around == id)
    }
}
