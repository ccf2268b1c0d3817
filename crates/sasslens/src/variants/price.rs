//! What a build of a kernel costs, counted as `summary` counts it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::analysis::{self};
use crate::cubin::{CodeSection, Cubin};
use crate::model::{CallCause, LocalAccessKind, LocalAccesses};

/// What is unknown is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Price {
    pub registers: Option<u16>,
    /// Spills to local memory, each instruction counted once.
    pub spill_store_bytes: Option<u32>,
    pub spill_load_bytes: Option<u32>,
    /// Spills to shared memory.
    pub shared_spill_store_bytes: Option<u32>,
    pub shared_spill_load_bytes: Option<u32>,
    /// Null for recursion.
    pub stack_bytes: Option<u32>,
    /// Static shared memory.
    pub shared_bytes: u32,
    /// Call instructions, in the kernel and in the callees that were copied into it.
    pub calls: Option<u32>,
    pub instructions: Option<u32>,
}

impl Price {
    pub(super) fn of(cubin: &Cubin, kernel: &CodeSection) -> Self {
        let position = cubin.sections.partition_point(|section| section.index < kernel.index);
        let analysed = analysis::analyse(cubin, position, &analysis::Linkage::of(cubin), ALLOCATION_STEP);
        let liveness = analysed.liveness.as_ref().ok();

        let is_unmarked =
            analysed.local_accesses.iter().any(|access| access.class == LocalAccessKind::Unknown);
        let total = |kind| {
            let mut total = LocalAccesses::default();
            for access in analysed.local_accesses.iter().filter(|access| access.class == kind) {
                total.add(access);
            }
            (liveness.is_some() && !is_unmarked).then_some(total)
        };
        let (local, shared) = (total(LocalAccessKind::Spill), total(LocalAccessKind::SharedSpill));
        let is_recursive = analysed.calls.iter().any(|call| call.cause == CallCause::Recursion);
        Self {
            registers: kernel.resources.registers,
            spill_store_bytes: local.map(|total| total.store_bytes),
            spill_load_bytes: local.map(|total| total.load_bytes),
            shared_spill_store_bytes: shared.map(|total| total.store_bytes),
            shared_spill_load_bytes: shared.map(|total| total.load_bytes),
            stack_bytes: kernel.resources.stack.bytes().filter(|_| !is_recursive),
            shared_bytes: kernel.resources.shared_bytes,
            calls: liveness.map(|_| analysed.calls.len() as u32),
            instructions: liveness.map(|liveness| liveness.counts.iter().flatten().count() as u32),
        }
    }

    /// Whether it spills, to either memory.
    pub fn spills(&self) -> Option<bool> {
        let local = self.spill_store_bytes?.max(self.spill_load_bytes?);
        Some(local.max(self.shared_spill_store_bytes?) > 0)
    }
}
