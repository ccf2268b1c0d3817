//! Tells why a call exists from the symbol of its callee.

use crate::model::CallCause::{self, *};

/// Compiler helpers, by parts that their symbols must all contain. The first match counts.
const HELPERS: &[(&[&str], CallCause)] = &[
    (&["div", "f64"], DivF64),
    (&["div", "f32"], DivF32),
    (&["dblrcp"], RcpF64),
    (&["rcp", "f64"], RcpF64),
    (&["rcp", "f32"], RcpF32),
    (&["rsqrt", "f64"], RsqrtF64),
    (&["sqrt", "f64"], SqrtF64),
    (&["sqrt", "f32"], SqrtF32),
    (&["div_", "64"], DivI64),
    (&["rem_", "64"], RemI64),
    (&["div_", "16"], DivI16),
    (&["rem_", "16"], RemI16),
    (&["trig_reduction"], TrigReduction),
    (&["pow"], PowF64),
    (&["gamma"], Gamma),
    (&["shfl"], DivergentShuffle),
    (&["vote"], DivergentVote),
    (&["warpsync"], DivergentWarpBarrier),
    (&["barrier"], DivergentBarrier),
    (&["tcgen05_guardrail"], TensorMemoryCheck),
    (&["mma"], EmulatedMma),
];

/// The cause and the everyday name of a function that the compiler or the driver supplies.
pub fn of_supplied(symbol: &str) -> Option<(CallCause, &str)> {
    match symbol {
        "vprintf" => return Some((Printf, "printf")),
        "__assertfail" | "__assert_fail" => return Some((Assert, "assert")),
        "malloc" | "free" => return Some((DeviceHeap, symbol)),
        _ => {}
    }
    if symbol.starts_with("__cuda_syscall") || symbol.starts_with("__cudaCDP") {
        return Some((DeviceRuntime, symbol));
    }
    let is_reserved = ["__cuda_", "__internal_", "__nv_"].iter().any(|prefix| symbol.starts_with(prefix));
    if !is_reserved || symbol.starts_with("__nv_static") {
        return None;
    }
    let known = HELPERS.iter().find(|(parts, _)| parts.iter().all(|part| symbol.contains(part)));
    Some((known.map_or(OtherHelper, |&(_, cause)| cause), symbol))
}
