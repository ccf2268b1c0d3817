//! What a set of instructions adds up to.

use super::{LocalAccessKind, LocalAccesses, SassFunction, Stalls};

#[derive(Clone, Debug, Default)]
pub struct Figures {
    pub instructions: u32,
    /// `None` without instructions, or when they are not decoded.
    pub peak: Option<u16>,
    /// Registers that they fill and that are live at the kernel's peak.
    pub at_peak: u16,
    /// Registers live at the kernel's peak whose values belong here: to the innermost function that has both their
    /// def and all their uses. A function that returns what it loads fills registers, and its caller holds them.
    pub holds: u16,
    pub calls: u32,
    pub stalls: Stalls,
    is_sampled: bool,
    has_unknown_spills: bool,
    traffic: [LocalAccesses; LocalAccessKind::ALL.len()],
}

impl Figures {
    /// Adds an instruction, with only the samples taken at it.
    pub fn add_instruction(&mut self, function: &SassFunction, index: usize) {
        self.instructions += 1;
        self.is_sampled |= function.sampled().is_some();
        self.has_unknown_spills |= !function.knows_spills;
        self.peak = self.peak.max(function.count_at(index));
        self.calls += u32::from(function.call_at(index).is_some());
        function.local_access_at(index).inspect(|traffic| self.traffic[traffic.class as usize].add(traffic));
        function.samples.as_ref().inspect(|samples| self.stalls.merge(&samples.stalls[index]));
    }

    /// Registers take the maximum; everything else is a sum.
    pub fn merge(&mut self, other: &Self) {
        self.instructions += other.instructions;
        self.is_sampled |= other.is_sampled;
        self.has_unknown_spills |= other.has_unknown_spills;
        self.peak = self.peak.max(other.peak);
        self.at_peak = self.at_peak.saturating_add(other.at_peak);
        self.holds = self.holds.saturating_add(other.holds);
        self.calls += other.calls;
        self.stalls.merge(&other.stalls);
        self.traffic.iter_mut().zip(&other.traffic).for_each(|(own, theirs)| own.merge(theirs));
    }

    /// The classes of traffic that occur.
    pub fn traffic(&self) -> impl Iterator<Item = (LocalAccessKind, LocalAccesses)> {
        LocalAccessKind::ALL.into_iter().zip(self.traffic).filter(|(_, total)| total.instructions() > 0)
    }

    /// `None` without a recording that has samples.
    pub fn samples(&self) -> Option<u64> {
        (self.is_sampled || !self.stalls.is_empty()).then(|| self.stalls.total())
    }

    /// `None` where the compiler did not mark spills.
    pub fn known_spills(&self) -> Option<u32> {
        (!self.has_unknown_spills).then(|| self.spills())
    }

    /// Spill stores and loads, to local and to shared memory.
    pub fn spills(&self) -> u32 {
        self.traffic().filter(|(class, _)| class.is_spill()).map(|(_, total)| total.instructions()).sum()
    }
}
