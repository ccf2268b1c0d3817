//! Finds the instruction that made the value in a register, and those that use it, looking through moves.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::FlowGraph;
use crate::model::{FrameId, Function, LocalAccess, RegisterFile::General, RegisterSet, Role};

/// The reads and writes of one routine. Indexes count from the start of the section.
pub struct DefUse<'a> {
    function: &'a Function,
    graph: FlowGraph,
    first: usize,
    end: usize,
    /// For each register, sorted.
    writers: Vec<Vec<usize>>,
    readers: Vec<Vec<usize>>,
}

/// An instruction, and the register through which it makes or uses a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Access {
    pub index: usize,
    pub register: u8,
}

impl<'a> DefUse<'a> {
    /// `None` if the function is not decoded.
    pub fn new(function: &'a Function, routine: usize) -> Option<Self> {
        let graph = FlowGraph::of_routine(function, routine)?;
        let indexes = function.routines[routine].instructions.clone();
        let (mut writers, mut readers) = (vec![Vec::new(); 256], vec![Vec::new(); 256]);
        for index in indexes.clone() {
            let instruction = &function.instructions[index];
            if instruction.guard.is_some_and(|guard| guard.is_never()) {
                continue;
            }
            let pressure = function.call_at(index).and_then(|call| function.calls[call].pressure);
            let (arguments, results) =
                pressure.map_or_else(Default::default, |call| (call.arguments, call.results));
            (instruction.writes(General) | results)
                .iter()
                .for_each(|each| writers[usize::from(each)].push(index));
            (instruction.reads(General) | arguments)
                .iter()
                .for_each(|each| readers[usize::from(each)].push(index));
        }
        Some(Self { function, graph, first: indexes.start, end: indexes.end, writers, readers })
    }

    /// The registers that count at an instruction, apart from those of a callee.
    pub fn counted_at(&self, index: usize) -> RegisterSet {
        let Ok(liveness) = &self.function.liveness else { return RegisterSet::EMPTY };
        let pressure = self.function.call_at(index).and_then(|call| self.function.calls[call].pressure);
        pressure.map_or(liveness.live[index], |pressure| pressure.held)
    }

    /// What made the value that is live at `at`. `None` if it came from the caller.
    ///
    /// Where paths meet, a computed value says more than the constant that it starts from, and a near one
    /// more than a far one.
    pub fn def(&self, at: Access) -> Option<Access> {
        let is_written_here = self.function.instructions[at.index].writes(General).contains(at.register);
        let start = Access { index: at.index + usize::from(is_written_here), ..at };
        let mut pending = vec![(self.block_of(at.index), start)];
        let (mut seen, mut defs) = (FxHashSet::default(), Vec::new());
        while let Some((block, before)) = pending.pop() {
            for writer in self.last_writers(block, before).into_iter().filter(|&writer| seen.insert(writer)) {
                match self.moved_from(writer) {
                    Some(source) => pending.push((self.block_of(source.index), source)),
                    None => defs.push(writer),
                }
            }
        }
        defs.into_iter().max_by_key(|def| {
            let is_constant = matches!(self.function.instructions[def.index].role, Role::Immediate(_));
            (!is_constant, self.function.call_at(def.index).is_none(), def.index <= at.index, *def)
        })
    }

    /// The innermost frame that both makes and uses up the value that is live at `at`. That is where its variable
    /// is, and not in the accessor that loaded it.
    pub fn owner(&self, at: Access) -> Option<FrameId> {
        let (frames, def) = (&self.function.frames, self.def(at)?);
        let mut users = &self.uses(def) | &self.uses(at);
        let reloads: Vec<Access> = users.iter().flat_map(|&user| self.reloads(user)).collect();
        users.extend(reloads.into_iter().flat_map(|reload| self.uses(reload)));
        Some(frames.around_all(frames.innermost_at(def.index)?, &places_of(self.function, &users)))
    }

    /// The owner of the value that each spill stores or reloads, by instruction.
    pub fn owners_of_spills(&self) -> FxHashMap<usize, FrameId> {
        let mut in_slots = FxHashMap::default();
        let owner = |traffic: &LocalAccess| {
            let (index, mut slots) = (traffic.index, self.spill_slots(traffic.index).peekable());
            let &(register, slot) = slots.peek()?;
            if traffic.is_store {
                let owner = self.owner(Access { index, register });
                in_slots.extend(slots.map(|(_, slot)| (slot, owner)));
            }
            Some((index, (*in_slots.get(&slot)?)?))
        };
        self.local_accesses_in(self.first..self.end).iter().filter_map(owner).collect()
    }

