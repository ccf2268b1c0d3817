//! Pairs kernels whose names do not tell them apart: lambdas, Triton's configurations, and copies in several cubins.

use std::collections::BTreeMap;

use super::family::{Age, Family, code, function_names, is_lambda};
use crate::audit::kernel::{Kernel, KernelIdentity};
use crate::audit::measure::Measure;
use crate::audit::names;

/// The strongest evidence comes first.
pub fn pair(family: &mut Family) {
    family.pair_unique(|kernel| Some((&kernel.key, &kernel.cost)));
    family.pair_unique(|kernel| (!is_lambda(kernel)).then_some(&kernel.key));
    family.pair_unique(|kernel| kernel.key.triton.map(|config| (config.num_warps, config.num_stages)));
    family.pair_nearest(|name| names::unnumbered(name).into(), |_, _| true);
    // Lambdas with the same code are interchangeable, so the order of the source may decide.
    family.in_groups(
        |kernel, _| Some((&kernel.key.file, code(kernel))),
        |group| group.pair_in_order(source_order),
    );
    family.pair_unique(|kernel| Some(&kernel.key.file));
    family.pair_unique(function_names);
    pair_between_neighbours(family);
    family.pair_unique(|kernel| Some(kernel.cost.figures));
    pair_copies_by_size(family);
    pair_split_copies(family);
}

fn source_order(kernel: &Kernel) -> Vec<u64> {
    names::ordinals(&kernel.key.name)
}

/// Lambdas are numbered in the order of the source. If there are as many between two known ones as there were, then
/// they are the same.
fn pair_between_neighbours(family: &mut Family) {
    if !family.is_open() {
        return;
    }
    let (mut before, mut after) = (BTreeMap::new(), BTreeMap::new());
    for (pair, (old, new)) in family.paired.iter().enumerate() {
        before.insert(source_order(old), pair);
        after.insert(source_order(new), pair);
    }
    let preceding_pair = |kernel: &Kernel, age| {
        let known = if age == Age::New { &after } else { &before };
        is_lambda(kernel).then(|| known.range(..source_order(kernel)).next_back().map(|(_, &pair)| pair))
    };
    family.in_groups(preceding_pair, |group| {
        if group.old.len() == group.new.len() {
            group.pair_in_order(source_order);
        }
    });
}

/// Where as many kernels have one name as before, the cheapest is taken for the cheapest, and so on up. If that shows
/// growth in registers, then so would any other way to pair them.
fn pair_copies_by_size(family: &mut Family) {
    let pair_if_as_many = |group: &mut Family| {
        if group.old.len() == group.new.len() {
            group.pair_in_order(size);
        }
    };
    let name = |kernel: &Kernel| (!is_lambda(kernel)).then(|| kernel.key.name.clone());
    family.in_groups(|kernel, _| name(kernel).zip(kernel.key.triton), pair_if_as_many);
    family.in_groups(|kernel, _| Some((name(kernel)?, kernel.cost.limits.max_threads)), pair_if_as_many);
    family.in_groups(|kernel, _| name(kernel), pair_if_as_many);
}

fn size(kernel: &Kernel) -> impl Ord + use<> {
    let figures = kernel.cost.figures;
    let memory = Measure::MEMORY.map(|measure| figures[measure]);
    (memory, figures[Measure::Registers], figures[Measure::PeakLive], kernel.cost.instructions)
}

/// Equal copies of a kernel in several cubins are one entry, so a copy that changes is no new kernel.
fn pair_split_copies(family: &mut Family) {
    if !family.old.is_empty() || family.new.is_empty() {
        return;
    }
    let mut entries = BTreeMap::<&KernelIdentity, Vec<&Kernel>>::new();
    for &(old, _) in &family.paired {
        entries.entry(&old.key).or_default().push(old);
    }
    for new in std::mem::take(&mut family.new) {
        match entries.get(&new.key).map(Vec::as_slice) {
            Some(&[old]) if !is_lambda(new) => family.paired.push((old, new)),
            _ => family.new.push(new),
        }
    }
}

/// Where the old side has more copies of a kernel than the new one, takes the costliest out. Such a copy is mostly
/// from a stale object file, and must not excuse a regression.
pub fn take_surplus_copies<'a>(old: &mut Vec<&'a Kernel>, new: &[&'a Kernel]) -> Vec<&'a Kernel> {
    let identity = |kernel: &'a Kernel| (&kernel.key, kernel.cost.limits.max_threads);
    let mut wanted = BTreeMap::<_, usize>::new();
    for &kernel in new {
        *wanted.entry(identity(kernel)).or_default() += 1;
    }
    old.sort_by(|a, b| identity(a).cmp(&identity(b)).then_with(|| size(a).cmp(&size(b))));
    let mut surplus = Vec::new();
    for kernel in std::mem::take(old) {
        match wanted.get_mut(&identity(kernel)) {
            Some(0) => surplus.push(kernel),
            Some(count) => {
                *count -= 1;
                old.push(kernel);
            }
            None => old.push(kernel),
        }
    }
    surplus
}
