//! The changes that can be made to a kernel, and what each leaves of its results.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoEnumIterator};

use super::SiteId;
use crate::demangle;
use crate::model::CallCause;

/// One change to a kernel. It is displayed, parsed and stored as its code, such as `cap=128` or `div-f64`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Change {
    /// An operation without the call to its slow path.
    CallFree(Operation),
    /// Float division, reciprocal and square root as `-prec-div=false -prec-sqrt=false` compile them.
    ApproximateF32,
    NoPrintf,
    NoAssert,
    /// The function with this symbol, inlined at all its calls.
    Inline(String),
    /// ptxas unrolls no loop. What the compiler's front end has unrolled stays so.
    NoUnroll,
    /// `__maxnreg__`, in place of the kernel's launch bounds.
    Cap(u16),
    /// Spills go to shared memory.
    SharedSpills,
    /// Whatever the user has changed in their own build of the kernel, which is in this file.
    Given(String),
}

/// An operation that ptxas compiles to a fast path and a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, EnumIter)]
pub enum Operation {
    DivF64,
    RcpF64,
    SqrtF64,
    RsqrtF64,
    DivF32,
    RcpF32,
    SqrtF32,
}

/// What holds of a variant's results, for any input. The strongest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Guarantee {
    /// Every operation is kept.
    Same,
    /// Each changed operation gives the original's result or NaN, and never another number.
    ExactOrNan,
    /// A printf or an assert is gone.
    DropsChecks,
    /// Results may differ, and nothing tells when they do.
    Approximate,
}

/// A kernel with some changes. Without any it is the control.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    pub changes: Vec<Change>,
    /// The only operations that its changes may rewrite. `None` for all.
    pub sites: Option<BTreeSet<SiteId>>,
}

impl Operation {
    /// The operation of a PTX opcode. Other rounding modes keep their calls.
    pub(super) fn of_opcode(opcode: &str) -> Option<Self> {
        Some(match opcode {
            "div.rn.f64" => Self::DivF64,
            "rcp.rn.f64" => Self::RcpF64,
            "sqrt.rn.f64" => Self::SqrtF64,
            "rsqrt.approx.f64" => Self::RsqrtF64,
            "div.rn.f32" | "div.rn.ftz.f32" => Self::DivF32,
            "rcp.rn.f32" | "rcp.rn.ftz.f32" => Self::RcpF32,
            "sqrt.rn.f32" | "sqrt.rn.ftz.f32" => Self::SqrtF32,
            _ => return None,
        })
    }

    /// The cause of the call that it makes.
    pub fn cause(self) -> CallCause {
        match self {
            Self::DivF64 => CallCause::DivF64,
            Self::RcpF64 => CallCause::RcpF64,
            Self::SqrtF64 => CallCause::SqrtF64,
            Self::RsqrtF64 => CallCause::RsqrtF64,
            Self::DivF32 => CallCause::DivF32,
            Self::RcpF32 => CallCause::RcpF32,
            Self::SqrtF32 => CallCause::SqrtF32,
        }
    }

    /// Whether it works on doubles, and not on floats.
    pub fn is_double(self) -> bool {
        !matches!(self, Self::DivF32 | Self::RcpF32 | Self::SqrtF32)
    }

    /// Such as `double division`.
    pub fn describe(self) -> String {
        format!("{} {}", self.precision(), self.noun())
    }

    fn precision(self) -> &'static str {
        if self.is_double() { "double" } else { "float" }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::DivF64 | Self::DivF32 => "division",
            Self::RcpF64 | Self::RcpF32 => "reciprocal",
            Self::SqrtF64 | Self::SqrtF32 => "square root",
            Self::RsqrtF64 => "rsqrt",
        }
    }
}

impl Change {
    /// What holds of the results after this change alone.
    pub fn guarantee(&self) -> Guarantee {
        match self {
            Self::Cap(_) | Self::SharedSpills | Self::Inline(_) | Self::NoUnroll => Guarantee::Same,
            Self::CallFree(_) => Guarantee::ExactOrNan,
            Self::NoPrintf | Self::NoAssert => Guarantee::DropsChecks,
            Self::ApproximateF32 | Self::Given(_) => Guarantee::Approximate,
        }
    }

    /// Such as `at most 128 registers`. `today` is the kernel's register count as built.
    pub fn describe(&self, today: Option<u16>) -> String {
        match self {
            Self::Cap(cap) if today.is_some_and(|today| *cap > today) => format!("up to {cap} registers"),
            Self::Cap(cap) => format!("at most {cap} registers"),
            Self::SharedSpills => "spills in shared memory".into(),
            Self::CallFree(operation) => format!("call-free {}", operation.describe()),
            Self::ApproximateF32 => "approximate float division and square root".into(),
            Self::NoPrintf => "no printf".into(),
            Self::NoAssert => "no assert".into(),
            Self::Inline(symbol) => format!("{} inlined", demangle::name(symbol).short),
            Self::NoUnroll => "no unrolling by ptxas".into(),
            Self::Given(file) => format!("your build in {file}"),
        }
    }

