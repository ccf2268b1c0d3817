//! A function's frame tree and inline tree, as the page's data.

use std::cmp::Reverse;

use sasslens::frame_tree::{CopyLine, LineId, Reach};
use sasslens::inlining::NodeKind;
use sasslens::model::{Figures, SassFunction, Wait};
use sasslens::report::{KernelDetails, SourceTree};
use serde::Serialize;

use super::notes::{self, PageNote};
use super::stalls::PageStalls;

/// In each list, what is inlined or called comes after its caller.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct PageFrames<'a> {
    bodies: Vec<PageBody<'a>>,
    lines: Vec<PageLine>,
    /// The function's own instructions that have no line.
    unplaced: PageFigures,
    nodes: Vec<PageNode<'a>>,
    /// For each instruction, its innermost line.
    line_at: Vec<Option<usize>>,
    /// For each instruction, its node.
    node_at: Vec<Option<usize>>,
}

/// One copy of a function.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct PageBody<'a> {
    name: &'a str,
    file: &'a str,
    path: &'a str,
    /// The file that is shown in its place, if that is a guess.
    guessed_path: Option<&'a str>,
    /// The line that it was inlined at.
    site: Option<usize>,
    is_library: bool,
    is_launcher: bool,
    /// The first and the last line of each stretch to show.
    extent: Vec<(u32, u32)>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct PageLine {
    body: usize,
    number: u32,
    figures: PageFigures,
    notes: Vec<PageNote>,
    /// Without those that then stand in the inlined code.
    notes_when_open: Vec<PageNote>,
    /// One of its instructions that come from library code that is folded onto it.
    folded: Option<usize>,
}

/// An inlined or called function.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PageNode<'a> {
    parent: Option<usize>,
    name: &'a str,
    #[cfg_attr(test, ts(type = "string"))]
    kind: NodeKind,
    site: Option<String>,
    copies: u32,
    /// The line and the instruction that stand for it in the code.
    line: Option<usize>,
    instruction: Option<usize>,
    #[serde(rename = "ownInstructions")]
    own_instructions: u32,
    total: PageFigures,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct PageFigures {
    instructions: u32,
    peak: Option<u16>,
    at_peak: u16,
    calls: u32,
    spills: Option<u32>,
    stalls: Option<PageStalls>,
}

impl<'a> PageFrames<'a> {
    pub fn of(kernel: &'a KernelDetails, shown: &'a SourceTree) -> Self {
        let (function, tree) = (kernel.function, &shown.tree);
        let instructions = 0..kernel.instruction_count();
        let node_at = |index| function.is_code(index).then(|| shown.top_down.node_of(tree, index));
        Self {
            bodies: bodies(shown, kernel.has_sources),
            lines: lines(kernel, shown),
            unplaced: PageFigures::of(function, &tree.unplaced[0].total, &[]),
            nodes: nodes(shown),
            line_at: instructions.clone().map(|index| tree.line_of(index).map(LineId::index)).collect(),
            node_at: instructions.map(node_at).collect(),
        }
    }
}

impl PageFigures {
    fn of(function: &SassFunction, figures: &Figures, waits: &[Wait]) -> Self {
        Self {
            instructions: figures.instructions,
            peak: figures.peak,
            at_peak: figures.at_peak,
            calls: figures.calls,
            spills: figures.known_spills(),
            stalls: PageStalls::of(function, &figures.stalls, waits),
        }
    }
}

fn bodies<'a>(shown: &'a SourceTree, has_sources: bool) -> Vec<PageBody<'a>> {
    let bodies = shown.tree.copies.iter().zip(&shown.texts).map(|(copy, text)| PageBody {
        name: &copy.name.short,
        file: copy.file.name(),
        path: if has_sources { &copy.file.path } else { copy.file.name() },
        guessed_path: text.source.as_ref().and_then(|source| source.guessed_path.as_deref()),
        site: copy.site.map(LineId::index),
        is_library: copy.is_library,
        is_launcher: shown.tree.is_launcher(copy),
        extent: text.extent.iter().map(|lines| (*lines.start(), *lines.end())).collect(),
    });
    bodies.collect()
}

