//! A function's source with the figures of each line: inlined code rolled up to its call, then on its own.

mod bodies;
mod calls;
mod main_loop;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use calls::{CallGroup, call_groups};
use index_vec::IndexVec;

use crate::Fold;
use crate::frame_tree::{BorrowedPeak, CopyId, FrameTree, LineEvents, LineId, Tally, WaitNote};
use crate::model::{Figures, Location, Name, SassFunction, SourceFile};
use crate::source::{ScopeKind, Source, Sources};

/// Lines with no figure are shown up to this far from one that has a figure.
const CONTEXT_LINES: u32 = 5;

/// A projection of a [`FrameTree`] in which all copies of a function are one.
pub struct Listing {
    /// The user's outermost function, then the others by weight.
    pub bodies: Vec<Body>,
    /// The function's own instructions that have no line.
    pub unplaced: Row,
    /// For a library's own matrix kernel: the body with its main loop, and that loop's line. It is the one to read first.
    pub main_loop: Option<(usize, u32)>,
}

/// All copies of one function.
pub struct Body {
    pub name: Arc<Name>,
    pub kind: BodyKind,
    pub file: Arc<SourceFile>,
    /// False past the limit on bodies, and for a launcher.
    pub is_shown: bool,
    /// `None` if it was not found, or is not shown.
    pub source: Option<Arc<Source>>,
    pub called_from: BTreeSet<Location>,
    pub total: Figures,
    /// By line. Where numbers are missing, lines were left out.
    pub rows: BTreeMap<u32, Row>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BodyKind {
    /// The kernel, or the lambda that it launches.
    Entry,
    Called,
    Inlined,
    /// The code of a framework around the user's own.
    Launcher,
}

#[derive(Default)]
pub struct Row {
    /// With everything inlined here, and the samples in what is called here.
    pub figures: Figures,
    pub is_peak: bool,
    /// The instructions that are shown under this row: each stands in the first body that has it.
    pub instructions: Vec<usize>,
    /// The calls among `instructions`.
    pub calls: Vec<CallGroup>,
    /// The largest first.
    pub waits: Vec<WaitNote>,
    /// Set if the line's highest count is really another line's.
    pub borrowed_peak: Option<BorrowedPeak>,
}

impl Listing {
    /// Reads the source of the first `most_bodies` bodies only.
    pub fn new(function: &SassFunction, sources: &Sources, most_bodies: usize) -> Self {
        Self::of(&FrameTree::of(function, Fold::Libraries), sources, most_bodies)
    }

    /// Like [`Self::new`], from a tree that is at hand.
    pub fn of(tree: &FrameTree, sources: &Sources, most_bodies: usize) -> Self {
        let (bodies, body_of) = bodies::merge_copies(tree);
        let mut rows = Rows { tree, bodies, body_of };
        rows.add_instructions();
        rows.add_waits();
        rows.add_borrowed_peaks();
        let main_loop = main_loop::line(tree).map(|line| rows.key_of(line));
        let Rows { mut bodies, body_of, .. } = rows;

        let Tally { instructions, total, .. } = tree.unplaced[0].clone();
        let mut unplaced = Row { figures: total, instructions, ..Row::default() };
        for row in bodies.iter_mut().flat_map(|body| body.rows.values_mut()).chain([&mut unplaced]) {
            let calls = row.instructions.iter().filter_map(|&index| tree.function.call_at(index));
            row.calls = call_groups(tree.function, calls);
        }

        for (position, body) in bodies.iter_mut().enumerate().take(most_bodies) {
            body.is_shown = position == 0 || body.kind != BodyKind::Launcher;
        }
        if let Some((position, _)) = main_loop {
            bodies[position].is_shown = true;
        }
        sources.parse_all(bodies.iter().filter(|body| body.is_shown).map(|body| &*body.file));
        for (id, line) in tree.lines.iter_enumerated() {
            if bodies[body_of[line.copy]].is_shown {
                sources.check(tree.frame_of(id));
            }
        }
        for body in bodies.iter_mut().filter(|body| body.is_shown) {
            body.add_source(sources);
        }
        Self { bodies, unplaced, main_loop }
    }
}

/// Puts what happens on the lines of a tree into the rows of their bodies.
struct Rows<'a> {
    tree: &'a FrameTree<'a>,
    bodies: Vec<Body>,
    body_of: IndexVec<CopyId, usize>,
}

