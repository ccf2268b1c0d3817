//! Pairs the instances of one template whose arguments changed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::family::{Age, Family, code};
use crate::audit::kernel::Kernel;
use crate::audit::names::{self, bare};

/// A number or a truth value in a name. A tile size may also end one, as in `MMA_64x128x16`.
static VALUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]+|(?-u:\b)(?:true|false)(?-u:\b)").expect("the pattern is valid"));

/// `is_whole` says that no other instance of the template has been paired.
pub fn pair(family: &mut Family, is_whole: bool) {
    if is_whole {
        family.pair_if_one_to_one();
    }
    let arguments = TemplateArguments::of(family);
    pair_across_added_arguments(family, &arguments);
    family.pair_unique(|kernel| Some(shape(kernel)));
    pair_across_one_value(family, &arguments);
    family.pair_nearest(bare, |old, new| {
        let (before, after) = (bare(&old.key.name), bare(&new.key.name));
        is_within(&before, &after) || is_within(&after, &before) || code(old) == code(new)
    });
    // Where all sizes changed at once, the smallest instance is still the smallest.
    family.in_groups(
        |kernel, _| Some(shape(kernel)),
        |group| {
            if group.old.len() == group.new.len() {
                group.pair_in_order(values);
            }
        },
    );
}

/// The template arguments of each member, without namespaces.
struct TemplateArguments(FxHashMap<*const Kernel, Vec<String>>);

impl TemplateArguments {
    fn of(family: &Family) -> Self {
        let split = |kernel: &Kernel| {
            names::template_arguments(&bare(&kernel.key.name)).into_iter().map(str::to_owned).collect()
        };
        Self(
            family
                .old
                .iter()
                .chain(&family.new)
                .map(|&kernel| (std::ptr::from_ref(kernel), split(kernel)))
                .collect(),
        )
    }

    fn get(&self, kernel: &Kernel) -> &[String] {
        &self.0[&std::ptr::from_ref(kernel)]
    }

    /// Without `count` arguments from `position` on.
    fn without(&self, kernel: &Kernel, position: usize, count: usize) -> Vec<&String> {
        let all = self.get(kernel);
        all[..position].iter().chain(&all[position + count..]).collect()
    }

    fn counts(&self, side: &[&Kernel]) -> BTreeSet<usize> {
        side.iter().map(|kernel| self.get(kernel).len()).collect()
    }
}

/// The template gained or lost some neighbouring parameters, and the other arguments are as they were.
fn pair_across_added_arguments(family: &mut Family, arguments: &TemplateArguments) {
    let (old_counts, new_counts) = (arguments.counts(&family.old), arguments.counts(&family.new));
    for &old_count in &old_counts {
        for &new_count in new_counts.iter().filter(|&&count| count != old_count) {
            let shared = old_count.min(new_count);
            let shared_arguments = |kernel: &Kernel, age, position| {
                let count = if age == Age::Old { old_count } else { new_count };
                (arguments.get(kernel).len() == count)
                    .then(|| arguments.without(kernel, position, count - shared))
            };
            let matches_at = |&position: &usize| {
                let old: FxHashSet<_> =
                    family.old.iter().filter_map(|old| shared_arguments(old, Age::Old, position)).collect();
                let new: FxHashSet<_> =
                    family.new.iter().filter_map(|new| shared_arguments(new, Age::New, position)).collect();
                old.intersection(&new).count()
            };
            // Between equals the last position wins, since parameters are mostly appended.
            let position = (0..=shared).max_by_key(matches_at).unwrap_or(shared);
            family.in_groups(|kernel, age| shared_arguments(kernel, age, position), pair_one_with_likest);
        }
    }
}

/// Where one instance became several, or several one, it is paired with the one whose code is most like its own.
fn pair_one_with_likest(group: &mut Family) {
    let ((&[one], _) | (_, &[one])) = (&group.old[..], &group.new[..]) else { return };
    group.pair_in_order(|other| {
        (code(other) != code(one), other.cost.instructions.abs_diff(one.cost.instructions))
    });
}

/// One argument has another value, and the others are as they were.
fn pair_across_one_value(family: &mut Family, arguments: &TemplateArguments) {
    let most = arguments.counts(&family.old).last().copied().unwrap_or(0);
    for position in (0..most).rev() {
        family.pair_unique(|kernel| {
            let changed = arguments.get(kernel).get(position)?;
            Some((VALUE.replace_all(changed, "#"), arguments.without(kernel, position, 1)))
        });
    }
}

/// Its name without the values in it: `gemm<float, #, #>`.
fn shape(kernel: &Kernel) -> String {
    VALUE.replace_all(&bare(&kernel.key.name), "#").into()
}

fn values(kernel: &Kernel) -> Vec<u64> {
    let found = VALUE.find_iter(&kernel.key.name).map(|value| value.as_str());
    found.map(|value| value.parse().unwrap_or(u64::from(value == "true"))).collect()
}

/// Whether all words of `shorter` are in `longer`, in their order.
fn is_within(shorter: &str, longer: &str) -> bool {
    let mut rest = names::words(longer);
    names::words(shorter).all(|word| rest.any(|other| other == word))
}
