//! Pairs kernels whose names do not tell them apart, such as the lambdas of one function, by evidence.

use std::collections::BTreeMap;

use super::Pairs;
use crate::audit::kernel::Kernel;
use crate::audit::names;

/// Comparing each name with every other stays cheap up to this many comparisons.
const MOST_COMPARISONS: usize = 1 << 18;

/// What a family's members have in common.
#[derive(Clone, Copy, PartialEq)]
pub enum Kinship {
    /// The name, but for numbers of lambdas, parameters or namespaces. That is enough for a lone pair.
    Name,
    /// The template, with other arguments.
    Template,
    /// Only something about their code.
    Code,
}

/// The members that are still unpaired, and the pairs so far.
#[derive(Default)]
pub struct Family<'a> {
    pub old: Vec<&'a Kernel>,
    pub new: Vec<&'a Kernel>,
    paired: Vec<(&'a Kernel, &'a Kernel)>,
}

impl<'a> Family<'a> {
    /// Members with no kinship are only passed on.
    pub fn settle(mut self, kinship: Option<Kinship>, pairs: &mut Pairs<'a>) {
        if let Some(kinship) = kinship.filter(|_| self.is_open()) {
            match kinship {
                Kinship::Name => self.pair_namesakes(),
                Kinship::Template => self.pair_instances(),
                Kinship::Code => self.pair_by(|kernel| Some(code(kernel))),
            }
            if self.is_open() {
                pairs.ambiguous.push((std::mem::take(&mut self.old), std::mem::take(&mut self.new)));
            }
        }
        pairs.paired.append(&mut self.paired);
        pairs.removed.append(&mut self.old);
        pairs.added.append(&mut self.new);
    }

    fn is_open(&self) -> bool {
        !self.old.is_empty() && !self.new.is_empty()
    }

    fn pair_namesakes(&mut self) {
        self.pair_by(|kernel| Some((&kernel.key, &kernel.cost)));
        self.pair_nearest(|name| names::unnumbered(name).into(), |_, _| true);
        // Lambdas with the same code are interchangeable, so the order of the source may decide.
        self.pair_alike(|kernel| (&kernel.key.file, code(kernel)));
        self.pair_by(|kernel| Some(&kernel.key.file));
        self.pair_by(part_names);
        self.pair_between_neighbours();
        self.pair_by(|kernel| Some(kernel.cost.figures));
        self.pair_split_copies();
    }

    /// The nearest instance is the same one if its template only gained or lost arguments, or if its code is.
    fn pair_instances(&mut self) {
        let is_within = |a: &str, b: &str| {
            let mut rest = names::words(b);
            names::words(a).all(|word| rest.any(|other| other == word))
        };
        self.pair_nearest(super::bare, |old, new| {
            let (before, after) = (super::bare(&old.key.name), super::bare(&new.key.name));
            is_within(&before, &after) || is_within(&after, &before) || code(old) == code(new)
        });
    }

