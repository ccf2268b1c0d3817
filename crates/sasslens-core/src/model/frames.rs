//! Places in source code, and the stack of them that each instruction has.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Name;

/// A source file as the compiler recorded it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceFile {
    pub path: String,
    pub size: Option<u64>,
    /// Unix seconds.
    pub modified: Option<u64>,
    /// How many trailing parts of the path tell it from the cubin's other files.
    pub distinct_parts: usize,
}

impl SourceFile {
    /// As much of the path as tells it apart, which is mostly its last part.
    pub fn name(&self) -> &str {
        let start = self.path.rmatch_indices('/').nth(self.distinct_parts.saturating_sub(1));
        start.map_or(&self.path, |(slash, _)| &self.path[slash + 1..])
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.name(), self.line)
    }
}

/// Identifies a frame, and with it the whole stack outside it, within one [`Frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FrameId(pub u32);

/// A function and a place in it.
#[derive(Clone, Debug)]
pub struct InlineFrame {
    pub function: Arc<Name>,
    pub at: Location,
    /// Where the function was inlined.
    pub caller: Option<FrameId>,
    pub is_library: bool,
}

/// The frames of one code section. Empty without line information.
#[derive(Clone, Debug, Default)]
pub struct Frames {
    /// Callers come before their callees.
    pub all: Vec<InlineFrame>,
    /// For each instruction. `None` where there is no line, as in compiler helpers.
    pub innermost: Vec<Option<FrameId>>,
    /// Whether the only library frames left are those outside all user code.
    pub is_folded: bool,
}

impl Frames {
    pub fn get(&self, id: FrameId) -> &InlineFrame {
        &self.all[id.0 as usize]
    }

    pub fn innermost_at(&self, instruction: usize) -> Option<FrameId> {
        self.innermost.get(instruction).copied().flatten()
    }

    /// `id` and its callers, innermost first.
    pub fn chain(&self, id: Option<FrameId>) -> impl Iterator<Item = FrameId> {
        std::iter::successors(id, |&id| self.get(id).caller)
    }

    /// An instruction's stack, innermost first.
    pub fn stack(&self, instruction: usize) -> impl Iterator<Item = &InlineFrame> {
        self.chain(self.innermost_at(instruction)).map(|id| self.get(id))
    }

    /// The innermost frame around `place` whose function, in that very copy, also holds all of `others`.
    pub fn around_all(&self, place: FrameId, others: &BTreeSet<FrameId>) -> FrameId {
        let holds_all = |&id: &FrameId| {
            let frame = self.get(id);
            let is_same_copy =
                |other| self.get(other).caller == frame.caller && self.get(other).function == frame.function;
            frame.caller.is_none() || others.iter().all(|&other| self.chain(Some(other)).any(is_same_copy))
        };
        self.chain(Some(place)).find(holds_all).unwrap_or(place)
    }

    /// Folds library frames onto the user's nearest line. Library code outside all user code keeps its
    /// outermost frame, and a kernel with no user code at all stays as it is.
    pub fn folded(&self) -> Self {
        if self.all.iter().all(|frame| frame.is_library) {
            return self.clone();
        }
        let mut folded = Self { is_folded: true, ..Self::default() };
        let mut known = FxHashMap::default();
        let mut moved: Vec<FrameId> = Vec::with_capacity(self.all.len());
        for frame in &self.all {
            let caller = frame.caller.map(|caller| moved[caller.0 as usize]);
            moved.push(match caller {
                Some(caller) if frame.is_library => caller,
                _ => {
                    let caller = caller.filter(|&caller| !folded.get(caller).is_library);
                    *known.entry((caller, Arc::as_ptr(&frame.function), &frame.at)).or_insert_with(|| {
                        folded.all.push(InlineFrame { caller, ..frame.clone() });
                        FrameId(folded.all.len() as u32 - 1)
                    })
                }
            });
        }
        folded.innermost = self.innermost.iter().map(|id| id.map(|id| moved[id.0 as usize])).collect();
        folded
    }
}
