//! A call's row, and the frames that say where it is.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{CallCause, CallSite, FrameId, SassFunction};
use crate::wording;

/// One `CALL` instruction.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Call {
    /// In bytes from the start of the function.
    pub offset: u32,
    /// Such as `printf`. For a call through a pointer, the candidates joined by `or`.
    pub callee: Option<String>,
    /// Why there is a call, in words, such as `double division`.
    pub cause: &'static str,
    /// The same as a code that never changes, such as `div-f64`.
    pub cause_code: CallCause,
    /// The copied callee that makes this call. Null for the function's own calls.
    pub within: Option<String>,
    /// Registers that are live across it.
    pub held: Option<u16>,
    /// The most registers that are live during it, the held ones included.
    pub peak: Option<u16>,
    /// Whether `peak` is far above `held`.
    pub spike: Option<bool>,
    /// Whether `peak` rests on the calling convention, for want of the callee's body.
    pub estimated: Option<bool>,
    /// How many loops are around it.
    pub loop_depth: Option<u8>,
    /// At the call and in its callee.
    pub samples: Option<u64>,
    /// For a slow path: the samples in its whole operation, such as a division. Null without `-lineinfo`.
    pub operation_samples: Option<u64>,
    /// How many warps made the call.
    pub executed: Option<u64>,
    /// Its place and those that it was inlined at, innermost first. Empty without `-lineinfo`.
    #[serde(skip)]
    pub frames: Vec<Frame>,
}

/// A function and a line in it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Frame {
    /// Without template arguments.
    pub function: String,
    /// As the compiler recorded it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Whether it is in a library's code.
    pub library: bool,
}

impl Call {
    /// Leaves its frames empty.
    pub fn of(function: &SassFunction, call: &CallSite) -> Self {
        let routine = Some(function.routine_of(call.index)).filter(|&routine| routine > 0);
        let stalls = function.sampled().and_then(|_| function.stalls_with_callee(call.index));
        Self {
            offset: function.offset(call.index),
            callee: wording::callees(call),
            cause: wording::cause(call.cause),
            cause_code: call.cause,
            within: routine.map(|routine| function.routines[routine].name.short.clone()),
            held: call.pressure.map(|pressure| pressure.held.len()),
            peak: call.pressure.map(|pressure| pressure.peak),
            spike: call.pressure.map(|pressure| pressure.is_spike),
            estimated: call.pressure.map(|pressure| pressure.estimated),
            loop_depth: call.pressure.map(|_| call.loop_depth),
            samples: stalls.map(|stalls| stalls.total()),
            operation_samples: function.operation_samples(call.index),
            executed: function.executed_at(call.index),
            frames: Vec::new(),
        }
    }
}

impl Frame {
    /// A frame and its callers, innermost first.
    pub fn stack(function: &SassFunction, innermost: Option<FrameId>) -> Vec<Self> {
        let frames = function.frames.chain(innermost).map(|id| function.frames.get(id));
        let frames = frames.map(|frame| Self {
            function: frame.function.short.clone(),
            file: frame.at.file.path.clone(),
            line: frame.at.line,
            library: frame.is_library,
        });
        frames.collect()
    }
}
