//! The limits that the programmer sets on a kernel's registers, and how they changed.

use strum::{Display, EnumString};

/// The cap of a kernel that has none.
const NO_CAP: u16 = 255;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Limits {
    /// The most registers that ptxas was allowed to give a thread.
    pub cap: Option<u16>,
    /// `None` if there is no cap, or nothing tells.
    pub cap_source: Option<CapSource>,
    /// The first number of the launch bounds.
    pub max_threads: Option<u32>,
    /// Their second number, or 0 if they have none. Only the PTX tells, so `None` is unknown.
    pub min_blocks: Option<u32>,
    /// Each limit that `setmaxnreg` sets, from the lowest. `None` is unknown.
    pub setmaxnreg: Option<Vec<u16>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CapSource {
    LaunchBounds,
    Maxnreg,
    Maxrregcount,
}

/// A limit that differs between two builds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LimitChange {
    Cap {
        old: Limits,
        new: Limits,
    },
    /// Launch bounds that leave the cap alone still tell ptxas what occupancy to aim for.
    Bounds {
        old: Limits,
        new: Limits,
    },
    /// `old` is `None` if the baseline only shows that there was a `setmaxnreg`.
    Setmaxnreg {
        old: Option<Vec<u16>>,
        new: Vec<u16>,
    },
}

impl Limits {
    pub fn cap_or_most(&self) -> u16 {
        self.cap.unwrap_or(NO_CAP)
    }

    /// Such as `__launch_bounds__(256, 8)`.
    pub fn bounds(&self) -> String {
        match (self.max_threads, self.min_blocks) {
            (None, _) => "no launch bounds".into(),
            (Some(threads), None) => format!("__launch_bounds__({threads}, …)"),
            (Some(threads), Some(0)) => format!("__launch_bounds__({threads})"),
            (Some(threads), Some(blocks)) => format!("__launch_bounds__({threads}, {blocks})"),
        }
    }

    /// What sets the cap, as the programmer wrote it.
    pub fn cap_setting(&self) -> Option<String> {
        let cap = self.cap?;
        Some(match self.cap_source? {
            CapSource::LaunchBounds => self.bounds(),
            CapSource::Maxnreg => format!("__maxnreg__({cap})"),
            CapSource::Maxrregcount => format!("-maxrregcount={cap}"),
        })
    }

    /// Such as `32 registers, from -maxrregcount=32`.
    fn describe_cap(&self) -> String {
        match (self.cap, self.cap_setting()) {
            (None, _) => "none".into(),
            (Some(cap), None) => format!("{cap} registers"),
            (Some(cap), Some(setting)) => format!("{cap} registers, from {setting}"),
        }
    }
}

impl LimitChange {
    /// The change back.
    pub fn reversed(&self) -> Self {
        match self.clone() {
            Self::Cap { old, new } => Self::Cap { old: new, new: old },
            Self::Bounds { old, new } => Self::Bounds { old: new, new: old },
            Self::Setmaxnreg { old, new } => {
                Self::Setmaxnreg { old: Some(new), new: old.unwrap_or_default() }
            }
        }
    }

    /// Both values, in words.
    pub fn describe(&self) -> String {
        match self {
            Self::Cap { old, new } => {
                format!("the cap is {}; it was {}", new.describe_cap(), old.describe_cap())
            }
            Self::Bounds { old, new } => format!("it has {}; it had {}", new.bounds(), old.bounds()),
            Self::Setmaxnreg { old, new } => {
                let now = if new.is_empty() { "is gone".into() } else { format!("sets {}", listed(new)) };
                match old.as_deref() {
                    None => format!("setmaxnreg {now}"),
                    Some([]) => format!("setmaxnreg {now}; there was none"),
                    Some(old) => format!("setmaxnreg {now}; it set {}", listed(old)),
                }
            }
        }
    }
}

/// Such as `24 and 240`.
pub fn listed(limits: &[u16]) -> String {
    limits.iter().map(u16::to_string).collect::<Vec<_>>().join(" and ")
}