fn lines(kernel: &KernelDetails, shown: &SourceTree) -> Vec<PageLine> {
    let (function, tree) = (kernel.function, &shown.tree);
    let (all_events, own_events) = (tree.events(Reach::WithInlined), tree.events(Reach::Own));
    let (mut lines, instructions) = (Vec::new(), tree.instructions_with_inlined());
    for (id, line) in tree.lines.iter_enumerated() {
        let borrowed = tree.borrowed_peak(&line.at, &instructions[id]);
        let mut notes = Vec::from_iter(
            borrowed.map(|borrowed| PageNote::of_borrowed_peak(&borrowed, line.tally.busiest)),
        );
        notes.extend(notes::of_line(kernel, &all_events[id], &line.tally.total));
        let (own, total) = (&line.tally.own, &line.tally.total);
        let can_open = own.instructions < total.instructions;
        lines.push(PageLine {
            body: line.copy.index(),
            number: line.at.line,
            figures: PageFigures::of(function, total, &all_events[id].waits),
            notes,
            notes_when_open: if can_open { notes::of_line(kernel, &own_events[id], own) } else { Vec::new() },
            folded: busiest_folded(kernel, line),
        });
    }
    lines
}

/// Among a line's own instructions, those that have another line once library code is unfolded.
fn busiest_folded(kernel: &KernelDetails, line: &CopyLine) -> Option<usize> {
    let unfolded = &kernel.unfolded.as_ref()?.tree;
    let is_folded =
        |&index: &usize| unfolded.line_of(index).is_some_and(|own| unfolded.lines[own].at != line.at);
    let folded = line.tally.instructions.iter().copied().filter(is_folded);
    folded.min_by_key(|&index| Reverse(kernel.function.count_at(index)))
}

fn nodes<'a>(shown: &'a SourceTree) -> Vec<PageNode<'a>> {
    let (tree, top_down) = (&shown.tree, &shown.top_down);
    let mut waits = vec![Vec::new(); top_down.nodes.len()];
    for &wait in tree.function.samples.iter().flat_map(|samples| &samples.waits) {
        let innermost = top_down.node_of(tree, wait.waiter);
        for node in std::iter::successors(Some(innermost), |&node| top_down.nodes[node].parent) {
            waits[node].push(wait);
        }
    }
    let mut nodes = Vec::new();
    for ((listed, (line, instruction)), waits) in top_down.nodes.iter().zip(places_in_code(shown)).zip(waits)
    {
        let node = &listed.node;
        nodes.push(PageNode {
            parent: listed.parent,
            name: &node.name.short,
            kind: node.kind,
            site: node.site.as_ref().map(ToString::to_string),
            copies: node.copies,
            line: line.map(LineId::index),
            instruction,
            own_instructions: node.own.instructions,
            total: PageFigures::of(tree.function, &node.total, &waits),
        });
    }
    nodes
}

/// For each node: its own line with the highest count. A function that has no line here is shown by its call.
fn places_in_code(shown: &SourceTree) -> Vec<(Option<LineId>, Option<usize>)> {
    let (tree, top_down) = (&shown.tree, &shown.top_down);
    let mut own_lines = vec![Vec::new(); top_down.nodes.len()];
    for (line, &node) in top_down.node_of_line.iter_enumerated() {
        own_lines[node].push(line);
    }
    let mut unplaced = vec![None; top_down.nodes.len()];
    for (&node, tally) in top_down.node_of_unplaced.iter().zip(&tree.unplaced) {
        unplaced[node] = unplaced[node].or(tally.busiest);
    }
    let mut places = Vec::new();
    for ((listed, lines), unplaced) in top_down.nodes.iter().zip(own_lines).zip(unplaced) {
        let highest = lines.into_iter().min_by_key(|&line| Reverse(tree.lines[line].tally.total.peak));
        let peak = tree.function.liveness.as_ref().map_or(0, |liveness| liveness.peak_index);
        let instruction = listed.call.or(unplaced).unwrap_or(peak);
        places.push(match highest {
            Some(line) => (Some(line), tree.lines[line].tally.busiest),
            None => (tree.line_of(instruction), Some(instruction)),
        });
    }
    places
}
