//! Names with the parts taken out that a rebuild or a rename changes.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::demangle;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The number of a lambda or an unnamed type, as nvcc and clang write it.
static ORDINAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(#|\$_)([0-9]+)"));
/// A namespace or class. The function around a lambda is none: it is all the name that the lambda has.
static SCOPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:[[:word:]]+::)+([[:alpha:]_~])"));

/// Numba's tags, which hold a counter and a hash of its options.
static ABI_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[abi:[^\]]*\]"));
/// The hash of a kernel's source that Warp puts in its name.
static WARP_HASH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"_[0-9a-f]{8}(_cuda_kernel_(?:forward|backward))$"));

/// An OpenMP region is numbered by its line, which orders the regions of a function as a lambda's number does.
static REGION_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(target region in .*) at line ([0-9]+)$"));

/// Text that survives a line of a baseline, whatever an editor does to white space.
pub fn tidy(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// A kernel's name without the hashes that any edit changes.
pub fn of_kernel(name: &str) -> String {
    let name = tidy(&ABI_TAG.replace_all(name, ""));
    REGION_LINE.replace(&WARP_HASH.replace(&name, "$1"), "$1 #$2").into()
}

/// The name of a function in a kernel, which also goes without the numbers of lambdas.
pub fn of_function(name: &str) -> String {
    unnumbered(&of_kernel(name)).into()
}

/// Without the numbers of lambdas, and without namespaces.
pub fn bare(name: &str) -> String {
    unscoped(&unnumbered(name)).into()
}

pub fn unnumbered(name: &str) -> Cow<'_, str> {
    ORDINAL.replace_all(name, "$1")
}

/// The numbers that [`unnumbered`] takes out, which follow the order of the source.
pub fn ordinals(name: &str) -> Vec<u64> {
    ORDINAL.captures_iter(name).filter_map(|found| found[2].parse().ok()).collect()
}

pub fn unscoped(name: &str) -> Cow<'_, str> {
    SCOPE.replace_all(name, "$1")
}

pub fn last_scope(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// What all instances of a template share.
pub fn template(name: &str) -> String {
    demangle::short(name)
}

pub fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The outermost template arguments: `int` and `Tile<8, 4>` of `gemm<int, Tile<8, 4>>`.
pub fn template_arguments(name: &str) -> Vec<&str> {
    let (mut arguments, mut depth, mut start) = (Vec::new(), 0u32, 0);
    for (at, character) in name.char_indices() {
        match (character, depth) {
            ('<', 0) => (depth, start) = (1, at + 1),
            (_, 0) => {}
            (',' | '>', 1) => {
                arguments.push(name[start..at].trim());
                (depth, start) = (u32::from(character == ','), at + 1);
            }
            ('<' | '(' | '{', _) => depth += 1,
            ('>' | ')' | '}', _) => depth -= 1,
            _ => {}
        }
    }
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lambda_keeps_the_function_around_it() {
        let name = "v1::detail::launch<v1::step::{lambda(v1::Cell)#12}, v1::Policy<3>>";
        assert_eq!(unscoped(&unnumbered(name)), "launch<step::{lambda(Cell)#}, Policy<3>>");
        assert_eq!(ordinals(name), [12]);
    }

    #[test]
    fn arguments_are_split_at_the_outermost_commas() {
        let name = "Outer<int>::k<(Kind)2, Tile<8, 4>, &(load(float*, int))>";
        assert_eq!(template_arguments(name), ["int", "(Kind)2", "Tile<8, 4>", "&(load(float*, int))"]);
        assert!(template_arguments("plain").is_empty());
    }
}
