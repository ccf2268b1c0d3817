//! Picks launches by their number, for `--launch-skip` and `--launch-count`.

use std::collections::HashMap;

use crate::driver::Function;
use sasslens_capture::settings::{KernelFilter, Settings};

pub(crate) struct LaunchRange {
    first: u64,
    end: u64,
    /// Launches so far; `None` for kernels that the filter rejects. The symbol guards against reused handles.
    launches: HashMap<(Function, String), Option<u64>>,
    /// Streams being captured into graphs. Waiting for the GPU meanwhile would break their capture.
    pub graph_captures: u32,
}

impl LaunchRange {
    /// `None` if every launch is wanted.
    pub fn of(settings: &Settings) -> Option<Self> {
        (settings.launch_skip > 0 || settings.launch_count.is_some()).then(|| Self {
            first: settings.launch_skip,
            end: settings.launch_skip.saturating_add(settings.launch_count.unwrap_or(u64::MAX)),
            launches: HashMap::new(),
            graph_captures: 0,
        })
    }

    /// Counts a launch, and tells whether it is wanted.
    pub fn picks(&mut self, function: Function, symbol: &str, filter: &KernelFilter) -> bool {
        if self.graph_captures > 0 {
            return false;
        }
        let launches = self.launches.entry((function, symbol.to_owned()));
        let Some(launches) = launches.or_insert_with(|| filter.matches(symbol).then_some(0)) else {
            return false;
        };
        *launches += 1;
        (self.first..self.end).contains(&(*launches - 1))
    }
}
