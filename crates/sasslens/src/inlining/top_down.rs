//! Projects a frame tree onto functions: lines disappear, and called functions hang under their calls.
//!
//! Every instruction and every sample lands in exactly one node. A callee's instructions stand under the first of its
//! calls. A compiler helper's samples are shared among all of them.

use std::collections::VecDeque;
use std::sync::Arc;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Node, NodeKind};
use crate::frame_tree::{CopyId, FrameTree, LineId};
use crate::model::{Figures, Location, Name, SassFunction, Stalls};
use crate::source::{ScopeKind, Sources};
use crate::{Fold, limits};

/// A function's inline tree. With `loops_from`, the loops in those sources are levels of it too.
pub fn top_down(function: &SassFunction, loops_from: Option<&Sources>) -> Node {
    TopDown::of(&FrameTree::of(function, Fold::Libraries), loops_from).into_root()
}

/// An inline tree as a list, which still knows the lines and instructions of each node.
pub struct TopDown {
    /// The root is the first, and a parent comes before its children.
    pub nodes: Vec<ListedNode>,
    /// For each line of the frame tree, the position of its node.
    pub node_of_line: IndexVec<LineId, usize>,
    /// For each routine, the position of the node that has its instructions with no line.
    pub node_of_unplaced: Vec<usize>,
}

/// A node whose `children` are left empty.
pub struct ListedNode {
    pub parent: Option<usize>,
    pub node: Node,
    /// For a called function, the first call instruction that leads to this node.
    pub call: Option<usize>,
    depth: usize,
}

impl TopDown {
    /// With `loops_from`, the loops in those sources are levels of the tree too.
    pub fn of(tree: &FrameTree, loops_from: Option<&Sources>) -> Self {
        let function = tree.function;
        let name = Name { qualified: function.label.clone(), ..Name::clone(&function.name) };
        let root = Node {
            copies: 1,
            arch: Some(function.arch()),
            origin: Some((function.module.origin.clone(), function.module.id)),
            triton: function.module.triton,
            ..Node::new(Arc::new(name), NodeKind::Root, None)
        };
        let mut builder = NodeBuilder {
            tree,
            loops_from,
            result: Self {
                nodes: vec![ListedNode { parent: None, node: root, call: None, depth: 0 }],
                node_of_line: index_vec![0; tree.lines.len()],
                node_of_unplaced: vec![0; tree.unplaced.len()],
            },
            children: FxHashMap::default(),
            counted_copies: FxHashSet::default(),
            routines: routines_of(tree),
            pending: VecDeque::new(),
        };
        builder.add_routines();
        let mut result = builder.result;
        result.add_up();
        result
    }

    /// The position of the node that an instruction of `tree` stands in.
    pub fn node_of(&self, tree: &FrameTree, instruction: usize) -> usize {
        match tree.line_of(instruction) {
            Some(line) => self.node_of_line[line],
            None => self.node_of_unplaced[tree.function.routine_of(instruction)],
        }
    }

    /// Nests the nodes.
    pub fn into_root(mut self) -> Node {
        loop {
            let ListedNode { parent, mut node, .. } = self.nodes.pop().expect("the root is taken last");
            node.children.reverse();
            let Some(parent) = parent else { return node };
            self.nodes[parent].node.children.push(node);
        }
    }

    fn add_up(&mut self) {
        for position in (0..self.nodes.len()).rev() {
            let (earlier, rest) = self.nodes.split_at_mut(position);
            let ListedNode { parent, node, .. } = &mut rest[0];
            node.total.merge(&node.own);
            if let Some(parent) = *parent {
                earlier[parent].node.total.merge(&node.total);
            }
        }
    }
}

struct NodeBuilder<'a> {
    tree: &'a FrameTree<'a>,
    loops_from: Option<&'a Sources>,
    result: TopDown,
    /// By parent, kind, short name and site. Instances of a template that are inlined at one line are one node.
    children: FxHashMap<(usize, NodeKind, String, Option<Location>), usize>,
    /// A function whose code lies in two files has two copies in the frame tree, but is inlined once.
    counted_copies: FxHashSet<(usize, &'a Name, Option<LineId>)>,
    routines: Vec<RoutineParts>,
    pending: VecDeque<PendingNode>,
}

