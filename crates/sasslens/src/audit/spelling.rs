//! How sasslens 0.1 spelt causes. Users' waivers match this text, fingerprints hash it, and baselines of format 1
//! hold it, so **nothing here may ever change**. What users read is worded in `cause.rs`.

use strum::IntoEnumIterator;

use super::blame::Subject;
use super::identity::{CallKey, PartKey};
use super::names;
use crate::model::{CallCause, CauseKind};

/// A cause that is added later is spelt as its code.
const CAUSES: [(CallCause, &str); 30] = [
    (CallCause::DivF64, "double division"),
    (CallCause::DivF32, "float division"),
    (CallCause::RcpF64, "double reciprocal (division)"),
    (CallCause::RcpF32, "float reciprocal (division)"),
    (CallCause::RsqrtF64, "double rsqrt"),
    (CallCause::SqrtF64, "double sqrt"),
    (CallCause::SqrtF32, "float sqrt"),
    (CallCause::DivI64, "64-bit integer division"),
    (CallCause::RemI64, "64-bit modulo"),
    (CallCause::DivI16, "16-bit integer division"),
    (CallCause::RemI16, "16-bit modulo"),
    (CallCause::TrigReduction, "range reduction in sin, cos or tan"),
    (CallCause::PowF64, "double pow"),
    (CallCause::Gamma, "gamma function"),
    (CallCause::DivergentShuffle, "warp shuffle in divergent code"),
    (CallCause::DivergentVote, "warp vote in divergent code"),
    (CallCause::DivergentWarpBarrier, "warp barrier in divergent code"),
    (CallCause::DivergentBarrier, "barrier in divergent code"),
    (CallCause::TensorMemoryCheck, "tensor memory check"),
    (CallCause::EmulatedMma, "matrix instruction that this chip emulates"),
    (CallCause::OtherHelper, "compiler helper"),
    (CallCause::Printf, "printf"),
    (CallCause::Assert, "assert"),
    (CallCause::DeviceHeap, "device heap"),
    (CallCause::DeviceRuntime, "device runtime"),
    (CallCause::Noinline, "noinline"),
    (CallCause::SeparateCompilation, "separate compilation"),
    (CallCause::Recursion, "recursion"),
    (CallCause::FunctionPointer, "function pointer"),
    (CallCause::VirtualCall, "virtual call"),
];

/// Such as `double division (slow path) in volume`.
pub fn subject(subject: &Subject) -> String {
    match subject {
        Subject::Body { template } => template.clone(),
        Subject::Part(key) => part(key),
        Subject::Call { key, within } if *within == PartKey::Body || key.leads_to(within) => call(key),
        Subject::Call { key, within } => format!("{} in {}", call(key), part(within)),
        Subject::Limit(_) => "the register cap".into(),
        Subject::SharedMemory { .. } => "shared memory".into(),
        Subject::BlockSize { .. } => "the block size".into(),
        Subject::Allocation { .. } => "the compiler's allocation".into(),
    }
}

fn cause(cause: CallCause) -> &'static str {
    CAUSES.iter().find(|(known, _)| *known == cause).map_or(cause.code(), |(_, text)| text)
}

fn part(key: &PartKey) -> String {
    match key {
        PartKey::Body => String::new(),
        PartKey::Function(name) => name.clone(),
        PartKey::Lambda { enclosing } => format!("lambda in {enclosing}"),
        PartKey::Helper(helper) => cause(*helper).into(),
    }
}

fn call(key: &CallKey) -> String {
    let (words, callees) = (cause(key.cause), key.callees.join(" or "));
    if key.cause.kind() == CauseKind::SlowPath {
        format!("{words} (slow path)")
    } else if key.more_callees > 0 {
        format!("{callees} or {} others ({words})", key.more_callees)
    } else if callees.is_empty() {
        words.into()
    } else {
        format!("{callees} ({words})")
    }
}

fn cause_spelt(text: &str) -> Option<CallCause> {
    CallCause::iter().find(|&known| cause(known) == text)
}

/// Reads the name on a `part` line of format 1.
pub fn read_part(text: &str) -> PartKey {
    if let Some(enclosing) = text.strip_prefix("lambda in ") {
        return PartKey::Lambda { enclosing: enclosing.into() };
    }
    match cause_spelt(text) {
        Some(helper) if helper.is_hidden() => PartKey::Helper(helper),
        _ => PartKey::Function(names::of_function(text)),
    }
}

/// Reads the title on a `call` line of format 1, such as `double division, slow path` or `limiter (noinline)`.
pub fn read_call(title: &str) -> CallKey {
    if let Some(cause) = cause_spelt(title.strip_suffix(", slow path").unwrap_or(title)) {
        return CallKey::unnamed(cause);
    }
    let named = title.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    let Some((callees, cause)) = named.and_then(|(callees, words)| Some((callees, cause_spelt(words)?)))
    else {
        // Format 1 took any title. One that was made up by hand matches no call, as before.
        return CallKey { callees: vec![title.into()], ..CallKey::unnamed(CallCause::OtherHelper) };
    };
    let mut key = CallKey::unnamed(cause);
    for callee in callees.split(" or ") {
        match callee.strip_suffix(" others").and_then(|count| count.parse().ok()) {
            Some(count) => key.more_callees = count,
            None => key.callees.push(names::of_function(callee)),
        }
    }
    key
}
