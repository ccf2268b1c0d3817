//! What to analyse, and how deeply.

use std::path::PathBuf;

use regex::Regex;

use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::model::Arch;
use crate::source::Libraries;

#[derive(Clone)]
pub struct Options {
    /// Matched against symbols and readable names.
    pub kernels: Option<Regex>,
    /// Empty for all.
    pub archs: Vec<Arch>,
    pub source_roots: Vec<PathBuf>,
    pub remaps: Vec<(PathBuf, PathBuf)>,
    pub libraries: Libraries,
    /// Keeps library frames, which otherwise fold onto the user's nearest line.
    pub unfold: bool,
    pub block_size: Option<u32>,
    /// The rise above the held registers from which a call is a spike.
    pub spike: u16,
    /// One launch of an Nsight Compute report.
    pub launch: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            kernels: None,
            archs: Vec::new(),
            source_roots: Vec::new(),
            remaps: Vec::new(),
            libraries: Libraries::default(),
            unfold: false,
            block_size: None,
            spike: ALLOCATION_STEP,
            launch: None,
        }
    }
}

impl Options {
    pub(crate) fn wants_arch(&self, arch: Arch) -> bool {
        self.archs.is_empty() || self.archs.iter().any(|wanted| wanted.covers(arch))
    }
}

/// The parts of a [`Function`](crate::model::Function) that cost time and that not every command needs.
#[derive(Clone, Copy)]
pub struct Detail {
    pub frames: bool,
    /// Neither folded nor repaired.
    pub frames_as_recorded: bool,
    pub nvdisasm_counts: bool,
}

impl Detail {
    pub const FIGURES: Self = Self { frames: false, frames_as_recorded: false, nvdisasm_counts: false };
    pub const FRAMES: Self = Self { frames: true, ..Self::FIGURES };
    pub const ALL: Self = Self { nvdisasm_counts: true, ..Self::FRAMES };
    pub const RAW: Self = Self { frames_as_recorded: true, ..Self::ALL };
}
