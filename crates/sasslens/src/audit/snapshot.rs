//! All the kernels of one build, whether read from its binaries or from a baseline.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::kernel::{Kernel, Key};
use super::{names, observe};
use crate::error::Result;
use crate::model::{Arch, Toolchain};
use crate::program::{Detail, Options, Program};

#[derive(Clone, Default)]
pub struct Snapshot {
    /// Sorted. Namesakes that cost the same are one entry.
    pub(super) kernels: Vec<Kernel>,
    pub(super) compilers: BTreeSet<Compiler>,
}

/// A version, and the options that can change the code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Compiler {
    pub version: String,
    pub options: String,
}

impl Snapshot {
    pub fn of(program: &Program) -> Result<Self> {
        let mut snapshot = Self::default();
        let mut linked = FxHashSet::default();
        let all = program.map(Detail::FRAMES, |function| {
            (observe::kernel(&function), Compiler::of(&function.module.toolchain), function.module.linked)
        })?;
        // A build folder holds `-rdc` code both before and after linking, and only the latter is final.
        let identity = |key: &Key| (key.name.clone(), key.parameters.clone(), key.arch);
        if all.iter().any(|(.., is_linked)| !is_linked) {
            linked.extend(all.iter().filter(|each| each.2).map(|(kernel, ..)| identity(&kernel.key)));
        }
        for (kernel, compiler, is_linked) in all {
            if is_linked || !linked.contains(&identity(&kernel.key)) {
                snapshot.kernels.push(kernel);
                snapshot.compilers.extend(compiler);
            }
        }
        snapshot.sort();
        Ok(snapshot)
    }

    pub(super) fn sort(&mut self) {
        self.kernels.sort_by(|a, b| (&a.key, &a.cost).cmp(&(&b.key, &b.cost)));
        // Twins that were recorded have their own samples.
        self.kernels.dedup_by(|a, b| a.key == b.key && a.cost == b.cost && a.measured().is_none());
    }

    /// How many kernels have an unknown figure.
    pub fn incomplete_count(&self) -> usize {
        self.kernels.iter().filter(|kernel| !kernel.is_complete()).count()
    }

    pub(super) fn archs(&self) -> BTreeSet<Arch> {
        self.kernels.iter().map(|kernel| kernel.key.arch).collect()
    }

    /// For when nothing was paired: what to add if that is because of the architectures.
    pub(super) fn other_archs(&self, old: &Self) -> String {
        let text = |each: &Self| each.archs().iter().map(Arch::to_string).collect::<Vec<_>>().join(", ");
        match self.archs().is_disjoint(&old.archs()) && !old.kernels.is_empty() {
            true => format!(", which is for {} and not {}", text(old), text(self)),
            false => String::new(),
        }
    }

    /// The part of a baseline that `--arch` and `--kernel` ask for. A baseline has no symbols or places for
    /// a pattern to match, so the relatives of a selected kernel count as selected.
    pub(super) fn selected(&self, options: &Options, beside: &Self) -> Vec<&Kernel> {
        let family = |kernel: &Kernel| names::unscoped(&names::unnumbered(&kernel.key.name)).into_owned();
        let families: FxHashSet<String> =
            options.kernels.iter().flat_map(|_| beside.kernels.iter().map(family)).collect();
        let is_selected = |kernel: &&Kernel| {
            let is_named = |pattern| kernel.matches(pattern) || families.contains(&family(kernel));
            options.wants_arch(kernel.key.arch) && options.kernels.as_ref().is_none_or(is_named)
        };
        self.kernels.iter().filter(is_selected).collect()
    }

    /// How the compiler differs from that of an older build, in words.
    pub(super) fn compiler_changes(&self, old: &Self) -> Vec<String> {
        let versions = |each: &Self| listed(each.compilers.iter().map(|compiler| &*compiler.version));
        let options = |each: &'_ Self| -> BTreeSet<String> {
            each.compilers.iter().flat_map(|compiler| split_options(&compiler.options)).collect()
        };
        let mut changes = Vec::new();
        if old.compilers.is_empty() || self.compilers.is_empty() {
            return changes;
        }
        if versions(old) != versions(self) {
            changes.push(format!("the compiler changed from {} to {}", versions(old), versions(self)));
        }
        let (before, after) = (options(old), options(self));
        let differences = [("now", after.difference(&before)), ("no longer", before.difference(&after))]
            .map(|(when, options)| (when, listed(options.map(String::as_str))));
        let differences = differences.iter().filter(|(_, options)| !options.is_empty());
        let differences: Vec<String> =
            differences.map(|(when, options)| format!("{when} {options}")).collect();
        if !differences.is_empty() {
            changes.push(format!("the options of ptxas changed: {}", differences.join("; ")));
        }
        changes
    }
}

impl Compiler {
    fn of(toolchain: &Toolchain) -> Option<Self> {
        /// These say what to build for or to print, or name a file.
        const IDLE: &[&str] =
            &["-arch", "-m", "-c", "-v", "-o", "-lineinfo", "-warn-spills", "-warn-lmem-usage"];
        let options = split_options(&names::tidy(toolchain.options.as_deref().unwrap_or_default()));
        let matters = |option: &String| {
            !option.contains('/') && !IDLE.contains(&option.split([' ', '=']).next().unwrap_or_default())
        };
        Some(Self {
            version: names::tidy(toolchain.version.as_ref()?)
                .split(' ')
                .next()
                .filter(|it| !it.is_empty())?
                .into(),
            options: options.into_iter().filter(matters).collect::<Vec<_>>().join(" "),
        })
    }
}

/// Each option with its value.
fn split_options(options: &str) -> Vec<String> {
    format!(" {options}").split(" -").skip(1).map(|option| format!("-{option}")).collect()
}

fn listed<'a>(items: impl Iterator<Item = &'a str>) -> String {
    items.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(", ")
}