    fn local_accesses_in(&self, indexes: std::ops::Range<usize>) -> &[LocalAccess] {
        let before = |end| self.function.local_accesses.partition_point(|each| each.index < end);
        &self.function.local_accesses[before(indexes.start)..before(indexes.end)]
    }

    /// Where a register that a spill stores comes back, until its slot is used anew.
    fn reloads(&self, store: Access) -> Vec<Access> {
        let Some((_, slot)) = self.spill_slots(store.index).find(|&(register, _)| register == store.register)
        else {
            return Vec::new();
        };
        let later = self.local_accesses_in(store.index + 1..self.end).iter();
        let accesses = later.filter_map(|each| Some((each.is_store, self.touch_of_slot(each.index, slot)?)));
        accesses.take_while(|(is_store, _)| !is_store).map(|(_, reload)| reload).collect()
    }

    /// The writes that can reach the place just before `before`, which lies in or ends `block`.
    fn last_writers(&self, block: usize, before: Access) -> Vec<Access> {
        let writers = &self.writers[usize::from(before.register)];
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![(block, before.index)];
        'blocks: while let Some((block, end)) = pending.pop() {
            for &index in within(writers, self.indexes(block).start..end).iter().rev() {
                found.push(Access { index, ..before });
                if self.function.instructions[index].guard.is_none() {
                    continue 'blocks;
                }
            }
            let sources = self.graph.predecessors(block).iter().filter(|&&source| seen.insert(source));
            pending.extend(sources.map(|&source| (source, self.indexes(source).end)));
        }
        found
    }

    /// Where a move, or the reload of a spill, takes its value from.
    fn moved_from(&self, writer: Access) -> Option<Access> {
        let instruction = &self.function.instructions[writer.index];
        let part = instruction.writes(General).iter().position(|register| register == writer.register)?;
        if instruction.role == Role::Copy {
            return instruction.reads(General).iter().nth(part).map(|register| Access { register, ..writer });
        }
        let (_, slot) = self.spill_slots(writer.index).nth(part)?;
        let earlier = self.local_accesses_in(self.first..writer.index).iter().rev();
        earlier.filter(|each| each.is_store).find_map(|store| self.touch_of_slot(store.index, slot))
    }

    /// The register that a spill stores to `slot`, or reloads from it.
    fn touch_of_slot(&self, index: usize, slot: i32) -> Option<Access> {
        self.spill_slots(index).find(|&(_, own)| own == slot).map(|(register, _)| Access { index, register })
    }

    /// The registers that a spill stores or reloads, each with its place on the stack.
    fn spill_slots(&self, index: usize) -> impl Iterator<Item = (u8, i32)> {
        let instruction = &self.function.instructions[index];
        let (registers, first) = match (instruction.role, self.function.local_access_at(index)) {
            (Role::Memory(access), Some(traffic))
                if traffic.class.is_spill() && access.address == Some(1) =>
            {
                (instruction.reads(General) | instruction.writes(General), access.displacement)
            }
            _ => (RegisterSet::EMPTY, 0),
        };
        (registers - RegisterSet::STACK_POINTER).iter().zip((first..).step_by(4))
    }

    /// The instructions, other than moves, that use the value which a register holds after `after`.
    pub fn uses(&self, after: Access) -> BTreeSet<Access> {
        let (mut found, mut seen) = (BTreeSet::new(), FxHashSet::default());
        let start = |touch: Access| (self.block_of(touch.index), touch.index + 1, touch.register);
        let mut pending = vec![start(after)];
        while let Some(search @ (block, from, register)) = pending.pop() {
            if !seen.insert(search) {
                continue;
            }
            let (end, number) = (self.indexes(block).end, usize::from(register));
            let is_certain = |&&index: &&usize| self.function.instructions[index].guard.is_none();
            let overwritten = within(&self.writers[number], from..end).iter().find(is_certain);
            for &index in within(&self.readers[number], from..overwritten.map_or(end, |index| index + 1)) {
                match self.moved_to(Access { index, register }) {
                    Some(copy) => pending.push(start(copy)),
                    None => _ = found.insert(Access { index, register }),
                }
            }
            let next = self.graph.successors(block).filter(|_| overwritten.is_none());
            let next = next.map(|block| (block, self.indexes(block).start, register));
            pending.extend(next.filter(|&(_, start, _)| self.is_live(start, register)));
        }
        found
    }

    /// Those of `registers` that have the same def and the same users at two instructions.
    pub fn unchanged(&self, registers: RegisterSet, one: usize, other: usize) -> RegisterSet {
        let stretch = self.closed_stretch(one.min(other), one.max(other));
        let is_untouched = |&register: &u8| {
            [&self.writers, &self.readers]
                .iter()
                .all(|all| within(&all[usize::from(register)], stretch.clone()).is_empty())
        };
        registers.iter().filter(is_untouched).collect()
    }

    /// Widens `first..=last` until control can enter only at its start and leave only from its end.
    fn closed_stretch(&self, mut first: usize, mut last: usize) -> std::ops::Range<usize> {
        // The gaps between instructions that were looked at. Gap `n` lies before instruction `n`.
        let mut seen = first + 1..first + 1;
        loop {
            if seen == (first + 1..last + 1) {
                return first..last + 1;
            }
            let gap = if seen.end <= last { seen.end } else { seen.start - 1 };
            let block = self.block_of(gap);
            let indexes = self.indexes(block);
            if gap != indexes.start {
                seen = seen.start.min(indexes.start.max(first) + 1)..seen.end.max(indexes.end.min(last + 1));
                continue;
            }
            seen = seen.start.min(gap)..seen.end.max(gap + 1);
            let targets = self.graph.successors(block - 1).map(|target| self.indexes(target).start);
            let sources = self.graph.predecessors(block).iter().map(|&source| self.indexes(source).end - 1);
            targets.chain(sources).for_each(|end| (first, last) = (first.min(end), last.max(end)));
        }
    }

    fn moved_to(&self, reader: Access) -> Option<Access> {
        let instruction =
            Some(&self.function.instructions[reader.index]).filter(|each| each.role == Role::Copy)?;
        let part = instruction.reads(General).iter().position(|register| register == reader.register)?;
        instruction.writes(General).iter().nth(part).map(|register| Access { register, ..reader })
    }

    fn is_live(&self, index: usize, register: u8) -> bool {
        self.function.liveness.as_ref().is_ok_and(|liveness| liveness.live[index].contains(register))
    }

    fn block_of(&self, index: usize) -> usize {
        self.graph.block_of(index - self.first)
    }

    fn indexes(&self, block: usize) -> std::ops::Range<usize> {
        let indexes = &self.graph.blocks[block].instructions;
        self.first + indexes.start..self.first + indexes.end
    }
}

