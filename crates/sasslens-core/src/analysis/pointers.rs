//! Traces each address back to the pointer that it was computed from.
//!
//! An address is a pointer plus offsets, and offsets are multiplied by the size of an element. So of the sources of a
//! sum, the pointer is the one that is added as it is. Only the low half of a 64-bit address is followed.

use crate::model::{Chains, ConstantSlot, Def, DefId, Instruction, MemoryOperation, Role, Term, Use};

/// R1. A kernel loads it from a constant.
const STACK_POINTER: u8 = 1;

/// What a value points into, if it is a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Base {
    /// What is stored at this place of a constant bank, such as a kernel's parameter.
    Constant(ConstantSlot),
    /// What this load gave.
    Loaded(DefId),
    /// The stack, `offset` bytes from where the stack pointer was when the routine began, plus an index if `is_indexed`.
    Stack { offset: i32, is_indexed: bool },
}

/// What is known of a def while the bases settle.
#[derive(Clone, Copy, PartialEq)]
enum Trace {
    /// Not reached yet, as the value that comes round a loop is on the first pass.
    Pending,
    From(Base),
    /// No pointer, or no single one.
    Number,
}

/// The base of each value of a routine.
pub struct Pointers {
    traces: Vec<Trace>,
}

impl Pointers {
    pub fn new(chains: &Chains, instructions: &[Instruction]) -> Self {
        /// Enough for any nest of loops that a pointer is stepped through.
        const MOST_PASSES: usize = 8;
        let mut pointers = Self { traces: vec![Trace::Pending; chains.ids().len()] };
        for _ in 0..MOST_PASSES {
            let mut has_changed = false;
            for id in chains.ids() {
                let trace = pointers.trace(id, chains, instructions);
                has_changed |= trace != pointers.traces[id.position()];
                pointers.traces[id.position()] = trace;
            }
            if !has_changed {
                break;
            }
        }
        pointers
    }

    pub fn base(&self, id: DefId) -> Option<Base> {
        match self.traces[id.position()] {
            Trace::From(base) => Some(base),
            Trace::Pending | Trace::Number => None,
        }
    }

    /// The base of the address of a load, store or atomic. A stack offset includes the displacement.
    pub fn base_of_access(
        &self,
        chains: &Chains,
        instructions: &[Instruction],
        index: usize,
    ) -> Option<Base> {
        let Role::Memory(access) = instructions[index].role() else { return None };
        let address = chains.reads(index).first()?;
        match self.base(address.def)? {
            Base::Stack { offset, is_indexed } => {
                Some(Base::Stack { offset: offset.wrapping_add(access.displacement), is_indexed })
            }
            // A 32-bit register is only an offset from a pointer in uniform registers.
            base => (address.width == 2).then_some(base),
        }
    }

    fn trace(&self, id: DefId, chains: &Chains, instructions: &[Instruction]) -> Trace {
        const ENTRY: Trace = Trace::From(Base::Stack { offset: 0, is_indexed: false });
        let (index, register, is_uniform) = match chains.def(id) {
            Def::LiveIn { register: STACK_POINTER } => return ENTRY,
            Def::LiveIn { .. } | Def::Undefined => return Trace::Number,
            Def::Phi { .. } => return self.join(chains.inputs(id)),
            Def::Write { index, register, is_uniform } => (index, register, is_uniform),
        };
        let results = chains.results(index);
        let part = results.iter().position(|&result| result == id).unwrap_or(0);
        let reads = chains.reads(index);
        match instructions[index].role() {
            Role::ConstantLoad(_) if register == STACK_POINTER && !is_uniform => ENTRY,
            Role::ConstantLoad(slot) if reads.is_empty() => Trace::From(Base::Constant(ConstantSlot {
                offset: slot.offset.wrapping_add(4 * part as u16),
                ..slot
            })),
            Role::Copy => reads.get(part).map_or(Trace::Number, |read| self.traces[read.def.position()]),
            Role::Memory(access)
                if access.operation == MemoryOperation::Load && access.bytes >= 8 && part % 2 == 0 =>
            {
                Trace::From(Base::Loaded(id))
            }
            Role::Sum { factors, term } if part == 0 => self.sum(reads, factors, term),
            _ => Trace::Number,
        }
    }

    fn join(&self, inputs: &[DefId]) -> Trace {
        let mut joined = Trace::Pending;
        for input in inputs {
            joined = match (joined, self.traces[input.position()]) {
                (known, Trace::Pending) | (Trace::Pending, known) => known,
                (one, other) if one == other => one,
                // A pointer that steps through an array. Inputs are in the order of the code, so the first is its start.
                (Trace::From(Base::Stack { offset, .. }), Trace::From(Base::Stack { .. })) => {
                    Trace::From(Base::Stack { offset, is_indexed: true })
                }
                _ => Trace::Number,
            };
        }
        joined
    }

    fn sum(&self, reads: &[Use], factors: u8, term: Term) -> Trace {
        let addends = reads.iter().filter(|read| read.part == 0 && read.source >= Some(factors));
        let mut bases: Vec<Base> = addends.clone().filter_map(|read| self.base(read.def)).collect();
        if let Term::Constant(slot) = term {
            bases.push(Base::Constant(slot));
        }
        if let Some(&Base::Stack { offset, is_indexed }) =
            bases.iter().find(|base| matches!(base, Base::Stack { .. }))
        {
            // The constant that is added to a stack address only makes it a generic one.
            let has_index = factors > 0 || addends.clone().any(|read| self.base(read.def).is_none());
            let number = if let Term::Number(number) = term { number } else { 0 };
            // What is added to an indexed pointer moves within its array.
            let offset = if is_indexed { offset } else { offset.wrapping_add(number) };
            return Trace::From(Base::Stack { offset, is_indexed: is_indexed || has_index });
        }
        match bases[..] {
            [only] => Trace::From(only),
            [] if addends.clone().any(|read| self.traces[read.def.position()] == Trace::Pending) => {
                Trace::Pending
            }
            _ => Trace::Number,
        }
    }
}
