//! The tree of inlined and called functions, top-down by call site or bottom-up by function.

mod bottom_up;
mod top_down;

use std::cmp::Reverse;
use std::sync::Arc;

pub use bottom_up::{invert, merge_kernels};
use serde::Serialize;
pub use top_down::{ListedNode, TopDown, top_down};

use crate::model::{Arch, CubinId, Figures, Location, Name, Stalls};

#[derive(Clone, Debug)]
pub struct Node {
    pub name: Arc<Name>,
    pub kind: NodeKind,
    /// Of a root.
    pub arch: Option<Arch>,
    /// The file and the cubin that hold a top-down root.
    pub origin: Option<(String, CubinId)>,
    /// For a kernel that Triton compiled: its configuration.
    pub triton: Option<crate::model::TritonMetadata>,
    /// Top-down: where its parent calls it. Bottom-up: where it calls its parent.
    pub site: Option<Location>,
    /// The first of its lines that has code.
    pub at: Option<Location>,
    /// The distinct call stacks that it stands for. The line table cannot tell unrolled copies apart.
    pub copies: u32,
    /// Whether its samples were taken in a separately compiled function, which has them in its own tree as well.
    pub is_separate: bool,
    pub own: Figures,
    /// With everything inlined into it and called from it.
    pub total: Figures,
    pub children: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    /// A kernel, or a separately compiled function.
    Root,
    Inlined,
    Called,
    Loop,
    /// Instructions that the line table does not cover.
    NoLine,
    /// Siblings below the threshold.
    Others,
}

/// A column to sort, cut or weigh a tree by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Metric {
    Instructions,
    Peak,
    AtPeak,
    Spills,
    Calls,
    Samples,
}

impl Metric {
    pub fn of(self, figures: &Figures) -> u64 {
        match self {
            Self::Instructions => figures.instructions.into(),
            Self::Peak => figures.peak.unwrap_or(0).into(),
            Self::AtPeak => figures.at_peak.into(),
            Self::Spills => figures.spills().into(),
            Self::Calls => figures.calls.into(),
            Self::Samples => figures.stalls.total(),
        }
    }
}

/// How much of a tree to keep.
#[derive(Clone, Copy)]
pub struct Pruning {
    pub metric: Metric,
    /// Levels below the roots. What lies deeper counts as its ancestor's own.
    pub depth: usize,
    /// Siblings whose total is less become one node.
    pub least: u64,
}

impl Node {
    fn new(name: Arc<Name>, kind: NodeKind, site: Option<Location>) -> Self {
        let (own, total) = Default::default();
        Self {
            name,
            kind,
            arch: None,
            origin: None,
            triton: None,
            site,
            at: None,
            copies: 0,
            is_separate: false,
            own,
            total,
            children: Vec::new(),
        }
    }

    pub fn title(&self) -> &str {
        if self.kind == NodeKind::Root { &self.name.qualified } else { &self.name.short }
    }

    /// Takes away the samples of the separately compiled callees that `has_own_tree` picks by their symbols, so that a
    /// sum over all trees counts each sample once.
    pub fn drop_repeated_samples(&mut self, has_own_tree: &impl Fn(&str) -> bool) {
        if self.is_separate && has_own_tree(&self.name.symbol) {
            self.own.stalls = Stalls::default();
        }
        self.total.stalls = self.own.stalls.clone();
        for child in &mut self.children {
            child.drop_repeated_samples(has_own_tree);
            self.total.stalls.merge(&child.total.stalls);
        }
    }

    /// Calls `visit` for each node, parents first, with the path from the root to it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&[&'a Self])) {
        fn descend<'a>(node: &'a Node, path: &mut Vec<&'a Node>, visit: &mut impl FnMut(&[&'a Node])) {
            path.push(node);
            visit(path);
            node.children.iter().for_each(|child| descend(child, path, visit));
            path.pop();
        }
        descend(self, &mut Vec::new(), visit);
    }
}

/// Sorts every level, the largest first, and cuts the tree so that its totals still reconcile.
pub fn prune(nodes: &mut Vec<Node>, pruning: Pruning, is_top_down: bool) {
    let Pruning { metric, depth, least } = pruning;
    nodes.sort_by_cached_key(|node| {
        (Reverse((metric.of(&node.total), node.total.instructions)), node.site.clone(), node.name.clone())
    });
    let kept = nodes.partition_point(|node| metric.of(&node.total) >= least);
    if nodes.len() > kept + 1 {
        let mut others = Node::new(
            Arc::new(Name::plain("", &format!("{} others", nodes.len() - kept))),
            NodeKind::Others,
            None,
        );
        for node in nodes.drain(kept..) {
            others.copies += node.copies;
            others.own.merge(if is_top_down { &node.total } else { &node.own });
        }
        // Bottom-up totals overlap, since one function may be inlined into another.
        others.total = others.own.clone();
        nodes.push(others);
    }
    for node in nodes {
        if depth > 0 {
            prune(&mut node.children, Pruning { depth: depth - 1, ..pruning }, is_top_down);
        } else {
            node.children.clear();
            if is_top_down {
                node.own = node.total.clone();
            }
        }
    }
}
