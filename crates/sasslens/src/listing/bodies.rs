//! Merges all copies of a function into one body, and puts the bodies in the order to show them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use index_vec::IndexVec;

use super::{Body, BodyKind};
use crate::frame_tree::{CopyId, FrameTree, FunctionCopy};
use crate::model::{Figures, Location};

/// The bodies, and for each copy the position of its body.
pub(super) fn merge_copies(tree: &FrameTree) -> (Vec<Body>, IndexVec<CopyId, usize>) {
    let call_sites = call_sites(tree);
    let mut bodies = BTreeMap::new();
    for copy in &tree.copies {
        let kind = kind_of(tree, copy);
        let body = bodies.entry(identity(copy)).or_insert_with(|| Body {
            name: copy.name.clone(),
            kind,
            file: copy.file.clone(),
            is_shown: false,
            source: None,
            called_from: BTreeSet::new(),
            total: Figures::default(),
            rows: BTreeMap::new(),
        });
        body.kind = body.kind.min(kind);
        match kind {
            BodyKind::Inlined => body.called_from.extend(copy.site.map(|site| tree.lines[site].at.clone())),
            BodyKind::Called => body.called_from.extend(call_sites[copy.routine].iter().cloned()),
            BodyKind::Entry | BodyKind::Launcher => {}
        }
        add_lines(tree, copy, body);
    }
    let mut bodies = Vec::from_iter(bodies);
    bodies.sort_by_key(|(_, body)| rank(tree, body));
    let positions: BTreeMap<_, usize> = bodies.iter().map(|(identity, _)| *identity).zip(0..).collect();
    let body_of = tree.copies.iter().map(|copy| positions[&identity(copy)]).collect();
    (bodies.into_iter().map(|(_, body)| body).collect(), body_of)
}

/// Instances of one template have the same text, so they are one body.
fn identity(copy: &FunctionCopy) -> (&str, &str) {
    (&copy.name.short, &copy.file.path)
}

/// A template can be inlined into itself. The outer copy's figures then hold the inner one's already.
fn add_lines(tree: &FrameTree, copy: &FunctionCopy, body: &mut Body) {
    let in_same_body = tree.chain(copy.site).filter(|&line| identity(tree.copy_of(line)) == identity(copy));
    let outer_lines: Vec<u32> = in_same_body.map(|line| tree.lines[line].at.line).collect();
    for line in copy.lines.iter().map(|&line| &tree.lines[line]) {
        if outer_lines.is_empty() {
            body.total.merge(&line.tally.total);
        }
        if !outer_lines.contains(&line.at.line) {
            body.row(line.at.line).figures.merge(&line.tally.total);
        }
    }
}

/// For each routine, the lines that call it.
fn call_sites(tree: &FrameTree) -> Vec<Vec<Location>> {
    let mut sites = vec![Vec::new(); tree.function.routines.len()];
    for call in &tree.function.calls {
        let Some(line) = tree.line_of(call.index) else { continue };
        for routine in call.routines() {
            sites[routine].push(tree.lines[line].at.clone());
        }
    }
    sites
}

fn kind_of(tree: &FrameTree, copy: &FunctionCopy) -> BodyKind {
    let function = tree.function;
    if function.launched_lambda.as_ref() == Some(&copy.name) {
        BodyKind::Entry
    } else if copy.site.is_some() {
        BodyKind::Inlined
    } else if copy.routine > 0 && function.routines[copy.routine].name == copy.name {
        BodyKind::Called
    } else if tree.is_launcher(copy) {
        BodyKind::Launcher
    } else {
        BodyKind::Entry
    }
}

/// The launched lambda, the kernel, the others by weight, and last the launchers.
fn rank(tree: &FrameTree, body: &Body) -> impl Ord + use<> {
    let group = match body.kind {
        BodyKind::Entry if tree.function.launched_lambda.as_ref() == Some(&body.name) => 0,
        BodyKind::Entry if body.name == tree.function.name => 1,
        BodyKind::Entry | BodyKind::Called | BodyKind::Inlined => 2,
        BodyKind::Launcher => 3,
    };
    let peak = body.total.peak.filter(|_| group > 1);
    (group, Reverse((body.total.stalls.total(), peak, body.total.instructions)))
}
