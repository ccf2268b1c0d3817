//! `sasslens.toml`: levels, budgets, tolerances and waivers.

mod read;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::kernel::Kernel;
use super::{Level, Measure, Place, Rule};
use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::demangle;
use crate::model::Arch;

/// The default is an audit with no file.
#[derive(Clone, Default)]
pub struct Config {
    /// The file that it was read from.
    pub file: Option<String>,
    pub baseline: Option<PathBuf>,
    /// The levels that were chosen. Other rules keep their own.
    pub levels: BTreeMap<Rule, Level>,
    /// Whether whatever would warn fails.
    pub denies_warnings: bool,
    pub(super) tolerances: BTreeMap<Measure, Tolerance>,
    pub(super) budgets: Vec<Budget>,
    pub(super) waivers: Vec<Waiver>,
}

#[derive(Clone, Copy)]
pub(super) enum Tolerance {
    Amount(u32),
    Percent(u32),
}

/// The kernels that a budget or a waiver is for.
#[derive(Clone)]
pub(super) struct Scope {
    pub kernel: Option<Regex>,
    /// Empty for all.
    pub archs: Vec<Arch>,
    pub written_at: Place,
}

#[derive(Clone)]
pub(super) struct Budget {
    pub scope: Scope,
    pub limits: BTreeMap<Measure, u32>,
    pub block_size: Option<u32>,
}

#[derive(Clone)]
pub(super) struct Waiver {
    pub scope: Scope,
    pub rules: Vec<Rule>,
    pub cause: Option<Regex>,
    pub reason: String,
}

impl Config {
    const FILE_NAME: &str = "sasslens.toml";

    /// The nearest file in `folder` or above it, up to the root of its repository.
    pub fn find(folder: &Path) -> Option<PathBuf> {
        let root = super::places::repository_around(folder);
        let folders = folder.ancestors().take_while(|folder| folder.starts_with(root));
        let climbed = folders.map(|folder| folder.join(Self::FILE_NAME)).position(|file| file.exists())?;
        Some(Path::new(&"../".repeat(climbed)).join(Self::FILE_NAME))
    }

    pub fn level(&self, rule: Rule) -> Level {
        match self.levels.get(&rule).copied().unwrap_or(rule.level()) {
            Level::Warn if self.denies_warnings => Level::Deny,
            level => level,
        }
    }

    /// How far a figure may exceed its old value.
    pub(super) fn tolerance(&self, measure: Measure, old: u32) -> u32 {
        match self.tolerances.get(&measure) {
            Some(&Tolerance::Amount(amount)) => amount,
            Some(&Tolerance::Percent(percent)) => {
                (u64::from(old) * u64::from(percent) / 100).try_into().unwrap_or(u32::MAX)
            }
            None if measure == Measure::PeakLive => ALLOCATION_STEP.into(),
            None => 0,
        }
    }
}

impl Scope {
    pub fn covers(&self, kernel: &Kernel) -> bool {
        (self.archs.is_empty() || self.archs.iter().any(|arch| arch.covers(kernel.key.arch)))
            && self.kernel.as_ref().is_none_or(|pattern| kernel.matches(pattern))
    }
}

impl Waiver {
    pub fn covers(&self, rule: Rule, kernel: &Kernel, cause: Option<&str>) -> bool {
        let is_named = |pattern: &Regex| cause.is_some_and(|name| demangle::is_meant(pattern, name));
        self.rules.contains(&rule) && self.scope.covers(kernel) && self.cause.as_ref().is_none_or(is_named)
    }
}
