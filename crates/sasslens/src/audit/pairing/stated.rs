//! Pairs that the user states, for kernels that no evidence connects.

use std::collections::BTreeMap;
use std::fmt;

use super::family::Family;
use super::{Archs, Pairs, Realm, instances, realm};
use crate::KernelPattern;
use crate::audit::kernel::Kernel;
use crate::audit::names;

/// Says that the kernels which `old` names in the old build are those which `new` names in the new one.
#[derive(Clone, Debug)]
pub struct StatedPair {
    old: KernelPattern,
    new: KernelPattern,
}

impl StatedPair {
    /// Each is a kernel's name, a part of it, or a regular expression.
    pub fn new(old: &str, new: &str) -> Self {
        Self { old: KernelPattern::new(old), new: KernelPattern::new(new) }
    }

    /// Returns whether it paired anything.
    pub(super) fn apply(&self, pairs: &mut Pairs, archs: Archs) -> bool {
        let mut families = BTreeMap::<Realm, Family>::new();
        for old in take_named(&self.old, &mut pairs.removed) {
            families.entry(realm(old, archs)).or_default().old.push(old);
        }
        for new in take_named(&self.new, &mut pairs.added) {
            families.entry(realm(new, archs)).or_default().new.push(new);
        }
        let pairs_before = pairs.paired.len();
        for mut family in families.into_values() {
            // A renamed template keeps the arguments of its instances.
            family.pair_unique(|kernel| Some(names::template_arguments(&kernel.key.name)));
            instances::pair(&mut family, true);
            pairs.take(family);
        }
        pairs.paired.len() > pairs_before
    }
}

/// As `OLD=NEW`.
impl fmt::Display for StatedPair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.old, self.new)
    }
}

fn take_named<'a>(pattern: &KernelPattern, side: &mut Vec<&'a Kernel>) -> Vec<&'a Kernel> {
    let text = pattern.as_str();
    let has_the_name =
        |kernel: &Kernel| kernel.key.name == text || kernel.label() == text || kernel.template() == text;
    // `blur` means that kernel, and not `blur_rows` too.
    let is_whole_name = side.iter().any(|kernel| has_the_name(kernel));
    let is_named =
        |kernel: &&Kernel| if is_whole_name { has_the_name(kernel) } else { kernel.matches(pattern) };
    let (named, others) = side.iter().copied().partition(is_named);
    *side = others;
    named
}
