//! Says why a value is in a register at some instruction, and which loop holds it.

use std::ops::RangeInclusive;

use super::evidence::Evidence;
use super::naming::NamedDef;
use super::tensor::{Matrix, matrix_read};
use super::value::{LoopPlace, Relation, ValueKind, Why};
use crate::analysis::frameworks::is_outside_own_code;
use crate::model::{Def, DefId, FrameId, Location, LoopId};
use crate::source::ScopeKind;

/// A value that waits for its first use for this many instructions or more was computed early.
const EARLY_DISTANCE: usize = 8;
/// A load that one statement uses this many instructions apart is kept for another turn of an unrolled loop.
const REUSE_DISTANCE: usize = 64;
/// How many instructions between a variable's def and its first use are asked which statement they belong to.
const SAMPLES: usize = 16;
/// How many updates a sum is followed through, to the end of an unrolled loop's body.
const MOST_UPDATES: usize = 64;

/// The loop of the source that a loop of the machine code comes from.
struct SourceLoop {
    frame: FrameId,
    /// `None` without the source.
    lines: Option<RangeInclusive<u32>>,
}

impl Evidence<'_> {
    pub fn reason(&self, value: DefId, named: &NamedDef, index: usize) -> (Option<Why>, Option<LoopPlace>) {
        let chains = self.chains();
        if let Some(round) = self.carrying_loop(value, named, index) {
            return (Some(Why::Carried), Some(self.place_of(round)));
        }
        let defined = match chains.def(value) {
            Def::Write { index, .. } | Def::Phi { index, .. } => index,
            Def::LiveIn { .. } => self.function.routines[self.def_use.routine].instructions.start,
            Def::Undefined => return (None, None),
        };
        // The loops that use the value but do not compute it, outermost first and the user's before a framework's.
        let users = [self.def_use.next_use(value, index), chains.last_use(value)];
        let mut loops: Vec<LoopId> =
            users.into_iter().flatten().flat_map(|user| chains.loops_around(user)).collect();
        loops.retain(|&id| !chains.is_in_loop(defined, id));
        loops.reverse();
        loops.sort_by_key(|&id| self.is_frameworks(id));

        let is_held_by_source = matches!(
            named.identity.kind,
            ValueKind::Variable | ValueKind::Argument | ValueKind::ReturnAddress
        );
        let hoisted_from =
            loops.iter().copied().find(|&id| named.made.is_some_and(|made| self.is_written_in(made, id)));
        let has_lines = named.statement.is_some();
        let knows_variables = named.statement.is_some_and(|frame| self.site(frame).is_some());
        let is_operand = matches!(named.identity.relation, Some(Relation::Accumulator | Relation::Fragment));
        let hoisted_from = hoisted_from
            .or(loops.first().copied().filter(|_| !is_held_by_source && !is_operand && knows_variables));
        if let Some(id) = hoisted_from {
            return (Some(Why::Hoisted), Some(self.place_of(id)));
        }
        let why = match named.made {
            Some(made) if has_lines && is_held_by_source => {
                Some(self.reason_for_variable(value, named, made, index))
            }
            Some(made) if knows_variables && loops.is_empty() => {
                Some(self.reason_for_temporary(value, named, made, index))
            }
            _ if is_held_by_source => Some(Why::Written),
            _ => None,
        };
        (why, loops.first().filter(|&&id| !self.is_frameworks(id)).map(|&id| self.place_of(id)))
    }

    /// The loop around `index` whose next turn gets this value, or what it becomes by further updates.
    fn carrying_loop(&self, mut value: DefId, named: &NamedDef, index: usize) -> Option<LoopId> {
        let chains = self.chains();
        chains.loops_around(index).next()?;
        for _ in 0..MOST_UPDATES {
            let defined = match chains.def(value) {
                Def::Write { index, .. } | Def::Phi { index, .. } => index,
                Def::LiveIn { .. } | Def::Undefined => return None,
            };
            for id in self.def_use.nearby_phis(value) {
                if let Def::Phi { round: Some(round), .. } = chains.def(id)
                    && chains.is_in_loop(index, round)
                    && chains.is_in_loop(defined, round)
                {
                    return Some(round);
                }
            }
            value = self.updated(value, named)?;
        }
        None
    }

    /// What a variable's last use makes of it, if that is the same variable again.
    fn updated(&self, value: DefId, named: &NamedDef) -> Option<DefId> {
        let phis = self.def_use.nearby_phis(value);
        let last =
            phis.iter().filter_map(|&id| self.chains().uses(id).last()).max_by_key(|read| read.index)?;
        let result = *self.chains().results(last.index).get(usize::from(last.part))?;
        let is_same = || {
            named.identity.kind == ValueKind::Variable
                && self.name(result).identity.name == named.identity.name
        };
        (matrix_read(self.instruction(last.index), last) == Some(Matrix::C) || is_same()).then_some(result)
    }

    fn reason_for_variable(&self, value: DefId, named: &NamedDef, made: usize, index: usize) -> Why {
        let Some(statement) = named.statement else { return Why::Written };
        let uses = self.def_use.nearby_uses(value);
        let (first, last) = (uses.iter().map(|read| read.index).min(), self.chains().last_use(value));
        let (Some(first), Some(last)) = (first, last) else { return Why::Written };

        // A local variable that another inlined function uses was never passed to it.
        let frames = &self.function.frames;
        let depth_of = |frame| frames.chain(frame).count();
        let is_local = |name: &String| {
            self.site(statement).is_some_and(|site| {
                site.definition.local(name, site.line).is_some()
                    && site.definition.returns(name).is_none()
                    && site.definition.copies_of(name).is_empty()
            })
        };
        if self.project(last, statement).is_none()
            && self.project(first, statement).is_some()
            && depth_of(frames.innermost_at(last)) >= depth_of(Some(statement))
            && named.identity.name.as_ref().is_some_and(is_local)
        {
            return Why::Reused;
        }
        let waits = made <= index && index < first && first - made >= EARLY_DISTANCE;
        if waits && self.runs_before_earlier_lines(made, index, statement) {
            Why::Early
        } else {
            Why::Written
        }
    }

    /// Whether most of the instructions from `made` to `index` come from lines above that of `statement`.
    fn runs_before_earlier_lines(&self, made: usize, index: usize, statement: FrameId) -> bool {
        let frames = &self.function.frames;
        let is_above = |other: usize| {
            let mut levels = frames.chain(Some(statement));
            levels
                .find_map(|own| Some(self.line_beside(other, own)? < frames.get(own).at.line))
                .unwrap_or(false)
        };
        let end = index.max(made + EARLY_DISTANCE - 1);
        let samples = (made + 1..=end).step_by((end - made).div_ceil(SAMPLES));
        2 * samples.clone().filter(|&other| is_above(other)).count() > samples.count()
    }

    fn reason_for_temporary(&self, value: DefId, named: &NamedDef, made: usize, index: usize) -> Why {
        let uses = self.def_use.nearby_uses(value);
        let (first, last) = (uses.iter().map(|read| read.index).min(), self.chains().last_use(value));
        let (Some(first), Some(last), Some(statement)) = (first, last, named.statement) else {
            return Why::Written;
        };
        let is_for_memory = matches!(named.identity.relation, Some(Relation::Element | Relation::Address));
        let is_same_statement = |one: usize, other: usize| {
            let (Some(one), Some(other)) = (self.project(one, statement), self.line_beside(other, statement))
            else {
                return false;
            };
            self.site(one).is_some_and(|site| {
                site.line == other || site.statements().any(|each| each.lines.contains(&other))
            })
        };
        if first < index && first != last {
            let is_kept = !is_same_statement(first, last) || is_for_memory && last - first >= REUSE_DISTANCE;
            return if is_kept { Why::Reused } else { Why::Written };
        }
        // A result that waits because the rest of its statement was put off, or fused into a later one, was not moved.
        let is_for_own_statement =
            is_same_statement(made, first) || named.identity.kind != ValueKind::Temporary;
        let is_moved_up =
            is_for_memory && is_for_own_statement || self.runs_before_earlier_lines(made, index, statement);
        if first >= made + EARLY_DISTANCE && is_moved_up { Why::Early } else { Why::Written }
    }

    /// The branch that closes a loop has the line of the loop's head, or of its `while`.
    fn source_loop(&self, id: LoopId) -> Option<SourceLoop> {
        let frames = &self.function.frames;
        let innermost = frames.innermost_at(self.chains().get_loop(id).latch)?;
        for frame in frames.chain(Some(innermost)) {
            let at = &frames.get(frame).at;
            let Some(source) = self.sources.peek(&at.file) else { break };
            let around = source.outline().around(at.line).rev();
            let mut loops = around.take_while(|scope| scope.kind == ScopeKind::Loop);
            if let Some(scope) = loops.next() {
                return Some(SourceLoop { frame, lines: Some(scope.lines.clone()) });
            }
        }
        Some(SourceLoop { frame: innermost, lines: None })
    }

    /// Whether a loop is a framework's, around the user's code, as a grid-stride loop is.
    pub fn is_frameworks(&self, id: LoopId) -> bool {
        self.has_own_code && is_outside_own_code(&self.function.frames, self.chains().get_loop(id).latch)
    }

    /// Whether the source has an instruction's statement in the body of a loop.
    fn is_written_in(&self, index: usize, id: LoopId) -> bool {
        let Some(SourceLoop { frame, lines: Some(lines) }) = self.source_loop(id) else { return false };
        self.line_beside(index, frame).is_some_and(|line| lines.contains(&line))
    }

    pub fn place_of(&self, id: LoopId) -> LoopPlace {
        let at = self.source_loop(id).map(|SourceLoop { frame, lines }| {
            let at = &self.function.frames.get(frame).at;
            Location { file: at.file.clone(), line: lines.map_or(at.line, |lines| *lines.start()) }
        });
        LoopPlace { header: self.chains().get_loop(id).header, at }
    }
}
