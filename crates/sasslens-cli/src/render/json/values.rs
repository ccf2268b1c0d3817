//! The record of `explain`, and the values that `calls` shares with it.

use sasslens::Frame;
use sasslens::explain::{self, LoopPlace, Relation, Share, StackContentKind, ValueKind, Why};
use sasslens::model::SassFunction;
use schemars::JsonSchema;
use serde::Serialize;

use super::parts::{PlaceRecord, Point, SubjectRecord};

/// One line of `sasslens explain --format json`.
#[derive(Serialize, JsonSchema)]
pub struct ExplanationRecord<'a> {
    #[serde(flatten)]
    subject: SubjectRecord<'a>,
    at: Option<Point>,
    live: Option<u16>,
    /// The largest first. Their counts add up to `live`.
    values: Vec<ValueRecord<'a>>,
    /// Adds up to the registers that a thread is given.
    allocation: &'a [Share],
    /// The spilled values of the whole function. `null` where the compiler does not mark spills.
    spills: Option<Vec<SpillRecord<'a>>>,
    /// What fills the stack frames of the function and of the callees that were copied into it.
    stack: Vec<StackPart<'a>>,
}

impl<'a> ExplanationRecord<'a> {
    pub fn of(function: &'a SassFunction, explained: &'a explain::Explanation) -> Self {
        let live = function.count_at(explained.index);
        let spills = explained.spills.iter().map(|spill| SpillRecord::of(function, spill));
        Self {
            subject: function.into(),
            at: live.map(|_| Point::of(function, explained.index)),
            live,
            values: explained.values.iter().map(|value| ValueRecord::of(function, value)).collect(),
            allocation: &explained.allocation,
            spills: (function.knows_spills && live.is_some()).then(|| spills.collect()),
            stack: explained.stack.iter().map(|content| StackPart::of(function, content)).collect(),
        }
    }
}

/// Registers that hold the same thing for the same reason.
#[derive(Serialize, JsonSchema)]
pub struct ValueRecord<'a> {
    /// `variable`, `temporary`, `address`, `argument`, `constant`, `thread_index`, `return_address`,
    /// `stack_pointer`, `callee`, `callers` or `unknown`.
    kind: &'static str,
    /// The name, if the kind is `variable`.
    variable: Option<&'a str>,
    /// The identifier to search the source for.
    name: Option<&'a str>,
    relation: Option<Relation>,
    /// For a variable that is a plain load: the array that it comes from.
    loaded_from: Option<&'a str>,
    why: Option<Why>,
    /// 32 or 64.
    bits: Option<u8>,
    count: u16,
    /// Empty for a callee or the callers.
    registers: Vec<u8>,
    /// The statement that made it, with its callers.
    statement: Vec<Frame>,
    made: Option<Point>,
    next_use: Option<Point>,
    last_use: Option<Point>,
    /// The loop that it is carried round, hoisted out of, or needed through.
    #[serde(rename = "loop")]
    through_loop: Option<LoopRecord<'a>>,
}

impl<'a> ValueRecord<'a> {
    pub fn of(function: &'a SassFunction, value: &'a explain::Value) -> Self {
        let point = |index: Option<usize>| index.map(|index| Point::of(function, index));
        let identity = &value.identity;
        Self {
            kind: identity.kind.keyword(),
            variable: identity.name.as_deref().filter(|_| identity.kind == ValueKind::Variable),
            name: identity.name.as_deref(),
            relation: identity.relation,
            loaded_from: identity.loaded_from.as_deref(),
            why: value.why,
            bits: value.bits,
            count: value.count,
            registers: value.registers.iter().collect(),
            statement: Frame::stack(function, value.statement),
            made: point(value.made),
            next_use: point(value.next_use),
            last_use: point(value.last_use),
            through_loop: value.through_loop.as_ref().map(|place| LoopRecord::of(function, place)),
        }
    }
}

/// A loop of the machine code.
#[derive(Serialize, JsonSchema)]
struct LoopRecord<'a> {
    /// Of its first instruction.
    offset: u32,
    at: Option<PlaceRecord<'a>>,
}

impl<'a> LoopRecord<'a> {
    fn of(function: &SassFunction, place: &'a LoopPlace) -> Self {
        Self { offset: function.offset(place.header), at: place.at.as_ref().map(PlaceRecord::from) }
    }
}

/// The spills of one value, in one loop and under one register limit.
#[derive(Serialize, JsonSchema)]
struct SpillRecord<'a> {
    name: Option<&'a str>,
    relation: Option<Relation>,
    statement: Vec<Frame>,
    /// Whether it goes to shared memory.
    shared: bool,
    /// The room that it takes.
    bytes: u32,
    store_bytes: u32,
    load_bytes: u32,
    #[serde(rename = "loop")]
    in_loop: Option<LoopRecord<'a>>,
    /// What `setmaxnreg` allows there.
    register_limit: Option<u16>,
}

impl<'a> SpillRecord<'a> {
    fn of(function: &'a SassFunction, spill: &'a explain::SpilledValue) -> Self {
        Self {
            name: spill.identity.name.as_deref(),
            relation: spill.identity.relation,
            statement: Frame::stack(function, spill.statement),
            shared: spill.is_shared,
            bytes: spill.bytes,
            store_bytes: spill.store_bytes,
            load_bytes: spill.load_bytes,
            in_loop: spill.in_loop.as_ref().map(|place| LoopRecord::of(function, place)),
            register_limit: spill.register_limit,
        }
    }
}

/// A part of a stack frame.
#[derive(Serialize, JsonSchema)]
struct StackPart<'a> {
    kind: StackContentKind,
    name: Option<&'a str>,
    bytes: u32,
    /// The function whose frame it is in.
    frame_of: &'a str,
    /// A place in the function that declares it, with its callers.
    frames: Vec<Frame>,
    /// Smaller arrays that have the same place at other times.
    shared_with: &'a [String],
}

impl<'a> StackPart<'a> {
    fn of(function: &'a SassFunction, content: &'a explain::StackContent) -> Self {
        Self {
            kind: content.kind,
            name: content.name.as_deref(),
            bytes: content.bytes,
            frame_of: &function.routines[content.routine].name.short,
            frames: Frame::stack(function, content.frame),
            shared_with: &content.shared_with,
        }
    }
}
