//! A function's source with the figures of each line: inlined code rolled up to its call, then on its own.

mod calls;
mod waits;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::analysis::def_use::filled_for_peak;
use crate::model::{Figures, FrameId, Function, Location, Name, SourceFile};
use crate::source::{ScopeKind, Source, Sources};
pub use calls::{CallGroup, call_groups};
pub use waits::LineWait;

/// Lines with no figure are shown up to this far from one that has a figure.
const CONTEXT_LINES: u32 = 5;

pub struct Listing {
    /// The user's outermost function, then the others by weight.
    pub bodies: Vec<Body>,
    /// The function's own instructions that have no line.
    pub unplaced: Row,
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
    /// Those that no earlier body has.
    pub instructions: Vec<usize>,
    /// The calls among `instructions`.
    pub calls: Vec<CallGroup>,
    pub waits: Vec<LineWait>,
}

impl Listing {
    /// Reads the source of the first `most_bodies` bodies only.
    pub fn new(function: &Function, sources: &Sources, most_bodies: usize) -> Self {
        let frames = &function.frames;
        let (totals, unplaced) = frame_totals(function);
        let (mut bodies, body_of) = bodies(function, &totals);
        let mut unplaced = Row { figures: unplaced, ..Row::default() };
        for index in function.code() {
            match frames.chain(frames.innermost_at(index)).min_by_key(|id| (body_of[id.0 as usize], *id)) {
                Some(id) => {
                    bodies[body_of[id.0 as usize]].row(frames.get(id).at.line).instructions.push(index)
                }
                None if function.routine_of(index) == 0 => unplaced.instructions.push(index),
                None => {}
            }
        }
        let at_peak =
            function.liveness.as_ref().ok().and_then(|liveness| frames.innermost_at(liveness.peak_index));
        frames
            .chain(at_peak)
            .for_each(|id| bodies[body_of[id.0 as usize]].row(frames.get(id).at.line).is_peak = true);
        for (id, wait) in waits::by_line(function, &body_of) {
            bodies[body_of[id.0 as usize]].row(frames.get(id).at.line).waits.push(wait);
        }
        for row in bodies.iter_mut().flat_map(|body| body.rows.values_mut()).chain([&mut unplaced]) {
            row.calls =
                call_groups(function, row.instructions.iter().filter_map(|&index| function.call_at(index)));
        }
        for (position, body) in bodies.iter_mut().enumerate().take(most_bodies) {
            body.is_shown = position == 0 || body.kind != BodyKind::Launcher;
        }
        sources.parse_all(bodies.iter().filter(|body| body.is_shown).map(|body| &*body.file));
        frames
            .all
            .iter()
            .zip(&body_of)
            .filter(|(_, body)| bodies[**body].is_shown)
            .for_each(|(frame, _)| sources.check(frame));
        bodies.iter_mut().filter(|body| body.is_shown).for_each(|body| body.add_source(sources));
        Self { bodies, unplaced }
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

/// For each frame, its instructions and all that is inlined into it. Also what has no frame.
pub(crate) fn frame_totals(function: &Function) -> (Vec<Figures>, Figures) {
    let (frames, filled) = (&function.frames, filled_for_peak(function));
    let (mut totals, mut unplaced) = (vec![Figures::default(); frames.all.len()], Figures::default());
    for index in function.code() {
        let figures = match frames.innermost_at(index) {
            Some(id) => &mut totals[id.0 as usize],
            None if function.routine_of(index) == 0 => &mut unplaced,
            None => continue,
        };
        figures.add_instruction(function, index);
        figures.at_peak += filled.get(index).copied().unwrap_or(0);
        if let (Some(samples), Some(call)) = (&function.samples, function.call_at(index)) {
            figures.stalls.merge(&samples.in_callees[call]);
        }
    }
    for (id, frame) in frames.all.iter().enumerate().rev() {
        let (callers, own) = totals.split_at_mut(id);
        frame.caller.inspect(|caller| callers[caller.0 as usize].merge(&own[0]));
    }
    (totals, unplaced)
}

/// The bodies in the order to show them, and the body of each frame.
fn bodies(function: &Function, totals: &[Figures]) -> (Vec<Body>, Vec<usize>) {
    let frames = &function.frames;
    let key = |id: FrameId| (&frames.get(id).function.short, &frames.get(id).at.file.path);
    let mut bodies = BTreeMap::new();
    for ((id, frame), total) in (0..).map(FrameId).zip(&frames.all).zip(totals) {
        let (kind, called_from) = kind_of(function, id);
        let body = bodies.entry(key(id)).or_insert_with(|| Body {
            name: frame.function.clone(),
            kind,
            file: frame.at.file.clone(),
            is_shown: false,
            source: None,
            called_from: BTreeSet::new(),
            total: Figures::default(),
            rows: BTreeMap::new(),
        });
        body.kind = body.kind.min(kind);
        body.called_from.extend(called_from);
        // A template that is inlined into itself must not count twice.
        let mut same_body = frames.chain(frame.caller).filter(|&outer| key(outer) == key(id)).peekable();
        if same_body.peek().is_none() {
            body.total.merge(total);
        }
        if !same_body.any(|outer| frames.get(outer).at.line == frame.at.line) {
            body.row(frame.at.line).figures.merge(total);
        }
    }
    let mut bodies: Vec<_> = bodies.into_iter().collect();
    bodies.sort_by_key(|(_, Body { kind, total, name, .. })| {
        let rank = match kind {
            BodyKind::Entry if function.launched_lambda.as_ref() == Some(name) => 0,
            BodyKind::Entry if *name == function.name => 1,
            BodyKind::Entry | BodyKind::Called | BodyKind::Inlined => 2,
            BodyKind::Launcher => 3,
        };
        (rank, Reverse((total.stalls.total(), total.peak.filter(|_| rank > 1), total.instructions)))
    });
    let places: BTreeMap<_, usize> = bodies.iter().map(|(key, _)| *key).zip(0..).collect();
    let body_of = (0..frames.all.len() as u32).map(|id| places[&key(FrameId(id))]).collect();
    (bodies.into_iter().map(|(_, body)| body).collect(), body_of)
}

fn kind_of(function: &Function, id: FrameId) -> (BodyKind, Vec<Location>) {
    let (frames, frame) = (&function.frames, function.frames.get(id));
    let copied = function.routines.iter().skip(1).position(|routine| routine.name == frame.function);
    match (frame.caller, copied) {
        _ if function.launched_lambda.as_ref() == Some(&frame.function) => (BodyKind::Entry, Vec::new()),
        (Some(caller), _) => (BodyKind::Inlined, vec![frames.get(caller).at.clone()]),
        (None, Some(copied)) => {
            let calls = function
                .calls
                .iter()
                .filter(|call| call.callees.iter().any(|callee| callee.routine == Some(copied + 1)));
            (
                BodyKind::Called,
                calls.filter_map(|call| Some(frames.stack(call.index).next()?.at.clone())).collect(),
            )
        }
        (None, None) if frame.is_library && frames.is_folded => (BodyKind::Launcher, Vec::new()),
        (None, None) => (BodyKind::Entry, Vec::new()),
    }
}
