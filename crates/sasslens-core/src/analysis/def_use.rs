//! Answers questions from the def-use chains: what computed the value in a register, what uses it, and whose it is.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::FlowGraph;
use super::ssa::{self, RoutineCode};
use crate::model::{
    Chains, Def, DefId, FrameId, LocalAccess, MemoryOperation, RegisterFile, RegisterSet, Role, SassFunction,
    Use,
};

/// How many defs a search for evidence visits, and how many uses it gathers. A value can pass through thousands of
/// phis, each of which would be searched from, and the nearest ones tell what it is.
const NEARBY: usize = 48;

/// The def-use chains of one routine. Indexes count from the start of the section.
pub struct DefUse<'a> {
    pub function: &'a SassFunction,
    pub routine: usize,
    chains: &'a Chains,
}

/// An instruction, and the general register through which it defines or uses a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Access {
    pub index: usize,
    pub register: u8,
}

impl<'a> DefUse<'a> {
    /// `None` if the function is not decoded. The function keeps the chains, so a second call costs nothing.
    pub fn new(function: &'a SassFunction, routine: usize) -> Option<Self> {
        let build = || {
            Some(Box::new(ssa::build(RoutineCode {
                instructions: &function.instructions,
                indexes: &function.routines[routine].instructions,
                graph: &FlowGraph::of_routine(function, routine)?,
                calls: &function.calls,
                local_accesses: &function.local_accesses,
                live: Some(&function.liveness.as_ref().ok()?.live),
            })))
        };
        let chains = function.chains.get(routine)?.get_or_init(build).as_deref()?;
        Some(Self { function, routine, chains })
    }

