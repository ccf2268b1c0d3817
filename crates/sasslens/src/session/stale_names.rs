//! Puts right the names that a line table leaves standing.
//!
//! ptxas states an inlined function's name only when the place of the call changes. Where several functions are
//! inlined on one line, rows keep the name of the first while their lines move to the others. The lines are right,
//! so each such frame takes the function that holds its line.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{FrameId, Frames, InlineFrame, Lambda, Location, Name};
use crate::source::{self, Outline, Scope, ScopeKind, Sources};

/// `is_stated` says of each frame whether the table states its function. `function_named` finds a function of the
/// cubin by the last part of its name.
pub(super) fn repair(
    frames: &mut Frames,
    is_stated: &[bool],
    includes_libraries: bool,
    sources: &Sources,
    function_named: &dyn Fn(&str) -> Option<Arc<Name>>,
) {
    let mut by_file = FxHashMap::<&str, FileEvidence>::default();
    for (frame, _) in
        frames.all.iter().zip(is_stated).filter(|(frame, is_stated)| frame.caller.is_some() && **is_stated)
    {
        by_file.entry(&frame.at.file.path).or_default().add(frame);
    }

    let no_evidence = FileEvidence::default();
    let mut from_source = FxHashMap::<Name, Arc<Name>>::default();
    let mut renamed = Vec::new();
    for (position, frame) in frames.all.iter().enumerate() {
        let is_shown = includes_libraries || !frame.is_library;
        if is_stated[position]
            || frame.caller.is_none()
            || !is_shown
            || source::is_python(&frame.at.file.path)
        {
            continue;
        }
        let evidence = by_file.get(&*frame.at.file.path).unwrap_or(&no_evidence);
        if evidence.states(frame) {
            continue;
        }
        let name = match sources.unchanged(&frame.at.file) {
            Some(source) => match evidence.by_outline(frame, source.outline()) {
                Holder::Recorded => continue,
                Holder::Stated(name) => Some(name.clone()),
                Holder::Unstated(scope) => {
                    let written = written_name(frame, scope, source.outline());
                    let named = |written: &Name| {
                        function_named(&written.short).unwrap_or_else(|| Arc::new(written.clone()))
                    };
                    Some(from_source.entry(written).or_insert_with_key(named).clone())
                }
            },
            None => evidence.by_nearness(frame).cloned(),
        };
        if let Some(name) = name.filter(|name| *name != frame.function) {
            log::trace!("{} is in {}, not in {}", frame.at, name.short, frame.function.short);
            renamed.push((position, name));
        }
    }
    for (position, name) in renamed {
        frames.all[position].function = name;
    }
}

/// The functions that the table states in one file, by line, each with the frame that it is inlined into.
#[derive(Default)]
struct FileEvidence(BTreeMap<u32, Vec<StatedFunction>>);

type StatedFunction = (Arc<Name>, Option<FrameId>);

/// The function that holds a frame's line.
enum Holder<'a> {
    /// The one that the frame already has, for all that the source tells.
    Recorded,
    Stated(&'a Arc<Name>),
    Unstated(&'a Scope),
}

impl FileEvidence {
    fn add(&mut self, frame: &InlineFrame) {
        self.0.entry(frame.at.line).or_default().push((frame.function.clone(), frame.caller));
    }

    fn states(&self, frame: &InlineFrame) -> bool {
        self.0
            .get(&frame.at.line)
            .is_some_and(|stated| stated.iter().any(|(name, _)| Arc::ptr_eq(name, &frame.function)))
    }

    fn by_outline<'a>(&'a self, frame: &InlineFrame, outline: &'a Outline) -> Holder<'a> {
        let holders = holders_of(outline, frame.at.line);
        let Some(&innermost) = holders.first() else { return Holder::Recorded };
        let mut stated = Vec::new();
        for scope in &holders {
            if scope.kind == ScopeKind::Function && is_same_name(&scope.name, frame.function.base()) {
                return Holder::Recorded;
            }
            for (&line, functions) in self.0.range(scope.lines.clone()) {
                if holders_of(outline, line).contains(scope) {
                    stated.extend(
                        functions
                            .iter()
                            .filter(|(name, _)| name.is_lambda() == (scope.kind == ScopeKind::Lambda)),
                    );
                }
            }
        }
        if stated.iter().any(|(name, _)| Arc::ptr_eq(name, &frame.function)) {
            return Holder::Recorded;
        }
        // Instances of a template share their lines, and the one inlined at the same place is the likeliest.
        match stated.iter().find(|(_, caller)| *caller == frame.caller).or(stated.first()) {
            Some((name, _)) => Holder::Stated(name),
            None if innermost.kind == ScopeKind::Lambda && frame.function.is_lambda() => Holder::Recorded,
            None => Holder::Unstated(innermost),
        }
    }

    /// Without the source, a line is taken to belong to the function stated on it, or on both sides of it.
    fn by_nearness(&self, frame: &InlineFrame) -> Option<&Arc<Name>> {
        let (_, before) = self.0.range(..=frame.at.line).next_back()?;
        let (_, after) = self.0.range(frame.at.line..).next()?;
        let encloses = |name: &Arc<Name>| after.iter().any(|(other, _)| Arc::ptr_eq(name, other));
        let mut enclosing = before.iter().filter(|(name, _)| encloses(name));
        if enclosing.clone().any(|(name, _)| Arc::ptr_eq(name, &frame.function)) {
            return None;
        }
        enclosing
            .clone()
            .find(|(_, caller)| *caller == frame.caller)
            .or(enclosing.next())
            .map(|(name, _)| name)
    }
}

/// The functions and lambdas that code on a line can belong to, innermost first. The first and the last line of one
/// are shared with what is around it.
fn holders_of(outline: &Outline, line: u32) -> Vec<&Scope> {
    let mut holders = Vec::new();
    for scope in outline.around(line).rev().filter(|scope| scope.kind != ScopeKind::Loop) {
        holders.push(scope);
        if line != *scope.lines.start() && line != *scope.lines.end() {
            break;
        }
    }
    holders
}

/// The demangler and the source differ in their spaces, and spell the type of a conversion differently.
fn is_same_name(written: &str, demangled: &str) -> bool {
    let is_conversion = |name: &str| name.starts_with("operator ");
    written.split_whitespace().eq(demangled.split_whitespace())
        || is_conversion(written) && is_conversion(demangled)
}

fn written_name(frame: &InlineFrame, scope: &Scope, outline: &Outline) -> Name {
    if scope.kind != ScopeKind::Lambda {
        return Name::plain("", &scope.name);
    }
    let enclosing =
        outline.innermost(ScopeKind::Function, frame.at.line).map_or("", |function| &function.name);
    let at = Some(Location { line: *scope.lines.start(), ..frame.at.clone() });
    Name::default().placed(Lambda { enclosing: enclosing.into(), closure: String::new(), at })
}
