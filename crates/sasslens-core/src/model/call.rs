//! Calls, and what they cost in registers.

use std::sync::Arc;

use super::{Name, RegisterSet};

#[derive(Clone, Debug)]
pub struct Call {
    /// The `CALL` instruction.
    pub index: usize,
    /// One function, or the candidates for a call through a pointer. Empty if nothing names any.
    pub callees: Vec<Callee>,
    pub cause: Cause,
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

/// Why there is a call, in a programmer's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause {
    pub kind: CauseKind,
    /// Such as `double division`.
    pub words: &'static str,
    /// What usually removes such a call.
    pub advice: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CauseKind {
    /// A helper for arithmetic that runs only for unusual inputs.
    SlowPath,
    /// Any other helper that the compiler supplies.
    Helper,
    /// `printf` or `assert`.
    Debugging,
    /// Another function of the driver, such as `malloc`.
    Runtime,
    /// A function of the program itself, however it is reached.
    Program,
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

impl Call {
    /// Such as `printf`, or `wide or narrow`.
    pub fn callee_name(&self) -> Option<String> {
        const NAMED: usize = 4;
        let names: Vec<&str> = self.callees.iter().take(NAMED).map(|callee| &*callee.name.short).collect();
        let others = self.callees.len() - names.len();
        let others = if others > 0 { format!(" or {others} others") } else { String::new() };
        (!names.is_empty()).then(|| names.join(" or ") + &others)
    }

    /// Whether the compiler made the call up for an operator or a math function.
    pub fn is_hidden(&self) -> bool {
        matches!(self.cause.kind, CauseKind::SlowPath | CauseKind::Helper)
    }

    /// Such as `double division, slow path` or `limiter (noinline)`.
    pub fn title(&self) -> String {
        let words = self.cause.words;
        match (self.cause.kind, self.callee_name()) {
            (CauseKind::SlowPath, _) => format!("{words}, slow path"),
            (CauseKind::Program | CauseKind::Runtime, Some(callee)) => format!("{callee} ({words})"),
            _ => words.to_owned(),
        }
    }
}
