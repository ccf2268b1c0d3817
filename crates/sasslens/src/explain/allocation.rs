//! Accounts for the registers that a function is given beyond those that are live.

use serde::Serialize;

use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::model::{Function, RegisterFile, RegisterSet};

/// ptxas counts this many registers above the highest that it uses.
const RESERVED: u16 = 2;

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
    Gaps,
    Callee,
    Reserved,
    Unused,
    Rounding,
}

/// Shares that add up to what the hardware allocates to a thread at this instruction. None where that is unknown.
pub fn allocation(function: &Function, index: usize) -> Vec<Share> {
    let (Ok(liveness), Some(registers)) = (&function.liveness, function.resources.registers) else {
        return Vec::new();
    };
    let Some(live) = liveness.counts.get(index).copied().flatten() else { return Vec::new() };
    let raised = liveness.regions.iter().map(|region| region.limit).filter(|&limit| limit > registers).max();
    let named = function
        .instructions
        .iter()
        .fold(RegisterSet::EMPTY, |all, each| all | each.writes(RegisterFile::General));
    let span = named.highest().map_or(0, |highest| u16::from(highest) + 1);
    let callees = function.calls.iter().flat_map(|call| &call.callees);
    let widest = callees.filter_map(|callee| Some((callee.registers?, &callee.name.short))).max();
    // Before linking, a kernel's count leaves out its callees.
    let registers = raised.unwrap_or(registers).max(widest.map_or(0, |(registers, _)| registers));
    let (in_callee, callee) =
        widest.map_or((0, ""), |(registers, name)| (registers.saturating_sub(RESERVED), name));
    let unused = match function.resources.register_cap {
        _ if raised.is_some() => "unused, under the limit that setmaxnreg sets",
        Some(cap) if cap <= registers => "unused, under the cap",
        _ if function.calls.iter().any(|call| !call.is_hidden()) => "set aside for calls",
        _ => "unused",
    };
    let levels = [
        (ShareKind::Live, live, "live here".to_owned()),
        (ShareKind::LiveAtPeak, liveness.peak, "more at the peak".into()),
        (
            ShareKind::Gaps,
            span,
            "gaps: pairs and quads must be aligned, and the compiler does not pack tightly".into(),
        ),
        (ShareKind::Callee, in_callee, format!("more that {callee} is compiled for")),
        (ShareKind::Unused, registers.saturating_sub(RESERVED), unused.into()),
        (ShareKind::Reserved, registers, "reserved in every kernel".into()),
        (
            ShareKind::Rounding,
            registers.next_multiple_of(ALLOCATION_STEP),
            format!("rounding up to a multiple of {ALLOCATION_STEP}"),
        ),
    ];
    let mut reached = 0;
    let share = |(kind, level, reason): (ShareKind, u16, String)| {
        let added = level.checked_sub(reached).filter(|&added| added > 0)?;
        reached = level;
        Some(Share { kind, registers: added, reason })
    };
    levels.into_iter().filter_map(share).collect()
}
