//! Accounts for the registers that a function is given beyond those that are live.

use serde::Serialize;

use crate::analysis::callee_saved;
use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::analysis::regions::limits_at;
use crate::model::{FunctionKind, Region, RegisterFile, RegisterSet, SassFunction};

/// ptxas counts this many registers above the highest that it uses.
const RESERVED: u16 = 2;
const UNDER_LIMIT: &str = "unused, under the limit that setmaxnreg sets";

/// A part of the registers that a thread is given.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Share {
    pub kind: ShareKind,
    pub registers: u16,
    /// In words.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ShareKind {
    Live,
    LiveAtPeak,
    /// Callee-saved registers that a called function leaves alone.
    SkippedCalleeSaved,
    /// Caller-saved registers that a calling function leaves alone.
    SkippedCallerSaved,
    Gaps,
    Callee,
    Reserved,
    Unused,
    Rounding,
}

/// Shares that are stacked one on another.
#[derive(Default)]
struct RegisterShares {
    all: Vec<Share>,
    total: u16,
}

impl RegisterShares {
    /// Adds a share of whatever it takes to reach `total`.
    fn fill_to(&mut self, total: u16, kind: ShareKind, reason: impl Into<String>) {
        if total > self.total {
            self.all.push(Share { kind, registers: total - self.total, reason: reason.into() });
            self.total = total;
        }
    }
}

/// Shares that add up to what the hardware allocates to a thread at this instruction. Empty where that is unknown.
pub fn allocation(function: &SassFunction, index: usize) -> Vec<Share> {
    let (Some(peak), Some(live), Some(compiled)) =
        (function.peak(), function.count_at(index), function.resources.registers)
    else {
        return Vec::new();
    };
    let mut shares = RegisterShares::default();
    shares.fill_to(live, ShareKind::Live, "live here");
    if let Some(region) = lowered_region(function, index) {
        shares.fill_to(region.peak, ShareKind::LiveAtPeak, "more at the peak under this limit");
        shares.fill_to(region.limit.saturating_sub(RESERVED), ShareKind::Unused, UNDER_LIMIT);
        shares.fill_to(region.limit, ShareKind::Reserved, "reserved in every kernel");
        return shares.all;
    }
    shares.fill_to(peak, ShareKind::LiveAtPeak, "more at the peak");
    add_holes(function, &mut shares);

    // Before linking, a kernel's count leaves out its callees.
    let callees = function.calls.iter().flat_map(|call| &call.callees);
    let widest = callees.filter_map(|callee| Some((callee.registers?, &callee.name.short))).max();
    if let Some((registers, name)) = widest {
        shares.fill_to(
            registers.saturating_sub(RESERVED),
            ShareKind::Callee,
            format!("more that {name} is compiled for"),
        );
    }
    let regions = function.liveness.iter().flat_map(|liveness| &liveness.regions);
    let raised = regions.map(|region| region.limit).filter(|&limit| limit > compiled).max();
    let registers = raised.unwrap_or(compiled).max(widest.map_or(0, |(registers, _)| registers));
    let unused = match function.resources.register_cap {
        _ if raised.is_some() => UNDER_LIMIT,
        Some(cap) if cap <= registers => "unused, under the cap",
        _ if function.calls.iter().any(|call| !call.is_hidden()) => "set aside for calls",
        _ => "unused",
    };
    shares.fill_to(registers.saturating_sub(RESERVED), ShareKind::Unused, unused);
    shares.fill_to(registers, ShareKind::Reserved, "reserved in every kernel");
    let rounding = format!("rounding up to a multiple of {ALLOCATION_STEP}");
    shares.fill_to(registers.next_multiple_of(ALLOCATION_STEP), ShareKind::Rounding, rounding);
    shares.all
}

/// The region of an instruction whose warps have given registers away with `setmaxnreg`.
fn lowered_region(function: &SassFunction, index: usize) -> Option<&Region> {
    let regions =
        function.liveness.as_ref().ok().map(|liveness| &liveness.regions).filter(|all| !all.is_empty())?;
    let limit = *limits_at(function).get(index)?;
    regions.iter().find(|region| region.limit == limit && Some(limit) < function.resources.registers)
}

/// The registers below the highest one in use that are not live at the peak. Those that no instruction names at all are
/// the calling convention's doing, where it applies.
fn add_holes(function: &SassFunction, shares: &mut RegisterShares) {
    /// Fewer untouched registers than a quad can be alignment.
    const QUAD: u16 = 4;
    let (mut written, mut read) = (RegisterSet::EMPTY, RegisterSet::STACK_POINTER);
    for instruction in &function.instructions {
        written |= instruction.writes(RegisterFile::General);
        read |= instruction.reads(RegisterFile::General);
    }
    let Some(highest) = written.highest() else { return };
    let (span, peak) = (u16::from(highest) + 1, shares.total);
    let untouched = RegisterSet::range(0, highest) - written - read;
    let (saved, unsaved) = ((untouched & callee_saved()).len(), (untouched - callee_saved()).len());
    let makes_calls = function.calls.iter().any(|call| !call.is_hidden());
    if saved >= QUAD
        && (function.kind == FunctionKind::Function || makes_calls && function.routines.len() > 1)
    {
        let reason =
            "callee-saved registers that are skipped: a called function would have to save and restore them";
        shares.fill_to(span.min(shares.total + saved), ShareKind::SkippedCalleeSaved, reason);
    }
    if unsaved >= QUAD && makes_calls {
        let reason = "caller-saved registers that are skipped: they cannot hold a value across a call";
        shares.fill_to(span.min(shares.total + unsaved), ShareKind::SkippedCallerSaved, reason);
    }
    let reason = match shares.total > peak {
        true => "used at other instructions, since the compiler does not pack tightly",
        false => "gaps: pairs and quads must be aligned, and the compiler does not pack tightly",
    };
    shares.fill_to(span, ShareKind::Gaps, reason);
}
