//! Prices the usual variants of a kernel, or the ones that a user asks for.

use rayon::prelude::*;

use super::{Change, FailedVariant, KernelResults, Rebuilder, Variant, VariantError, caps};

/// Builds the `asked` variants in parallel. Without any it builds the usual ones, and finds the tightest cap
/// that spills nothing. `on_build` is called after each build.
pub fn survey(rebuilder: &Rebuilder, asked: &[Variant], on_build: &(impl Fn() + Sync)) -> KernelResults {
    let mut results = KernelResults::of(rebuilder);
    let build = |variant: &Variant| {
        let built = rebuilder.build(variant);
        on_build();
        built
    };
    let mut variants: Vec<Variant> =
        asked.iter().map(|variant| applicable_part(rebuilder, variant)).collect();
    if asked.is_empty() {
        variants = usual_variants(rebuilder);
        let spills = |cap| build(&Variant::of([Change::Cap(cap)])).ok()?.price.spills();
        // The builds are kept, so this only gets them done beside the search.
        let build_all = || variants.par_iter().with_max_len(1).for_each(|variant| _ = build(variant));
        results.tightest_cap = rayon::join(|| tightest_cap(rebuilder, spills), build_all).0;
        add_dependent_variants(rebuilder, &mut variants, results.tightest_cap);
    }

    let builds: Vec<_> = variants.par_iter().with_max_len(1).map(build).collect();
    for (variant, built) in variants.into_iter().zip(builds) {
        match built {
            Ok(build) if asked.is_empty() && build.same_code(&rebuilder.control()) => {
                results.without_effect.extend(variant.changes);
            }
            Ok(build) => results.variants.push(rebuilder.result(&variant, &build)),
            Err(error) => {
                results.failed.push(FailedVariant { changes: variant.changes, reason: error.to_string() })
            }
        }
    }
    results
}

/// A variant without the changes that find nothing to change in this kernel, unless that leaves none.
fn applicable_part(rebuilder: &Rebuilder, asked: &Variant) -> Variant {
    let whole = rebuilder.resolve(asked);
    let mut part = whole.clone();
    part.changes.retain(|change| !matches!(rebuilder.check(change), Err(VariantError::NothingToChange(_))));
    if part.changes.is_empty() { whole } else { part }
}

/// Each change alone, and all call-free ones together.
fn usual_variants(rebuilder: &Rebuilder) -> Vec<Variant> {
    let mut changes = rebuilder.changes();
    changes.retain(|change| *change != Change::SharedSpills);
    let mut variants: Vec<Variant> = changes.iter().map(|change| Variant::of([change.clone()])).collect();
    changes.retain(|change| matches!(change, Change::CallFree(_)));
    if changes.len() > 1 {
        variants.insert(changes.len(), Variant::of(changes));
    }
    variants
}

/// Adds the tightest cap, and shared memory for the highest cap that spills.
fn add_dependent_variants(rebuilder: &Rebuilder, variants: &mut Vec<Variant>, tightest_cap: Option<u16>) {
    if let Some(tightest) = tightest_cap.map(|cap| Variant::of([Change::Cap(cap)]))
        && !variants.contains(&tightest)
        && rebuilder.control().price.registers >= Some(caps::lowest(rebuilder.function().arch()))
    {
        let lower =
            variants.iter().position(|variant| variant.cap().is_some_and(|cap| Some(cap) < tightest_cap));
        variants.insert(lower.unwrap_or(variants.len()), tightest);
    }
    if rebuilder.changes().contains(&Change::SharedSpills) {
        let control = Variant::default();
        let mut capped =
            std::iter::once(&control).chain(variants.iter().filter(|variant| variant.cap().is_some()));
        let spilling = capped
            .find(|variant| rebuilder.build(variant).is_ok_and(|build| build.price.spills() == Some(true)));
        if let Some(changes) = spilling.map(|variant| variant.changes.clone()) {
            variants.push(Variant::of(changes.into_iter().chain([Change::SharedSpills])));
        }
    }
}

/// A cap that spills nothing while the one below it does, by bisection. `spills` is `None` where that is unknown.
fn tightest_cap(rebuilder: &Rebuilder, spills: impl Fn(u16) -> Option<bool>) -> Option<u16> {
    let (lowest, highest) = (caps::lowest(rebuilder.function().arch()), rebuilder.highest_cap());
    let today = rebuilder.control().price.registers?.clamp(lowest, highest);
    // `high` is known to spill nothing; the cap below `low` spills or does not exist.
    let (mut low, mut high) = (lowest, today);
    if spills(today)? {
        if spills(highest)? {
            return None;
        }
        (low, high) = (today + 1, highest);
    }
    while low < high {
        let middle = low.midpoint(high);
        // The linker refuses a cap below what a separately compiled callee needs.
        if spills(middle).unwrap_or(true) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    Some(high)
}
