//! Wait notes: scoreboard stalls, summed up by what is waited for and by where the other end is.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::{InlineFrame, LocalAccessKind, MemoryOperation, MemorySpace, Role, SassFunction, Wait};

/// What an instruction is to those that wait for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Awaited {
    /// A spill, or another access to local memory whose purpose is known.
    LocalAccess(LocalAccessKind),
    Load,
    SharedLoad,
    Store,
    /// An atomic operation, or an asynchronous copy.
    MemoryUpdate,
    /// A thread or block index.
    SpecialRegister,
    Constant,
    /// The result of an instruction with this mnemonic, such as `MUFU`.
    Result(&'static str),
}

/// One end of a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitEnd {
    /// The instruction that stalls.
    Waiter,
    /// The instruction that it waits for.
    Producer,
}

/// Waits for one kind of thing, between the place that has the note and one other place.
#[derive(Clone, Copy, Debug)]
pub struct WaitNote {
    /// The end that the note stands at.
    pub end: WaitEnd,
    pub awaited: Awaited,
    /// Of the instructions at the other end, the one that has the most of these samples.
    pub other: usize,
    pub samples: u64,
}

impl Awaited {
    pub fn of(function: &SassFunction, producer: usize) -> Self {
        if let Some(access) = function.local_access_at(producer) {
            return Self::LocalAccess(access.class);
        }
        let instruction = &function.instructions[producer];
        match instruction.role() {
            Role::Memory(access) => match access.operation {
                MemoryOperation::Load if access.space == MemorySpace::Shared => Self::SharedLoad,
                MemoryOperation::Load => Self::Load,
                MemoryOperation::Store => Self::Store,
                _ => Self::MemoryUpdate,
            },
            Role::SpecialRegister => Self::SpecialRegister,
            Role::ConstantLoad(_) => Self::Constant,
            _ => Self::Result(instruction.mnemonic()),
        }
    }
}

impl WaitNote {
    /// Where the other end is: a producer's own line, or the outermost line of a waiter. `None` if it has no line.
    pub fn other_frame<'a>(&self, function: &'a SassFunction) -> Option<&'a InlineFrame> {
        let mut stack = function.frames.stack(self.other);
        match self.end {
            WaitEnd::Waiter => stack.next(),
            WaitEnd::Producer => stack.last(),
        }
    }
}

/// The notes for a place that is at the same `end` of all these waits, the largest first.
pub fn wait_notes(function: &SassFunction, waits: &[Wait], end: WaitEnd) -> Vec<WaitNote> {
    let mut by_instruction = BTreeMap::<(usize, Awaited), u64>::new();
    for wait in waits {
        let other = if end == WaitEnd::Waiter { wait.producer } else { wait.waiter };
        let samples = by_instruction.entry((other, Awaited::of(function, wait.producer))).or_default();
        *samples = samples.saturating_add(wait.samples);
    }
    // The largest comes first, and so gives its place's note the instruction to point to.
    let mut parts = Vec::from_iter(by_instruction);
    parts.sort_by_key(|&(_, samples)| Reverse(samples));

    let mut by_place = BTreeMap::new();
    for ((other, awaited), samples) in parts {
        let part = WaitNote { end, awaited, other, samples: 0 };
        let place = part.other_frame(function).map(|frame| (&frame.at, &frame.function.short));
        let note = by_place.entry((place, awaited)).or_insert(part);
        note.samples = note.samples.saturating_add(samples);
    }
    let mut notes = Vec::from_iter(by_place.into_values());
    notes.sort_by_key(|note| Reverse(note.samples));
    notes
}
