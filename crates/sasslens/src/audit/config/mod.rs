//! `sasslens.toml`: levels, budgets, tolerances, waivers and pairs.

mod read;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::blame::Blame;
use super::kernel::Kernel;
use super::launch::GivenLaunch;
use super::measure::Measure;
use super::pairing::StatedPair;
use super::places::{Place, repository_around};
use super::rule::{Level, Rule};
use super::spelling;
use crate::KernelPattern;
use crate::analysis::occupancy::ALLOCATION_STEP;
use crate::model::Arch;

/// How an audit judges. The default is an audit with no file.
#[derive(Clone, Default)]
pub struct Config {
    /// The file that it was read from.
    pub file: Option<String>,
    /// The baseline that the file names.
    pub baseline: Option<PathBuf>,
    /// Kernels that are the same though their names differ. Earlier pairs come first.
    pub pairs: Vec<StatedPair>,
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
pub(super) struct KernelScope {
    pub kernel: Option<KernelPattern>,
    /// Empty for all.
    pub archs: Vec<Arch>,
    pub written_at: Place,
}

#[derive(Clone)]
pub(super) struct Budget {
    pub scope: KernelScope,
    pub limits: BTreeMap<Measure, u32>,
    pub launch: GivenLaunch,
}

#[derive(Clone)]
pub(super) struct Waiver {
    pub scope: KernelScope,
    pub rules: Vec<Rule>,
    pub cause: Option<Regex>,
    pub reason: String,
}

impl Config {
    const FILE_NAME: &str = "sasslens.toml";

    /// The nearest file in `folder` or above it, as a path from there. In a repository, the search ends at its root.
    pub fn find(folder: &Path) -> Option<PathBuf> {
        let (root, mut way_up) = (repository_around(folder), PathBuf::new());
        for folder in folder.ancestors() {
            if folder.join(Self::FILE_NAME).exists() {
                return Some(way_up.join(Self::FILE_NAME));
            }
            if Some(folder) == root {
                break;
            }
            way_up.push("..");
        }
        None
    }

    /// The level at which a rule is judged.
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

impl KernelScope {
    pub fn covers(&self, kernel: &Kernel) -> bool {
        (self.archs.is_empty() || self.archs.iter().any(|arch| arch.covers(kernel.key.arch)))
            && self.kernel.as_ref().is_none_or(|pattern| kernel.matches(pattern))
    }
}

impl Waiver {
    pub fn covers(&self, rule: Rule, kernel: &Kernel, blame: Option<&Blame>) -> bool {
        if !self.rules.contains(&rule) || !self.scope.covers(kernel) {
            return false;
        }
        let Some(pattern) = &self.cause else { return true };
        let Some(blame) = blame else { return false };
        let has_code = blame.call_cause().is_some_and(|cause| cause.code() == pattern.as_str());
        let subjects = [&blame.subject].into_iter().chain(&blame.bearer);
        let mut names = subjects.map(spelling::subject).chain(blame.limit.clone());
        has_code || names.any(|name| pattern.is_match(&name) || name.contains(pattern.as_str()))
    }
}
