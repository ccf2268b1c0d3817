//! The pairing as a report tells it.

use schemars::JsonSchema;
use serde::Serialize;

use super::Pairs;
use crate::audit::kernel::Kernel;
use crate::audit::names::unnumbered;
use crate::model::{Arch, FunctionId, FunctionKind};

/// Which kernels came, went or changed their name.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Pairing {
    /// How many were found on both sides, the renamed included.
    pub paired: usize,
    /// Those that only the new side has.
    pub added: Vec<KernelName>,
    /// Those that only the old side has.
    pub removed: Vec<KernelName>,
    /// Pairs whose names differ, if only in a template argument.
    pub renamed: Vec<Renamed>,
    /// Those that could not be told apart.
    pub ambiguous: Vec<Ambiguous>,
}

/// A kernel or a separately compiled function.
#[derive(Clone, Serialize, JsonSchema)]
pub struct KernelName {
    /// As other commands show it.
    pub name: String,
    /// Whether it is a kernel.
    pub kind: FunctionKind,
    /// Such as `sm_90`.
    #[schemars(with = "String")]
    pub arch: Arch,
    /// Null for a kernel of a baseline.
    pub symbol: Option<String>,
    /// The file that holds it. Null for a kernel of a baseline.
    pub file: Option<String>,
    /// Finds it in its session. `None` for a kernel of a baseline.
    #[serde(skip)]
    pub id: Option<FunctionId>,
}

/// One kernel under two names.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Renamed {
    /// What it was called.
    pub old: KernelName,
    /// What it is called now.
    pub new: KernelName,
}

/// Nothing tells which of the old kernels, if any, each new one is.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Ambiguous {
    /// The candidates.
    pub old: Vec<KernelName>,
    /// The kernels that may be one of them.
    pub new: Vec<KernelName>,
}

impl KernelName {
    pub(in crate::audit) fn of(kernel: &Kernel) -> Self {
        let observed = kernel.observed.as_ref();
        Self {
            name: kernel.label(),
            kind: kernel.key.kind,
            arch: kernel.key.arch,
            symbol: observed.map(|observed| observed.symbol.clone()),
            file: observed.map(|observed| observed.origin.clone()),
            id: observed.map(|observed| observed.id),
        }
    }
}

impl Pairing {
    pub(in crate::audit) fn of(pairs: &Pairs) -> Self {
        let named = |kernels: &[&Kernel]| kernels.iter().map(|kernel| KernelName::of(kernel)).collect();
        let mut renamed = Vec::new();
        for (old, new) in &pairs.paired {
            // A lambda that only has another number was not renamed by anyone.
            if unnumbered(&old.key.name) != unnumbered(&new.key.name) {
                renamed.push(Renamed { old: KernelName::of(old), new: KernelName::of(new) });
            }
        }
        Self {
            paired: pairs.paired.len(),
            added: named(&pairs.added),
            removed: named(&pairs.removed),
            renamed,
            ambiguous: pairs
                .ambiguous
                .iter()
                .map(|(old, new)| Ambiguous { old: named(old), new: named(new) })
                .collect(),
        }
    }
}
