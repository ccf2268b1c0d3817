//! Names the frames of each instruction, from the line table and, where that falls short, from the source.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::context::SessionContext;
use super::options::Fold;
use super::{repair, stale_names};
use crate::cubin::{CodeSection, LinePlace, LineTable, SectionLines};
use crate::demangle;
use crate::model::{Arch, FrameId, Frames, InlineFrame, Lambda, Location, Name, Routine};
use crate::source::{self, ScopeKind};

/// A cubin's line table, with each name demangled at most once.
pub(super) struct Lines {
    table: LineTable,
    names: Vec<OnceLock<Arc<Name>>>,
    is_library: Vec<bool>,
    context: Arc<SessionContext>,
}

impl Lines {
    pub fn new(table: LineTable, context: Arc<SessionContext>) -> Self {
        let names = table.functions.iter().map(|_| OnceLock::new()).collect();
        let is_library =
            table.files.iter().map(|file| context.options.libraries.contain(&file.path)).collect();
        Self { table, names, is_library, context }
    }

    /// The frames of a section, not yet folded. Names that `fold` is going to hide are not checked.
    pub fn frames(&self, section: &CodeSection, arch: Arch, routines: &[Routine], fold: Fold) -> Frames {
        let (mut frames, is_stated) = self.recorded_frames(section.index, arch, routines);
        let sources = &self.context.sources;
        self.name_from_source(&mut frames);
        if !self.table.has_loose_ranges {
            let shows_libraries = fold != Fold::Libraries || frames.all.iter().all(|frame| frame.is_library);
            stale_names::repair(&mut frames, &is_stated, shows_libraries, sources, &|base| {
                self.function_named(base)
            });
            repair::rename_strays(&mut frames, sources);
        }
        self.place_lambdas(&mut frames);
        frames
    }

    /// The lambdas that are inlined into a section, outer ones first.
    pub fn lambdas(&self, section: &CodeSection, arch: Arch, routines: &[Routine]) -> Vec<Arc<Name>> {
        let mut lambdas: Vec<Arc<Name>> = Vec::new();
        for frame in self.frames(section, arch, routines, Fold::Libraries).all {
            let has_type = frame.function.lambda.as_ref().is_some_and(|lambda| !lambda.closure.is_empty());
            if has_type && !lambdas.contains(&frame.function) {
                lambdas.push(frame.function);
            }
        }
        lambdas
    }

    fn name(&self, function: usize) -> &Arc<Name> {
        self.names[function].get_or_init(|| demangle::name(&self.table.functions[function]))
    }

    /// An inlined function of the cubin whose name ends in `base`.
    fn function_named(&self, base: &str) -> Option<Arc<Name>> {
        let likely = (0..self.names.len()).filter(|&function| self.table.functions[function].contains(base));
        likely.map(|function| self.name(function)).find(|name| name.base() == base).cloned()
    }

    /// Also returns, for each frame, whether the table states its function or only leaves the last one standing.
    fn recorded_frames(&self, section: usize, arch: Arch, routines: &[Routine]) -> (Frames, Vec<bool>) {
        let (mut frames, mut is_stated) = (Frames::default(), Vec::new());
        let Some(lines) = self.table.section(section) else { return (frames, is_stated) };
        let mut rows = lines.rows.iter().peekable();
        for routine in routines {
            let mut builder =
                FrameBuilder { lines: self, section: lines, routine, known: FxHashMap::default() };
            // A helper has no rows, and must not inherit the line before it.
            let mut current = None;
            for index in routine.instructions.clone() {
                while let Some(&(_, place)) =
                    rows.next_if(|&&(offset, _)| offset <= arch.instruction_offset(index))
                {
                    current = place.map(|place| builder.frame(&mut frames, place));
                }
                frames.innermost.push(current);
            }
            is_stated.resize(frames.all.len(), false);
            for (place, frame) in builder.known {
                is_stated[frame.0 as usize] = lines.stated.contains(&place);
            }
        }
        (frames, is_stated)
    }

