//! One audit, from a program to its report.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;

use super::judge::{Judged, Past, judge};
use super::pairing::{self, Archs, Pairs};
use super::places::Locator;
use super::rules::Violation;
use super::*;
use crate::error::Result;
use crate::program::Program;
use crate::summary::SCHEMA;

/// What a program is judged by.
#[derive(Clone, Copy)]
pub struct Audit<'a> {
    pub config: &'a Config,
    /// With the file that it was read from.
    pub baseline: Option<(&'a Snapshot, &'a Path)>,
    /// Paths in findings start here.
    pub repository: &'a Path,
}

impl<'a> Audit<'a> {
    /// With no baseline, and paths from the working directory.
    pub fn new(config: &'a Config) -> Self {
        Self { config, baseline: None, repository: Path::new(".") }
    }

    pub fn check(&self, program: &Program) -> Result<Report> {
        Ok(self.run(program, false)?.0)
    }

    /// Also returns the baseline lowered to this build's figures, if there is one and the audit passed.
    pub fn check_and_tighten(&self, program: &Program) -> Result<(Report, Option<Snapshot>)> {
        self.run(program, true)
    }

    fn run(&self, program: &Program, tightens: bool) -> Result<(Report, Option<Snapshot>)> {
        let build = Snapshot::of(program)?;
        let pairs = self.baseline.map(|(baseline, _)| {
            let (old, new) = (baseline.selected(&program.options, &build), build.kernels.iter().collect());
            let mut pairs = pairing::pair(old, new, Archs::Same);
            let pattern = program.options.kernels.as_ref();
            // A recording holds only the kernels that ran.
            pairs
                .removed
                .retain(|old| program.recordings.is_empty() && pattern.is_none_or(|it| old.matches(it)));
            pairs
        });
        let judged = self.judge_all(&build, pairs.as_ref(), program.options.spike);
        let report = self.report(program, &build, pairs.as_ref(), &judged);
        let tighten = |((baseline, _), pairs): ((&Snapshot, _), &Pairs)| {
            let added = judged[pairs.paired.len()..][..pairs.added.len()].iter();
            let is_clean = |each: &&Judged| each.breaches.is_empty();
            ratchet::tighten(
                baseline,
                &build,
                pairs,
                &added.filter(is_clean).map(|each| each.kernel).collect::<Vec<_>>(),
            )
        };
        let may_tighten = tightens && report.verdict == Verdict::Passed;
        Ok((report, self.baseline.zip(pairs.as_ref()).filter(|_| may_tighten).map(tighten)))
    }

    /// The paired kernels, then the added, the ambiguous and the removed.
    fn judge_all<'k>(&self, build: &'k Snapshot, pairs: Option<&'k Pairs>, spike: u16) -> Vec<Judged<'k>>
    where
        'a: 'k,
    {
        let cases: Vec<_> = match pairs {
            None => build.kernels.iter().map(|new| (new, Past::NoBaseline)).collect(),
            Some(Pairs { paired, added, ambiguous, .. }) => {
                let ambiguous =
                    ambiguous.iter().flat_map(|(old, new)| new.iter().map(|&new| (new, Past::AnyOf(old))));
                let paired = paired.iter().map(|&(old, new)| (new, Past::Paired(old)));
                paired.chain(added.iter().map(|&new| (new, Past::Added))).chain(ambiguous).collect()
            }
        };
        let mut judged: Vec<Judged> =
            cases.into_par_iter().map(|(new, past)| judge(new, past, self.config, spike)).collect();
        let minds_removed = self.config.level(Rule::RemovedKernel) != Level::Allow;
        for old in pairs.iter().filter(|_| minds_removed).flat_map(|pairs| &pairs.removed) {
            let mut removed = Judged::clean(old);
            removed.add(
                Rule::RemovedKernel,
                Violation::plain("these kernels of the baseline are gone"),
                self.config,
            );
            judged.push(removed);
        }
        judged
    }

