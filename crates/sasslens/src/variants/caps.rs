//! Which register caps are worth trying.

use crate::analysis::occupancy::{ALLOCATION_STEP, Chip, Demand};
use crate::model::Arch;

const MOST_REGISTERS: u16 = 255;
/// Further occupancy steps down only spill more.
const STEPS_DOWN: usize = 3;

/// ptxas raises a lower cap to this.
pub(super) fn lowest(arch: Arch) -> u16 {
    if arch.number >= 70 { 24 } else { 16 }
}

/// The most registers with which a block of `threads` still launches.
pub(super) fn highest(arch: Arch, threads: u32) -> u16 {
    let Some(chip) = Chip::of(arch) else { return MOST_REGISTERS };
    let launches =
        |&registers: &u16| chip.fit(Demand { threads, registers, shared_bytes: 0, barriers: 0 }).0 > 0;
    (lowest(arch)..=MOST_REGISTERS).rfind(launches).unwrap_or(lowest(arch))
}

/// From high to low: the limit, the next step of less occupancy, and the next steps of more.
///
/// A cap above today's count changes the code too, since ptxas aims at an occupancy step by itself.
pub(super) fn usual(arch: Arch, today: Demand, limit: u16) -> Vec<u16> {
    let mut caps = vec![limit];
    if let Some(chip) = Chip::of(arch) {
        let steps = chip.steps(Demand { registers: limit, ..today }).map(|step| step.registers);
        let allocated = today.registers.next_multiple_of(ALLOCATION_STEP);
        let (above, below): (Vec<u16>, Vec<u16>) = steps.partition(|&step| step >= allocated);
        // The last of `above` is the top of today's own step.
        caps.extend(&above[above.len().saturating_sub(2)..]);
        caps.extend(below.into_iter().filter(|&step| step >= today.registers / 2).take(STEPS_DOWN));
    }
    caps.retain(|&cap| cap >= lowest(arch) && cap != today.registers);
    caps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn caps_follow_the_occupancy_steps_within_the_launch() {
        let arch = Arch::sm(90);
        assert_eq!(
            [128, 256, 384, 512, 1024].map(|threads| highest(arch, threads)),
            [255, 255, 168, 128, 64]
        );
        let demand = |threads, registers| Demand { threads, registers, shared_bytes: 0, barriers: 0 };
        assert_eq!(usual(arch, demand(128, 166), 255), [255, 168, 128, 96]);
        assert_eq!(usual(arch, demand(1024, 40), 64), [64, 32]);
    }
}
