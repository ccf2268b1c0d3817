//! Finds the old kernel that each new one is. Names are compared ever more loosely, and each round sees only what
//! the stricter ones left over.

mod family;
mod instances;
mod namesakes;
mod outline;
mod stated;

use std::collections::{BTreeMap, BTreeSet};

use family::{Family, code};
pub use outline::{Ambiguous, KernelName, Pairing, Renamed};
pub use stated::StatedPair;

use super::kernel::Kernel;
use super::names::{self, bare, unnumbered};
use crate::model::{Arch, FunctionKind};

#[derive(Default)]
pub(super) struct Pairs<'a> {
    /// Old, then new.
    pub paired: Vec<(&'a Kernel, &'a Kernel)>,
    /// Old kernels, and new ones of which each may be any of them.
    pub ambiguous: Vec<(Vec<&'a Kernel>, Vec<&'a Kernel>)>,
    pub removed: Vec<&'a Kernel>,
    pub added: Vec<&'a Kernel>,
    /// The positions of the stated pairs that paired nothing.
    pub idle_statements: Vec<usize>,
}

/// Whether a kernel is only paired with one for the same architecture.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Archs {
    Same,
    Any,
}

/// What kernels must share to be compared with each other.
#[derive(Clone, Copy, Debug)]
enum Round {
    NameAndParameters,
    Name,
    /// This and the next leave namespaces out.
    BareNameAndParameters,
    BareName,
    Template,
    /// This and the rest are for renamed kernels, which keep their file and parameters.
    Code,
    InlinedFunctions,
    Signature,
}

impl Round {
    const ALL: [Self; 8] = [
        Self::NameAndParameters,
        Self::Name,
        Self::BareNameAndParameters,
        Self::BareName,
        Self::Template,
        Self::Code,
        Self::InlinedFunctions,
        Self::Signature,
    ];

    /// `None` keeps a kernel out of the round.
    fn family_of(self, kernel: &Kernel) -> Option<String> {
        let key = &kernel.key;
        let signature = || format!("{} {}", key.file, bare(&key.parameters));
        Some(match self {
            Self::NameAndParameters => unnumbered(&format!("{}{}", key.name, key.parameters)).into(),
            Self::Name => unnumbered(&key.name).into(),
            Self::BareNameAndParameters => bare(&format!("{}{}", key.name, key.parameters)),
            Self::BareName => bare(&key.name),
            Self::Template => names::last_scope(&kernel.template()).into(),
            Self::Code => format!("{} {:?} {}", signature(), kernel.cost.figures, kernel.cost.instructions),
            Self::InlinedFunctions if !kernel.has_lines() => return None,
            Self::InlinedFunctions => format!("{} {:?}", signature(), family::function_names(kernel)?),
            Self::Signature => signature(),
        })
    }
}

/// Only kernels with the same realm can be a pair.
type Realm = (Option<Arch>, FunctionKind);

fn realm(kernel: &Kernel, archs: Archs) -> Realm {
    ((archs == Archs::Same).then_some(kernel.key.arch), kernel.key.kind)
}

pub(super) fn pair<'a>(
    old: Vec<&'a Kernel>,
    new: Vec<&'a Kernel>,
    stated: &[StatedPair],
    archs: Archs,
) -> Pairs<'a> {
    let mut pairs = Pairs { removed: old, added: new, ..Pairs::default() };
    for (position, statement) in stated.iter().enumerate() {
        if !statement.apply(&mut pairs, archs) {
            pairs.idle_statements.push(position);
        }
    }
    let mut surplus = namesakes::take_surplus_copies(&mut pairs.removed, &pairs.added);
    for round in Round::ALL {
        if pairs.removed.is_empty() || pairs.added.is_empty() {
            break;
        }
        play(round, &mut pairs, archs);
        log::trace!(
            "after {round:?}: {} paired, {} old and {} new left",
            pairs.paired.len(),
            pairs.removed.len(),
            pairs.added.len()
        );
    }
    pairs.removed.append(&mut surplus);
    pairs.paired.sort_by_key(|(_, new)| &new.key);
    pairs.removed.sort_by_key(|kernel| &kernel.key);
    pairs.added.sort_by_key(|kernel| &kernel.key);
    pairs
}

fn play(round: Round, pairs: &mut Pairs, archs: Archs) {
    let mut families = BTreeMap::<(Option<String>, Realm), Family>::new();
    let family_of = |kernel: &Kernel| (round.family_of(kernel), realm(kernel, archs));
    for old in pairs.removed.drain(..) {
        families.entry(family_of(old)).or_default().old.push(old);
    }
    for new in pairs.added.drain(..) {
        families.entry(family_of(new)).or_default().new.push(new);
    }
    let mut templates_with_pairs = BTreeSet::new();
    if matches!(round, Round::Template) {
        templates_with_pairs.extend(pairs.paired.iter().map(|(_, new)| family_of(new)));
    }

    for (name, mut family) in families {
        if name.0.is_some() && family.is_open() {
            match round {
                Round::NameAndParameters | Round::Name | Round::BareNameAndParameters | Round::BareName => {
                    namesakes::pair(&mut family);
                }
                Round::Template => instances::pair(&mut family, !templates_with_pairs.contains(&name)),
                Round::Code | Round::InlinedFunctions | Round::Signature => {
                    family.pair_unique(|kernel| Some(code(kernel)))
                }
            }
            if family.is_open() {
                pairs.ambiguous.push((std::mem::take(&mut family.old), std::mem::take(&mut family.new)));
            }
        }
        pairs.take(family);
    }
}

impl<'a> Pairs<'a> {
    fn take(&mut self, mut family: Family<'a>) {
        self.paired.append(&mut family.paired);
        self.removed.append(&mut family.old);
        self.added.append(&mut family.new);
    }

    /// Whether the two sides have nothing in common, not even perhaps.
    pub fn is_empty(&self) -> bool {
        self.paired.is_empty() && self.ambiguous.is_empty()
    }
}
