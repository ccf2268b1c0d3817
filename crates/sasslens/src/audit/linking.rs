//! Follows calls across unlinked objects, as nvlink will.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::kernel::Kernel;
use super::measure::Measure;
use super::observed::LargestCallee;
use crate::model::{Arch, FunctionKind};

type LinkedSymbol<'a> = (Arch, &'a str);

/// Tells each kernel which of the functions that it can reach has the most registers.
pub fn find_largest_callees(unlinked: &[&Kernel]) {
    let largest = largest_reached(unlinked);
    for kernel in unlinked.iter().filter(|kernel| kernel.key.kind == FunctionKind::Kernel) {
        let reached = callees(kernel).filter_map(|(site, symbol)| Some((site, *largest.get(&symbol)?)));
        if let (Some((site, callee)), Some(observed)) =
            (reached.max_by_key(|(_, callee)| registers(callee)), &kernel.observed)
        {
            let found = LargestCallee { name: callee.template(), registers: registers(callee), site };
            observed.largest_callee.get_or_init(|| found);
        }
    }
}

/// For each function, the largest among itself and all that it reaches.
fn largest_reached<'a>(unlinked: &[&'a Kernel]) -> FxHashMap<LinkedSymbol<'a>, &'a Kernel> {
    // Of several weak definitions the linker may take any, so only the smallest is certain.
    let mut functions = FxHashMap::<LinkedSymbol, &Kernel>::default();
    for &function in unlinked.iter().filter(|each| each.key.kind == FunctionKind::Function) {
        let Some(observed) = &function.observed else { continue };
        let known = functions.entry((function.key.arch, &observed.symbol)).or_insert(function);
        if registers(function) < registers(known) {
            *known = function;
        }
    }
    let mut callers = FxHashMap::<LinkedSymbol, Vec<LinkedSymbol>>::default();
    for (&caller, function) in &functions {
        for (_, callee) in callees(function) {
            callers.entry(callee).or_default().push(caller);
        }
    }

    // Going from the largest function down, the first one to reach a caller is that caller's answer.
    let mut by_size = Vec::from_iter(functions);
    by_size.sort_by_key(|&(symbol, function)| (Reverse(registers(function)), symbol));
    let mut largest = FxHashMap::default();
    for (symbol, function) in by_size {
        let mut pending = vec![symbol];
        while let Some(reached) = pending.pop() {
            if let std::collections::hash_map::Entry::Vacant(entry) = largest.entry(reached) {
                entry.insert(function);
                pending.extend(callers.get(&reached).into_iter().flatten());
            }
        }
    }
    largest
}

/// Each symbol that a function calls, with the position of the site.
fn callees(function: &Kernel) -> impl Iterator<Item = (usize, LinkedSymbol<'_>)> {
    function.sites().iter().enumerate().flat_map(move |(position, site)| {
        site.linked_symbols.iter().map(move |symbol| (position, (function.key.arch, &**symbol)))
    })
}

fn registers(function: &Kernel) -> u32 {
    function.cost.figures[Measure::Registers].unwrap_or(0)
}
