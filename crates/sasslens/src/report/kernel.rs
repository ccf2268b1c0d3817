//! All the answers about one function.

use super::{LiveValues, SourceTree};
use crate::Fold;
use crate::analysis::occupancy::{Chip, Demand};
use crate::calls::{Explained, Grouping, explain_calls};
use crate::disassembly::Disassembly;
use crate::explain::{Share, allocation};
use crate::model::{OccupancyStep, SassFunction};

/// What the page has room for.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub has_sources: bool,

    /// Of all the functions whose code it shows.
    pub page_instructions: usize,
}

/// All that a page shows about one function, beyond its row.
pub struct KernelDetails<'a> {
    pub function: &'a SassFunction,
    pub has_sources: bool,
    pub folded: SourceTree<'a>,
    /// `None` if no library code is folded away.
    pub unfolded: Option<SourceTree<'a>>,
    pub values: LiveValues,
    pub calls: Vec<Explained>,
    /// What `what-if` or `tune` found.
    pub results: Option<&'a crate::variants::KernelResults>,

    /// Where the registers go at the peak.
    pub allocation: Vec<Share>,
    /// The register counts that would let more blocks fit, from the highest down.
    pub steps: Vec<OccupancyStep>,
    /// `None` if nvdisasm was not run, or could not read the function.
    pub disassembly: Option<Disassembly>,
}

impl<'a> KernelDetails<'a> {
    /// Without the padding at the end.
    pub fn instruction_count(&self) -> usize {
        (0..self.function.instructions.len())
            .rfind(|&index| self.function.is_code(index))
            .map_or(0, |last| last + 1)
    }

    pub(super) fn new(
        function: &'a SassFunction,
        session: &'a crate::Session,
        room: Room,
        mut disassembly: Option<Disassembly>,
    ) -> Self {
        let sources = session.sources();
        let mut calls = explain_calls(function, sources, Grouping::Alike);
        let mut values = LiveValues::new(function, sources, room);
        if !room.has_sources {
            values.forget_names();
            for held in calls.iter_mut().flat_map(|call| &mut call.held) {
                held.identity.forget_name();
            }
            if let Some(text) = &mut disassembly {
                text.hide_symbols();
            }
        }
        let peak_index = function.liveness.as_ref().map(|liveness| liveness.peak_index);
        let tree = |fold| SourceTree::new(function, fold, room.has_sources.then_some(sources));
        Self {
            has_sources: room.has_sources,
            function,
            folded: tree(Fold::Libraries),
            unfolded: has_folded_code(function).then(|| tree(Fold::Nothing)),
            values,
            calls,
            results: session.results_of(function),
            allocation: peak_index.map_or(Vec::new(), |index| allocation(function, index)),
            steps: steps(function).unwrap_or_default(),
            disassembly,
        }
    }
}

fn has_folded_code(function: &SassFunction) -> bool {
    function.frames.is_folded && function.unfolded_frames.all.iter().any(|frame| frame.is_library)
}

fn steps(function: &SassFunction) -> Option<Vec<OccupancyStep>> {
    let occupancy = function.occupancy?;
    let demand = Demand {
        threads: occupancy.block_threads,
        registers: function.resources.registers?,
        shared_bytes: occupancy.shared_bytes,
        barriers: function.resources.barriers,
    };
    Some(Chip::for_kernel(occupancy.chip, &function.resources)?.steps(demand).collect())
}
