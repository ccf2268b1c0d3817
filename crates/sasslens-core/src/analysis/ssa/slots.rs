//! Gives each word of the spill area a place beside the registers, so that a value is followed through its spills.

use rustc_hash::FxHashMap;

use super::{FIRST_SLOT, RoutineCode};
use crate::model::{LocalAccessKind, MemoryAccess, Role};

/// The most words of spill area, times blocks, that are followed. Beyond that a reload counts as a new value.
const MOST_STATE: usize = 1 << 23;

#[derive(Default)]
pub struct Slots {
    /// By whether it is in shared memory, and its offset.
    places: FxHashMap<(bool, i32), usize>,
}

/// A spill store or a reload.
pub struct Spill {
    pub access: MemoryAccess,
    is_shared: bool,
}

impl Spill {
    pub fn at(code: &RoutineCode, index: usize) -> Option<Self> {
        let class = code.local_access_at(index)?.class;
        let Role::Memory(access) = code.instructions[index].role() else { return None };
        class.is_spill().then_some(Self { access, is_shared: class == LocalAccessKind::SharedSpill })
    }

    pub fn words(&self) -> u8 {
        self.access.bytes.div_ceil(4)
    }

    fn key(&self, word: u8) -> (bool, i32) {
        (self.is_shared, self.access.displacement.wrapping_add(4 * i32::from(word)))
    }
}

impl Slots {
    pub fn new(code: &RoutineCode) -> Self {
        let mut places = FxHashMap::default();
        for spill in code.indexes.clone().filter_map(|index| Spill::at(code, index)) {
            for word in 0..spill.words() {
                let next = FIRST_SLOT + places.len();
                places.entry(spill.key(word)).or_insert(next);
            }
        }
        if places.len() * code.graph.blocks.len() > MOST_STATE { Self::default() } else { Self { places } }
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// The place of one word of what a spill moves.
    pub fn place(&self, spill: &Spill, word: u8) -> Option<usize> {
        self.places.get(&spill.key(word)).copied()
    }
}
