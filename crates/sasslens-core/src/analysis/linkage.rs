//! What the sections of a separately compiled (`-rdc`) cubin must know of each other.
//!
//! Liveness crosses sections as it crosses routines: summaries go up the call graph, and what callers need comes
//! down it. Only those two are kept, and a section is decoded again when it is asked for. So a cubin of millions of
//! instructions takes no more memory than its largest functions do.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::call_graph;
use super::callees::Reached;
use super::liveness::{self, Callers, Live, RoutineSummary};
use super::unit::{self, Elsewhere, Unit};
use crate::cubin::{CodeSection, Cubin};
use crate::model::{FunctionKind, RegisterSet};
use crate::sass::Decoder;

/// Indexed by the position of a section in its cubin. Empty for a cubin that holds only kernels.
#[derive(Default)]
pub struct Linkage {
    graph: SectionGraph,
    summaries: Vec<RoutineSummary>,
    needed_after_return: Vec<Option<RegisterSet>>,
    is_recursive: Vec<bool>,
}

/// A call from one section to others.
pub struct SectionCall {
    /// The `CALL` instruction.
    pub index: usize,
    pub callees: Vec<usize>,
}

#[derive(Default)]
struct SectionGraph {
    by_symbol: FxHashMap<String, usize>,
    calls: Vec<Vec<SectionCall>>,
    /// Whether it is a decoded function. A kernel is never called, though a launch from device code names it.
    is_callable: Vec<bool>,
}

/// What solving a section tells about its callees.
#[derive(Default)]
struct Demands {
    /// For each of its calls to other sections.
    after_calls: Vec<Live>,
    /// What it is taken to return if nothing calls it.
    results: RegisterSet,
}

impl Linkage {
    pub fn of(cubin: &Cubin) -> Self {
        if cubin.sections.iter().all(|section| section.kind == FunctionKind::Kernel) {
            return Self::default();
        }
        let graph = SectionGraph::of(cubin);
        let callees = graph.callees(|_| true);
        let (demands, summaries) =
            liveness::summarize(&callees, |section, summaries| graph.solve(cubin, section, summaries));
        Self {
            needed_after_return: graph.spread_demands(&callees, &demands),
            is_recursive: call_graph::recursive(&graph.callees(|call| call.callees.len() == 1)),
            summaries,
            graph,
        }
    }

    /// The calls from a section to others.
    pub fn calls_from(&self, section: usize) -> &[SectionCall] {
        self.graph.calls.get(section).map_or(&[], Vec::as_slice)
    }

    pub(super) fn section_named(&self, symbol: &str) -> Option<usize> {
        self.graph.by_symbol.get(symbol).copied()
    }

    pub(super) fn is_recursive(&self, symbol: &str) -> bool {
        self.section_named(symbol).is_some_and(|section| self.is_recursive[section])
    }

    pub(super) fn needed_after_return(&self, section: usize) -> Option<RegisterSet> {
        *self.needed_after_return.get(section)?
    }

    pub(super) fn summary_of(&self, symbol: &str) -> Option<&RoutineSummary> {
        self.graph.callable(symbol).map(|section| &self.summaries[section])
    }
}

impl SectionGraph {
    fn of(cubin: &Cubin) -> Self {
        let by_symbol = cubin.sections.iter().map(|section| section.symbol.to_owned()).zip(0..).collect();
        let (named_calls, is_callable): (Vec<_>, _) =
            cubin.sections.par_iter().with_max_len(1).map(|section| read_calls(cubin, section)).unzip();
        let mut graph = Self { by_symbol, calls: Vec::new(), is_callable };
        for named in named_calls {
            let mut calls = Vec::new();
            for (index, symbols) in named {
                let callees: Vec<usize> =
                    symbols.into_iter().filter_map(|symbol| graph.callable(symbol)).collect();
                if !callees.is_empty() {
                    calls.push(SectionCall { index, callees });
                }
            }
            graph.calls.push(calls);
        }
        graph
    }

    fn callable(&self, symbol: &str) -> Option<usize> {
        self.by_symbol.get(symbol).copied().filter(|&section| self.is_callable[section])
    }