/// The position of a body, and a line number.
type RowKey = (usize, u32);

impl Rows<'_> {
    fn key_of(&self, line: LineId) -> RowKey {
        let line = &self.tree.lines[line];
        (self.body_of[line.copy], line.at.line)
    }

    fn row(&mut self, (body, line): RowKey) -> &mut Row {
        self.bodies[body].row(line)
    }

    /// The row in which a reader first meets an instruction.
    fn first_row_of(&self, instruction: usize) -> Option<RowKey> {
        let line = self.tree.stack(instruction).min_by_key(|&line| (self.key_of(line).0, line))?;
        Some(self.key_of(line))
    }

    fn add_instructions(&mut self) {
        let tree = self.tree;
        for index in tree.function.code() {
            if let Some(key) = self.first_row_of(index) {
                self.row(key).instructions.push(index);
            }
        }
        if let Ok(liveness) = &tree.function.liveness {
            for line in tree.stack(liveness.peak_index) {
                self.row(self.key_of(line)).is_peak = true;
            }
        }
    }

    fn add_borrowed_peaks(&mut self) {
        let mut by_row = BTreeMap::<RowKey, (LineId, Vec<usize>)>::new();
        for (line, instructions) in self.tree.instructions_with_inlined().into_iter_enumerated() {
            by_row.entry(self.key_of(line)).or_insert((line, Vec::new())).1.extend(instructions);
        }
        for (key, (line, mut instructions)) in by_row {
            instructions.sort_unstable();
            instructions.dedup();
            self.row(key).borrowed_peak = self.tree.borrowed_peak(&self.tree.lines[line].at, &instructions);
        }
    }

    /// A waiter is noted in the first body that has it, and a producer in every one.
    fn add_waits(&mut self) {
        let function = self.tree.function;
        let mut events = BTreeMap::<RowKey, LineEvents>::new();
        for &wait in function.samples.iter().flat_map(|samples| &samples.waits) {
            let Some(waiter) = self.first_row_of(wait.waiter) else { continue };
            events.entry(waiter).or_default().waits.push(wait);
            let producers: BTreeSet<RowKey> =
                self.tree.stack(wait.producer).map(|line| self.key_of(line)).collect();
            for producer in producers.into_iter().filter(|&producer| producer != waiter) {
                events.entry(producer).or_default().waited_for.push(wait);
            }
        }
        for (key, events) in events {
            self.row(key).waits = events.notable_waits(function);
        }
    }
}

impl Body {
    fn row(&mut self, line: u32) -> &mut Row {
        self.rows.entry(line).or_default()
    }

    /// Adds the lines around those with a figure, as far as they belong to the function.
    fn add_source(&mut self, sources: &Sources) {
        self.source = sources.get(&self.file);
        let Some(source) = self.source.clone() else { return };
        let is_lambda = self.name.is_lambda();
        for line in self.rows.keys().copied().collect::<Vec<_>>() {
            let kind = if is_lambda { ScopeKind::Lambda } else { ScopeKind::Function };
            let extent =
                source.outline().innermost(kind, line).map_or(line..=line, |scope| scope.lines.clone());
            let near = line.saturating_sub(CONTEXT_LINES)..=line.saturating_add(CONTEXT_LINES);
            near.chain([*extent.start()])
                .filter(|line| extent.contains(line))
                .for_each(|line| _ = self.row(line));
        }
    }
}