fn within(sorted: &[usize], range: std::ops::Range<usize>) -> &[usize] {
    let from = &sorted[sorted.partition_point(|&index| index < range.start)..];
    &from[..from.partition_point(|&index| index < range.end)]
}

/// The frames of a value's users. The compiler puts a spill on whatever line needs the room, so those are left out.
pub fn places_of(function: &Function, users: &BTreeSet<Access>) -> BTreeSet<FrameId> {
    let is_spill = |index| function.local_access_at(index).is_some_and(|traffic| traffic.class.is_spill());
    let indexes = users.iter().map(|user| user.index).filter(|&index| !is_spill(index));
    indexes.filter_map(|index| function.frames.innermost_at(index)).collect()
}

/// For each instruction, how many of the registers that are live at the function's peak it filled.
/// A call at the peak gets those of its callee. Empty if the function is not decoded.
pub fn filled_for_peak(function: &Function) -> Vec<u16> {
    let (Ok(liveness), Some(def_use)) = (&function.liveness, DefUse::new(function, 0)) else {
        return Vec::new();
    };
    let (mut filled, index) = (vec![0; function.instructions.len()], liveness.peak_index);
    if index < filled.len() {
        let counted = def_use.counted_at(index);
        filled[index] = liveness.peak.saturating_sub(counted.len());
        counted.iter().for_each(|register| {
            filled[def_use.def(Access { index, register }).map_or(0, |def| def.index)] += 1
        });
    }
    filled
}
