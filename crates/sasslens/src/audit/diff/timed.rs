//! Compares the times and stalls of two recordings, and says when they were not made alike.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::Side;
use crate::audit::kernel::Kernel;
use crate::audit::pairing::KernelName;
use crate::model::{ClockControl, Device, Recorder, Recording, StallReason, Stalls};
use crate::summary::Timing;

/// Clocks that are closer than this share count as the same.
const CLOCK_SLACK: f64 = 0.02;

/// One kernel in two recordings.
#[derive(Serialize, JsonSchema)]
pub struct Timed {
    /// Which kernel.
    #[serde(flatten)]
    pub kernel: KernelName,
    /// Its launches in the old recording.
    pub old: Option<Timing>,
    /// Its launches in the new one.
    pub new: Option<Timing>,
    /// The new median over the old one.
    pub ratio: Option<f64>,
    /// Whether the medians differ by no more than the two deviations together. Null with single launches.
    pub within_noise: Option<bool>,
    /// Null unless both sides have samples. The largest change is first.
    pub stalls: Option<Vec<StallShare>>,
}

/// Percent of a kernel's samples.
#[derive(Serialize, JsonSchema)]
pub struct StallShare {
    /// Such as `long_scoreboard`.
    pub reason: String,
    /// In the old recording.
    pub old: f64,
    /// In the new one.
    pub new: f64,
}

pub fn compare(paired: &[(&Kernel, &Kernel)]) -> Vec<Timed> {
    let compare = |(before, after): &(&Kernel, &Kernel)| {
        let (old, new) = (before.measured()?, after.measured()?);
        let times = old.time.zip(new.time);
        let noise = |(old, new): (Timing, Timing)| {
            (old.count > 1 && new.count > 1)
                .then(|| old.median_ns.abs_diff(new.median_ns) as f64 <= old.deviation_ns + new.deviation_ns)
        };
        Some(Timed {
            kernel: KernelName::of(after),
            old: old.time,
            new: new.time,
            ratio: times.map(|(old, new)| new.median_ns as f64 / old.median_ns.max(1) as f64),
            within_noise: times.and_then(noise),
            stalls: old.stalls.as_ref().zip(new.stalls.as_ref()).and_then(|(old, new)| shares(old, new)),
        })
    };
    let mut all: Vec<Timed> = paired.iter().filter_map(compare).collect();
    let gained =
        |(old, new): (Timing, Timing)| old.median_ns.abs_diff(new.median_ns).saturating_mul(new.count);
    all.sort_by_key(|timed| std::cmp::Reverse(timed.old.zip(timed.new).map(gained)));
    all
}

fn shares(old: &Stalls, new: &Stalls) -> Option<Vec<StallShare>> {
    if old.is_empty() || new.is_empty() {
        return None;
    }
    let reasons: BTreeSet<&StallReason> = old.iter().chain(new.iter()).map(|(reason, _)| reason).collect();
    let share = |stalls: &Stalls, reason| 100.0 * stalls.of(reason) as f64 / stalls.total() as f64;
    let both = |reason| StallShare {
        old: share(old, reason),
        new: share(new, reason),
        reason: reason.name().into(),
    };
    let mut shares: Vec<StallShare> = reasons.into_iter().map(both).collect();
    shares.sort_by(|a, b| (b.new - b.old).abs().total_cmp(&(a.new - a.old).abs()));
    Some(shares)
}

pub fn warnings(old: &Side, new: &Side, paired: &[(&Kernel, &Kernel)]) -> Vec<String> {
    let [before, after] = [old, new].map(|side| -> Vec<&Recording> {
        side.session.iter().flat_map(|session| session.recordings()).map(|each| &each.recording).collect()
    });
    match (before.is_empty(), after.is_empty()) {
        (true, true) => return Vec::new(),
        (false, false) => {}
        (is_old, _) => {
            return vec![format!(
                "{} is no recording, so times are not compared",
                if is_old { old } else { new }.name
            )];
        }
    }
    let mut warnings = conditions(&before, &after);
    let shape = |kernel: &Kernel| kernel.measured()?.shape;
    let reshaped =
        paired.iter().filter(|(old, new)| shape(old).zip(shape(new)).is_some_and(|(old, new)| old != new));
    if let count @ 1.. = reshaped.count() {
        warnings.push(format!("the grid, block or shared memory differs for {count} of the kernels"));
    }
    warnings
}

fn conditions(old: &[&Recording], new: &[&Recording]) -> Vec<String> {
    let differs = |what: &str, describe: &dyn Fn(&Recording) -> Vec<String>| {
        let [old, new] = [old, new].map(|side| {
            let words: BTreeSet<String> = side.iter().flat_map(|recording| describe(recording)).collect();
            Vec::from_iter(words).join(", ")
        });
        (old != new && !old.is_empty() && !new.is_empty()).then(|| format!("{what}: {old}, then {new}"))
    };
    let control = |device: &Device| match device.clock_control {
        ClockControl::Unknown => None,
        ClockControl::Untouched => Some("left alone".to_owned()),
        ClockControl::Locked => Some("locked".to_owned()),
    };
    let recorder = |recording: &Recording| match recording.recorder {
        Recorder::Sasslens => vec!["sasslens in an ordinary run".into()],
        Recorder::NsightCompute => vec!["Nsight Compute in a replay".into()],
    };
    let warnings = [
        differs("the devices differ", &|each| {
            each.devices.iter().map(|device| device.name.clone()).collect()
        }),
        clocks(old, new),
        differs("the clocks were set differently", &|each| each.devices.iter().filter_map(control).collect()),
        differs("different tools measured the times", &recorder),
    ];
    warnings.into_iter().flatten().collect()
}

fn clocks(old: &[&Recording], new: &[&Recording]) -> Option<String> {
    let range = |side: &[&Recording]| {
        let clocks = side.iter().flat_map(|each| &each.devices).filter_map(|device| device.sm_clock_mhz);
        clocks.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    };
    let Some((old, new)) = range(old).zip(range(new)) else {
        return Some("a recording does not state its clock, so the clocks may differ".into());
    };
    let is_far = |a: u32, b: u32| f64::from(a.abs_diff(b)) > CLOCK_SLACK * f64::from(a.max(b));
    let show = |(low, high)| if low == high { format!("{low} MHz") } else { format!("{low} to {high} MHz") };
    (is_far(old.0, new.0) || is_far(old.1, new.1))
        .then(|| format!("the clocks differ: {}, then {}", show(old), show(new)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_devices_and_clocks_are_warned_of_and_jitter_is_not() {
        let on = |name: &str, clock| Recording {
            devices: vec![Device {
                name: name.into(),
                sm_clock_mhz: Some((clock, clock)),
                ..Device::default()
            }],
            ..Recording::default()
        };
        assert!(conditions(&[&on("H100", 1980)], &[&on("H100", 1965)]).is_empty());
        assert_eq!(
            conditions(&[&on("H100", 1980)], &[&on("A100", 1410)]),
            ["the devices differ: H100, then A100", "the clocks differ: 1980 MHz, then 1410 MHz"]
        );
    }
}
