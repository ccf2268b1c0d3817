//! What a caller must know about a callee.

use super::conditions::{ALL_CONDITIONS, PredicateConditions};
use crate::analysis::abi;
use crate::model::RegisterSet;

/// A set of live registers inside a routine, as it depends on what the caller needs after the return.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Live {
    /// Needed whatever the caller needs.
    pub own: RegisterSet,
    /// Needed if the caller needs them. Disjoint from `own`.
    pub live_through: RegisterSet,
}

impl Live {
    pub fn given(self, after_return: RegisterSet) -> RegisterSet {
        self.own | self.live_through & after_return
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct RoutineSummary {
    /// `own` is the arguments with the return address.
    pub entry: Live,
    /// The registers that may come back changed.
    pub clobbers: RegisterSet,
    /// Every register that it or its callees name.
    pub touches: RegisterSet,
    pub peaks: Peaks,
    /// Whether it rests on the calling convention somewhere, for want of a body.
    pub estimated: bool,
    pub(super) changed_conditions: PredicateConditions,
}

impl RoutineSummary {
    /// A function with no body to read.
    pub fn by_convention(arguments: RegisterSet) -> Self {
        let own = arguments | abi::return_address() | RegisterSet::STACK_POINTER;
        // The compiler knows that the driver's functions stay within the scratch registers, and holds values in
        // any other. Where it does not know, it reads no caller-saved one afterwards.
        let touches = own | abi::scratch();
        let live_through = RegisterSet::ALL - touches;
        let mut peaks = Peaks::default();
        peaks.add(touches.len(), live_through);
        let clobbers = touches - RegisterSet::STACK_POINTER;
        Self {
            entry: Live { own, live_through },
            clobbers,
            touches,
            peaks,
            estimated: true,
            changed_conditions: ALL_CONDITIONS,
        }
    }

    /// Makes this a summary of either callee.
    pub fn merge(&mut self, other: &Self) {
        self.entry.own |= other.entry.own;
        self.entry.live_through = (self.entry.live_through | other.entry.live_through) - self.entry.own;
        self.clobbers |= other.clobbers;
        self.touches |= other.touches;
        self.estimated |= other.estimated;
        self.changed_conditions |= other.changed_conditions;
        other.peaks.0.iter().for_each(|peak| self.peaks.add(peak.own, peak.live_through));
    }
}

/// The points of a routine, callees included, that have the most live registers for some caller.
#[derive(Clone, Default, PartialEq)]
pub struct Peaks(Vec<Peak>);

#[derive(Clone, Copy, PartialEq)]
struct Peak {
    own: u16,
    live_through: RegisterSet,
}

impl Peak {
    /// Whether it is at least as high as `other`, whatever the caller needs.
    fn covers(self, other: Self) -> bool {
        self.own >= other.own && self.own - other.own >= (other.live_through - self.live_through).len()
    }
}

impl Peaks {
    pub fn add(&mut self, own: u16, live_through: RegisterSet) {
        let peak = Peak { own, live_through };
        if !self.0.iter().rev().any(|known| known.covers(peak)) {
            self.0.retain(|&known| !peak.covers(known));
            self.0.push(peak);
        }
    }

    /// Adds the points of a callee, after whose return `after` is live.
    pub fn add_call(&mut self, callee: &Self, after: Live) {
        for peak in &callee.0 {
            self.add(
                peak.own + (peak.live_through & after.own).len(),
                peak.live_through & after.live_through,
            );
        }
    }

    /// The most registers live at once, when the caller needs `after_return`.
    pub fn highest(&self, after_return: RegisterSet) -> u16 {
        self.0.iter().map(|peak| peak.own + (peak.live_through & after_return).len()).max().unwrap_or(0)
    }
}
