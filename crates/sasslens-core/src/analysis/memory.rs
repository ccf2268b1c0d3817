//! Classes the loads and stores that stand in for registers.

use super::flow::FlowGraph;
use super::saves::Saves;
use crate::model::{
    Call, INSTRUCTION_BYTES, Instruction, LocalAccess, LocalAccessKind, MemoryAccess, MemoryOperation,
    MemorySpace, Role,
};

/// One routine, and what is known about it. Indexes in `calls` and in the result count from the section's start.
pub struct Accesses<'a> {
    pub instructions: &'a [Instruction],
    pub first_index: usize,
    pub is_kernel: bool,
    /// The sorted offsets that the compiler marked as spills, if it marks any.
    pub spills: Option<&'a [u32]>,
    pub calls: &'a [Call],
    /// Missing when the function is not decoded.
    pub structure: Option<(&'a FlowGraph, &'a Saves)>,
}

impl Accesses<'_> {
    pub fn classify(&self) -> Vec<LocalAccess> {
        let mut found: Vec<(usize, MemoryAccess, Option<LocalAccessKind>)> = Vec::new();
        for (index, instruction) in self.instructions.iter().enumerate() {
            let Role::Memory(access) = instruction.role else { continue };
            match access.space {
                MemorySpace::Shared if self.is_spill(index) => {
                    found.push((index, access, Some(LocalAccessKind::SharedSpill)))
                }
                MemorySpace::Local => found.push((index, access, self.marked_class(index))),
                _ => {}
            }
        }
        if found.is_empty() {
            return Vec::new();
        }
        let unmarked = Unmarked::new(found.iter().filter(|found| found.2.is_none()).map(|found| found.1));
        let depths = self.structure.map(|(graph, _)| (graph, graph.loop_depths()));
        let traffic = |(index, access, class): (usize, MemoryAccess, Option<LocalAccessKind>)| LocalAccess {
            index: self.first_index + index,
            class: class.unwrap_or_else(|| self.inferred_class(index, access, &unmarked)),
            is_store: access.operation != MemoryOperation::Load,
            bytes: access.bytes,
            loop_depth: depths.as_ref().map_or(0, |(graph, depths)| depths[graph.block_of(index)]),
        };
        found.into_iter().map(traffic).collect()
    }

    fn is_spill(&self, index: usize) -> bool {
        let offset = (self.first_index + index) as u32 * INSTRUCTION_BYTES;
        self.spills.is_some_and(|spills| spills.binary_search(&offset).is_ok())
    }

    fn marked_class(&self, index: usize) -> Option<LocalAccessKind> {
        let is_save = self.structure.is_some_and(|(_, saves)| saves.contains(index));
        self.is_spill(index)
            .then_some(LocalAccessKind::Spill)
            .or(is_save.then_some(LocalAccessKind::CalleeSave))
    }

    /// Arguments are stored by a routine that never loads them, just before a call, and loaded by one that
    /// never stored them.
    fn inferred_class(&self, index: usize, access: MemoryAccess, unmarked: &Unmarked) -> LocalAccessKind {
        let is_argument = match access.operation {
            MemoryOperation::Load => {
                !self.is_kernel && is_fixed(access) && !unmarked.stores.may_touch(access)
            }
            _ => self.leads_to_call(index) && !unmarked.loads.may_touch(access),
        };
        match (is_argument, self.spills) {
            (true, _) => LocalAccessKind::CallArguments,
            (false, Some(_)) => LocalAccessKind::LocalArray,
            (false, None) => LocalAccessKind::Unknown,
        }
    }

    fn leads_to_call(&self, index: usize) -> bool {
        let Some((graph, _)) = self.structure else { return false };
        let last = self.first_index + graph.blocks[graph.block_of(index)].instructions.end - 1;
        self.calls
            .binary_search_by_key(&last, |call| call.index)
            .is_ok_and(|call| !self.calls[call].is_hidden())
    }
}

fn is_fixed(access: MemoryAccess) -> bool {
    access.address == Some(1)
}

/// The stack words that the accesses with no class yet can touch.
#[derive(Default)]
struct Unmarked {
    loads: Words,
    stores: Words,
}

#[derive(Default)]
struct Words {
    fixed: rustc_hash::FxHashSet<i32>,
    any_indexed: bool,
}

impl Unmarked {
    fn new(accesses: impl Iterator<Item = MemoryAccess>) -> Self {
        let mut all = Self::default();
        for access in accesses {
            let words =
                if access.operation == MemoryOperation::Load { &mut all.loads } else { &mut all.stores };
            match is_fixed(access) {
                true => words.fixed.extend(words_of(access)),
                false => words.any_indexed = true,
            }
        }
        all
    }
}

impl Words {
    fn may_touch(&self, access: MemoryAccess) -> bool {
        match is_fixed(access) {
            // An indexed store may fill any slot, but a slot filled just before a call is rarely an array's.
            true if access.operation == MemoryOperation::Load && self.any_indexed => true,
            true => words_of(access).any(|word| self.fixed.contains(&word)),
            false => self.any_indexed || !self.fixed.is_empty(),
        }
    }
}

fn words_of(access: MemoryAccess) -> impl Iterator<Item = i32> {
    (access.displacement >> 2..).take(usize::from(access.bytes).div_ceil(4))
}
