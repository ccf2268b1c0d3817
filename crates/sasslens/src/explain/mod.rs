//! Which values fill the registers at one instruction, and where the rest of the allocation goes.

mod allocation;
mod naming;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::analysis::def_use::{Access, DefUse};
use crate::model::{FrameId, Function, RegisterFile, RegisterSet};
use crate::source::Sources;
pub use allocation::{Share, ShareKind, allocation};
pub use naming::ValueKind;

/// Registers that belong together: a variable, or what one statement made on the way to its result.
#[derive(Clone, Debug)]
pub struct Value {
    pub kind: ValueKind,
    pub count: u16,
    /// Empty for a callee or the callers, where only the count is known.
    pub registers: RegisterSet,
    /// The statement that made it, in the innermost function that also holds all its uses.
    pub statement: Option<FrameId>,
    /// The instruction that made it.
    pub made: Option<usize>,
    pub next_use: Option<usize>,
    pub last_use: Option<usize>,
}

impl Value {
    fn new(kind: ValueKind, count: u16) -> Self {
        Self {
            kind,
            count,
            registers: RegisterSet::EMPTY,
            statement: None,
            made: None,
            next_use: None,
            last_use: None,
        }
    }

    /// `index` is where the value is looked at: a use behind it belongs to a later turn of a loop.
    fn merge(&mut self, other: &Self, index: usize) {
        self.count += other.count;
        self.registers |= other.registers;
        (self.made, self.statement) = (self.made, self.statement).min((other.made, other.statement));
        self.next_use =
            [self.next_use, other.next_use].into_iter().flatten().min_by_key(|&next| (next < index, next));
        self.last_use = self.last_use.max(other.last_use);
    }

    /// The frame of an instruction that lies in the same function as the value's statement.
    pub fn frame_of(&self, function: &Function, index: usize) -> Option<FrameId> {
        let frames = &function.frames;
        let caller = self.statement.and_then(|statement| frames.get(statement).caller);
        let chain = || frames.chain(frames.innermost_at(index));
        chain().find(|&id| frames.get(id).caller == caller).or_else(|| chain().last())
    }
}

/// Tells the values at any instruction of one function.
pub struct Values<'a> {
    function: &'a Function,
    sources: &'a Sources,
    def_use: Vec<OnceCell<Option<DefUse<'a>>>>,
}

impl<'a> Values<'a> {
    pub fn new(function: &'a Function, sources: &'a Sources) -> Self {
        let def_use = function.routines.iter().map(|_| OnceCell::new()).collect();
        Self { function, sources, def_use }
    }

    /// The largest first. Their counts add up to the live count; none where that is unknown.
    pub fn at(&self, index: usize) -> Vec<Value> {
        let routine = self.function.routine_of(index);
        let def_use = self
            .def_use
            .get(routine)
            .and_then(|cell| cell.get_or_init(|| DefUse::new(self.function, routine)).as_ref());
        let Some(def_use) = def_use else { return Vec::new() };
        let Some(live) = self.function.count_at(index) else { return Vec::new() };
        let mut groups = BTreeMap::new();
        for value in self.in_each_register(def_use, index) {
            groups
                .entry(self.group_of(&value))
                .and_modify(|group: &mut Value| group.merge(&value, index))
                .or_insert(value);
        }
        let mut values: Vec<Value> = groups.into_values().collect();
        let mut rest = live.saturating_sub(values.iter().map(|value| value.count).sum());
        if let Some(call) = self.function.call_at(index).map(|call| &self.function.calls[call]) {
            let count = call.pressure.map_or(0, |pressure| pressure.in_callee()).min(rest);
            values.push(Value {
                made: Some(index),
                ..Value::new(ValueKind::Callee(crate::wording::call(call)), count)
            });
            rest -= count;
        }
        values.push(Value::new(ValueKind::Callers, rest));
        values.retain(|value| value.count > 0);
        values.sort_by_key(|value| (Reverse(value.count), value.kind.clone(), value.made));
        values
    }

    fn in_each_register(&self, def_use: &DefUse, index: usize) -> Vec<Value> {
        let counted = def_use.counted_at(index);
        counted.iter().filter_map(|register| self.value_in(def_use, Access { index, register })).collect()
    }

    /// `None` for a register that only passes through, from the caller back to it.
    fn value_in(&self, def_use: &DefUse, at: Access) -> Option<Value> {
        let registers = RegisterSet::range(at.register, 1);
        if registers == RegisterSet::STACK_POINTER {
            return Some(Value { registers, ..Value::new(ValueKind::StackPointer, 1) });
        }
        let uses_of = |at| {
            let uses = def_use.nearby_uses(def_use.value(at)).into_iter();
            uses.map(|each| Access { index: each.index, register: each.register })
        };
        let users: std::collections::BTreeSet<Access> = uses_of(at).collect();
        let def = def_use.def(at);
        let (kind, statement) = match def {
            Some(def) => {
                let name_of = |register| {
                    let all_users = uses_of(Access { register, ..def }).chain(users.iter().copied());
                    naming::name(self.function, self.sources, def.index, &all_users.collect())
                };
                // The checks around a division read only the high half of its result.
                let written = self.function.instructions[def.index].writes(RegisterFile::General);
                let other_half =
                    Some(def.register ^ 1).filter(|&half| written.len() == 2 && written.contains(half));
                let own = name_of(def.register);
                let named = other_half.filter(|_| own.0 == ValueKind::Temporary).map(name_of);
                named.filter(|(kind, _)| matches!(kind, ValueKind::Variable(_))).unwrap_or(own)
            }
            None if users.is_empty() => return None,
            None => (naming::of_entry(self.function, &users), None),
        };
        let uses = users.iter().map(|user| user.index);
        let next_use = uses.clone().min_by_key(|&next| (next < at.index, next));
        Some(Value {
            kind,
            count: 1,
            registers,
            statement,
            made: def.map(|def| def.index),
            next_use,
            last_use: uses.max(),
        })
    }

    /// A variable is one value, however many statements of its function assign its parts.
    fn group_of(&self, value: &Value) -> (ValueKind, Option<FrameId>, Option<usize>) {
        match (&value.kind, value.statement) {
            (ValueKind::Variable(_), Some(statement)) => {
                (value.kind.clone(), self.function.frames.get(statement).caller, None)
            }
            (ValueKind::Unknown, None) => (value.kind.clone(), None, value.made),
            _ => (value.kind.clone(), value.statement, None),
        }
    }
}

/// The instruction with the most live registers among those that a source line has, inlined code included.
pub fn busiest_at(function: &Function, file: &std::path::Path, line: u32) -> Option<usize> {
    let is_there = |&index: &usize| {
        function.frames.stack(index).any(|frame| {
            let recorded = std::path::Path::new(&frame.at.file.path);
            frame.at.line == line
                && (recorded.ends_with(file)
                    || file.ends_with(frame.at.file.name())
                        && frame.at.file.distinct_parts <= file.iter().count())
        })
    };
    function.code().filter(is_there).min_by_key(|&index| Reverse(function.count_at(index)))
}
