//! Pairs that the user states, for kernels that no evidence connects.

use std::collections::BTreeMap;
use std::fmt;

use regex::Regex;

use super::family::Family;
use super::{Archs, Pairs, Realm, instances, realm};
use crate::audit::kernel::Kernel;

/// Says that the kernels which `old` names in the old build are those which `new` names in the new one.
#[derive(Clone, Debug)]
pub struct StatedPair {
    old: Wanted,
    new: Wanted,
}

/// A whole name, or else a pattern.
#[derive(Clone, Debug)]
struct Wanted {
    text: String,
    /// `None` if the text is no regular expression.
    pattern: Option<Regex>,
}

impl StatedPair {
    /// Each is a kernel's name, a part of it, or a regular expression.
    pub fn new(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| Wanted { text: text.into(), pattern: Regex::new(text).ok() });
        Self { old, new }
    }

    /// Returns whether it paired anything.
    pub(super) fn apply(&self, pairs: &mut Pairs, archs: Archs) -> bool {
        let mut families = BTreeMap::<Realm, Family>::new();
        for old in self.old.take_from(&mut pairs.removed) {
            families.entry(realm(old, archs)).or_default().old.push(old);
        }
        for new in self.new.take_from(&mut pairs.added) {
            families.entry(realm(new, archs)).or_default().new.push(new);
        }
        let pairs_before = pairs.paired.len();
        for mut family in families.into_values() {
            // A renamed template keeps the arguments of its instances.
            family.pair_unique(|kernel| Some(crate::audit::names::template_arguments(&kernel.key.name)));
            instances::pair(&mut family, true);
            pairs.take(family);
        }
        pairs.paired.len() > pairs_before
    }
}

/// As `OLD=NEW`.
impl fmt::Display for StatedPair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.old.text, self.new.text)
    }
}

impl Wanted {
    fn take_from<'a>(&self, side: &mut Vec<&'a Kernel>) -> Vec<&'a Kernel> {
        let has_the_name = |kernel: &Kernel| {
            kernel.key.name == self.text || kernel.label() == self.text || kernel.template() == self.text
        };
        // `blur` means that kernel, and not `blur_rows` too.
        let is_whole_name = side.iter().any(|kernel| has_the_name(kernel));
        let is_wanted = |kernel: &&Kernel| match &self.pattern {
            _ if is_whole_name => has_the_name(kernel),
            Some(pattern) => kernel.matches(pattern),
            None => kernel.label().contains(&self.text),
        };
        let (wanted, others) = side.iter().copied().partition(is_wanted);
        *side = others;
        wanted
    }
}
