//! What fills the registers at one instruction and why, what fills local memory, and where the rest of the allocation
//! goes.
//!
//! A cubin names no variables. So each value is followed along its def-use chain, and the instructions at both ends are
//! held against the statements on their lines. `naming` weighs that evidence, and `reasons` says why the value is held.

mod addresses;
mod allocation;
mod arrays;
mod edit;
mod evidence;
mod memory;
mod naming;
mod opcodes;
mod reasons;
mod roll_up;
mod sites;
mod tensor;
mod value;
mod variables;
mod words;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

pub use allocation::{Share, ShareKind, allocation};
pub use edit::Edit;
use evidence::Evidence;
pub use memory::{SpilledValue, StackContent, StackContentKind};
pub use roll_up::roll_up;
pub(crate) use tensor::is_tensor_product;
pub use value::{Identity, LoopPlace, Relation, Value, ValueKind, Why};
pub use words::ValueWords;

use crate::analysis::def_use::Access;
use crate::model::{Def, FunctionKind, RegisterSet, SassFunction};
use crate::source::Sources;

/// All that there is to say about one instruction of a function, and about the function's local memory.
pub struct Explanation {
    pub index: usize,
    /// See [`Values::at`].
    pub values: Vec<Value>,
    /// See [`allocation`].
    pub allocation: Vec<Share>,
    /// See [`Values::spills`].
    pub spills: Vec<SpilledValue>,
    /// See [`Values::stack`].
    pub stack: Vec<StackContent>,
}

impl Explanation {
    pub fn new(function: &SassFunction, sources: &Sources, index: usize) -> Self {
        let values = Values::new(function, sources);
        let allocation = allocation(function, index);
        Self { index, values: values.at(index), allocation, spills: values.spills(), stack: values.stack() }
    }
}

/// Tells the values at any instruction of one function. It remembers what it has worked out, so keep it while asking.
pub struct Values<'a> {
    function: &'a SassFunction,
    sources: &'a Sources,
    /// By routine.
    evidence: Vec<OnceCell<Option<Box<Evidence<'a>>>>>,
}

impl<'a> Values<'a> {
    pub fn new(function: &'a SassFunction, sources: &'a Sources) -> Self {
        Self { function, sources, evidence: function.routines.iter().map(|_| OnceCell::new()).collect() }
    }

    fn evidence(&self, routine: usize) -> Option<&Evidence<'a>> {
        let gather = || Evidence::new(self.function, self.sources, routine).map(Box::new);
        self.evidence.get(routine)?.get_or_init(gather).as_deref()
    }

    /// The live registers, grouped by name and reason, the largest group first. Their counts add up to the live count.
    /// Empty where that is unknown.
    pub fn at(&self, index: usize) -> Vec<Value> {
        let Some(live) = self.function.count_at(index) else { return Vec::new() };
        let mut values = self.grouped(self.in_each_register(index), index);
        let mut rest = live.saturating_sub(values.iter().map(|value| value.count).sum());
        if let Some(call) = self.function.call_at(index) {
            let count =
                self.function.calls[call].pressure.map_or(0, |pressure| pressure.in_callee()).min(rest);
            values
                .push(Value { made: Some(index), ..Value::new(Identity::unnamed(ValueKind::Callee), count) });
            rest -= count;
        }
        // A kernel has no caller, so a register that went missing there shows in the sum.
        if self.function.routine_of(index) > 0 || self.function.kind == FunctionKind::Function {
            values.push(Value::new(Identity::unnamed(ValueKind::Callers), rest));
        }
        values.retain(|value| value.count > 0);
        values.sort_by_key(|value| (Reverse(value.count), value.identity.kind, value.made));
        values
    }

    /// A value for each live register, apart from those of a callee and those that only the callers need.
    pub fn in_each_register(&self, index: usize) -> Vec<Value> {
        let Some(evidence) = self.evidence(self.function.routine_of(index)) else { return Vec::new() };
        let (def_use, chains) = (&evidence.def_use, evidence.chains());
        let is_callee = def_use.routine > 0 || self.function.kind == FunctionKind::Function;
        let mut values = Vec::new();
        for register in def_use.counted_at(index).iter() {
            let (id, registers) =
                (def_use.value(Access { index, register }), RegisterSet::range(register, 1));
            if registers == RegisterSet::STACK_POINTER {
                values.push(Value { registers, ..Value::new(Identity::unnamed(ValueKind::StackPointer), 1) });
            } else if !(is_callee && evidence.belongs_to_callers(id)) {
                let named = evidence.name(id);
                let (why, through_loop) = evidence.reason(id, &named, index);
                let is_defined = chains.def(id) != Def::Undefined;
                values.push(Value {
                    why,
                    bits: named.bits,
                    registers,
                    statement: named.statement,
                    made: named.made,
                    next_use: def_use.next_use(id, index).filter(|_| is_defined),
                    last_use: chains.last_use(id),
                    through_loop,
                    ..Value::new(named.identity.clone(), 1)
                });
            }
        }
        evidence.demote_crowded(&mut values);
        values
    }

    /// Variables of different functions stay apart, though they have one name. So do values that have none, by statement.
    fn grouped(&self, values: Vec<Value>, index: usize) -> Vec<Value> {
        let mut groups: BTreeMap<_, Vec<Value>> = BTreeMap::new();
        for value in values {
            let Identity { kind, ref name, relation, .. } = value.identity;
            let frame = value.statement.map(|statement| self.function.frames.get(statement));
            let scope = frame.filter(|_| kind == ValueKind::Variable).map(|frame| &frame.function.short);
            let is_nameless = name.is_none() && matches!(relation, None | Some(Relation::Part));
            let statement = value.statement.filter(|_| is_nameless);
            groups
                .entry((kind, name.clone(), relation, value.why, scope, statement))
                .or_default()
                .push(value);
        }
        groups.into_values().filter_map(|group| Value::joined(group.into_iter(), index)).collect()
    }
}

/// The instruction with the most live registers among those that a source line has, inlined code included.
pub fn busiest_at(function: &SassFunction, file: &Path, line: u32) -> Option<usize> {
    let is_there = |&index: &usize| {
        function.frames.stack(index).any(|frame| {
            let recorded = &frame.at.file;
            let ends_with_name =
                || file.ends_with(recorded.name()) && recorded.distinct_parts <= file.iter().count();
            frame.at.line == line && (Path::new(&recorded.path).ends_with(file) || ends_with_name())
        })
    };
    function.code().filter(is_there).min_by_key(|&index| Reverse(function.count_at(index)))
}
