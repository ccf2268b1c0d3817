//! The best and the worst of several kernels, so that a kernel is held against all of them in two steps.

use std::collections::BTreeMap;

use super::identity::CallKey;
use super::kernel::{CallTotals, Cost, Kernel, Part};
use super::measure::Measure;

pub struct Envelope {
    /// Has the lowest of each figure, and only the calls that all make.
    pub best: Kernel,
    /// Has the highest of each figure, and the calls that any makes.
    pub worst: Kernel,
}

impl Envelope {
    /// `None` without kernels.
    pub fn of(kernels: &[&Kernel]) -> Option<Self> {
        Some(Self { best: extreme(kernels, u32::min)?, worst: extreme(kernels, u32::max)? })
    }
}

fn extreme(kernels: &[&Kernel], pick: fn(u32, u32) -> u32) -> Option<Kernel> {
    let (first, others) = kernels.split_first()?;
    let mut cost = Cost { parts: vec![extreme_calls(kernels, pick)], ..first.cost.clone() };
    let pick_flag = |a: bool, b: bool| pick(a.into(), b.into()) > 0;
    for other in others.iter().map(|kernel| &kernel.cost) {
        for measure in Measure::stored() {
            cost.figures[measure] =
                cost.figures[measure].zip(other.figures[measure]).map(|(a, b)| pick(a, b));
        }
        cost.shared_bytes = pick(cost.shared_bytes, other.shared_bytes);
        cost.has_serialised_wgmma = pick_flag(cost.has_serialised_wgmma, other.has_serialised_wgmma);
        cost.has_ignored_setmaxnreg = pick_flag(cost.has_ignored_setmaxnreg, other.has_ignored_setmaxnreg);
    }
    Some(Kernel::new(first.key.clone(), cost, first.given))
}

fn extreme_calls(kernels: &[&Kernel], pick: fn(u32, u32) -> u32) -> Part {
    let mut by_callee = BTreeMap::<CallKey, Vec<CallTotals>>::new();
    for kernel in kernels {
        let own: BTreeMap<_, _> =
            kernel.calls().map(|(key, _)| (key.without_scope(), kernel.calls_to(key))).collect();
        for (key, totals) in own {
            by_callee.entry(key).or_default().push(totals);
        }
    }
    let mut part = Part::default();
    for (key, mut all) in by_callee {
        if all.len() < kernels.len() {
            all.push(CallTotals::default());
        }
        let picked = |figure: fn(&CallTotals) -> u32| all.iter().map(figure).reduce(pick).unwrap_or(0);
        let totals = CallTotals {
            count: picked(|each| each.count),
            need: picked(|each| each.need),
            ..CallTotals::default()
        };
        part.calls.push((key, totals));
    }
    part
}
