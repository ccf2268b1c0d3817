//! What the callers of each routine need after it returns.

use super::{RoutineBody, Solution};
use crate::analysis::abi;
use crate::model::{RegisterFile, RegisterSet};

/// Counts inside a routine are the highest over this many callers: those that need the most.
const CALLERS_KEPT: usize = 16;

#[derive(Clone, Default)]
pub struct Callers {
    /// What some caller needs. A register outside it is dead on every path.
    pub any: RegisterSet,
    /// What single callers need, none a subset of another.
    pub each: Vec<RegisterSet>,
}

impl Callers {
    /// Works down from the kernels, or from the first routine if callers elsewhere need `after_entry` of it. A routine
    /// that nothing calls is taken to return what it leaves unread.
    pub fn of_all(
        bodies: &[RoutineBody],
        solutions: &[Solution],
        after_entry: Option<RegisterSet>,
    ) -> Vec<Self> {
        let mut all = vec![Self::default(); bodies.len()];
        if let Some(needed) = after_entry {
            all[0] = Self::only(needed);
            Self::spread(&mut all, bodies, solutions, 0);
        }
        let (kernels, others): (Vec<usize>, _) =
            (0..bodies.len()).partition(|&routine| bodies[routine].is_kernel);
        let mut is_called = vec![false; bodies.len()];
        bodies.iter().flat_map(RoutineBody::callees).for_each(|callee| is_called[callee] = true);
        let uncalled = others.iter().filter(|&&routine| !is_called[routine]);
        for &root in kernels.iter().chain(uncalled).chain(&others) {
            if all[root].each.is_empty() {
                let results = unread_results(&bodies[root], &solutions[root]);
                all[root] = Self::only(results);
                Self::spread(&mut all, bodies, solutions, root);
            }
        }
        all
    }

    pub fn only(needed: RegisterSet) -> Self {
        Self { any: needed, each: vec![needed] }
    }

    fn spread(all: &mut [Self], bodies: &[RoutineBody], solutions: &[Solution], root: usize) {
        let mut pending = std::collections::BTreeSet::from([root]);
        while let Some(routine) = pending.pop_first() {
            let callers = all[routine].clone();
            for (site, call) in bodies[routine].calls.iter().zip(&solutions[routine].calls) {
                for &target in &site.targets {
                    let mut grew = all[target].widen(call.after.given(callers.any));
                    callers.each.iter().for_each(|&needed| grew |= all[target].add(call.after.given(needed)));
                    pending.extend(grew.then_some(target));
                }
            }
        }
    }

    fn widen(&mut self, needed: RegisterSet) -> bool {
        let grew = !(needed - self.any).is_empty();
        self.any |= needed;
        grew
    }

    fn add(&mut self, needed: RegisterSet) -> bool {
        if self.each.iter().any(|&known| (needed - known).is_empty()) {
            return false;
        }
        self.each.retain(|&known| !(known - needed).is_empty());
        let rank = self.each.partition_point(|known| known.len() >= needed.len());
        self.each.insert(rank, needed);
        self.each.truncate(CALLERS_KEPT);
        rank < CALLERS_KEPT
    }
}

/// The result registers that hold a value at the return which the routine itself never reads.
fn unread_results(body: &RoutineBody, solution: &Solution) -> RegisterSet {
    let after = solution.live_through.iter().skip(1);
    let unread = body
        .instructions
        .iter()
        .zip(after)
        .map(|(each, &live_through)| each.writes(RegisterFile::General) & live_through);
    unread.fold(RegisterSet::EMPTY, |all, unread| all | unread) & abi::value_registers()
}
