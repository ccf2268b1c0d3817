//! The edit of the source that frees a value's registers.

use super::value::{Identity, Relation, ValueKind, Why};

/// What undoes the reason for which a value is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    SmallerTile,
    DoNotUnroll,
    LoadAtUse,
    ComputeAtUse,
    SplitLoop,
    ReloadEachTurn,
    RecomputeEachTurn,
    ReloadEachUse,
    RecomputeEachUse,
    HoldSchedulerBack,
}

impl Edit {
    /// The edit for a value that is held for this reason.
    pub fn for_value(why: Why, value: &Identity) -> Self {
        let is_element = value.kind != ValueKind::Variable && value.relation == Some(Relation::Element);
        let is_load = is_element || value.loaded_from.is_some();
        match (why, value.relation) {
            (_, Some(Relation::Accumulator | Relation::Fragment)) => Self::SmallerTile,
            (Why::Carried | Why::Hoisted, Some(Relation::Address)) => Self::DoNotUnroll,
            (Why::Written, _) if is_load => Self::LoadAtUse,
            (Why::Written, _) => Self::ComputeAtUse,
            (Why::Carried, _) => Self::SplitLoop,
            (Why::Hoisted, _) if is_load => Self::ReloadEachTurn,
            (Why::Hoisted, _) => Self::RecomputeEachTurn,
            (Why::Reused, _) if is_load => Self::ReloadEachUse,
            (Why::Reused, _) => Self::RecomputeEachUse,
            (Why::Early, _) => Self::HoldSchedulerBack,
        }
    }

    /// As an instruction to the programmer. An empty asm statement would not do in place of a volatile pointer: ptxas
    /// cannot see it, and moves and merges the loads again.
    #[rustfmt::skip]
    pub fn words(self) -> &'static str {
        match self {
            Self::SmallerTile => "give each thread a smaller tile, with a smaller tile for the block or with more warps",
            Self::DoNotUnroll => "there is an address for each turn of an unrolled inner loop; put #pragma unroll 1 on that loop",
            Self::LoadAtUse => "load it where it is used: take a reference and not a copy, or read it again through a volatile pointer",
            Self::ComputeAtUse => "compute it just before its uses, or compute it again for the later ones",
            Self::SplitLoop => "split the loop into passes that each update a part of it",
            Self::ReloadEachTurn => "read it through a volatile pointer, so that each turn loads it anew",
            Self::RecomputeEachTurn => "read its inputs through a volatile pointer in the loop, so that each turn computes it anew",
            Self::ReloadEachUse => "read it through a volatile pointer, so that each use loads it anew",
            Self::RecomputeEachUse => "read its inputs again through a volatile pointer before the later use",
            Self::HoldSchedulerBack => "put #pragma unroll 1 on its loop, or cap the registers so that the scheduler waits; `sasslens what-if` prices both",
        }
    }
}
