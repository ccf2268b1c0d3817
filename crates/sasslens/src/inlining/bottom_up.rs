//! Turns trees upside down: each function once, with its callers below it.

use std::collections::BTreeMap;

use super::{Node, NodeKind};
use crate::model::{Figures, Location};

/// The functions of one top-down tree, with `depth` levels of callers. A caller's figures are the part of
/// the function's that came through it.
pub fn invert(root: &Node, depth: usize) -> Vec<Node> {
    let mut functions = CallerGroups::default();
    root.walk(&mut |path| {
        let Some((node, callers)) = path.split_last() else { return };
        let is_nested = callers.iter().any(|caller| identity(caller) == identity(node));
        let (mut level, mut site) = (&mut functions, None);
        for step in path.iter().rev().take(depth.saturating_add(1)) {
            let (sum, below) = level.entry(step, site);
            sum.copies += node.copies;
            sum.own.merge(&node.own);
            if !is_nested {
                sum.total.merge(&node.total);
            }
            (level, site) = (below, step.site.clone());
        }
    });
    functions.into_nodes()
}

/// Joins the inverted trees of many kernels. No two kernels share a peak, so `at_peak` and `holds` take the highest.
pub fn merge_kernels(functions: impl Iterator<Item = Node>) -> Vec<Node> {
    fn merge(sum: &mut Figures, other: &Figures) {
        let (at_peak, holds) = (sum.at_peak.max(other.at_peak), sum.holds.max(other.holds));
        sum.merge(other);
        (sum.at_peak, sum.holds) = (at_peak, holds);
    }
    fn add(level: &mut CallerGroups, node: Node) {
        let (sum, below) = level.entry(&node, node.site.clone());
        sum.copies += node.copies;
        merge(&mut sum.own, &node.own);
        merge(&mut sum.total, &node.total);
        node.children.into_iter().for_each(|child| add(below, child));
    }
    let mut all = CallerGroups::default();
    functions.for_each(|node| add(&mut all, node));
    all.into_nodes()
}

/// Instances of one template are one function, except for kernels.
fn identity(node: &Node) -> (&str, &str) {
    match node.kind {
        NodeKind::Root => (&node.name.qualified, &node.name.symbol),
        NodeKind::Called => (&node.name.short, ""),
        _ => (&node.name.short, node.at.as_ref().map_or("", |at| &at.file.path)),
    }
}

type NodeKey = (String, String, Option<(String, u32)>);

#[derive(Default)]
struct CallerGroups(BTreeMap<NodeKey, (Node, CallerGroups)>);

impl CallerGroups {
    fn entry(&mut self, like: &Node, site: Option<Location>) -> &mut (Node, CallerGroups) {
        let (name, file) = identity(like);
        let key =
            (name.to_owned(), file.to_owned(), site.as_ref().map(|site| (site.file.path.clone(), site.line)));
        self.0.entry(key).or_insert_with(|| {
            (
                Node { at: like.at.clone(), ..Node::new(like.name.clone(), like.kind, site) },
                CallerGroups::default(),
            )
        })
    }

    fn into_nodes(self) -> Vec<Node> {
        self.0.into_values().map(|(node, below)| Node { children: below.into_nodes(), ..node }).collect()
    }
}
