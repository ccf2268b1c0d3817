//! Builds one function's tree. Every instruction and every sample lands in exactly one node.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Node, NodeKind};
use crate::analysis::def_use::filled_for_peak;
use crate::limits;
use crate::model::{Figures, FrameId, Function, Location, Name, Stalls};
use crate::source::{ScopeKind, Sources};

/// With `loops_from`, the loops in those sources are levels of the tree too.
///
/// A callee's instructions stand under the first of its calls. A compiler helper's samples are shared
/// among all of them.
pub fn top_down(function: &Function, loops_from: Option<&Sources>) -> Node {
    let name = Name { qualified: function.label.clone(), ..Name::clone(&function.name) };
    let mut builder = Builder {
        function,
        loops_from,
        filled: filled_for_peak(function),
        nodes: vec![(
            0,
            Node {
                copies: 1,
                arch: Some(function.arch()),
                origin: Some((function.module.origin.clone(), function.module.id)),
                ..Node::new(Arc::new(name), NodeKind::Root, None)
            },
        )],
        depths: vec![0],
        known: FxHashMap::default(),
        places: vec![None; function.frames.all.len()],
        copies: FxHashSet::default(),
        is_queued: (0..function.routines.len()).map(|routine| routine == 0).collect(),
        pending: VecDeque::from([Pending { routine: 0, node: 0, peak: None }]),
        shares_samples: shares_samples(function),
    };
    for routine in 0..function.routines.len() {
        if !std::mem::replace(&mut builder.is_queued[routine], true) {
            let node = builder.child(0, &function.routines[routine].name, NodeKind::Called, None);
            builder.pending.push_back(Pending { routine, node, peak: None });
        }
        while let Some(pending) = builder.pending.pop_front() {
            builder.add_routine(pending);
        }
    }
    builder.finish()
}

/// For each routine, whether it is a leaf with no lines whose callers are all known.
fn shares_samples(function: &Function) -> Vec<bool> {
    let has_no_line = |routine: usize| {
        function.routines[routine]
            .instructions
            .clone()
            .all(|index| function.frames.innermost_at(index).is_none())
    };
    let mut shares = vec![false; function.routines.len()];
    let routines_of = |call: &'_ crate::model::Call| {
        call.callees.iter().filter_map(|callee| callee.routine).collect::<Vec<_>>()
    };
    function.calls.iter().flat_map(routines_of).for_each(|routine| shares[routine] = routine > 0);
    for call in &function.calls {
        shares[function.routine_of(call.index)] = false;
        routines_of(call)
            .into_iter()
            .filter(|_| call.callees.len() > 1)
            .for_each(|routine| shares[routine] = false);
    }
    shares.into_iter().enumerate().map(|(routine, shares)| shares && has_no_line(routine)).collect()
}

struct Builder<'a> {
    function: &'a Function,
    loops_from: Option<&'a Sources>,
    filled: Vec<u16>,
    /// Each with its parent, which comes before it.
    nodes: Vec<(usize, Node)>,
    depths: Vec<usize>,
    known: FxHashMap<(usize, NodeKind, String, Option<Location>), usize>,
    /// For each frame, its node.
    places: Vec<Option<usize>>,
    copies: FxHashSet<(*const Name, Option<FrameId>)>,
    is_queued: Vec<bool>,
    pending: VecDeque<Pending>,
    shares_samples: Vec<bool>,
}

/// A routine whose instructions are still to be placed.
struct Pending {
    routine: usize,
    node: usize,
    /// The peak of the call that it stands under. Its own counts are for the caller that holds the most.
    peak: Option<u16>,
}

