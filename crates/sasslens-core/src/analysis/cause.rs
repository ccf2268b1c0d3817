//! Says why a call exists, from the name of what it calls.

use crate::model::Cause;
use crate::model::CauseKind::{self, Debugging, Helper, Program, Runtime, SlowPath};

const fn cause(kind: CauseKind, words: &'static str, advice: &'static str) -> Cause {
    Cause { kind, words, advice }
}

const FLOAT_DIVISION: &str = "__fdividef or -prec-div=false usually removes it, at some cost in accuracy";
const RECIPROCAL_ONCE: &str =
    "multiplying by a reciprocal computed once usually removes it, and changes the rounding";
const NARROW_INTEGERS: &str = "32-bit operands, or a divisor known at compile time, usually remove it";
const SINGLE_PRECISION: &str = "single precision, where that is accurate enough, usually removes it";

/// Compiler helpers, by parts that their names must all contain. The first match counts.
#[rustfmt::skip]
const HELPERS: &[(&[&str], Cause)] = &[
    (&["div", "f64"], cause(SlowPath, "double division", RECIPROCAL_ONCE)),
    (&["div", "f32"], cause(SlowPath, "float division", FLOAT_DIVISION)),
    (&["dblrcp"], cause(SlowPath, "double reciprocal (division)", SINGLE_PRECISION)),
    (&["rcp", "f64"], cause(SlowPath, "double reciprocal (division)", SINGLE_PRECISION)),
    (&["rcp", "f32"], cause(SlowPath, "float reciprocal (division)", FLOAT_DIVISION)),
    (&["rsqrt", "f64"], cause(SlowPath, "double rsqrt", SINGLE_PRECISION)),
    (&["sqrt", "f64"], cause(SlowPath, "double sqrt", SINGLE_PRECISION)),
    (&["sqrt", "f32"], cause(SlowPath, "float sqrt", "-prec-sqrt=false usually removes it, at some cost in accuracy")),
    (&["div_", "64"], cause(Helper, "64-bit integer division", NARROW_INTEGERS)),
    (&["rem_", "64"], cause(Helper, "64-bit modulo", NARROW_INTEGERS)),
    (&["div_", "16"], cause(Helper, "16-bit integer division", NARROW_INTEGERS)),
    (&["rem_", "16"], cause(Helper, "16-bit modulo", NARROW_INTEGERS)),
    (&["trig_reduction"], cause(SlowPath, "range reduction in sin, cos or tan", "sinpi, cospi or sincospi usually removes it, since they reduce exactly")),
    (&["pow"], cause(Helper, "double pow", "plain multiplication for a small whole exponent usually removes it")),
    (&["gamma"], cause(Helper, "gamma function", SINGLE_PRECISION)),
    (&["shfl"], cause(SlowPath, "warp shuffle in divergent code", "a constant full mask, in code that all lanes reach, usually removes it")),
    (&["vote"], cause(SlowPath, "warp vote in divergent code", "a constant full mask, in code that all lanes reach, usually removes it")),
    (&["warpsync"], cause(SlowPath, "warp barrier in divergent code", "a constant full mask, in code that all lanes reach, usually removes it")),
    (&["barrier"], cause(SlowPath, "barrier in divergent code", "moving the barrier to code that all threads reach usually removes it")),
    (&["tcgen05_guardrail"], cause(SlowPath, "tensor memory check", "ptxas --gno-tensor-memory-access-check usually removes it")),
    (&["mma"], cause(Helper, "matrix instruction that this chip emulates", "a shape and type that the chip has in hardware usually removes it")),
];

const OTHER_HELPER: Cause =
    cause(Helper, "compiler helper", "an intrinsic or a simpler operation on that line usually removes it");
const PRINTF: Cause = cause(Debugging, "printf", "leaving the printf out of release builds removes it");
const ASSERT: Cause = cause(Debugging, "assert", "building with -DNDEBUG removes it");
const HEAP: Cause = cause(Runtime, "device heap", "allocating the memory before the launch removes it");
const RUNTIME: Cause = cause(Runtime, "device runtime", "doing that work from the host removes it");

pub const NOT_INLINED: Cause =
    cause(Program, "noinline", "dropping __noinline__ or -G, or adding __forceinline__, usually removes it");
pub const SEPARATE: Cause = cause(
    Program,
    "separate compilation",
    "defining the function in a header, or linking with -dlto, usually removes it, unless it is __noinline__",
);
pub const RECURSION: Cause = cause(Program, "recursion", "rewriting the recursion as a loop removes it");
pub const POINTER: Cause = cause(
    Program,
    "function pointer",
    "a template parameter or a switch over direct calls usually removes it",
);
pub const VIRTUAL: Cause =
    cause(Program, "virtual call", "a final class, or a template over the concrete type, usually removes it");

/// The cause and the everyday name of a function that the compiler or the driver supplies.
pub fn of_supplied(symbol: &str) -> Option<(Cause, &str)> {
    Some(match symbol {
        "vprintf" => (PRINTF, "printf"),
        "__assertfail" | "__assert_fail" => (ASSERT, "assert"),
        "malloc" | "free" => (HEAP, symbol),
        _ if symbol.starts_with("__cuda_syscall") || symbol.starts_with("__cudaCDP") => (RUNTIME, symbol),
        _ if ["__cuda_", "__internal_", "__nv_"].iter().any(|prefix| symbol.starts_with(prefix))
            && !symbol.starts_with("__nv_static") =>
        {
            let known = HELPERS.iter().find(|(parts, _)| parts.iter().all(|part| symbol.contains(part)));
            (known.map_or(OTHER_HELPER, |&(_, cause)| cause), symbol)
        }
        _ => return None,
    })
}
