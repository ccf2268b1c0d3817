//! A group of registers, with what it is and why it is held.

use serde::Serialize;

use crate::model::{FrameId, Location, RegisterSet, SassFunction};

/// Registers that hold the same thing for the same reason.
#[derive(Clone, Debug)]
pub struct Value {
    pub identity: Identity,
    /// `None` where the code does not tell.
    pub why: Option<Why>,
    /// 32 or 64, where the instructions or the declaration tell and all of the registers agree.
    pub bits: Option<u8>,
    pub count: u16,
    /// Empty for a callee or the callers, where only the count is known.
    pub registers: RegisterSet,
    /// The statement that computed it, in the function whose name for it is given.
    pub statement: Option<FrameId>,
    /// The instruction that computed it.
    pub made: Option<usize>,
    pub next_use: Option<usize>,
    /// The last in address order. In [`Self::through_loop`] it is needed again on each turn.
    pub last_use: Option<usize>,
    /// The loop that it is carried round, or that uses it and so holds it from its first turn to its last.
    pub through_loop: Option<LoopPlace>,
}

/// What is in a register.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    pub kind: ValueKind,
    /// The identifier to search the source for.
    pub name: Option<String>,
    /// What the value has to do with that name. A tensor-core operand or an address has one even without a name.
    pub relation: Option<Relation>,
    /// For a variable that is a plain load: the array that it comes from.
    pub loaded_from: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ValueKind {
    /// A variable of the source, or a member or element of one.
    Variable,
    /// What a callee needs on top of the held registers.
    Callee,
    /// What callers hold across their call to this function.
    Callers,
    Address,
    /// A value that no variable holds.
    Temporary,
    Argument,
    /// A literal, a kernel parameter or another constant.
    Constant,
    ThreadIndex,
    ReturnAddress,
    /// There is no line or no source to tell from.
    Unknown,
    StackPointer,
}

/// What a value has to do with its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// It is that variable.
    Variable,
    /// It was loaded from that array, or is a member or element of that variable.
    Element,
    /// It points into that array, or is an offset into it.
    Address,
    Parameter,
    /// Tensor-core instructions add to it.
    Accumulator,
    /// Tensor-core instructions multiply it.
    Fragment,
    /// An intermediate result of the statement that computes that variable.
    Part,
}

/// Why a value is in a register at some instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    /// The source holds it that long.
    Written,
    /// One turn of a loop hands it to the next.
    Carried,
    /// It is the same on each turn of a loop, so the compiler computed it once, before the loop.
    Hoisted,
    /// The compiler keeps it for a second use of the same expression.
    Reused,
    /// The scheduler moved it up, well ahead of its first use.
    Early,
}

/// A loop in the machine code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopPlace {
    /// Its first instruction.
    pub header: usize,
    /// Where it starts in the source or, without the source, the line of its last branch.
    pub at: Option<Location>,
}

impl ValueKind {
    /// One word, for scripts.
    pub fn keyword(self) -> &'static str {
        self.into()
    }
}

impl Identity {
    pub(super) fn unnamed(kind: ValueKind) -> Self {
        Self { kind, name: None, relation: None, loaded_from: None }
    }

    pub(super) fn new(kind: ValueKind, relation: Relation, name: Option<String>) -> Self {
        Self { kind, name, relation: Some(relation), loaded_from: None }
    }

    /// Drops everything that was taken from the text of the source.
    pub fn forget_name(&mut self) {
        (self.name, self.loaded_from) = (None, None);
    }
}

impl Value {
    pub(super) fn new(identity: Identity, count: u16) -> Self {
        Self {
            identity,
            why: None,
            bits: None,
            count,
            registers: RegisterSet::EMPTY,
            statement: None,
            made: None,
            next_use: None,
            last_use: None,
            through_loop: None,
        }
    }

    /// Several values as one. `index` is where they are looked at: a use behind it belongs to a later turn of a loop.
    pub(super) fn joined(mut members: impl Iterator<Item = Self>, index: usize) -> Option<Self> {
        let mut whole = members.next()?;
        let mut widths_differ = false;
        for member in members {
            widths_differ |= whole.bits.zip(member.bits).is_some_and(|(one, other)| one != other);
            whole.bits = whole.bits.or(member.bits);
            whole.merge(member, index);
        }
        Some(Self { bits: whole.bits.filter(|_| !widths_differ), ..whole })
    }

    fn merge(&mut self, other: Self, index: usize) {
        self.count += other.count;
        self.registers |= other.registers;
        if self.statement.is_none() || other.statement.is_some() && other.made < self.made {
            (self.made, self.statement) = (other.made, other.statement);
        }
        self.next_use =
            [self.next_use, other.next_use].into_iter().flatten().min_by_key(|&next| (next < index, next));
        if other.last_use > self.last_use {
            (self.last_use, self.through_loop) = (other.last_use, other.through_loop);
        }
        if self.identity.loaded_from != other.identity.loaded_from {
            self.identity.loaded_from = None;
        }
    }

    /// The frame of an instruction that lies in the same function as the value's statement.
    pub fn frame_of(&self, function: &SassFunction, index: usize) -> Option<FrameId> {
        let frames = &function.frames;
        let around: Vec<FrameId> = frames.chain(self.statement).collect();
        let is_beside =
            |&id: &FrameId| around.iter().any(|&own| frames.get(own).caller == frames.get(id).caller);
        let chain = || frames.chain(frames.innermost_at(index));
        chain().find(is_beside).or_else(|| chain().last())
    }
}
