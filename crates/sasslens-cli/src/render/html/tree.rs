//! The tree of inlined and called functions, as the page's data.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::code::Figures;
use sasslens::inlining::{self, NodeKind};
use sasslens::report::Lines;

/// Parents come before their children.
#[derive(Serialize)]
pub(super) struct Node<'a> {
    parent: Option<usize>,
    name: &'a str,
    kind: NodeKind,
    site: Option<String>,
    copies: u32,
    /// Its source, where it has any.
    body: Option<usize>,
    own: Figures<'a>,
    total: Figures<'a>,
}

pub(super) fn nodes<'a>(root: &'a inlining::Node, lines: &Lines) -> Vec<Node<'a>> {
    let mut bodies = FxHashMap::default();
    for (position, body) in lines.bodies.iter().enumerate() {
        let site = body.site.map(|site| (lines.lines[site].body, lines.lines[site].number));
        bodies.entry((site, &body.name.short)).or_insert(position);
    }
    let (mut nodes, mut ancestors) = (Vec::<Node>::new(), Vec::<usize>::new());
    root.walk(&mut |path| {
        let node = path[path.len() - 1];
        ancestors.truncate(path.len() - 1);
        let parent = ancestors.last().copied();
        let site = match (node.kind, &node.site) {
            (NodeKind::Inlined, Some(site)) => {
                parent.and_then(|parent| Some((nodes[parent].body?, site.line)))
            }
            _ => None,
        };
        ancestors.push(nodes.len());
        nodes.push(Node {
            parent,
            name: &node.name.short,
            kind: node.kind,
            site: node.site.as_ref().map(ToString::to_string),
            copies: node.copies,
            body: bodies.get(&(site, &node.name.short)).copied(),
            own: Figures::of(&node.own),
            total: Figures::of(&node.total),
        });
    });
    nodes
}
