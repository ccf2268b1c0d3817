//! Kernels that may be each other's pairs, and the ways to pair them by evidence.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::audit::identity::PartKey;
use crate::audit::kernel::Kernel;
use crate::audit::names;

/// Comparing each name with every other stays cheap up to this many comparisons.
const MOST_COMPARISONS: usize = 1 << 18;

/// The members that are still unpaired, and the pairs so far.
#[derive(Default)]
pub struct Family<'a> {
    pub old: Vec<&'a Kernel>,
    pub new: Vec<&'a Kernel>,
    pub paired: Vec<(&'a Kernel, &'a Kernel)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Age {
    Old,
    New,
}

impl<'a> Family<'a> {
    /// Whether both sides have a member left.
    pub fn is_open(&self) -> bool {
        !self.old.is_empty() && !self.new.is_empty()
    }

    /// Whether each side has exactly one member left.
    pub fn is_one_to_one(&self) -> bool {
        self.old.len() == 1 && self.new.len() == 1
    }

    /// Splits the members by `evidence`, and lets `pair` work on each group. Members without evidence are in none.
    pub fn in_groups<K: Ord>(
        &mut self,
        evidence: impl Fn(&'a Kernel, Age) -> Option<K>,
        pair: impl Fn(&mut Self),
    ) {
        if !self.is_open() {
            return;
        }
        let mut groups = BTreeMap::<Option<K>, Self>::new();
        for old in self.old.drain(..) {
            groups.entry(evidence(old, Age::Old)).or_default().old.push(old);
        }
        for new in self.new.drain(..) {
            groups.entry(evidence(new, Age::New)).or_default().new.push(new);
        }
        for (evidence, mut group) in groups {
            if evidence.is_some() && group.is_open() {
                pair(&mut group);
            }
            self.old.append(&mut group.old);
            self.new.append(&mut group.new);
            self.paired.append(&mut group.paired);
        }
    }

    /// Pairs an old and a new member if no other has their evidence.
    pub fn pair_unique<K: Ord>(&mut self, evidence: impl Fn(&'a Kernel) -> Option<K>) {
        self.in_groups(|kernel, _| evidence(kernel), Self::pair_if_one_to_one);
    }

    pub fn pair_if_one_to_one(&mut self) {
        if self.is_one_to_one() {
            self.pair_in_order(|_| ());
        }
    }

    /// Pairs the first with the first and so on, as far as both sides go.
    pub fn pair_in_order<K: Ord>(&mut self, order: impl Fn(&'a Kernel) -> K) {
        self.old.sort_by_cached_key(|kernel| order(kernel));
        self.new.sort_by_cached_key(|kernel| order(kernel));
        let count = self.old.len().min(self.new.len());
        self.paired.extend(self.old.drain(..count).zip(self.new.drain(..count)));
    }

    /// Pairs those whose names, as `text` gives them, are nearer to each other than to any other, if they `agree`.
    pub fn pair_nearest(&mut self, text: fn(&str) -> String, agree: impl Fn(&Kernel, &Kernel) -> bool) {
        if !self.is_open() || self.old.len() * self.new.len() > MOST_COMPARISONS {
            return;
        }
        let texts =
            [&self.old, &self.new].map(|side| Vec::from_iter(side.iter().map(|each| text(&each.key.name))));
        let [old_words, new_words] = texts
            .each_ref()
            .map(|side| Vec::from_iter(side.iter().map(|name| Vec::from_iter(names::words(name)))));
        let is_alone = self.paired.is_empty() && self.is_one_to_one();

        let mut taken = FxHashSet::default();
        for (position, &old) in self.old.iter().enumerate() {
            // The last lambdas of a family share a name, which says nothing about their being the same.
            if is_lambda(old) && !is_alone {
                continue;
            }
            let Some(other) = nearest(&old_words[position], &new_words) else { continue };
            let new = self.new[other];
            if nearest(&new_words[other], &old_words) == Some(position) && agree(old, new) {
                self.paired.push((old, new));
                taken.extend([old, new].map(std::ptr::from_ref));
            }
        }
        self.old.retain(|&old| !taken.contains(&std::ptr::from_ref(old)));
        self.new.retain(|&new| !taken.contains(&std::ptr::from_ref(new)));
    }
}

/// The position of the one name that shares more with `words` than any other does.
fn nearest(words: &[&str], others: &[Vec<&str>]) -> Option<usize> {
    let scores: Vec<usize> = others.iter().map(|other| shared_ends(words, other)).collect();
    let best = scores.iter().max()?;
    let (first, last) =
        (scores.iter().position(|score| score == best), scores.iter().rposition(|score| score == best));
    if first == last { first } else { None }
}

/// How many words two names share at their starts and at their ends.
fn shared_ends(a: &[&str], b: &[&str]) -> usize {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    start + a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(a, b)| a == b).count()
}

/// Whether its name holds the number of a lambda.
pub fn is_lambda(kernel: &Kernel) -> bool {
    !names::ordinals(&kernel.key.name).is_empty()
}

/// What is the same for the same code, with or without line information.
pub fn code(kernel: &Kernel) -> impl Ord + use<> {
    let cost = &kernel.cost;
    (cost.figures, cost.instructions, cost.shared_bytes, cost.limits.max_threads)
}

/// The named functions in a kernel. `None` if there are none.
pub fn function_names(kernel: &Kernel) -> Option<Vec<PartKey>> {
    let parts = kernel.cost.parts.iter().map(|part| &part.key);
    let named = parts.filter(|key| matches!(key, PartKey::Function(_) | PartKey::Helper(_)));
    let mut names: Vec<PartKey> = named.map(PartKey::without_scope).collect();
    names.sort_unstable();
    (!names.is_empty()).then_some(names)
}
