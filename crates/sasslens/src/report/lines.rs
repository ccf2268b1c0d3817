//! A function's source as a tree: a body has lines, and a line has the bodies that were inlined there.
//!
//! Unlike a listing, this keeps the copies of an inlined function apart, so each has its own figures.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::listing::frame_totals;
use crate::model::{Figures, Frame, Function, Name, SourceFile};
use crate::source::{ScopeKind, Source, Sources};

/// Of a longer function, only the surroundings of the lines with instructions are shown.
const LONGEST_WHOLE: u32 = 400;
const CONTEXT_LINES: u32 = 5;

pub struct Lines {
    /// Callers come before their callees, here and in `lines`.
    pub bodies: Vec<Body>,
    pub lines: Vec<Line>,
    /// The function's own instructions that have no line.
    pub unplaced: Figures,
    of_frame: Vec<usize>,
}

/// One copy of a function.
pub struct Body {
    pub name: Arc<Name>,
    pub file: Arc<SourceFile>,
    /// The line that it was inlined at.
    pub site: Option<usize>,
    /// Library code around the user's own.
    pub is_launcher: bool,
    /// `None` if it was not found, or not asked for.
    pub source: Option<Arc<Source>>,
    /// The lines to show, sorted and apart.
    pub extent: Vec<RangeInclusive<u32>>,
}

/// A line that has instructions.
pub struct Line {
    pub body: usize,
    pub number: u32,
    /// With everything inlined here, and the samples in what is called here.
    pub figures: Figures,
}

impl Lines {
    pub(super) fn new(function: &Function, sources: Option<&Sources>) -> Self {
        let (totals, unplaced) = frame_totals(function);
        let mut tree = Self { bodies: Vec::new(), lines: Vec::new(), unplaced, of_frame: Vec::new() };
        let (mut bodies, mut lines) = (FxHashMap::default(), FxHashMap::default());
        for (frame, total) in function.frames.all.iter().zip(&totals) {
            let site = frame.caller.map(|caller| tree.of_frame[caller.0 as usize]);
            let body =
                *bodies.entry((site, &frame.function.short, &frame.at.file.path)).or_insert_with(|| {
                    tree.bodies.push(Body::new(frame, site, function.frames.is_folded, sources));
                    tree.bodies.len() - 1
                });
            let line = *lines.entry((body, frame.at.line)).or_insert_with(|| {
                tree.lines.push(Line { body, number: frame.at.line, figures: Figures::default() });
                tree.lines.len() - 1
            });
            tree.lines[line].figures.merge(total);
            tree.of_frame.push(line);
            sources.filter(|_| !tree.bodies[body].is_launcher).inspect(|sources| sources.check(frame));
        }
        let mut numbers = vec![Vec::new(); tree.bodies.len()];
        tree.lines.iter().for_each(|line| numbers[line.body].push(line.number));
        for (body, numbers) in tree.bodies.iter_mut().zip(numbers) {
            body.extent = extent(body.source.as_deref(), &numbers);
        }
        tree
    }

    /// The innermost line of an instruction.
    pub fn of_instruction(&self, function: &Function, index: usize) -> Option<usize> {
        let frame = function.frames.innermost_at(index).filter(|_| function.is_code(index))?;
        Some(self.of_frame[frame.0 as usize])
    }
}

impl Body {
    fn new(frame: &Frame, site: Option<usize>, is_folded: bool, sources: Option<&Sources>) -> Self {
        Self {
            name: frame.function.clone(),
            file: frame.at.file.clone(),
            site,
            is_launcher: frame.is_library && is_folded,
            source: sources.and_then(|sources| sources.peek(&frame.at.file)),
            extent: Vec::new(),
        }
    }
}

/// The functions and lambdas that hold these lines, and nothing around them.
fn extent(source: Option<&Source>, numbers: &[u32]) -> Vec<RangeInclusive<u32>> {
    let mut shown = BTreeSet::from_iter(numbers.iter().copied());
    let mut whole = BTreeSet::new();
    for &number in numbers {
        let scope = source
            .and_then(|source| source.outline().around(number).rfind(|scope| scope.kind != ScopeKind::Loop));
        let Some((first, last)) = scope.map(|scope| (*scope.lines.start(), *scope.lines.end())) else {
            continue;
        };
        if last - first >= LONGEST_WHOLE {
            shown.insert(first);
            shown.extend(first.max(number.saturating_sub(CONTEXT_LINES))..=last.min(number + CONTEXT_LINES));
        } else if whole.insert((first, last)) {
            shown.extend(first..=last);
        }
    }
    let shown = Vec::from_iter(shown);
    shown.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..=run[run.len() - 1]).collect()
}
