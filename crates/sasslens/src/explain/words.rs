//! The phrases for a value that `explain`, `calls`, audits and the page share.

use std::fmt;

use super::memory::{StackContent, StackContentKind};
use super::value::{Identity, LoopPlace, Relation, Value, ValueKind, Why};
use crate::model::{Location, SassFunction};

/// A value in words, in pieces.
pub struct ValueWords {
    /// `p`, `loaded from grad`, `part of flux`.
    pub what: String,
    /// `mesh.cu:16, through load_node`.
    pub origin: Option<String>,
    /// `hoisted out of the loop at line 7`. `None` where the source holds it that long, or nothing is known.
    pub reason: Option<String>,
    /// `needed until line 23`, `held through all of it`.
    pub until: Option<String>,
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_variable = self.kind == ValueKind::Variable;
        match (self.name.as_deref(), self.relation) {
            (Some(name), Some(Relation::Accumulator)) => write!(f, "accumulator {name}"),
            (Some(name), Some(Relation::Fragment)) => write!(f, "fragment {name}"),
            (Some(name), _) if is_variable || self.kind == ValueKind::ThreadIndex => f.write_str(name),
            (Some(name), Some(Relation::Element)) => write!(f, "loaded from {name}"),
            (Some(name), Some(Relation::Address)) => write!(f, "addresses in {name}"),
            (Some(name), Some(Relation::Parameter)) => write!(f, "parameter {name}"),
            (Some(name), _) if self.kind == ValueKind::Constant => write!(f, "constants for {name}"),
            (Some(name), _) => write!(f, "part of {name}"),
            (None, Some(Relation::Accumulator)) => f.write_str("tensor-core accumulator"),
            (None, Some(Relation::Fragment)) => f.write_str("tensor-core fragment"),
            (None, Some(Relation::Element)) if !is_variable => f.write_str("loaded from memory"),
            (None, Some(Relation::Parameter)) if self.kind != ValueKind::Argument => {
                f.write_str("kernel parameter")
            }
            (None, _) => f.write_str(match self.kind {
                ValueKind::Callee => "in the callee",
                ValueKind::Callers => "held by the caller",
                ValueKind::ThreadIndex => "thread or block index",
                ValueKind::ReturnAddress => "return address",
                ValueKind::StackPointer => "stack pointer",
                other => other.keyword(),
            }),
        }
    }
}

impl Why {
    /// One word, as in JSON.
    pub fn word(self) -> &'static str {
        match self {
            Self::Written => "written",
            Self::Carried => "carried",
            Self::Hoisted => "hoisted",
            Self::Reused => "reused",
            Self::Early => "early",
        }
    }
}

impl LoopPlace {
    /// `the loop at line 7`, with the file unless it is that of `seen_from`.
    pub fn words(&self, function: &SassFunction, seen_from: Option<&Location>) -> String {
        match &self.at {
            Some(at) => format!("the loop at {}", place(at, seen_from)),
            None => format!("the loop at {:#06x}", function.offset(self.header)),
        }
    }
}

fn place(at: &Location, seen_from: Option<&Location>) -> String {
    if seen_from.is_some_and(|from| from.file == at.file) {
        format!("line {}", at.line)
    } else {
        at.to_string()
    }
}

impl Value {
    pub fn words(&self, function: &SassFunction) -> ValueWords {
        let call = self
            .made
            .filter(|_| self.identity.kind == ValueKind::Callee)
            .and_then(|index| function.call_at(index));
        if let Some(call) = call {
            let what = format!("{}: {}", self.identity, crate::wording::call(&function.calls[call]));
            return ValueWords { what, origin: None, reason: None, until: None };
        }
        let here = self.statement.map(|statement| &function.frames.get(statement).at);
        let in_loop = self.through_loop.as_ref().map(|place| place.words(function, here));
        let until_last_use =
            self.last_use.map(|last| format!("needed until {}", self.place_of_use(function, last)));
        let (reason, until) = match (self.why, in_loop) {
            (Some(Why::Carried), Some(in_loop)) => (Some(format!("carried round {in_loop}")), None),
            (Some(Why::Hoisted), Some(in_loop)) => {
                (Some(format!("hoisted out of {in_loop}")), Some("held through all of it".into()))
            }
            (Some(Why::Reused), _) => {
                (self.last_use.map(|last| format!("kept for reuse {}", self.user(function, last))), None)
            }
            (Some(Why::Early), _) => {
                let distance = self.next_use.zip(self.made).and_then(|(first, made)| first.checked_sub(made));
                let wait = distance
                    .map_or(String::new(), |distance| format!(": first used {distance} instructions later"));
                (Some(format!("early{wait}")), None)
            }
            (_, Some(in_loop)) => (None, Some(format!("needed through all of {in_loop}"))),
            (_, None) => (None, until_last_use),
        };
        ValueWords { what: self.identity.to_string(), origin: self.origin(function), reason, until }
    }