    pub fn chains(&self) -> &'a Chains {
        self.chains
    }

    /// The registers that count at an instruction, apart from those of a callee.
    pub fn counted_at(&self, index: usize) -> RegisterSet {
        let Ok(liveness) = &self.function.liveness else { return RegisterSet::EMPTY };
        let pressure = self.function.call_at(index).and_then(|call| self.function.calls[call].pressure);
        pressure.map_or(liveness.live[index], |pressure| pressure.held)
    }

    /// The value in a live register. Where the instruction writes the register, that is the new value.
    pub fn value(&self, at: Access) -> DefId {
        self.chains().value_after(at.index, at.register)
    }

    /// What computed the value that is live at `at`, looking through moves and spills. `None` if the caller did.
    pub fn def(&self, at: Access) -> Option<Access> {
        match self.chains().def(self.main_write(self.value(at), at.index)?) {
            Def::Write { index, register, .. } => Some(Access { index, register }),
            _ => None,
        }
    }

    /// Of the writes that meet in a value, the one that says most about it as seen from `index`: a computed value
    /// rather than the constant that it starts from or a slow path's result, and then the latest before `index`.
    pub fn main_write(&self, value: DefId, index: usize) -> Option<DefId> {
        let function = self.function;
        self.nearby_writes(value).into_iter().max_by_key(|&id| {
            let write = self.chains().instruction_of(id).unwrap_or(index);
            (!self.is_number(id), function.call_at(write).is_none(), write <= index, write)
        })
    }

    /// Whether a write only sets a number: a move of one, or a store of zero into a spill slot.
    pub fn is_number(&self, write: DefId) -> bool {
        self.chains().instruction_of(write).is_some_and(|index| {
            match self.function.instructions[index].role() {
                Role::Memory(access) => access.operation == MemoryOperation::Store,
                role => matches!(role, Role::Immediate(_)),
            }
        })
    }

    /// The nearest writes that a value can come from: itself, unless it is a phi.
    pub fn nearby_writes(&self, value: DefId) -> Vec<DefId> {
        let chains = self.chains();
        let mut found = reach(value, NEARBY, |id| chains.inputs(id));
        found.retain(|&id| chains.instruction_of(id).is_some());
        found
    }

    /// A value, and the nearest phis that it flows into.
    pub fn nearby_phis(&self, value: DefId) -> Vec<DefId> {
        reach(value, NEARBY, |id| self.chains().phis(id))
    }

    /// The nearest uses of a value and of the phis that it flows into, and those of its last use.
    pub fn nearby_uses(&self, value: DefId) -> Vec<Use> {
        let chains = self.chains();
        let phis = self.nearby_phis(value);
        let mut uses: Vec<Use> = phis.iter().flat_map(|&id| chains.uses(id)).take(NEARBY).copied().collect();
        if uses.len() == NEARBY {
            uses.extend(phis.iter().filter_map(|&id| chains.uses(id).last()).max_by_key(|last| last.index));
        }
        uses
    }

    /// The first use of a value at or after `index` or, failing that, the first on a later turn of a loop.
    pub fn next_use(&self, value: DefId, index: usize) -> Option<usize> {
        let next_of = |id| {
            let uses = self.chains().uses(id);
            let ahead = uses.get(uses.partition_point(|each| each.index < index));
            let round = || {
                let header =
                    self.chains().loops_around(index).last().map(|id| self.chains().get_loop(id).header);
                uses.get(uses.partition_point(|each| each.index < header.unwrap_or(0)))
            };
            ahead.or_else(round).map(|each| each.index)
        };
        self.nearby_phis(value).into_iter().filter_map(next_of).min_by_key(|&next| (next < index, next))
    }

    /// All instructions, other than moves and spills, that use the value which a register holds after `after`.
    pub fn uses(&self, after: Access) -> BTreeSet<Access> {
        let chains = self.chains();
        let values = reach(self.value(after), usize::MAX, |id| chains.phis(id));
        let uses = values.into_iter().flat_map(|id| chains.uses(id));
        uses.map(|each| Access { index: each.index, register: each.register }).collect()
    }

    /// The innermost frame that both computes and uses up the value that is live at `at`. That is where its variable
    /// is, and not in the accessor that loaded it.
    pub fn owner(&self, at: Access) -> Option<FrameId> {
        self.owner_of_write(self.main_write(self.value(at), at.index)?)
    }

    /// See [`Self::owner`].
    pub fn owner_of_write(&self, write: DefId) -> Option<FrameId> {
        let (frames, chains) = (&self.function.frames, self.chains());
        let uses = self.nearby_uses(write).into_iter().map(|each| each.index).chain(chains.last_use(write));
        let places = uses.filter_map(|index| frames.innermost_at(index)).collect();
        Some(frames.around_all(frames.innermost_at(chains.instruction_of(write)?)?, &places))
    }

    /// Those of this routine.
    pub fn local_accesses(&self) -> &'a [LocalAccess] {
        let (all, indexes) =
            (&self.function.local_accesses, &self.function.routines[self.routine].instructions);
        let before = |end: usize| all.partition_point(|each| each.index < end);
        &all[before(indexes.start)..before(indexes.end)]
    }

    /// The routine's spill instructions, each with the value of each register that it stores or reloads.
    pub fn spills(&self) -> Vec<(usize, Vec<DefId>)> {
        let (function, chains) = (self.function, self.chains());
        let mut spills = Vec::new();
        for access in self.local_accesses().iter().filter(|each| each.class.is_spill()) {
            let index = access.index;
            let values = if access.is_store {
                chains
                    .reads(index)
                    .iter()
                    .filter(|read| read.is_move)
                    .map(|read| read.def)
                    .chain(chains.results(index).iter().copied())
                    .collect()
            } else {
                let written = function.instructions[index].writes(RegisterFile::General);
                written.iter().map(|register| chains.value_after(index, register)).collect()
            };
            spills.push((index, values));
        }
        spills
    }

    /// The owner of the value that each spill stores or reloads, by instruction.
    pub fn owners_of_spills(&self) -> FxHashMap<usize, FrameId> {
        let mut owners = FxHashMap::default();
        for (index, values) in self.spills() {
            let write = values.first().and_then(|&value| self.main_write(value, index));
            if let Some(owner) = write.and_then(|write| self.owner_of_write(write)) {
                owners.insert(index, owner);
            }
        }
        owners
    }
}

/// Up to `limit` defs that can be reached from `start`, itself included, the nearest first.
fn reach<'c>(start: DefId, limit: usize, neighbours: impl Fn(DefId) -> &'c [DefId]) -> Vec<DefId> {
    let mut found = vec![start];
    if neighbours(start).is_empty() {
        return found;
    }
    let mut seen = FxHashSet::from_iter([start]);
    let mut next = 0;
    while next < found.len() && found.len() < limit {
        let unseen = neighbours(found[next]).iter().take(limit).filter(|&&id| seen.insert(id));
        found.extend(unseen);
        next += 1;
    }
    found
}

/// For each instruction, how many of the registers that are live at the function's peak it filled.
/// A call at the peak gets those of its callee. Empty if the function is not decoded.
pub fn filled_for_peak(function: &SassFunction) -> Vec<u16> {
    let (Ok(liveness), Some(def_use)) = (&function.liveness, DefUse::new(function, 0)) else {
        return Vec::new();
    };
    let (mut filled, index) = (vec![0; function.instructions.len()], liveness.peak_index);
    if index < filled.len() {
        let counted = def_use.counted_at(index);
        filled[index] = liveness.peak.saturating_sub(counted.len());
        for register in counted.iter() {
            let def = def_use.def(Access { index, register });
            filled[def.map_or(0, |def| def.index)] += 1;
        }
    }
    filled
}
