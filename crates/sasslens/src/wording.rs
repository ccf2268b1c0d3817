//! The English for the model's codes. Nothing may compare or parse it: it is free to change.

use crate::model::{CallCause, CallSite, CauseKind};

const CALL_FREE: &str =
    "a call-free form removes it and keeps the results; `sasslens tune` times that, and writes the edit";
const NARROW_INTEGERS: &str = "32-bit operands, or a divisor known at compile time, usually remove it";
const SINGLE_PRECISION: &str = "single precision, where that is accurate enough, usually removes it";
const FULL_MASK: &str = "a constant full mask, in code that all lanes reach, usually removes it";

/// Such as `double division`.
pub fn cause(cause: CallCause) -> &'static str {
    words_and_advice(cause).0
}

/// What usually removes a call with this cause.
pub fn advice(cause: CallCause) -> &'static str {
    words_and_advice(cause).1
}

#[rustfmt::skip]
fn words_and_advice(cause: CallCause) -> (&'static str, &'static str) {
    use CallCause::*;
    match cause {
        DivF64 => ("double division", CALL_FREE),
        DivF32 => ("float division", CALL_FREE),
        RcpF64 => ("double reciprocal (division)", CALL_FREE),
        RcpF32 => ("float reciprocal (division)", CALL_FREE),
        RsqrtF64 => ("double rsqrt", CALL_FREE),
        SqrtF64 => ("double sqrt", CALL_FREE),
        SqrtF32 => ("float sqrt", CALL_FREE),
        DivI64 => ("64-bit integer division", NARROW_INTEGERS),
        RemI64 => ("64-bit modulo", NARROW_INTEGERS),
        DivI16 => ("16-bit integer division", NARROW_INTEGERS),
        RemI16 => ("16-bit modulo", NARROW_INTEGERS),
        TrigReduction => ("range reduction in sin, cos or tan", "sinpi, cospi or sincospi usually removes it, since they reduce exactly"),
        PowF64 => ("double pow", "plain multiplication for a small whole exponent usually removes it"),
        Gamma => ("gamma function", SINGLE_PRECISION),
        DivergentShuffle => ("warp shuffle in divergent code", FULL_MASK),
        DivergentVote => ("warp vote in divergent code", FULL_MASK),
        DivergentWarpBarrier => ("warp barrier in divergent code", FULL_MASK),
        DivergentBarrier => ("barrier in divergent code", "moving the barrier to code that all threads reach usually removes it"),
        TensorMemoryCheck => ("tensor memory check", "ptxas --gno-tensor-memory-access-check usually removes it"),
        EmulatedMma => ("matrix instruction that this chip emulates", "a shape and type that the chip has in hardware usually removes it"),
        OtherHelper => ("compiler helper", "an intrinsic or a simpler operation on that line usually removes it"),
        Printf => ("printf", "leaving the printf out of release builds removes it"),
        Assert => ("assert", "building with -DNDEBUG removes it"),
        DeviceHeap => ("device heap", "allocating the memory before the launch removes it"),
        DeviceRuntime => ("device runtime", "doing that work from the host removes it"),
        Noinline => ("noinline", "dropping __noinline__ or -G, or adding __forceinline__, usually removes it"),
        SeparateCompilation => ("separate compilation", "defining the function in a header, or linking with -dlto, usually removes it, unless it is __noinline__"),
        Recursion => ("recursion", "rewriting the recursion as a loop removes it"),
        FunctionPointer => ("function pointer", "a template parameter or a switch over direct calls usually removes it"),
        VirtualCall => ("virtual call", "a final class, or a template over the concrete type, usually removes it"),
    }
}

/// Such as `printf`, or `wide or narrow` for a call through a pointer. `None` if nothing names a callee.
pub fn callees(call: &CallSite) -> Option<String> {
    const NAMED: usize = 4;
    let names: Vec<&str> = call.callees.iter().take(NAMED).map(|callee| &*callee.name.short).collect();
    match call.callees.len() {
        0 => None,
        1..=NAMED => Some(names.join(" or ")),
        count => Some(format!("{} or {} others", names.join(" or "), count - NAMED)),
    }
}

/// Such as `double division, slow path` or `limiter (noinline)`.
pub fn call(call: &CallSite) -> String {
    let words = cause(call.cause);
    match (call.cause.kind(), callees(call)) {
        (CauseKind::SlowPath, _) => format!("{words}, slow path"),
        (CauseKind::Program | CauseKind::Runtime, Some(callee)) => format!("{callee} ({words})"),
        _ => words.to_owned(),
    }
}

/// Such as `a, b and 3 more`.
pub fn some_of(items: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut items = items.into_iter();
    let named: Vec<String> = items.by_ref().take(most).map(|item| item.as_ref().into()).collect();
    match items.count() {
        0 => named.join(", "),
        others => format!("{} and {others} more", named.join(", ")),
    }
}
