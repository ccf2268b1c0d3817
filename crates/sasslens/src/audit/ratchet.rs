//! Lowers a baseline to what a build achieves. Whatever passes the new baseline also passes the old one.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::judge::{Judged, Past};
use super::kernel::{Cost, Kernel, Part};
use super::measure::Measure;
use super::snapshot::Snapshot;

/// Whether [`tighten`] would lower any of its figures.
pub fn has_improved(judged: &Judged) -> bool {
    let Past::Paired(old) = judged.past else { return false };
    may_tighten(old, judged) && Measure::compiled().any(|measure| is_worse(old, judged.kernel, measure))
}

/// Kernels that were not seen keep their entries. A new kernel only gets one if it has no findings, since an entry
/// would turn those into accepted debts.
pub fn tighten(baseline: &Snapshot, build: &Snapshot, judged: &[Judged]) -> Snapshot {
    let mut tightened = Snapshot { kernels: Vec::new(), compilers: build.compilers.clone() };
    let mut replaced = FxHashSet::default();
    for each in judged {
        match each.past {
            Past::Paired(old) => {
                let cost =
                    if may_tighten(old, each) { lower_cost(old, each.kernel) } else { old.cost.clone() };
                // The block size that is remembered is part of what a build must pass.
                let given = old.given.or(each.kernel.given);
                tightened.kernels.push(Kernel::new(each.kernel.key.clone(), cost, given));
                replaced.insert(std::ptr::from_ref(old));
            }
            Past::Added if each.breaches.is_empty() => tightened.kernels.push(each.kernel.clone()),
            Past::Added | Past::AnyOf(_) | Past::NoBaseline => {}
        }
    }
    let unseen = baseline.kernels.iter().filter(|&old| !replaced.contains(&std::ptr::from_ref(old)));
    tightened.kernels.extend(unseen.cloned());
    tightened.sort();
    tightened
}

/// Fewer registers that were bought with local memory, a call or a slower pipeline are no gain. To lock them in would
/// make the fix fail.
fn may_tighten(old: &Kernel, judged: &Judged) -> bool {
    let new = judged.kernel;
    let has_finding = judged.breaches.iter().any(|breach| breach.rule.judges_code());
    let has_new_hazard = new.cost.has_serialised_wgmma && !old.cost.has_serialised_wgmma
        || old.has_setmaxnreg() && !new.has_setmaxnreg();
    let has_traded = Measure::MEMORY.into_iter().any(|measure| is_worse(new, old, measure));
    // Figures from before linking are too low to hold a linked build to.
    let is_provisional = new.cost.is_unlinked && !old.cost.is_unlinked;
    !(has_finding || has_new_hazard || has_traded || is_provisional)
}

/// Whether a figure is known for both kernels, and worse for `one`.
fn is_worse(one: &Kernel, other: &Kernel, measure: Measure) -> bool {
    let launch = one.launch(other.given);
    let figures = one.figure(measure, launch).zip(other.figure(measure, launch));
    figures.is_some_and(|(one, other)| measure.is_worse(one, other))
}

/// The lower of each figure.
fn lower_cost(old: &Kernel, new: &Kernel) -> Cost {
    let is_lost = |measure| old.cost.figures[measure].is_some() && new.cost.figures[measure].is_none();
    let has_grown = Measure::compiled().any(|measure| is_worse(new, old, measure) || is_lost(measure))
        || new.cost.shared_bytes > old.cost.shared_bytes;
    // The parts must explain the figures that are kept.
    let (kept, other) = if has_grown { (old, new) } else { (new, old) };
    let mut cost = kept.cost.clone();
    for measure in Measure::stored() {
        cost.figures[measure] = [old, new].iter().filter_map(|kernel| kernel.cost.figures[measure]).min();
    }
    if other.call_count().is_some() {
        limit_calls(&mut cost.parts, other);
    }
    cost
}

/// Leaves no more calls to a callee, and no greater need, than `other` has.
fn limit_calls(parts: &mut [Part], other: &Kernel) {
    let mut allowances = BTreeMap::new();
    for part in parts {
        for (key, totals) in &mut part.calls {
            let allowed = allowances.entry(key.clone()).or_insert_with(|| other.calls_to(key));
            totals.count = totals.count.min(allowed.count);
            totals.need = totals.need.min(allowed.need);
            allowed.count -= totals.count;
        }
        part.calls.retain(|(_, totals)| totals.count > 0);
    }
}
