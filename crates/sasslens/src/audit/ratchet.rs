//! Lowers a baseline to what a build achieves. Whatever passes the new baseline also passes the old one.

use super::kernel::{Kernel, Part};
use super::pairing::Pairs;
use super::{Measure, Snapshot};

pub fn has_improved(old: &Kernel, new: &Kernel) -> bool {
    let is_lower = |measure| {
        let figure = |kernel: &Kernel| kernel.figure(measure, new.launch());
        figure(new).zip(figure(old)).is_some_and(|(new, old)| measure.is_worse(old, new))
    };
    is_comparable(old, new) && Measure::compiled().any(is_lower)
}

/// Figures from before linking are too low to hold a linked build to.
fn is_comparable(old: &Kernel, new: &Kernel) -> bool {
    old.cost.is_unlinked || !new.cost.is_unlinked
}

/// Kernels that were not seen keep their entries. Of the new ones only `admitted` get one, since an entry
/// would turn their findings into accepted debts.
pub fn tighten(baseline: &Snapshot, build: &Snapshot, pairs: &Pairs, admitted: &[&Kernel]) -> Snapshot {
    let paired: rustc_hash::FxHashSet<*const Kernel> =
        pairs.paired.iter().map(|(old, _)| std::ptr::from_ref(*old)).collect();
    let unseen = baseline.kernels.iter().filter(|old| !paired.contains(&std::ptr::from_ref(*old)));
    let kept = unseen.chain(admitted.iter().copied()).cloned();
    let mut tightened = Snapshot {
        kernels: pairs.paired.iter().map(|(old, new)| tighter(old, new)).chain(kept).collect(),
        compilers: build.compilers.clone(),
    };
    tightened.sort();
    tightened
}

fn tighter(old: &Kernel, new: &Kernel) -> Kernel {
    if !is_comparable(old, new) {
        return old.clone();
    }
    let has_grown = |measure| {
        let figure = |kernel: &Kernel| kernel.figure(measure, new.launch());
        figure(old).is_some_and(|old| figure(new).is_none_or(|new| measure.is_worse(new, old)))
    };
    // The parts must explain the figures that are kept.
    let keeps_old = Measure::compiled().any(has_grown) || new.cost.shared_bytes > old.cost.shared_bytes;
    let mut cost = if keeps_old { old.cost.clone() } else { new.cost.clone() };
    for (position, figure) in cost.figures.iter_mut().enumerate() {
        *figure = old.cost.figures[position].into_iter().chain(new.cost.figures[position]).min();
    }
    limit_calls(&mut cost.parts, if keeps_old { new } else { old });
    Kernel { key: new.key.clone(), cost, seen: None }
}

/// Leaves no more calls to a callee, and no greater need, than `other` has.
fn limit_calls(parts: &mut [Part], other: &Kernel) {
    if other.figure(Measure::Calls, other.launch()).is_none() {
        return;
    }
    let mut left = std::collections::BTreeMap::new();
    for part in parts {
        part.calls.retain_mut(|calls| {
            let allowed = left.entry(calls.title.clone()).or_insert_with(|| other.calls_to(&calls.title));
            (calls.count, calls.need) = (calls.count.min(allowed.count), calls.need.min(allowed.need));
            allowed.count -= calls.count;
            calls.count > 0
        });
    }
}
