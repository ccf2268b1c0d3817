//! Finds the array that an address or an offset leads into.

use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use super::opcodes;
use crate::model::DefId;

/// How many values on the way to a load or store are looked at.
const MOST_STEPS: usize = 24;

/// The accesses that a value's arithmetic ends in.
pub(super) struct Destination {
    /// The array that it points into or, for an offset that several share, the one that needs it longest.
    pub array: Option<String>,
}

impl Evidence<'_> {
    /// `None` unless the value goes, through integer arithmetic alone, into an address and into no data.
    pub fn destination(&self, value: DefId) -> Option<Destination> {
        let (mut steps, mut seen) = (vec![value], FxHashSet::default());
        let mut accesses = Vec::new();
        let mut next = 0;
        while next < steps.len().min(MOST_STEPS) && accesses.len() < MOST_STEPS {
            for read in self.def_use.nearby_uses(steps[next]) {
                let instruction = self.instruction(read.index);
                if opcodes::is_address(instruction, &read) {
                    // An asynchronous copy has two addresses. The pair is the one in global memory.
                    accesses.push((read.index, instruction.mnemonic() != "LDGSTS" || read.source != Some(0)));
                } else if opcodes::is_integer(instruction) {
                    steps.extend(
                        self.chains().results(read.index).iter().filter(|&&result| seen.insert(result)),
                    );
                } else if next == 0 && instruction.mnemonic() != "ISETP" && read.source.is_some() {
                    return None;
                }
            }
            next += 1;
        }
        if accesses.is_empty() {
            return None;
        }
        let own = self.pointers.base(value).and_then(|base| self.pointer_parameter(base));
        accesses.sort_unstable();
        let mut names = Vec::new();
        for (index, can_be_named) in accesses {
            if can_be_named {
                names.extend(self.array(index).map(|array| array.name));
            }
        }
        // A 64-bit count among the parameters looks like a pointer, but nothing is accessed through it.
        Some(Destination { array: own.filter(|own| names.contains(own)).or_else(|| names.pop()) })
    }
}