    fn callees(&self, is_wanted: impl Fn(&&SectionCall) -> bool) -> Vec<Vec<usize>> {
        let of_section = |calls: &Vec<SectionCall>| {
            let mut callees: Vec<usize> =
                calls.iter().filter(&is_wanted).flat_map(|call| &call.callees).copied().collect();
            callees.sort_unstable();
            callees.dedup();
            callees
        };
        self.calls.iter().map(of_section).collect()
    }

    fn solve(
        &self,
        cubin: &Cubin,
        position: usize,
        summaries: &[RoutineSummary],
    ) -> (Demands, RoutineSummary) {
        if !self.is_callable[position] && self.calls[position].is_empty() {
            return Default::default();
        }
        let section = &cubin.sections[position];
        let instructions = unit::decode(cubin, section);
        let elsewhere: Elsewhere = &|symbol| self.callable(symbol).map(|callee| &summaries[callee]);
        let unit = Unit::new(cubin, section, &instructions, elsewhere);
        let Ok(bodies) = &unit.bodies else { return Default::default() };
        let (solutions, mut summaries) = liveness::solve(bodies);

        // Registers do not affect each other, so two callers describe them all.
        let needing = |needed| Callers::of_all(bodies, &solutions, Some(needed));
        let (nothing, everything) = (needing(RegisterSet::EMPTY), needing(RegisterSet::ALL));
        let mut after_calls = Vec::new();
        for call in &self.calls[position] {
            let (routine, index) = unit.routine_and_index(call.index);
            let site = bodies[routine].calls.partition_point(|site| site.index < index);
            let after = solutions[routine].calls[site].after;
            let own = after.given(nothing[routine].any);
            after_calls.push(Live { own, live_through: after.given(everything[routine].any) - own });
        }
        let results = Callers::of_all(bodies, &solutions, None)[0].any;
        (Demands { after_calls, results }, summaries.swap_remove(0))
    }

    /// For each section, what some caller needs after it returns. `None` for one that nothing reaches.
    fn spread_demands(&self, callees: &[Vec<usize>], demands: &[Demands]) -> Vec<Option<RegisterSet>> {
        let callers = call_graph::callers(callees);
        let mut needed: Vec<Option<RegisterSet>> = vec![None; demands.len()];
        // A cycle of functions that nothing else calls has no root, so any of them stands in for one.
        let roots = (0..demands.len()).filter(|&section| callers[section].is_empty());
        for root in roots.chain(0..demands.len()) {
            if needed[root].is_some() {
                continue;
            }
            needed[root] = Some(demands[root].results);
            let mut pending = vec![root];
            while let Some(caller) = pending.pop() {
                for (call, after) in self.calls[caller].iter().zip(&demands[caller].after_calls) {
                    let after = after.given(needed[caller].unwrap_or_default());
                    for &callee in &call.callees {
                        let widened = Some(needed[callee].unwrap_or_default() | after);
                        if needed[callee] != widened {
                            needed[callee] = widened;
                            pending.push(callee);
                        }
                    }
                }
            }
        }
        needed
    }
}

/// The symbols that each call of a section can reach, and whether the section can be called.
fn read_calls<'a>(cubin: &'a Cubin, section: &'a CodeSection) -> (Vec<(usize, Vec<&'a str>)>, bool) {
    let is_kernel = section.kind == FunctionKind::Kernel;
    if is_kernel && !section.words().any(|(_, word)| Decoder::may_be_call(word)) {
        return (Vec::new(), false);
    }
    let instructions = unit::decode(cubin, section);
    if unit::flow_graphs(cubin, section, &instructions).is_err() {
        return (Vec::new(), false);
    }
    let mut calls = Vec::new();
    for destination in super::callees::destinations(section, &instructions, &cubin.links) {
        let named = destination.targets.iter().filter_map(|target| match *target {
            Reached::Named(symbol) => Some(symbol),
            Reached::Copied(_) => None,
        });
        calls.push((destination.index, named.collect()));
    }
    (calls, !is_kernel)
}
