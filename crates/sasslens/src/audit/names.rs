//! Names with the parts taken out that a rebuild or a rename changes.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::demangle;
use crate::model::Name;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The number of a lambda or an unnamed type, as nvcc and clang write it.
static ORDINAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(#|\$_)([0-9]+)"));
/// A namespace or class. The function around a lambda is none: it is all the name that the lambda has.
static SCOPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:[[:word:]]+::)+([[:alpha:]_~])"));

/// Text that survives a line of a baseline, whatever an editor does to white space.
pub fn tidy(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// An inlined function's name. A lambda is known by the function that it is written in.
pub fn of_part(name: &Name) -> String {
    match &name.lambda {
        Some(lambda) => tidy(&format!("lambda in {}", lambda.enclosing)),
        None => tidy(&unnumbered(&name.short)),
    }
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

/// The candidates of a call through a pointer come in any order.
pub fn is_same_callee(a: &str, b: &str) -> bool {
    let sorted = |title: &str| {
        let mut words: Vec<String> = title.split(' ').map(|word| last_scope(word).to_owned()).collect();
        words.sort_unstable();
        words
    };
    a == b || sorted(a) == sorted(b)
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
}
