//! Names the frames of each instruction, from the line table and, where that falls short, from the source.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::cubin::{LineTable, Place, SectionLines};
use crate::demangle;
use crate::model::{Arch, Frame, FrameId, Frames, Location, Name, Routine};
use crate::source::{self, Libraries, ScopeKind, Sources};

/// A cubin's line table, with each name demangled at most once.
pub(super) struct Lines<'a> {
    table: LineTable,
    names: Vec<OnceLock<Arc<Name>>>,
    is_library: Vec<bool>,
    sources: &'a Sources,
}

pub(super) struct Named {
    pub frames: Frames,
    /// The name of each lambda's type, and how it is shown; outer lambdas first.
    pub lambdas: Vec<(String, Arc<Name>)>,
}

impl<'a> Lines<'a> {
    pub fn new(table: LineTable, libraries: &Libraries, sources: &'a Sources) -> Self {
        let names = table.functions.iter().map(|_| OnceLock::new()).collect();
        let is_library = table.files.iter().map(|file| libraries.contain(&file.path)).collect();
        Self { table, names, is_library, sources }
    }

    pub fn frames(&self, section: usize, arch: Arch, routines: &[Routine]) -> Named {
        let mut frames = Frames::default();
        let Some(lines) = self.table.section(section) else { return Named { frames, lambdas: Vec::new() } };
        let mut rows = lines.rows.iter().peekable();
        for routine in routines {
            let mut builder = Builder { lines: self, section: lines, routine, known: FxHashMap::default() };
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
        }
        self.name_from_source(&mut frames);
        if !self.table.has_loose_ranges {
            super::repair::rename_strays(&mut frames, self.sources);
        }
        let lambdas = self.name_lambdas(&mut frames);
        Named { frames, lambdas }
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
            let source = self.sources.peek(&frame.at.file);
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
    fn name_lambdas(&self, frames: &mut Frames) -> Vec<(String, Arc<Name>)> {
        let mut lambdas: Vec<(Arc<Name>, Location, u32)> = Vec::new();
        for frame in frames
            .all
            .iter()
            .filter(|frame| frame.function.lambda.as_ref().is_some_and(|lambda| lambda.at.is_none()))
        {
            match lambdas.iter_mut().find(|(name, ..)| *name == frame.function) {
                Some((_, first, last)) => {
                    (first.line, *last) = (first.line.min(frame.at.line), frame.at.line.max(*last))
                }
                None => lambdas.push((frame.function.clone(), frame.at.clone(), frame.at.line)),
            }
        }
        let mut renamed = Vec::new();
        for (name, mut at, last) in lambdas {
            let Some(lambda) = name.lambda.as_deref() else { continue };
            let is_library = frames.all.iter().any(|frame| frame.function == name && frame.is_library);
            if let Some(source) = (!is_library).then(|| self.sources.peek(&at.file)).flatten() {
                let holds_all =
                    |scope: &&source::Scope| scope.kind == ScopeKind::Lambda && scope.lines.contains(&last);
                at.line = source
                    .outline()
                    .around(at.line)
                    .rfind(holds_all)
                    .map_or(at.line, |scope| *scope.lines.start());
            }
            let shown = Arc::new(name.placed(crate::model::Lambda { at: Some(at), ..lambda.clone() }));
            frames
                .all
                .iter_mut()
                .filter(|frame| frame.function == name)
                .for_each(|frame| frame.function = shown.clone());
            renamed.push((lambda.closure.clone(), shown));
        }
        renamed
    }
}

/// Makes the frames of one routine.
struct Builder<'a> {
    lines: &'a Lines<'a>,
    section: &'a SectionLines,
    routine: &'a Routine,
    known: FxHashMap<u32, FrameId>,
}

impl Builder<'_> {
    fn frame(&mut self, frames: &mut Frames, place: u32) -> FrameId {
        if let Some(&id) = self.known.get(&place) {
            return id;
        }
        let Place { file, line, inlined } = self.section.places[place as usize];
        let Lines { table, names, is_library, .. } = self.lines;
        let name = |index: u32| {
            names[index as usize].get_or_init(|| demangle::name(&table.functions[index as usize]))
        };
        let frame = Frame {
            function: inlined.map_or(&self.routine.name, |(function, _)| name(function)).clone(),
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
