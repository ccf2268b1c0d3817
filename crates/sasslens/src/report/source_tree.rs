//! A frame tree with what a page shows of it: each copy's source, and the inline tree.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use index_vec::IndexVec;

use crate::Fold;
use crate::frame_tree::{CopyId, FrameTree};
use crate::inlining::TopDown;
use crate::model::SassFunction;
use crate::source::{ScopeKind, Source, Sources};

/// Of a longer function, only the surroundings of the lines with instructions are shown.
const LONGEST_WHOLE: u32 = 400;
const CONTEXT_LINES: u32 = 5;

/// One way to lay a function out by its source.
pub struct SourceTree<'a> {
    pub tree: FrameTree<'a>,
    pub texts: IndexVec<CopyId, CopyText>,
    pub top_down: TopDown,
}

/// The source of one copy of a function.
pub struct CopyText {
    /// `None` if it was not found, or not asked for.
    pub source: Option<Arc<Source>>,
    /// The lines to show, sorted and apart.
    pub extent: Vec<RangeInclusive<u32>>,
}

impl<'a> SourceTree<'a> {
    pub(super) fn new(function: &'a SassFunction, fold: Fold, sources: Option<&Sources>) -> Self {
        let tree = FrameTree::of(function, fold);
        let mut texts = IndexVec::new();
        for copy in &tree.copies {
            // Library code is only shown on request, so a missing header is worth no warning.
            if let Some(sources) = sources.filter(|_| fold == Fold::Libraries && !tree.is_launcher(copy)) {
                for &line in &copy.lines {
                    sources.check(tree.frame_of(line));
                }
            }
            let source = sources.and_then(|sources| sources.peek(&copy.file));
            let numbers = copy.lines.iter().map(|&line| tree.lines[line].at.line).collect();
            texts.push(CopyText { extent: extent(source.as_deref(), &numbers), source });
        }
        Self { top_down: TopDown::of(&tree, None), tree, texts }
    }
}

/// The functions and lambdas that hold these lines, and nothing around them.
fn extent(source: Option<&Source>, numbers: &BTreeSet<u32>) -> Vec<RangeInclusive<u32>> {
    let mut shown = numbers.clone();
    let mut shown_whole = BTreeSet::new();
    if let Some(source) = source {
        for &number in numbers {
            let Some(scope) = source.outline().around(number).rfind(|scope| scope.kind != ScopeKind::Loop)
            else {
                continue;
            };
            let (first, last) = (*scope.lines.start(), *scope.lines.end());
            if last - first >= LONGEST_WHOLE {
                shown.insert(first);
                shown.extend(
                    first.max(number.saturating_sub(CONTEXT_LINES))..=last.min(number + CONTEXT_LINES),
                );
            } else if shown_whole.insert((first, last)) {
                shown.extend(first..=last);
            }
        }
    }
    let shown = Vec::from_iter(shown);
    shown.chunk_by(|line, next| line + 1 == *next).map(|run| run[0]..=run[run.len() - 1]).collect()
}
