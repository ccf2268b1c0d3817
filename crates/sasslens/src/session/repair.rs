//! Puts right what follows from a fault of ptxas, which writes no line table row where only the file changes.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{CallSite, Flow, FrameId, Frames, InlineFrame, Instruction, Location, Name};
use crate::source::{ScopeKind, Sources};

/// The frame after a missing row gets that row's function, so a user's line can bear a library's name. Such a name
/// is in two files. The right one is that of another frame at the same place, or else the source's.
pub(super) fn rename_strays(frames: &mut Frames, sources: &Sources) {
    let in_library: FxHashSet<_> = frames
        .all
        .iter()
        .filter(|frame| frame.is_library)
        .map(|frame| Arc::as_ptr(&frame.function))
        .collect();
    let is_stray =
        |frame: &InlineFrame| !frame.is_library && in_library.contains(&Arc::as_ptr(&frame.function));
    if !frames.all.iter().any(is_stray) {
        return;
    }
    let sound = frames.all.iter().filter(|frame| !frame.is_library && !is_stray(frame));
    let beside: FxHashMap<Location, Arc<Name>> =
        sound.map(|frame| (frame.at.clone(), frame.function.clone())).collect();
    // The frames of one function share one name, by which its copies are counted.
    let mut written = FxHashMap::<Name, Arc<Name>>::default();
    let mut shared = |name| written.entry(name).or_insert_with_key(|name| Arc::new(name.clone())).clone();
    for frame in frames.all.iter_mut().filter(|frame| is_stray(frame)) {
        if let Some(name) =
            beside.get(&frame.at).cloned().or_else(|| written_name(frame, sources).map(&mut shared))
        {
            frame.function = name;
        }
    }
}

/// What the source calls the function of a frame, if that cannot be the one recorded.
fn written_name(frame: &InlineFrame, sources: &Sources) -> Option<Name> {
    let source = sources.peek(&frame.at.file)?;
    let around = |kind| source.outline().innermost(kind, frame.at.line);
    let function = &around(ScopeKind::Function)?.name;
    match around(ScopeKind::Lambda) {
        _ if function == frame.function.base() => None,
        Some(_) if frame.function.is_lambda() => None,
        Some(lambda) => {
            let at = Some(Location { line: *lambda.lines.start(), ..frame.at.clone() });
            Some(Name::default().placed(crate::model::Lambda {
                enclosing: function.clone(),
                closure: String::new(),
                at,
            }))
        }
        None => Some(Name::plain("", function)),
    }
}

/// A call whose callee the source names.
pub(super) struct NamedCall {
    callee: Arc<Name>,
    /// The straight code that ends in the call.
    block: std::ops::RangeInclusive<usize>,
}

pub(super) fn named_calls(instructions: &[Instruction], calls: &[CallSite]) -> Vec<NamedCall> {
    let mut named = Vec::new();
    for call in calls.iter().filter(|call| !call.is_hidden()) {
        if let [callee] = &call.callees[..] {
            let straight =
                instructions[..call.index].iter().rev().take_while(|each| each.flow == Flow::Next).count();
            named.push(NamedCall { callee: callee.name.clone(), block: call.index - straight..=call.index });
        }
    }
    named
}

/// A call on line 19 that follows code inlined from line 19 of a header seems to be in that header. The sources
/// tell which of the two lines names the callee.
pub(super) fn move_calls_to_their_lines(frames: &mut Frames, calls: &[NamedCall], sources: &Sources) {
    for call in calls {
        let Some(recorded) = frames.innermost_at(*call.block.end()) else { continue };
        let inner = frames.get(recorded);
        let names_callee = |frame: &InlineFrame| {
            let source = sources.peek(&frame.at.file)?;
            Some(source.line(inner.at.line)?.contains(call.callee.base()))
        };
        let is_meant =
            |outer: &&InlineFrame| outer.at.line <= inner.at.line && names_callee(outer) == Some(true);
        let Some(outer) = frames.chain(inner.caller).map(|id| frames.get(id)).find(is_meant) else {
            continue;
        };
        if names_callee(inner) != Some(false) {
            continue;
        }

        let moved = FrameId(frames.all.len() as u32);
        frames
            .all
            .push(InlineFrame { at: Location { line: inner.at.line, ..outer.at.clone() }, ..outer.clone() });
        // The instructions that set the call up are on the wrong line with it.
        for frame in frames.innermost[call.block.clone()].iter_mut().rev() {
            if *frame != Some(recorded) {
                break;
            }
            *frame = Some(moved);
        }
    }
}
