//! Saved results of `what-if` and `tune`, as the listing, `calls` and the page mention them.

use sasslens::variants::{KernelResults, LaunchOutput, VariantResult};

use super::what_if::describe;
use super::words::counted;

/// Besides the recommended one.
const VARIANTS_OF_A_KERNEL: usize = 4;

/// The variant that removes a call, such as `tuned: call-free double division: 1.20 times as fast, equal output`.
pub fn at_call(results: Option<&KernelResults>, offset: u32) -> Option<String> {
    let results = results?;
    Some(outcome(results, results.removing(offset)?))
}

/// The recommended variant, and those that belong to no line, as caps do.
pub fn of_kernel(results: Option<&KernelResults>) -> Vec<String> {
    let Some(results) = results else { return Vec::new() };
    if let Some(reason) = &results.skipped {
        return vec![format!("not tried: {reason}")];
    }
    let mut lines = Vec::new();
    match results.recommended() {
        Some(best) => lines.push(outcome(results, best) + " (recommended)"),
        None if results.tuned.is_some() => lines.push("tuned: nothing helped".into()),
        None => {}
    }
    let is_other = |variant: &&VariantResult| {
        let is_best = results.recommended().is_some_and(|best| std::ptr::eq(best, *variant));
        variant.changes.len() == 1 && variant.lines.is_empty() && !is_best
    };
    let others: Vec<_> = results.variants.iter().filter(is_other).collect();
    lines.extend(others.iter().take(VARIANTS_OF_A_KERNEL).map(|variant| outcome(results, variant)));
    if others.len() > VARIANTS_OF_A_KERNEL {
        lines.push(format!(
            "and {} in the results",
            counted(others.len() - VARIANTS_OF_A_KERNEL, "more variant")
        ));
    }
    lines
}

fn outcome(results: &KernelResults, variant: &VariantResult) -> String {
    let mut facts = Vec::new();
    if let Some(measured) = &variant.measured {
        let [_, highest] = measured.speedup_interval;
        let is_noise = !measured.is_gain && highest >= 1.0;
        facts.push(format!(
            "{:.2} times as fast{}",
            measured.speedup,
            if is_noise { " (within noise)" } else { "" }
        ));
        facts.push(match measured.output {
            LaunchOutput::Equal => "equal output".into(),
            LaunchOutput::Differs => "other output".into(),
            LaunchOutput::Unknown => "output unknown".into(),
        });
    }
    facts.extend(variant.price.registers.map(|registers| counted(registers, "register")));
    let spills = variant.price.spill_store_bytes.filter(|&bytes| bytes > 0);
    facts.extend(spills.map(|bytes| format!("{bytes} bytes of spill stores")));
    let lead = if variant.measured.is_some() { "tuned" } else { "rebuilt, not timed" };
    format!("{lead}: {}: {}", describe(results, &variant.changes), facts.join(", "))
}