    /// Triton names every callee after the kernel, its older releases and clang record no inlining at all, and `-G`
    /// misses some.
    fn name_from_source(&self, frames: &mut Frames) {
        let mut names = FxHashMap::<String, Arc<Name>>::default();
        let entry_file = frames.all.first().map(|frame| frame.at.file.clone());
        for frame in &mut frames.all {
            let is_python = source::is_python(&frame.at.file.path);
            let is_doubtful = match frame.caller {
                Some(_) => is_python,
                None => self.table.functions.is_empty() || self.table.has_loose_ranges,
            };
            if !is_doubtful {
                continue;
            }
            let source = self.context.sources.peek(&frame.at.file);
            let scope = source
                .as_ref()
                .and_then(|source| source.outline().innermost(ScopeKind::Function, frame.at.line));
            let written = match scope {
                Some(scope) if scope.name != frame.function.base() => scope.name.clone(),
                None if is_python
                    && (frame.caller.is_some() || entry_file.as_ref() != Some(&frame.at.file)) =>
                {
                    format!("function in {}", frame.at.file.name())
                }
                _ => continue,
            };
            frame.function =
                names.entry(written).or_insert_with_key(|name| Arc::new(Name::plain("", name))).clone();
        }
    }

    /// A lambda's number changes whenever another is added before it. Its place means more.
    fn place_lambdas(&self, frames: &mut Frames) {
        let mut extents = FxHashMap::<Arc<Name>, LambdaExtent>::default();
        for frame in frames.all.iter().filter(|frame| is_unplaced_lambda(frame)) {
            let new = || LambdaExtent {
                first: frame.at.clone(),
                last_line: frame.at.line,
                is_library: false,
                inner: None,
            };
            let extent = extents.entry(frame.function.clone()).or_insert_with(new);
            extent.first.line = extent.first.line.min(frame.at.line);
            extent.last_line = extent.last_line.max(frame.at.line);
            extent.is_library |= frame.is_library;
            let mut callers = frames.chain(frame.caller).map(|id| frames.get(id));
            let outer = callers.find(|caller| is_unplaced_lambda(caller) && caller.at.file == frame.at.file);
            if let Some(outer) = outer.and_then(|outer| extents.get_mut(&outer.function)) {
                outer.inner = Some(frame.at.line);
            }
        }
        let mut placed = FxHashMap::default();
        for (name, extent) in extents {
            if let Some(lambda) = name.lambda.as_deref() {
                let renamed = name.placed(Lambda { at: Some(self.start_of(extent)), ..lambda.clone() });
                placed.insert(name, Arc::new(renamed));
            }
        }
        for frame in frames.all.iter_mut().filter(|frame| is_unplaced_lambda(frame)) {
            frame.function = placed[&frame.function].clone();
        }
    }

    /// The line that a lambda starts on, which need have no instruction.
    fn start_of(&self, LambdaExtent { mut first, last_line, is_library, inner }: LambdaExtent) -> Location {
        if !is_library && let Some(source) = self.context.sources.peek(&first.file) {
            // All of an outer lambda's code can stand on the line where it passes an inner one on.
            let inner = inner.and_then(|line| source.outline().innermost(ScopeKind::Lambda, line));
            let holds_all = |scope: &&source::Scope| {
                scope.kind == ScopeKind::Lambda && scope.lines.contains(&last_line) && Some(*scope) != inner
            };
            if let Some(scope) = source.outline().around(first.line).rfind(holds_all) {
                first.line = *scope.lines.start();
            }
        }
        first
    }
}

/// The lines of a lambda that have instructions.
struct LambdaExtent {
    first: Location,
    last_line: u32,
    is_library: bool,
    /// A line of another lambda that it calls.
    inner: Option<u32>,
}

fn is_unplaced_lambda(frame: &InlineFrame) -> bool {
    frame.function.lambda.as_ref().is_some_and(|lambda| lambda.at.is_none())
}

/// Makes the frames of one routine.
struct FrameBuilder<'a> {
    lines: &'a Lines,
    section: &'a SectionLines,
    routine: &'a Routine,
    known: FxHashMap<u32, FrameId>,
}

impl FrameBuilder<'_> {
    fn frame(&mut self, frames: &mut Frames, place: u32) -> FrameId {
        if let Some(&id) = self.known.get(&place) {
            return id;
        }
        let LinePlace { file, line, inlined } = self.section.places[place as usize];
        let Lines { table, is_library, .. } = self.lines;
        let frame = InlineFrame {
            function: inlined
                .map_or(&self.routine.name, |(function, _)| self.lines.name(function as usize))
                .clone(),
            at: Location { file: table.files[file as usize].clone(), line },
            caller: inlined.map(|(_, caller)| self.frame(frames, caller)),
            is_library: is_library[file as usize],
        };
        let id = FrameId(frames.all.len() as u32);
        frames.all.push(frame);
        self.known.insert(place, id);
        id
    }
}