    fn report(
        &self,
        program: &Program,
        build: &Snapshot,
        pairs: Option<&Pairs>,
        judged: &[Judged],
    ) -> Report {
        let mut all = findings::by_cause(judged, self.config);
        all.extend(self.unused_entries(program, build, judged));
        all.sort_by_key(|finding| (Reverse(finding.level), finding.rule, Reverse(finding.kernels.len())));
        findings::add_fingerprints(&mut all);
        let locator = Locator::new(program, self.repository);
        for finding in &mut all {
            let places = finding.cause.iter_mut().flat_map(Cause::places);
            places.chain(&mut finding.place).for_each(|place| locator.locate(place));
        }
        let (waived, findings): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|finding| finding.waiver.is_some());

        let mut unjudged = self.unjudged_as_a_whole(program, build, pairs);
        unjudged.extend(findings::gaps(judged));
        let baseline = self.baseline.map(|(_, file)| file.display().to_string());
        let input = build.kernels.first().and_then(|kernel| Some(&kernel.seen.as_ref()?.origin));
        let mut anchors = baseline.iter().chain(&self.config.file).chain(input);
        Report {
            schema: SCHEMA,
            verdict: match findings.iter().any(|finding| finding.level == Level::Deny) {
                _ if !unjudged.is_empty() => Verdict::Unjudged,
                true => Verdict::Failed,
                false => Verdict::Passed,
            },
            anchor: anchors.find_map(|file| locator.relative(Path::new(file))),
            config: self.config.file.clone(),
            baseline,
            findings,
            waived,
            unjudged,
            pairing: pairs.map(Pairs::outline),
            notes: self.baseline.map(|(old, _)| build.compiler_changes(old)).unwrap_or_default(),
            kernels: build.kernels.iter().map(KernelName::of).collect(),
            debts: judged.iter().filter(|each| each.has_debt).count(),
            improved: judged.iter().filter(|each| each.has_improved).count(),
        }
    }

    /// An entry is not called unused when the audit looked at only a part of what it is for.
    fn unused_entries(&self, program: &Program, build: &Snapshot, judged: &[Judged]) -> Vec<Finding> {
        let (config, options) = (self.config, &program.options);
        let is_in_view = |scope: &config::Scope| {
            let has_archs =
                !scope.archs.is_empty() && scope.archs.iter().all(|&arch| options.wants_arch(arch));
            options.kernels.is_none()
                && program.recordings.is_empty()
                && (options.archs.is_empty() || has_archs)
        };
        let used: BTreeSet<usize> =
            judged.iter().flat_map(|each| each.used_waivers.iter().copied()).collect();
        let is_evaluated = |rule: &Rule| {
            config.level(*rule) != Level::Allow && !matches!(rule, Rule::HotSpill | Rule::HotCall)
        };
        let budgets = config.budgets.iter().map(|budget| &budget.scope);
        let budgets = budgets
            .filter(|scope| !build.kernels.iter().any(|kernel| scope.covers(kernel)))
            .map(|scope| (Rule::UnusedBudget, "this budget matches no kernel", scope));
        let waivers = config.waivers.iter().enumerate();
        let waivers = waivers
            .filter(|(position, waiver)| !used.contains(position) && waiver.rules.iter().any(is_evaluated))
            .map(|(_, waiver)| (Rule::UnusedWaiver, "this waiver excuses nothing", &waiver.scope));
        budgets
            .chain(waivers)
            .filter(|(rule, _, scope)| is_evaluated(rule) && is_in_view(scope))
            .map(|(rule, message, scope)| findings::in_config(rule, message, &scope.written_at, config))
            .collect()
    }

    fn unjudged_as_a_whole(
        &self,
        program: &Program,
        build: &Snapshot,
        pairs: Option<&Pairs>,
    ) -> Vec<Unjudged> {
        let whole = |reason: String, help: &str| Unjudged {
            rules: Vec::new(),
            reason,
            help: help.into(),
            kernels: Vec::new(),
        };
        let damaged = program.damaged().into_iter();
        let mut all: Vec<_> =
            damaged.map(|damage| whole(damage, "the kernels in it were not checked")).collect();
        if let Some((baseline, file)) = self.baseline.filter(|_| pairs.is_some_and(Pairs::is_empty)) {
            let reason =
                format!("no kernel matches one in {}{}", file.display(), build.other_archs(baseline));
            all.push(whole(reason, "name the inputs that it was written from, or write the baseline again"));
        }
        all
    }
}
