//! How functions are analysed.

use std::path::PathBuf;

use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::source::Libraries;

/// The settings of a [`Session`](super::Session).
#[derive(Clone)]
pub struct Options {
    /// Folders to look for sources in.
    pub source_roots: Vec<PathBuf>,
    /// Sources that were compiled under the first path are now under the second.
    pub remaps: Vec<(PathBuf, PathBuf)>,
    pub libraries: Libraries,
    pub fold: Fold,
    /// Threads in a block, for occupancy.
    pub block_size: Option<u32>,
    /// Dynamic shared memory of a block, for occupancy.
    pub dynamic_shared_bytes: Option<u32>,
    /// The rise above the held registers from which a call is a spike.
    pub spike: u16,
    /// Reads only this launch of an Nsight Compute report.
    pub launch: Option<usize>,
}

/// Which frames a function shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fold {
    /// Library code counts on the user's nearest line.
    #[default]
    Libraries,
    Nothing,
    /// Also leaves each call on the line that the line table gives, even where the source shows that to be wrong.
    AsRecorded,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            source_roots: Vec::new(),
            remaps: Vec::new(),
            libraries: Libraries::default(),
            fold: Fold::default(),
            block_size: None,
            dynamic_shared_bytes: None,
            spike: ALLOCATION_STEP,
            launch: None,
        }
    }
}
