//! Finds each kernel's former self. Names are compared ever more loosely, and each round sees only what the
//! stricter ones left over.

mod family;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::kernel::Kernel;
use super::names::{self, unnumbered, unscoped};
use crate::model::{Arch, FunctionKind};
use family::{Family, Kinship};

#[derive(Default)]
pub(super) struct Pairs<'a> {
    /// Old, then new.
    pub paired: Vec<(&'a Kernel, &'a Kernel)>,
    /// Old kernels, and new ones of which each may be any of them.
    pub ambiguous: Vec<(Vec<&'a Kernel>, Vec<&'a Kernel>)>,
    pub removed: Vec<&'a Kernel>,
    pub added: Vec<&'a Kernel>,
}

/// Whether a kernel is only paired with one for the same architecture.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Archs {
    Same,
    Any,
}

/// What kernels must share to be compared in a round. `None` keeps a kernel out of it.
type Likeness = fn(&Kernel) -> Option<String>;

const ROUNDS: [(Likeness, Kinship); 8] = [
    (
        |kernel| Some(unnumbered(&format!("{}{}", kernel.key.name, kernel.key.parameters)).into()),
        Kinship::Name,
    ),
    (|kernel| Some(unnumbered(&kernel.key.name).into()), Kinship::Name),
    (|kernel| Some(bare(&format!("{}{}", kernel.key.name, kernel.key.parameters))), Kinship::Name),
    (|kernel| Some(bare(&kernel.key.name)), Kinship::Name),
    (|kernel| Some(names::last_scope(&names::template(&kernel.key.name)).into()), Kinship::Template),
    (same_code, Kinship::Code),
    (same_inlined_functions, Kinship::Code),
    (|kernel| Some(signature(kernel)), Kinship::Code),
];

fn bare(name: &str) -> String {
    unscoped(&unnumbered(name)).into()
}

/// What a kernel keeps when it is given another name.
fn signature(kernel: &Kernel) -> String {
    format!("{} {}", kernel.key.file, bare(&kernel.key.parameters))
}

fn same_code(kernel: &Kernel) -> Option<String> {
    Some(format!("{} {:?} {}", signature(kernel), kernel.cost.figures, kernel.cost.instructions))
}

fn same_inlined_functions(kernel: &Kernel) -> Option<String> {
    Some(format!("{} {:?}", signature(kernel), family::part_names(kernel).filter(|_| kernel.has_lines())?))
}

pub(super) fn pair<'a>(old: Vec<&'a Kernel>, new: Vec<&'a Kernel>, archs: Archs) -> Pairs<'a> {
    let mut pairs = Pairs { removed: old, added: new, ..Pairs::default() };
    for (likeness, kinship) in ROUNDS {
        let (removed, added) = (std::mem::take(&mut pairs.removed), std::mem::take(&mut pairs.added));
        let mut families = BTreeMap::<(Option<String>, Option<Arch>, FunctionKind), Family>::new();
        let key = |kernel: &Kernel| {
            (likeness(kernel), Some(kernel.key.arch).filter(|_| archs == Archs::Same), kernel.key.kind)
        };
        removed.into_iter().for_each(|kernel| families.entry(key(kernel)).or_default().old.push(kernel));
        added.into_iter().for_each(|kernel| families.entry(key(kernel)).or_default().new.push(kernel));
        for ((likeness, ..), family) in families {
            family.settle(likeness.map(|_| kinship), &mut pairs);
        }
    }
    pairs.paired.sort_by_key(|(_, new)| &new.key);
    pairs.removed.sort_by_key(|kernel| &kernel.key);
    pairs.added.sort_by_key(|kernel| &kernel.key);
    pairs
}

/// Which kernels came, went or changed their name.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Pairing {
    /// How many were found on both sides, the renamed included.
    pub paired: usize,
    pub added: Vec<KernelName>,
    pub removed: Vec<KernelName>,
    pub renamed: Vec<Renamed>,
    pub ambiguous: Vec<Ambiguous>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct KernelName {
    pub name: String,
    pub kind: FunctionKind,
    #[schemars(with = "String")]
    pub arch: Arch,
    /// Null for a kernel of a baseline.
    pub symbol: Option<String>,
    /// The file that holds it. Null for a kernel of a baseline.
    pub file: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Renamed {
    pub old: KernelName,
    pub new: KernelName,
}

/// Nothing tells which of the old kernels, if any, each new one was.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Ambiguous {
    pub old: Vec<KernelName>,
    pub new: Vec<KernelName>,
}

impl KernelName {
    pub(super) fn of(kernel: &Kernel) -> Self {
        let seen = kernel.seen.as_ref();
        Self {
            name: kernel.label().into(),
            kind: kernel.key.kind,
            arch: kernel.key.arch,
            symbol: seen.map(|seen| seen.symbol.clone()),
            file: seen.map(|seen| seen.origin.clone()),
        }
    }
}

impl Pairs<'_> {
    pub fn is_empty(&self) -> bool {
        self.paired.is_empty() && self.ambiguous.is_empty()
    }

    /// A lambda that only has another number was not renamed by anyone.
    pub fn outline(&self) -> Pairing {
        let named = |kernels: &[&Kernel]| kernels.iter().map(|kernel| KernelName::of(kernel)).collect();
        let renamed =
            self.paired.iter().filter(|(old, new)| unnumbered(&old.key.name) != unnumbered(&new.key.name));
        Pairing {
            paired: self.paired.len(),
            added: named(&self.added),
            removed: named(&self.removed),
            renamed: renamed
                .map(|(old, new)| Renamed { old: KernelName::of(old), new: KernelName::of(new) })
                .collect(),
            ambiguous: self
                .ambiguous
                .iter()
                .map(|(old, new)| Ambiguous { old: named(old), new: named(new) })
                .collect(),
        }
    }
}
