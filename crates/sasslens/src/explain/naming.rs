//! Says what a value is. The cubin names no variables, so a name needs evidence from both of its ends.

use std::collections::BTreeSet;
use std::fmt;

use crate::analysis::def_use::Access;
use crate::model::{Flow, Frame, FrameId, Function, MemorySpace, Role};
use crate::source::{Assignment, Source, Sources};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueKind {
    Variable(String),
    /// What a callee needs on top of the held registers, with the call's title.
    Callee(String),
    /// What callers hold across their call to this function.
    Callers,
    Address,
    Temporary,
    Argument,
    /// A literal, a kernel parameter or another constant.
    Constant,
    ThreadIndex,
    ReturnAddress,
    /// There is no line or no source to tell from.
    Unknown,
    StackPointer,
}

impl ValueKind {
    /// One word, for scripts.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Variable(_) => "variable",
            Self::Callee(_) => "callee",
            Self::Callers => "callers",
            Self::Address => "address",
            Self::Temporary => "temporary",
            Self::Argument => "argument",
            Self::Constant => "constant",
            Self::ThreadIndex => "thread_index",
            Self::ReturnAddress => "return_address",
            Self::Unknown => "unknown",
            Self::StackPointer => "stack_pointer",
        }
    }
}

impl fmt::Display for ValueKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => f.write_str(name),
            Self::Callee(title) => write!(f, "in the callee: {title}"),
            Self::Callers => f.write_str("held by the caller"),
            Self::Constant => f.write_str("parameter or constant"),
            Self::ThreadIndex => f.write_str("thread or block index"),
            _ => f.write_str(&self.keyword().replace('_', " ")),
        }
    }
}

/// What the instruction `made` made, and the statement that it belongs to.
pub(super) fn name(
    function: &Function,
    sources: &Sources,
    made: usize,
    users: &BTreeSet<Access>,
) -> (ValueKind, Option<FrameId>) {
    let frames = &function.frames;
    let places = users.iter().filter_map(|user| frames.innermost_at(user.index)).collect();
    let statement = frames.innermost_at(made).map(|made| frames.around_all(made, &places));
    let role = function.instructions[made].role;
    let is_address = users.iter().any(|&user| is_address(function, user));
    let source = statement.and_then(|statement| sources.peek(&frames.get(statement).at.file));

    let variable = statement.zip(source.as_ref()).and_then(|(statement, source)| {
        let here = frames.get(statement);
        let beside = |&place: &FrameId| {
            frames.chain(Some(place)).map(|id| frames.get(id)).find(|frame| frame.caller == here.caller)
        };
        let lines: BTreeSet<u32> = places
            .iter()
            .filter_map(beside)
            .filter(|frame| frame.at.file == here.at.file)
            .map(|frame| frame.at.line)
            .collect();
        let evidence = Evidence { is_load: matches!(role, Role::Memory(_)), is_address, lines };
        let mut assignments = assignments_at(source, here.at.line);
        if assignments.is_empty() {
            let inner = frames
                .chain(frames.innermost_at(made))
                .take_while(|&id| id != statement)
                .map(|id| frames.get(id));
            assignments = through_references(
                sources,
                inner,
                |variable| source.mentions(here.at.line, variable),
                here.at.line,
            );
        }
        evidence.variable(&assignments, |line, variable| source.mentions(line, variable))
    });
    let kind = match (variable, role) {
        (Some(variable), _) => ValueKind::Variable(variable),
        (_, Role::ReturnAddress) => ValueKind::ReturnAddress,
        _ if is_address => ValueKind::Address,
        (_, Role::Immediate(_) | Role::ConstantLoad(_)) => ValueKind::Constant,
        (_, Role::SpecialRegister) => ValueKind::ThreadIndex,
        _ if source.is_some() => ValueKind::Temporary,
        _ => ValueKind::Unknown,
    };
    (kind, statement)
}

/// A loop counter counts only on a line that assigns nothing else.
fn assignments_at(source: &Source, line: u32) -> Vec<Assignment> {
    let mut all: Vec<_> =
        source.outline().assignments.iter().filter(|each| each.lines.contains(&line)).cloned().collect();
    if !all.iter().all(|each| each.is_counter) {
        all.retain(|each| !each.is_counter);
    }
    all
}

/// A call such as `load(keys)` assigns `keys`, if the code inlined for it assigns something of that name.
fn through_references<'a>(
    sources: &Sources,
    inlined: impl Iterator<Item = &'a Frame>,
    is_passed: impl Fn(&str) -> bool,
    line: u32,
) -> Vec<Assignment> {
    let inside = inlined
        .filter_map(|frame| Some(assignments_at(&*sources.peek(&frame.at.file)?, frame.at.line)))
        .flatten();
    inside
        .filter(|each| !each.is_counter && is_passed(&each.variable))
        .map(|each| Assignment { lines: line..=line, ..each })
        .collect()
}

/// What a value is that was there when its function began.
pub(super) fn of_entry(function: &Function, users: &BTreeSet<Access>) -> ValueKind {
    let returns =
        users.iter().any(|user| matches!(function.instructions[user.index].flow, Flow::Return { .. }));
    if returns { ValueKind::ReturnAddress } else { ValueKind::Argument }
}

fn is_address(function: &Function, user: Access) -> bool {
    let Role::Memory(access) = function.instructions[user.index].role else { return false };
    let width = if matches!(access.space, MemorySpace::Global | MemorySpace::Generic) { 2 } else { 1 };
    access.address.and_then(|first| user.register.checked_sub(first)).is_some_and(|part| part < width)
}

struct Evidence {
    is_load: bool,
    is_address: bool,
    /// The lines that use the value, in the function of its statement.
    lines: BTreeSet<u32>,
}

impl Evidence {
    /// The one variable that the statement assigns and that a line which uses the value mentions.
    fn variable(&self, assignments: &[Assignment], mentions: impl Fn(u32, &str) -> bool) -> Option<String> {
        let fits = |assignment: &&Assignment| {
            let (inside, outside): (Vec<u32>, Vec<u32>) =
                self.lines.iter().partition(|line| assignment.lines.contains(line));
            // What its own statement goes on to use is not the result, except in `x += ...` or `y = x = load`.
            let is_nested = assignment.is_nested && self.is_load;
            let is_result = inside.is_empty() || assignment.accumulates || is_nested;
            let is_mentioned = outside.iter().any(|&line| mentions(line, &assignment.variable));
            is_result && is_mentioned && (assignment.is_pointer || !self.is_address)
        };
        let mut fitting: Vec<&Assignment> = assignments.iter().filter(fits).collect();
        if fitting.iter().any(|assignment| assignment.accumulates != self.is_load) {
            fitting.retain(|assignment| assignment.accumulates != self.is_load);
        }
        let variable = &fitting.first()?.variable;
        fitting.iter().all(|assignment| assignment.variable == *variable).then(|| variable.clone())
    }
}
