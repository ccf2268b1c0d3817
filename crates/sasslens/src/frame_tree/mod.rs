//! A function's instructions, summed up by source line and by inlined function.
//!
//! The tree has two kinds of node. A [`FunctionCopy`] is one function as inlined at one place. It has a [`CopyLine`]
//! for each of its lines that has instructions, and the copies that were inlined at that line hang below it:
//!
//! ```text
//! cell_flux              a copy with no site: the kernel, a called function or a launched lambda
//!   mesh.cu:16           a line
//!     load_node          a copy whose site is that line
//!       geom.cuh:5
//!   mesh.cu:18
//! ```
//!
//! This is the only place where instructions are added up along their frames. A [listing](crate::listing) merges all
//! copies of a function, the [inline tree](crate::inlining) hangs called functions under their calls, and the
//! [report](crate::report) shows the tree as it is.

mod build;
mod events;
mod jumps;
mod waits;

use std::sync::Arc;

pub use events::{LineEvents, Reach};
use index_vec::IndexVec;
pub use jumps::BorrowedPeak;
pub use waits::{Awaited, WaitEnd, WaitNote, wait_notes};

use crate::Fold;
use crate::model::{Figures, FrameId, Frames, InlineFrame, Location, Name, SassFunction, SourceFile};

index_vec::define_index_type! {
    /// Identifies a [`FunctionCopy`] within its tree.
    pub struct CopyId = u32;
}

index_vec::define_index_type! {
    /// Identifies a [`CopyLine`] within its tree.
    pub struct LineId = u32;
}

/// See the [module](self).
pub struct FrameTree<'a> {
    pub function: &'a SassFunction,
    /// The frames that it was built from.
    pub frames: &'a Frames,
    /// A copy comes after the copy that it is inlined into.
    pub copies: IndexVec<CopyId, FunctionCopy>,
    /// A line comes after the line that its copy is inlined at.
    pub lines: IndexVec<LineId, CopyLine>,
    /// For each routine, its instructions that have no line. A compiler helper has no others.
    pub unplaced: Vec<Tally>,
    line_of_instruction: Vec<Option<LineId>>,
    /// What the callee of the call at the peak adds to the peak.
    callee_at_peak: u16,
}

/// One function as inlined at one line. Overloads and instances of a template are different copies.
pub struct FunctionCopy {
    pub name: Arc<Name>,
    pub file: Arc<SourceFile>,
    /// The line that it is inlined at.
    pub site: Option<LineId>,
    /// The routine whose code it is part of.
    pub routine: usize,
    pub is_library: bool,
    /// In the order of their first instructions.
    pub lines: Vec<LineId>,
}

/// A source line that has instructions, in one copy of its function.
pub struct CopyLine {
    pub copy: CopyId,
    pub at: Location,
    /// One of the frames that it stands for.
    pub frame: FrameId,
    pub tally: Tally,
}

/// Some instructions, and what they add up to.
#[derive(Clone, Default)]
pub struct Tally {
    /// The instructions that stand right here, in order.
    pub instructions: Vec<usize>,
    /// Of those instructions alone.
    pub own: Figures,
    /// With all that is inlined here, and with the samples and the registers at the peak of what is called here.
    pub total: Figures,
    /// The first instruction with the highest live count, inlined code included.
    pub busiest: Option<usize>,
}

impl<'a> FrameTree<'a> {
    /// A function that was read with [`Fold::Nothing`] has no folded frames, whatever `fold` says.
    pub fn of(function: &'a SassFunction, fold: Fold) -> Self {
        build::tree(function, fold)
    }

    /// The innermost line of an instruction. `None` for padding too.
    pub fn line_of(&self, instruction: usize) -> Option<LineId> {
        self.line_of_instruction.get(instruction).copied().flatten()
    }

    pub fn copy_of(&self, line: LineId) -> &FunctionCopy {
        &self.copies[self.lines[line].copy]
    }

    pub fn frame_of(&self, line: LineId) -> &'a InlineFrame {
        self.frames.get(self.lines[line].frame)
    }

    /// A line and those that it is inlined at, innermost first.
    pub fn chain(&self, line: Option<LineId>) -> impl Iterator<Item = LineId> {
        std::iter::successors(line, |&line| self.copy_of(line).site)
    }

    /// The lines around an instruction, innermost first.
    pub fn stack(&self, instruction: usize) -> impl Iterator<Item = LineId> {
        self.chain(self.line_of(instruction))
    }

    /// Whether a copy is the library code around the user's own, as a framework's kernel is.
    pub fn is_launcher(&self, copy: &FunctionCopy) -> bool {
        copy.is_library && self.frames.is_folded
    }

    /// What the callee of one of the function's calls adds to the function's peak.
    pub fn callee_at_peak(&self, call: usize) -> u16 {
        let peak_index = self.function.liveness.as_ref().ok().map(|liveness| liveness.peak_index);
        if peak_index == Some(self.function.calls[call].index) { self.callee_at_peak } else { 0 }
    }
}