    fn origin(&self, function: &SassFunction) -> Option<String> {
        let frames = &function.frames;
        let Some(statement) = self.statement else {
            return self.made.map(|made| format!("computed at {:#06x}", function.offset(made)));
        };
        let here = frames.get(statement);
        let mut origin = here.at.to_string();
        if here.caller.is_some() {
            origin += &format!(" in {}", here.function.short);
        }
        let chain = frames.chain(self.made.and_then(|made| frames.innermost_at(made)));
        if let Some(inner) = chain.into_iter().find(|&id| frames.get(id).caller == Some(statement)) {
            origin += &format!(", through {}", frames.get(inner).function.short);
        }
        Some(origin)
    }

    /// Where an instruction uses the value, as seen from the value's own function: `line 23`.
    pub fn place_of_use(&self, function: &SassFunction, index: usize) -> String {
        let here = self.statement.map(|statement| &function.frames.get(statement).at);
        match self.frame_of(function, index) {
            Some(frame) => place(&function.frames.get(frame).at, here),
            None => format!("{:#06x}", function.offset(index)),
        }
    }

    /// `in second at line 50`, or `at line 50` where the line itself uses it.
    fn user(&self, function: &SassFunction, index: usize) -> String {
        let (frames, beside) = (&function.frames, self.frame_of(function, index));
        let callee = frames.stack(index).find(|frame| frame.caller == beside && beside.is_some());
        let inside = callee.map_or(String::new(), |callee| format!("in {} ", callee.function.short));
        format!("{inside}at {}", self.place_of_use(function, index))
    }
}

impl ValueWords {
    /// What it is and where it comes from: `p (mesh.cu:16, through load_node)`.
    pub fn briefly(&self) -> String {
        self.origin.as_ref().map_or_else(|| self.what.clone(), |origin| format!("{} ({origin})", self.what))
    }

    /// The reason and the end, to follow the name: `, hoisted out of the loop at line 7 and held through all of it`.
    pub fn holding(&self) -> String {
        match (&self.reason, &self.until) {
            (Some(reason), Some(until)) => format!(", {reason} and {until}"),
            (Some(only), None) | (None, Some(only)) => format!(", {only}"),
            (None, None) => String::new(),
        }
    }
}

impl StackContent {
    /// Such as `the array path in trace`.
    pub fn words(&self, function: &SassFunction) -> String {
        let frame = self.frame.map(|frame| function.frames.get(frame));
        let owner = frame.map_or(&function.routines[self.routine].name, |frame| &frame.function);
        let inside = if *owner == function.name { String::new() } else { format!(" in {}", owner.short) };
        let at = frame.map_or(String::new(), |frame| format!(" ({})", frame.at));
        match (self.kind, &self.name) {
            (StackContentKind::Array, Some(name)) => format!("{name}{inside}{at}"),
            (StackContentKind::Array, None) if !function.knows_spills => {
                format!("spills or local arrays{inside}")
            }
            (StackContentKind::Array, None) => format!("a local array or struct{inside}{at}"),
            (StackContentKind::ParameterCopy, Some(name)) => {
                format!("a copy of the by-value parameter {name}{at}")
            }
            (StackContentKind::ParameterCopy, None) => format!("a copy of a by-value parameter{at}"),
            (StackContentKind::Spills, _) => format!("spills{inside}"),
            (StackContentKind::Saves, _) => format!("the caller's registers, saved{inside}"),
            (StackContentKind::CallArguments, _) => format!("call arguments{inside}"),
            (StackContentKind::Other, _) => format!("alignment, and room for the compiler's helpers{inside}"),
        }
    }
}