    /// Pairs those that are alone on each side with some evidence.
    fn pair_by<K: Ord>(&mut self, evidence: impl Fn(&'a Kernel) -> Option<K>) {
        self.pair_groups(|kernel, _| evidence(kernel), |old, new| old == 1 && new == 1);
    }

    /// Pairs those with the same evidence in order, as far as that goes.
    fn pair_alike<K: Ord>(&mut self, evidence: impl Fn(&'a Kernel) -> K) {
        self.pair_groups(|kernel, _| Some(evidence(kernel)), |_, _| true);
    }

    /// Lambdas are numbered in the order of the source. If there are as many between two known ones as there
    /// were, then they are the same.
    fn pair_between_neighbours(&mut self) {
        let (mut before, mut after) = (BTreeMap::new(), BTreeMap::new());
        for (position, (old, new)) in self.paired.iter().enumerate() {
            before.insert(names::ordinals(&old.key.name), position);
            after.insert(names::ordinals(&new.key.name), position);
        }
        let neighbour = |kernel: &Kernel, is_new| {
            let ordinals = Some(names::ordinals(&kernel.key.name)).filter(|ordinals| !ordinals.is_empty())?;
            let known = if is_new { &after } else { &before };
            let earlier = known.range(..ordinals).next_back().map(|(_, &position)| position);
            Some(earlier)
        };
        self.pair_groups(neighbour, |old, new| old == new);
    }

    /// Equal copies of a kernel in several cubins are one entry. A copy that changes is no new kernel.
    fn pair_split_copies(&mut self) {
        if self.old.is_empty() {
            self.new.retain(|&new| {
                let mut copies = self.paired.iter().map(|&(old, _)| old).filter(|old| old.key == new.key);
                let only = copies.next().filter(|&first| copies.all(|other| std::ptr::eq(other, first)));
                let only = only.filter(|_| names::ordinals(&new.key.name).is_empty());
                self.paired.extend(only.map(|old| (old, new)));
                only.is_none()
            });
        }
    }

    /// Groups both sides by `evidence`, and pairs in order the groups whose sizes `fit`.
    fn pair_groups<K: Ord>(
        &mut self,
        evidence: impl Fn(&'a Kernel, bool) -> Option<K>,
        fit: impl Fn(usize, usize) -> bool,
    ) {
        if !self.is_open() {
            return;
        }
        let mut groups = BTreeMap::<Option<K>, Self>::new();
        self.old.drain(..).for_each(|old| groups.entry(evidence(old, false)).or_default().old.push(old));
        self.new.drain(..).for_each(|new| groups.entry(evidence(new, true)).or_default().new.push(new));
        for (evidence, Self { mut old, mut new, .. }) in groups {
            if evidence.is_some() && fit(old.len(), new.len()) {
                let count = old.len().min(new.len());
                old.sort_by_cached_key(|kernel| names::ordinals(&kernel.key.name));
                new.sort_by_cached_key(|kernel| names::ordinals(&kernel.key.name));
                self.paired.extend(old.drain(..count).zip(new.drain(..count)));
            }
            self.old.append(&mut old);
            self.new.append(&mut new);
        }
    }

    /// Pairs those whose names, as `text` gives them, are nearer to each other than to any other.
    fn pair_nearest(&mut self, text: fn(&str) -> String, agrees: impl Fn(&Kernel, &Kernel) -> bool) {
        if !self.is_open() || self.old.len() * self.new.len() > MOST_COMPARISONS {
            return;
        }
        let texts =
            |side: &[&Kernel]| -> Vec<String> { side.iter().map(|kernel| text(&kernel.key.name)).collect() };
        let texts = [texts(&self.old), texts(&self.new)];
        let [old, new]: [Vec<Vec<&str>>; 2] =
            texts.each_ref().map(|side| side.iter().map(|name| names::words(name).collect()).collect());
        let is_lambda = |kernel: &Kernel| !names::ordinals(&kernel.key.name).is_empty();
        let is_alone = self.paired.is_empty() && old.len() + new.len() == 2;
        let mut found = Vec::new();
        for (at, words) in old.iter().enumerate() {
            // The last lambdas of a family share a name, which says nothing about their being the same.
            if let Some(other) = nearest(words, &new).filter(|_| is_alone || !is_lambda(self.old[at]))
                && nearest(&new[other], &old) == Some(at)
                && agrees(self.old[at], self.new[other])
            {
                found.push((at, other));
            }
        }
        self.paired.extend(found.iter().map(|&(old, new)| (self.old[old], self.new[new])));
        let (mut old, mut new) = (0.., 0..);
        self.old.retain(|_| old.next().is_some_and(|at| found.iter().all(|pair| pair.0 != at)));
        self.new.retain(|_| new.next().is_some_and(|at| found.iter().all(|pair| pair.1 != at)));
    }
}

/// The one name that shares more with `words` than any other does.
fn nearest(words: &[&str], others: &[Vec<&str>]) -> Option<usize> {
    let scores: Vec<usize> = others.iter().map(|other| shared_ends(words, other)).collect();
    let best = scores.iter().max()?;
    let mut winners = (0..scores.len()).filter(|&at| scores[at] == *best);
    winners.next().filter(|_| winners.next().is_none())
}

fn shared_ends(a: &[&str], b: &[&str]) -> usize {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    start + a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(a, b)| a == b).count()
}

/// What is the same for the same code, with or without line information.
fn code(kernel: &Kernel) -> impl Ord + use<> {
    (kernel.cost.figures, kernel.cost.instructions, kernel.cost.shared_bytes, kernel.cost.launch_bounds)
}

/// The named functions in a kernel. `None` if there are none.
pub fn part_names(kernel: &Kernel) -> Option<Vec<&str>> {
    let parts =
        kernel.cost.parts.iter().filter(|part| !part.name.is_empty() && !part.name.starts_with("lambda in "));
    let mut names: Vec<&str> = parts.map(|part| names::last_scope(&part.name)).collect();
    names.sort_unstable();
    Some(names).filter(|names| !names.is_empty())
}
