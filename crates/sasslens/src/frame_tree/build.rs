//! Builds a frame tree, in one pass over the instructions and one over the lines.

use std::cmp::Reverse;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::{CopyId, CopyLine, FrameTree, FunctionCopy, LineId, Tally};
use crate::Fold;
use crate::analysis::def_use::{Access, DefUse};
use crate::model::{FrameId, Frames, Name, SassFunction};

pub(super) fn tree(function: &SassFunction, fold: Fold) -> FrameTree<'_> {
    let frames: &Frames = match fold {
        Fold::Libraries => &function.frames,
        Fold::Nothing | Fold::AsRecorded => &function.unfolded_frames,
    };
    let mut builder = TreeBuilder {
        tree: FrameTree {
            function,
            frames,
            copies: IndexVec::new(),
            lines: IndexVec::new(),
            unplaced: vec![Tally::default(); function.routines.len().max(1)],
            line_of_instruction: vec![None; function.instructions.len()],
            callee_at_peak: 0,
        },
        copy_ids: FxHashMap::default(),
        line_ids: FxHashMap::default(),
        line_of_frame: FxHashMap::default(),
    };
    builder.add_instructions();
    builder.add_registers_at_peak();
    builder.add_up();
    let tree = builder.tree;
    log::trace!("{}: {} copies with {} lines", function.label, tree.copies.len(), tree.lines.len());
    tree
}

struct TreeBuilder<'a> {
    tree: FrameTree<'a>,
    /// By routine, site, name and file.
    copy_ids: FxHashMap<(usize, Option<LineId>, &'a Name, &'a str), CopyId>,
    line_ids: FxHashMap<(CopyId, u32), LineId>,
    /// By routine, since folding can give the code of two routines one frame.
    line_of_frame: FxHashMap<(usize, FrameId), LineId>,
}

impl TreeBuilder<'_> {
    fn add_instructions(&mut self) {
        let function = self.tree.function;
        for (routine, code) in function.routines.iter().enumerate() {
            for index in code.instructions.clone().filter(|&index| function.is_code(index)) {
                let line = self.tree.frames.innermost_at(index).map(|frame| self.line(routine, frame));
                self.tree.line_of_instruction[index] = line;
                let tally = self.tally_of(index);
                tally.instructions.push(index);
                tally.own.add_instruction(function, index);
                tally.busiest = busier(function, tally.busiest, Some(index));
            }
        }
    }

    /// Each register that is live at the peak is counted twice: where it is filled, and where it is held.
    fn add_registers_at_peak(&mut self) {
        let function = self.tree.function;
        let (Ok(liveness), Some(def_use)) = (&function.liveness, DefUse::new(function, 0)) else { return };
        let index = liveness.peak_index;
        if index >= function.instructions.len() {
            return;
        }
        let counted = def_use.counted_at(index);
        for register in counted.iter() {
            let access = Access { index, register };
            let def = def_use.def(access).map_or(0, |def| def.index);
            self.tally_of(def).own.at_peak += 1;
            self.holder(def_use.owner(access), def).own.holds += 1;
        }
        let rest = liveness.peak.saturating_sub(counted.len());
        if function.call_at(index).is_some() {
            self.tree.callee_at_peak = rest;
        } else {
            let own = &mut self.tally_of(index).own;
            own.at_peak += rest;
            own.holds += rest;
        }
    }

    /// `owner` is one of the function's usual frames, so in a tree of other frames the def stands in for it.
    fn holder(&mut self, owner: Option<FrameId>, def: usize) -> &mut Tally {
        let usual: &Frames = &self.tree.function.frames;
        let owner = owner.filter(|_| std::ptr::eq(self.tree.frames, usual));
        match owner.and_then(|owner| self.line_of_frame.get(&(0, owner))) {
            Some(&line) => &mut self.tree.lines[line].tally,
            None => self.tally_of(def),
        }
    }

    fn add_up(&mut self) {
        let function = self.tree.function;
        for (position, call) in function.calls.iter().enumerate() {
            let in_callee = self.tree.callee_at_peak(position);
            let total = &mut self.tally_of(call.index).total;
            total.at_peak += in_callee;
            total.holds += in_callee;
            if let Some(samples) = &function.samples {
                total.stalls.merge(&samples.in_callees[position]);
            }
        }
        if let Some(samples) = &function.samples {
            self.tree.unplaced[0].own.stalls.merge(&samples.unplaced);
        }
        for tally in &mut self.tree.unplaced {
            tally.total.merge(&tally.own);
        }
        // Backwards, so that each line is complete before it is added to its site.
        for line in self.tree.lines.indices().rev() {
            let tally = &mut self.tree.lines[line].tally;
            tally.total.merge(&tally.own);
            let (total, busiest) = (tally.total.clone(), tally.busiest);
            if let Some(site) = self.tree.copy_of(line).site {
                let outer = &mut self.tree.lines[site].tally;
                outer.total.merge(&total);
                outer.busiest = busier(function, outer.busiest, busiest);
            }
        }
    }

    fn tally_of(&mut self, instruction: usize) -> &mut Tally {
        match self.tree.line_of(instruction) {
            Some(line) => &mut self.tree.lines[line].tally,
            None => &mut self.tree.unplaced[self.tree.function.routine_of(instruction)],
        }
    }

    /// The line of a frame, which is added together with its copy and the lines around it if it is new.
    fn line(&mut self, routine: usize, id: FrameId) -> LineId {
        if let Some(&line) = self.line_of_frame.get(&(routine, id)) {
            return line;
        }
        let frame = self.tree.frames.get(id);
        let site = frame.caller.map(|caller| self.line(routine, caller));
        let FrameTree { copies, lines, .. } = &mut self.tree;
        let copy = *self
            .copy_ids
            .entry((routine, site, &frame.function, &frame.at.file.path))
            .or_insert_with(|| {
                let (name, file) = (frame.function.clone(), frame.at.file.clone());
                copies.push(FunctionCopy {
                    name,
                    file,
                    site,
                    routine,
                    is_library: frame.is_library,
                    lines: Vec::new(),
                })
            });
        let line = *self.line_ids.entry((copy, frame.at.line)).or_insert_with(|| {
            copies[copy].lines.push(lines.next_idx());
            lines.push(CopyLine { copy, at: frame.at.clone(), frame: id, tally: Tally::default() })
        });
        self.line_of_frame.insert((routine, id), line);
        line
    }
}

/// The instruction with more live registers, or of equals the first.
fn busier(function: &SassFunction, one: Option<usize>, other: Option<usize>) -> Option<usize> {
    one.into_iter().chain(other).max_by_key(|&index| (function.count_at(index), Reverse(index)))
}