impl Builder<'_> {
    fn add_routine(&mut self, Pending { routine, node: root, peak }: Pending) {
        let function = self.function;
        let indexes = function.routines[routine].instructions.clone();
        let has_lines = indexes.clone().any(|index| function.frames.innermost_at(index).is_some());
        for index in indexes.filter(|&index| function.is_code(index)) {
            let frame = function.frames.innermost_at(index);
            let node = match frame {
                Some(frame) => self.place(frame, routine, root),
                None if has_lines => {
                    self.child(root, &Arc::new(Name::plain("", "no line")), NodeKind::NoLine, None)
                }
                None => root,
            };
            let own = &mut self.nodes[node].1.own;
            let mut added = Figures::default();
            added.add_instruction(function, index);
            added.peak = added.peak.map(|count| count.min(peak.unwrap_or(u16::MAX)));
            if self.shares_samples[routine] {
                added.stalls = Stalls::default();
            }
            own.merge(&added);
            let callee = function.call_at(index).and_then(|call| self.add_call(call, node, frame, peak));
            self.nodes[callee.unwrap_or(node)].1.own.at_peak += self.filled.get(index).copied().unwrap_or(0);
        }
    }

    /// Returns the node of the first callee.
    fn add_call(
        &mut self,
        position: usize,
        parent: usize,
        frame: Option<FrameId>,
        most: Option<u16>,
    ) -> Option<usize> {
        let (function, call) = (self.function, &self.function.calls[position]);
        let peak = function.count_at(call.index).map(|peak| peak.min(most.unwrap_or(u16::MAX)));
        let mut first = None;
        for callee in &call.callees {
            let name = if call.is_hidden() {
                &Arc::new(Name::plain(&callee.name.symbol, &crate::wording::call(call)))
            } else {
                &callee.name
            };
            let node = self.child(
                parent,
                name,
                NodeKind::Called,
                frame.map(|frame| function.frames.get(frame).at.clone()),
            );
            let Node { own, copies, .. } = &mut self.nodes[node].1;
            *copies += 1;
            own.peak = own.peak.max(peak.filter(|_| call.callees.len() == 1));
            first.get_or_insert(node);
            let Some(routine) = callee.routine else { continue };
            if let Some(samples) = function.samples.as_ref().filter(|_| self.shares_samples[routine]) {
                own.stalls.merge(&samples.in_callees[position]);
            }
            if !std::mem::replace(&mut self.is_queued[routine], true) {
                self.pending.push_back(Pending { routine, node, peak });
            }
        }
        first
    }

    /// The node that owns the instructions of a frame.
    fn place(&mut self, id: FrameId, routine: usize, root: usize) -> usize {
        if let Some(node) = self.places[id.0 as usize] {
            return node;
        }
        let frames = &self.function.frames;
        let frame = frames.get(id);
        let mut node = root;
        if frame.caller.is_some() || frame.function != self.function.routines[routine].name {
            let parent = frame.caller.map_or(root, |caller| self.place(caller, routine, root));
            node = self.child(
                parent,
                &frame.function,
                NodeKind::Inlined,
                frame.caller.map(|caller| frames.get(caller).at.clone()),
            );
            self.nodes[node].1.copies +=
                u32::from(self.copies.insert((Arc::as_ptr(&frame.function), frame.caller)));
        }
        let first = self.nodes[node].1.at.get_or_insert_with(|| frame.at.clone());
        first.line = if first.file == frame.at.file { first.line.min(frame.at.line) } else { first.line };
        for line in self.loops_around(id) {
            let at = Location { line, ..frame.at.clone() };
            node =
                self.child(node, &Arc::new(Name::plain("", &format!("loop at {at}"))), NodeKind::Loop, None);
            (self.nodes[node].1.at, self.nodes[node].1.copies) = (Some(at), 1);
        }
        self.places[id.0 as usize] = Some(node);
        node
    }

    /// The first lines of the loops around a frame, within its own function or lambda, outermost first.
    fn loops_around(&self, id: FrameId) -> Vec<u32> {
        let frame = self.function.frames.get(id);
        let Some(source) = self.loops_from.and_then(|sources| sources.get(&frame.at.file)) else {
            return Vec::new();
        };
        let loops =
            source.outline().around(frame.at.line).rev().take_while(|scope| scope.kind == ScopeKind::Loop);
        let mut lines: Vec<u32> = loops.map(|scope| *scope.lines.start()).collect();
        lines.dedup();
        lines.reverse();
        lines
    }

    /// Past the limit on depth, which only a long chain of calls can reach, a child is its parent.
    fn child(&mut self, parent: usize, name: &Arc<Name>, kind: NodeKind, site: Option<Location>) -> usize {
        if self.depths[parent] >= limits::INLINE_DEPTH {
            return parent;
        }
        *self.known.entry((parent, kind, name.short.clone(), site.clone())).or_insert_with(|| {
            self.nodes.push((parent, Node::new(name.clone(), kind, site)));
            self.depths.push(self.depths[parent] + 1);
            self.nodes.len() - 1
        })
    }

    fn finish(mut self) -> Node {
        loop {
            let (parent, mut node) = self.nodes.pop().expect("the root is taken last");
            node.total.merge(&node.own);
            node.children.reverse();
            let Some((_, parent)) = self.nodes.get_mut(parent) else { return node };
            parent.total.merge(&node.total);
            parent.children.push(node);
        }
    }
}
