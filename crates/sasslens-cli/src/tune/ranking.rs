//! Ranks a recording's kernels by their GPU time, and picks the launch of each to replay.

use std::cmp::Reverse;
use std::collections::HashMap;

use sasslens::model::{KernelKey, KernelRecording, LaunchShape, Recording, SassFunction};
use sasslens::variants::TunedLaunch;
use sasslens_capture::replay::{Target, cubin_hash};

use super::TuneOptions;

/// A kernel with less of the GPU time is tuned only if it is picked.
const LEAST_SHARE: f64 = 0.01;
/// Triton's autotuner runs each configuration for 125 ms. A namesake that ran for longer was really in use.
const AUTOTUNER_TRIAL_NS: u64 = 250_000_000;

pub struct Ranked<'a> {
    pub function: &'a SassFunction,
    pub target: Target,
    /// The shape of most of its launches.
    pub shape: Option<LaunchShape>,
    pub is_only_in_graphs: bool,
    /// What the recording tells.
    pub launch: TunedLaunch,
}

pub struct Ranking<'a> {
    /// The costliest first.
    pub kernels: Vec<Ranked<'a>>,
    /// How many of the functions were launched, including those too cheap to rank.
    pub launched: usize,
    pub gpu_time_ns: u64,
}

fn time_of(kernel: &KernelRecording) -> u64 {
    kernel.durations.total().unwrap_or(0)
}

impl<'a> Ranking<'a> {
    pub fn new(functions: &'a [SassFunction], recordings: &[&Recording], options: &TuneOptions) -> Self {
        let mut totals = HashMap::<&KernelKey, u64>::new();
        let mut namesakes = HashMap::<&str, Vec<(&KernelKey, &KernelRecording)>>::new();
        for (key, kernel) in recordings.iter().flat_map(|recording| &recording.kernels) {
            if kernel.launches > 0 {
                *totals.entry(key).or_default() += time_of(kernel);
                namesakes.entry(&key.symbol).or_default().push((key, kernel));
            }
        }
        let gpu_time_ns = totals.values().sum();
        let device = recordings
            .iter()
            .flat_map(|recording| &recording.devices)
            .map(|device| device.name.clone())
            .next();

        let mut ranking = Self { kernels: Vec::new(), launched: 0, gpu_time_ns };
        for function in functions {
            let key = KernelKey { cubin: function.module.id, symbol: function.name.symbol.clone() };
            let Some((total, namesakes)) = totals.get(&key).zip(namesakes.get(&*key.symbol)) else {
                continue;
            };
            // Of several processes, the one that spends the most time on it stands for all.
            let own = namesakes.iter().filter(|(other, _)| **other == key).map(|(_, kernel)| *kernel);
            let Some(kernel) = own.max_by_key(|kernel| time_of(kernel)) else { continue };
            ranking.launched += 1;

            let last = namesakes.iter().max_by_key(|(_, kernel)| (kernel.last_start_ns, kernel.launches));
            let is_discarded =
                last.is_some_and(|(last, _)| **last != key) && time_of(kernel) < AUTOTUNER_TRIAL_NS;
            let share = *total as f64 / gpu_time_ns.max(1) as f64;
            let is_given =
                options.given.is_empty() || options.given.iter().any(|given| given.stands_for(function));
            if is_discarded || !is_given || (share < LEAST_SHARE && !options.is_picked) {
                continue;
            }
            let mut target = target(function, kernel, options.launch_skip);
            if namesakes.iter().any(|(other, _)| **other != key) {
                target.cubin_hash = Some(cubin_hash(&function.module.bytes));
            }
            ranking.kernels.push(Ranked {
                function,
                target,
                shape: kernel.usual_shape(),
                is_only_in_graphs: kernel.launches_in_graphs >= kernel.launches,
                launch: TunedLaunch {
                    device: device.clone(),
                    recorded_ns: kernel.durations.mean(),
                    gpu_time_share: Some(share),
                    ..TunedLaunch::default()
                },
            });
        }
        ranking.kernels.sort_by_key(|ranked| Reverse(ranked.launch.gpu_time_share.map(f64::to_bits)));
        ranking
    }
}

/// The middle launch, which is warm and has typical data. Of several grids, the one that does the most work.
fn target(function: &SassFunction, kernel: &KernelRecording, launch_skip: Option<u64>) -> Target {
    let mut launches = kernel.launches.saturating_sub(kernel.launches_in_graphs);
    let mut grid = Vec::new();
    let blocks = |shape: &LaunchShape| {
        shape.grid.iter().flatten().fold(1u64, |all, &side| all.saturating_mul(side.into()))
    };
    let busiest =
        kernel.shapes.iter().max_by_key(|&(shape, &launches)| blocks(shape).saturating_mul(launches));
    // A grid that was seen only once may depend on data, and never come again.
    if let Some((shape, &count)) = busiest
        && let Some(sides) = shape.grid
        && launch_skip.is_none()
        && kernel.launches_in_graphs == 0
        && (2..launches).contains(&count)
    {
        (grid, launches) = (sides.to_vec(), count);
    }
    Target {
        symbol: function.name.symbol.clone(),
        cubin_hash: None,
        grid,
        launch_skip: launch_skip.unwrap_or(launches / 2),
        longest_ns: kernel.durations.max().unwrap_or(0),
    }
}