#[derive(Clone, Default)]
struct RoutineParts {
    copies: Vec<CopyId>,
    /// Positions in the function's calls.
    calls: Vec<usize>,
    /// Whether its samples stand under each of its calls, and not with its instructions.
    shares_samples: bool,
    has_node: bool,
}

/// A routine whose instructions are still to be placed.
#[derive(Clone, Copy)]
struct PendingNode {
    routine: usize,
    node: usize,
    /// The peak of the call that it stands under. Its own counts are for the caller that holds the most.
    peak: Option<u16>,
}

/// A routine shares its samples if it is a leaf with no lines, and each call to it can reach nothing else.
fn routines_of(tree: &FrameTree) -> Vec<RoutineParts> {
    let function = tree.function;
    let mut routines = vec![RoutineParts::default(); function.routines.len()];
    for (id, copy) in tree.copies.iter_enumerated() {
        routines[copy.routine].copies.push(id);
    }
    for (position, call) in function.calls.iter().enumerate() {
        routines[function.routine_of(call.index)].calls.push(position);
    }
    for routine in function.calls.iter().flat_map(|call| call.routines()) {
        let parts = &mut routines[routine];
        parts.shares_samples = routine > 0 && parts.copies.is_empty() && parts.calls.is_empty();
    }
    for routine in
        function.calls.iter().filter(|call| call.callees.len() > 1).flat_map(|call| call.routines())
    {
        routines[routine].shares_samples = false;
    }
    routines
}

impl<'a> NodeBuilder<'a> {
    /// Breadth first from the function itself. A routine that no call is known to reach hangs under the root.
    fn add_routines(&mut self) {
        if self.routines.is_empty() {
            // The recording has samples of this kernel, but not its code.
            self.node(0).own = self.tree.unplaced[0].own.clone();
        }
        for (routine, code) in self.tree.function.routines.iter().enumerate() {
            if !self.routines[routine].has_node {
                let node = if routine == 0 { 0 } else { self.child(0, &code.name, NodeKind::Called, None) };
                self.place_later(PendingNode { routine, node, peak: None });
            }
            while let Some(pending) = self.pending.pop_front() {
                self.add_routine(pending);
            }
        }
    }

    fn place_later(&mut self, pending: PendingNode) {
        if !std::mem::replace(&mut self.routines[pending.routine].has_node, true) {
            self.pending.push_back(pending);
        }
    }

    fn add_routine(&mut self, pending: PendingNode) {
        let copies = std::mem::take(&mut self.routines[pending.routine].copies);
        for &copy in &copies {
            self.add_copy(copy, pending);
        }
        let unplaced = &self.tree.unplaced[pending.routine].own;
        let mut node = pending.node;
        if !copies.is_empty() && (unplaced.instructions > 0 || !unplaced.stalls.is_empty()) {
            node = self.child(node, &Arc::new(Name::plain("", "no line")), NodeKind::NoLine, None);
        }
        self.result.node_of_unplaced[pending.routine] = node;
        self.add_figures(node, unplaced, pending);
        for call in std::mem::take(&mut self.routines[pending.routine].calls) {
            self.add_call(call, pending.peak);
        }
    }

    fn add_copy(&mut self, id: CopyId, pending: PendingNode) {
        let tree = self.tree;
        let copy = &tree.copies[id];
        let mut node = pending.node;
        if copy.site.is_some() || copy.name != tree.function.routines[copy.routine].name {
            let parent = copy.site.map_or(pending.node, |site| self.result.node_of_line[site]);
            let site = copy.site.map(|site| tree.lines[site].at.clone());
            node = self.child(parent, &copy.name, NodeKind::Inlined, site);
            if self.counted_copies.insert((node, &copy.name, copy.site)) {
                self.node(node).copies += 1;
            }
        }
        for &id in &copy.lines {
            let line = &tree.lines[id];
            let first = self.node(node).at.get_or_insert_with(|| line.at.clone());
            if first.file == line.at.file {
                first.line = first.line.min(line.at.line);
            }
            let innermost = self.add_loops(node, &line.at);
            self.result.node_of_line[id] = innermost;
            self.add_figures(innermost, &line.tally.own, pending);
        }
    }

    fn add_figures(&mut self, node: usize, figures: &Figures, pending: PendingNode) {
        let mut figures = figures.clone();
        figures.peak = capped(figures.peak, pending.peak);
        if self.routines[pending.routine].shares_samples {
            figures.stalls = Stalls::default();
        }
        self.node(node).own.merge(&figures);
    }