    /// Several changes in one phrase: `call-free double division and square root, at most 128 registers`.
    pub fn describe_all(changes: &[Self], today: Option<u16>) -> String {
        let (mut operations, mut others) = (Vec::new(), Vec::new());
        for change in changes {
            match change {
                Self::CallFree(operation) => operations.push(*operation),
                _ => others.push(change.describe(today)),
            }
        }
        let mut phrases = Vec::new();
        for alike in operations.chunk_by(|a, b| a.is_double() == b.is_double()) {
            let mut nouns: Vec<&str> = alike.iter().map(|operation| operation.noun()).collect();
            let last = nouns.pop().unwrap_or_default();
            let and = if nouns.is_empty() { "" } else { " and " };
            phrases.push(format!("call-free {} {}{and}{last}", alike[0].precision(), nouns.join(", ")));
        }
        phrases.append(&mut others);
        if phrases.is_empty() { "as built".into() } else { phrases.join("; ") }
    }

    /// Whether it rewrites the sites of an operation.
    pub fn rewrites(&self, operation: Operation) -> bool {
        *self == Self::CallFree(operation) || (*self == Self::ApproximateF32 && !operation.is_double())
    }

    fn without_argument() -> impl Iterator<Item = Self> {
        let others =
            [Self::ApproximateF32, Self::NoPrintf, Self::NoAssert, Self::NoUnroll, Self::SharedSpills];
        Operation::iter().map(Self::CallFree).chain(others)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cap(registers) => write!(f, "cap={registers}"),
            Self::SharedSpills => f.write_str("smem-spill"),
            Self::CallFree(operation) => f.write_str(operation.cause().code()),
            Self::ApproximateF32 => f.write_str("approx-f32"),
            Self::NoPrintf => f.write_str("no-printf"),
            Self::NoAssert => f.write_str("no-assert"),
            Self::Inline(symbol) => write!(f, "inline={symbol}"),
            Self::NoUnroll => f.write_str("no-unroll"),
            Self::Given(file) => write!(f, "with={file}"),
        }
    }
}

impl FromStr for Change {
    type Err = String;

    fn from_str(code: &str) -> Result<Self, String> {
        let change = match code.split_once('=') {
            Some(("cap", registers)) => registers.parse::<u8>().ok().map(|cap| Self::Cap(cap.into())),
            Some(("inline", symbol)) if !symbol.is_empty() => Some(Self::Inline(symbol.into())),
            _ => Self::without_argument().find(|change| change.to_string() == code),
        };
        change.ok_or_else(|| {
            let codes: Vec<String> = Self::without_argument().map(String::from).collect();
            format!(
                "`{code}` is no change; there are cap=N (up to 255), inline=FUNCTION, {}",
                codes.join(", ")
            )
        })
    }
}

impl From<Change> for String {
    fn from(change: Change) -> Self {
        change.to_string()
    }
}

impl TryFrom<String> for Change {
    type Error = String;

    fn try_from(code: String) -> Result<Self, String> {
        match code.strip_prefix("with=") {
            Some(file) => Ok(Self::Given(file.into())),
            None => code.parse(),
        }
    }
}

impl Variant {
    /// These changes at all their sites, in a fixed order.
    pub fn of(changes: impl IntoIterator<Item = Change>) -> Self {
        let changes: BTreeSet<Change> = changes.into_iter().collect();
        Self { changes: changes.into_iter().collect(), sites: None }
    }

    /// This variant with one more change.
    pub fn with(&self, change: Change) -> Self {
        Self { sites: self.sites.clone(), ..Self::of(self.changes.iter().cloned().chain([change])) }
    }

    /// The weakest guarantee of its changes.
    pub fn guarantee(&self) -> Guarantee {
        self.changes.iter().map(Change::guarantee).max().unwrap_or(Guarantee::Same)
    }

    /// Its register cap; the lowest, should it have several.
    pub fn cap(&self) -> Option<u16> {
        let caps = self.changes.iter().filter_map(|change| match change {
            Change::Cap(cap) => Some(*cap),
            _ => None,
        });
        caps.min()
    }

    /// The change that rewrites one site, if any does.
    pub fn change_at(&self, site: SiteId, operation: Operation) -> Option<&Change> {
        if self.sites.as_ref().is_some_and(|sites| !sites.contains(&site)) {
            return None;
        }
        self.changes.iter().find(|change| change.rewrites(operation))
    }
}

/// Parses codes with commas between them, such as `div-f64,cap=128`.
impl FromStr for Variant {
    type Err = String;

    fn from_str(codes: &str) -> Result<Self, String> {
        let changes = codes.split(',').map(|code| code.trim().parse()).collect::<Result<Vec<_>, _>>()?;
        let variant = Self::of(changes);
        if variant.changes.iter().filter(|change| matches!(change, Change::Cap(_))).count() > 1 {
            return Err("a variant has one cap; ask for each cap apart".into());
        }
        Ok(variant)
    }
}
