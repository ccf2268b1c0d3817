//! Calls, and what they cost in registers.

use std::sync::Arc;

use super::{CallCause, Name, RegisterSet};

#[derive(Clone, Debug)]
pub struct CallSite {
    /// The `CALL` instruction.
    pub index: usize,
    /// One function, or the candidates for a call through a pointer. Empty if nothing names any.
    pub callees: Vec<Callee>,
    pub cause: CallCause,
    /// `None` when the function is not decoded.
    pub pressure: Option<Pressure>,
    pub loop_depth: u8,
}

#[derive(Clone, Debug)]
pub struct Callee {
    pub name: Arc<Name>,
    /// Its index among the routines of the caller's section, if it was copied there.
    pub routine: Option<usize>,
    /// Its own register count, if it was compiled separately.
    pub registers: Option<u16>,
}

#[derive(Clone, Copy, Debug)]
pub struct Pressure {
    /// Live across the call.
    pub held: RegisterSet,
    /// What the callee reads, the return address included.
    pub arguments: RegisterSet,
    pub results: RegisterSet,
    /// The most registers live at once while the callee runs, the held ones included.
    pub peak: u16,
    /// Whether the calling convention stood in for a body that is not in the cubin.
    pub estimated: bool,
    /// Whether `peak` is far enough above what is held.
    pub is_spike: bool,
}

impl Pressure {
    /// The callee's own need.
    pub fn in_callee(&self) -> u16 {
        self.peak.saturating_sub(self.held.len())
    }
}

impl CallSite {
    /// Whether the compiler made the call up for an operator or a math function.
    pub fn is_hidden(&self) -> bool {
        self.cause.is_hidden()
    }

    /// The routines of the caller's section that it can reach.
    pub fn routines(&self) -> impl Iterator<Item = usize> {
        self.callees.iter().filter_map(|callee| callee.routine)
    }
}
