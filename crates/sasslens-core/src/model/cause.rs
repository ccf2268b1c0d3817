//! Why a call exists.

use strum::{EnumIter, EnumString, IntoStaticStr};

/// Why there is a call. Its [code](Self::code) never changes, so files and scripts may hold it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    EnumIter,
    EnumString,
    IntoStaticStr,
    serde::Serialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CallCause {
    DivF64,
    DivF32,
    RcpF64,
    RcpF32,
    RsqrtF64,
    SqrtF64,
    SqrtF32,
    DivI64,
    RemI64,
    DivI16,
    RemI16,
    /// Range reduction in `sin`, `cos` or `tan`.
    TrigReduction,
    PowF64,
    Gamma,
    DivergentShuffle,
    DivergentVote,
    DivergentWarpBarrier,
    DivergentBarrier,
    TensorMemoryCheck,
    /// A matrix instruction that the chip lacks.
    EmulatedMma,
    OtherHelper,
    Printf,
    Assert,
    /// `malloc` or `free`.
    DeviceHeap,
    DeviceRuntime,
    Noinline,
    SeparateCompilation,
    Recursion,
    FunctionPointer,
    VirtualCall,
}

/// The families of [`CallCause`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CauseKind {
    /// A helper for arithmetic that runs only for unusual inputs.
    SlowPath,
    /// Any other helper that the compiler supplies.
    Helper,
    /// `printf` or `assert`.
    Debugging,
    /// Another function of the driver, such as `malloc`.
    Runtime,
    /// A function of the program itself, however it is reached.
    Program,
}

impl CallCause {
    /// Such as `div-f64`.
    pub fn code(self) -> &'static str {
        self.into()
    }

    pub fn kind(self) -> CauseKind {
        use CallCause::*;
        match self {
            DivF64 | DivF32 | RcpF64 | RcpF32 | RsqrtF64 | SqrtF64 | SqrtF32 | TrigReduction => {
                CauseKind::SlowPath
            }
            DivergentShuffle | DivergentVote | DivergentWarpBarrier | DivergentBarrier => CauseKind::SlowPath,
            TensorMemoryCheck => CauseKind::SlowPath,
            DivI64 | RemI64 | DivI16 | RemI16 | PowF64 | Gamma | EmulatedMma | OtherHelper => {
                CauseKind::Helper
            }
            Printf | Assert => CauseKind::Debugging,
            DeviceHeap | DeviceRuntime => CauseKind::Runtime,
            Noinline | SeparateCompilation | Recursion | FunctionPointer | VirtualCall => CauseKind::Program,
        }
    }

    /// Whether the compiler made the call up for an operator or a math function.
    pub fn is_hidden(self) -> bool {
        matches!(self.kind(), CauseKind::SlowPath | CauseKind::Helper)
    }
}
