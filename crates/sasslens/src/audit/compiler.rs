//! The compiler behind a build, so that a change of it can be noted.

use std::collections::{BTreeMap, BTreeSet};

use super::names;
use crate::model::Toolchain;

/// Options of ptxas that say what to build for or to print, or that name a file.
const IDLE_OPTIONS: [&str; 9] = ["arch", "m", "c", "v", "o", "lineinfo", "w", "Werror", "split-compile"];
const IDLE_PREFIXES: [&str; 2] = ["warn-", "suppress-"];

/// Options that only repeat what ptxas does anyway.
const DEFAULTS: [(&str, &str); 4] =
    [("O", "3"), ("fmad", "true"), ("regUsageLevel", "5"), ("allow-expensive-optimizations", "true")];

/// Long names, and the short ones that they stand for.
const LONG_NAMES: [(&str, &str); 12] = [
    ("opt-level", "O"),
    ("gpu-name", "arch"),
    ("machine", "m"),
    ("compile-only", "c"),
    ("verbose", "v"),
    ("output-file", "o"),
    ("generate-line-info", "lineinfo"),
    ("device-debug", "g"),
    ("def-load-cache", "dlcm"),
    ("def-store-cache", "dscm"),
    ("register-usage-level", "regUsageLevel"),
    ("warning-as-error", "Werror"),
];

/// A version, and the options that can change the code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Compiler {
    pub version: String,
    /// Sorted, and each in one spelling, such as `-maxrregcount 64`.
    pub options: Vec<String>,
}

impl Compiler {
    pub fn new(version: &str, options: &str) -> Self {
        Self { version: version.into(), options: normalised(&names::tidy(options)) }
    }

    pub fn of(toolchain: &Toolchain) -> Option<Self> {
        let version = names::tidy(toolchain.version.as_ref()?);
        let number = version.split_whitespace().next()?;
        Some(Self::new(number, toolchain.options.as_deref().unwrap_or_default()))
    }
}

fn normalised(options: &str) -> Vec<String> {
    // As in ptxas, the last value of an option counts.
    let mut values = BTreeMap::new();
    let options = format!(" {options}");
    for option in options.split(" -").skip(1).filter(|option| !option.contains('/')) {
        let option = option.trim_start_matches('-');
        let (name, value) = match option.strip_prefix('O').filter(|level| level.parse::<u8>().is_ok()) {
            Some(level) => ("O", level),
            None => option.split_once([' ', '=']).unwrap_or((option, "")),
        };
        let name = LONG_NAMES.iter().find(|(long, _)| *long == name).map_or(name, |(_, short)| short);
        values.insert(name, value.trim());
    }
    values.retain(|name, value| {
        let is_idle =
            IDLE_OPTIONS.contains(name) || IDLE_PREFIXES.iter().any(|start| name.starts_with(start));
        !name.is_empty() && !is_idle && !DEFAULTS.contains(&(name, value))
    });
    values.into_iter().map(|(name, value)| format!("-{name} {value}").trim_end().to_owned()).collect()
}

/// How the compilers of two builds differ, in words.
pub fn changes(old: &BTreeSet<Compiler>, new: &BTreeSet<Compiler>) -> Vec<String> {
    let mut changes = Vec::new();
    if old.is_empty() || new.is_empty() {
        return changes;
    }
    let [before, after] = [old, new].map(|side| BTreeSet::from_iter(side.iter().map(|each| &*each.version)));
    if before != after {
        changes.push(format!("the compiler changed from {} to {}", listed(&before), listed(&after)));
    }

    let [before, after] = [old, new]
        .map(|side| BTreeSet::from_iter(side.iter().flat_map(|each| &each.options).map(String::as_str)));
    let mut differences = Vec::new();
    for (when, options) in [("now", &after - &before), ("no longer", &before - &after)] {
        if !options.is_empty() {
            differences.push(format!("{when} {}", listed(&options)));
        }
    }
    if !differences.is_empty() {
        changes.push(format!("the options of ptxas changed: {}", differences.join("; ")));
    }
    changes
}

fn listed(items: &BTreeSet<&str>) -> String {
    Vec::from_iter(items.iter().copied()).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_has_one_spelling() {
        let expected = ["-O 2", "-dlcm cg", "-maxrregcount 32"];
        assert_eq!(normalised("-maxrregcount 32 -O 2 -arch sm_90 -dlcm cg -m 64"), expected);
        assert_eq!(
            normalised("--def-load-cache=cg -O3 --maxrregcount=32 --opt-level 2 --fmad=true -v"),
            expected
        );
        assert!(normalised("-O3 -Werror -warn-spills").is_empty());
    }
}
