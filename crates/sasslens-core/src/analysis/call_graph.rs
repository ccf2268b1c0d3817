//! Questions about who calls whom. A graph is the list of each function's callees, by position.

use crate::model::Stalls;

/// For each function, the length of the longest chain of calls below it that does not recurse.
pub fn heights(callees: &[Vec<usize>]) -> Vec<usize> {
    let mut heights = vec![0; callees.len()];
    for function in postorder(callees) {
        heights[function] = callees[function].iter().map(|&callee| heights[callee] + 1).max().unwrap_or(0);
    }
    heights
}

/// Callees before their callers, unless recursion forbids it.
fn postorder(callees: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::with_capacity(callees.len());
    let mut is_seen = vec![false; callees.len()];
    for root in 0..callees.len() {
        if is_seen[root] {
            continue;
        }
        is_seen[root] = true;
        let mut path = vec![(root, callees[root].iter())];
        while let Some((function, rest)) = path.last_mut() {
            if let Some(&callee) = rest.find(|&&callee| !is_seen[callee]) {
                is_seen[callee] = true;
                path.push((callee, callees[callee].iter()));
            } else {
                order.push(*function);
                path.pop();
            }
        }
    }
    order
}

pub fn callers(callees: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut callers = vec![Vec::new(); callees.len()];
    for (caller, callees) in callees.iter().enumerate() {
        for &callee in callees {
            if callers[callee].last() != Some(&caller) {
                callers[callee].push(caller);
            }
        }
    }
    callers
}

/// For each function, whether a chain of calls leads back to it. This is Kosaraju's search for cycles.
pub fn recursive(callees: &[Vec<usize>]) -> Vec<bool> {
    let callers = callers(callees);
    let mut component = vec![None; callees.len()];
    let mut is_recursive = vec![false; callees.len()];
    for root in postorder(callees).into_iter().rev() {
        if component[root].is_some() {
            continue;
        }
        component[root] = Some(root);
        let mut pending = vec![root];
        while let Some(function) = pending.pop() {
            for &caller in &callers[function] {
                if component[caller].is_none() {
                    component[caller] = Some(root);
                    pending.push(caller);
                }
                is_recursive[function] |= component[caller] == Some(root);
            }
        }
    }
    is_recursive
}

/// One call instruction, and how often it was seen.
pub struct WeightedCall {
    pub caller: usize,
    pub callees: Vec<usize>,
    pub weight: u64,
}

/// Each call's part of the samples in its callees and in theirs, given each function's own samples.
///
/// A sample does not say who called, so a callee's are shared among its calls by their weights.
pub fn charge_to_calls(mut uncharged: Vec<Stalls>, calls: &[WeightedCall]) -> Vec<Stalls> {
    /// Mutual recursion passes samples round for ever, and lets some out to the callers on each round.
    const MOST_ROUNDS: usize = 64;

    let mut graph = vec![Vec::new(); uncharged.len()];
    let mut calls_to = vec![Vec::new(); uncharged.len()];
    for (position, call) in calls.iter().enumerate() {
        for &callee in call.callees.iter().filter(|&&callee| callee != call.caller) {
            graph[call.caller].push(callee);
            calls_to[callee].push(position);
        }
    }
    let order = postorder(&graph);
    let mut charged = vec![Stalls::default(); calls.len()];
    for _ in 0..MOST_ROUNDS {
        if uncharged.iter().all(Stalls::is_empty) {
            break;
        }
        for &callee in &order {
            let weights: Vec<u64> = calls_to[callee].iter().map(|&call| calls[call].weight).collect();
            for (reason, count) in std::mem::take(&mut uncharged[callee]).iter() {
                for (&call, part) in calls_to[callee].iter().zip(apportion(count, &weights)) {
                    charged[call].add(reason, part);
                    uncharged[calls[call].caller].add(reason, part);
                }
            }
        }
    }
    charged
}

/// Splits `total` in proportion to `weights`, into parts that add up to it. No weight at all means equal parts.
pub(super) fn apportion(total: u64, weights: &[u64]) -> Vec<u64> {
    let floor = u128::from(weights.iter().all(|&weight| weight == 0));
    let sum: u128 = weights.iter().map(|&weight| u128::from(weight) + floor).sum();
    let (mut weight_so_far, mut given) = (0u128, 0);
    let mut parts = Vec::with_capacity(weights.len());
    for &weight in weights {
        weight_so_far += u128::from(weight) + floor;
        let due = (u128::from(total).saturating_mul(weight_so_far) / sum) as u64;
        parts.push(due.saturating_sub(given));
        given = due;
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_add_up_whatever_the_weights() {
        assert_eq!(apportion(10, &[1, 0, 2]), [3, 0, 7]);
        assert_eq!(apportion(5, &[0, 0]), [2, 3]);
    }

    #[test]
    fn only_functions_on_a_cycle_are_recursive() {
        let graph = [vec![1, 4], vec![2], vec![1, 3], vec![], vec![4]];
        assert_eq!(recursive(&graph), [false, true, true, false, true]);
    }
}