    fn add_call(&mut self, position: usize, callers_peak: Option<u16>) {
        let (tree, function) = (self.tree, self.tree.function);
        let call = &function.calls[position];
        let peak = capped(function.count_at(call.index), callers_peak);
        let parent = self.result.node_of(tree, call.index);
        let site = tree.line_of(call.index).map(|line| &tree.lines[line].at);
        let mut first_callee = None;
        for callee in &call.callees {
            let name = if call.is_hidden() {
                Arc::new(Name::plain(&callee.name.symbol, &crate::wording::call(call)))
            } else {
                callee.name.clone()
            };
            let node = self.child(parent, &name, NodeKind::Called, site.cloned());
            first_callee.get_or_insert(node);
            self.result.nodes[node].call.get_or_insert(call.index);
            let shares_samples = callee.routine.is_some_and(|routine| self.routines[routine].shares_samples);
            let Node { own, copies, .. } = self.node(node);
            *copies += 1;
            if call.callees.len() == 1 {
                own.peak = own.peak.max(peak);
            }
            if let Some(samples) = function.samples.as_ref().filter(|_| shares_samples) {
                own.stalls.merge(&samples.in_callees[position]);
            }
            if let Some(routine) = callee.routine {
                self.place_later(PendingNode { routine, node, peak });
            }
        }
        if let Some(node) = first_callee.filter(|_| call.routines().next().is_none()) {
            self.add_separate_samples(position, node);
        }
        let own = &mut self.node(first_callee.unwrap_or(parent)).own;
        own.at_peak += tree.callee_at_peak(position);
        own.holds += tree.callee_at_peak(position);
    }

    /// A separately compiled callee has no instructions here, but the call has its part of that function's samples.
    fn add_separate_samples(&mut self, position: usize, mut node: usize) {
        let function = self.tree.function;
        let call = &function.calls[position];
        let Some(stalls) = function.samples.as_ref().map(|samples| &samples.in_callees[position]) else {
            return;
        };
        if stalls.is_empty() {
            return;
        }
        if call.callees.len() > 1 {
            // A sample does not say which of the candidates was called.
            let name =
                Name::plain(&call.callees[0].name.symbol, &crate::wording::callees(call).unwrap_or_default());
            let ListedNode { parent, node: first, .. } = &self.result.nodes[node];
            node = self.child(parent.unwrap_or(0), &Arc::new(name), NodeKind::Called, first.site.clone());
            self.result.nodes[node].call.get_or_insert(call.index);
        }
        self.node(node).is_separate = true;
        self.node(node).own.stalls.merge(stalls);
    }

    /// Adds the loops around a line, within its own function or lambda, and returns the innermost.
    fn add_loops(&mut self, mut node: usize, at: &Location) -> usize {
        let Some(source) = self.loops_from.and_then(|sources| sources.get(&at.file)) else { return node };
        let loops = source.outline().around(at.line).rev().take_while(|scope| scope.kind == ScopeKind::Loop);
        let mut first_lines: Vec<u32> = loops.map(|scope| *scope.lines.start()).collect();
        first_lines.dedup();
        for &line in first_lines.iter().rev() {
            let at = Location { line, ..at.clone() };
            node =
                self.child(node, &Arc::new(Name::plain("", &format!("loop at {at}"))), NodeKind::Loop, None);
            self.node(node).at = Some(at);
            self.node(node).copies = 1;
        }
        node
    }

    fn node(&mut self, position: usize) -> &mut Node {
        &mut self.result.nodes[position].node
    }

    /// Past the limit on depth, which only a long chain of calls can reach, a child is its parent.
    fn child(&mut self, parent: usize, name: &Arc<Name>, kind: NodeKind, site: Option<Location>) -> usize {
        let nodes = &mut self.result.nodes;
        let depth = nodes[parent].depth + 1;
        if depth > limits::INLINE_DEPTH {
            return parent;
        }
        *self.children.entry((parent, kind, name.short.clone(), site.clone())).or_insert_with(|| {
            let node = Node::new(name.clone(), kind, site);
            nodes.push(ListedNode { parent: Some(parent), node, call: None, depth });
            nodes.len() - 1
        })
    }
}

fn capped(peak: Option<u16>, cap: Option<u16>) -> Option<u16> {
    peak.map(|peak| peak.min(cap.unwrap_or(u16::MAX)))
}
