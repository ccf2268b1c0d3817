//! One audit, from a session to its report.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;

use super::case::Violation;
use super::cause::{Cause, CauseWords};
use super::config::{Config, KernelScope};
use super::envelope::Envelope;
use super::judge::{Judged, Past, judge};
use super::pairing::{self, Archs, KernelName, Pairing, Pairs};
use super::places::Locator;
use super::report::{AssumedBlock, Finding, Report, Unjudged, Verdict};
use super::rule::{Level, Rule};
use super::snapshot::{Snapshot, holds_only_recordings};
use super::{compiler, findings, ratchet};
use crate::diagnostic::Problem;
use crate::error::Result;
use crate::summary::SCHEMA;
use crate::{Filter, Session, wording};

/// What a program is judged by.
#[derive(Clone, Copy)]
pub struct Audit<'a> {
    /// Levels, budgets, tolerances, waivers and pairs.
    pub config: &'a Config,
    /// With the file that it was read from.
    pub baseline: Option<(&'a Snapshot, &'a Path)>,
    /// Paths in findings start here.
    pub repository: &'a Path,
    /// What the report calls the cause of a call. No verdict, waiver or fingerprint depends on it.
    pub words: CauseWords,
    /// Whether causes name variables and arrays. Those names come from the text of the source.
    pub names_values: bool,
}

impl<'a> Audit<'a> {
    /// With no baseline, and paths from the working directory.
    pub fn new(config: &'a Config) -> Self {
        Self {
            config,
            baseline: None,
            repository: Path::new("."),
            words: wording::cause,
            names_values: false,
        }
    }

    /// Judges the selected functions.
    pub fn run(&self, session: &Session, filter: &Filter) -> Result<Report> {
        self.judge(&Snapshot::of(session, filter)?, session, filter)
    }

    /// Like [`Self::run`], for a caller that has the snapshot of those functions already.
    pub fn judge(&self, build: &Snapshot, session: &Session, filter: &Filter) -> Result<Report> {
        Ok(self.outcome(build, session, filter, false)?.0)
    }

    /// Like [`Self::run`], but also returns the baseline lowered to this build's figures, if the audit passed.
    pub fn run_and_tighten(&self, session: &Session, filter: &Filter) -> Result<(Report, Option<Snapshot>)> {
        self.outcome(&Snapshot::of(session, filter)?, session, filter, true)
    }

    fn outcome(
        &self,
        build: &Snapshot,
        session: &Session,
        filter: &Filter,
        tightens: bool,
    ) -> Result<(Report, Option<Snapshot>)> {
        let pairs = self.baseline.map(|(baseline, _)| {
            let (old, new) = (baseline.selected(filter, build), build.kernels.iter().collect());
            let mut pairs = pairing::pair(old, new, &self.config.pairs, Archs::Same);
            pairs.removed.retain(|old| Snapshot::is_expected(old, session, filter));
            pairs
        });
        let ambiguous = pairs.iter().flat_map(|pairs| &pairs.ambiguous);
        let envelopes: Vec<Envelope> = ambiguous.filter_map(|(old, _)| Envelope::of(old)).collect();
        let judged = self.judge_all(build, pairs.as_ref(), &envelopes, session.options().spike);

        let report = Reporter { audit: self, session, filter, build, pairs: pairs.as_ref(), judged: &judged }
            .report()?;
        let tightened = match self.baseline {
            Some((baseline, _)) if tightens && report.verdict == Verdict::Passed => {
                Some(ratchet::tighten(baseline, build, &judged))
            }
            _ => None,
        };
        Ok((report, tightened))
    }

    /// `envelopes` are those of the ambiguous groups, in their order.
    fn judge_all<'k>(
        &self,
        build: &'k Snapshot,
        pairs: Option<&Pairs<'k>>,
        envelopes: &'k [Envelope],
        spike: u16,
    ) -> Vec<Judged<'k>>
    where
        'a: 'k,
    {
        let mut cases = Vec::new();
        match pairs {
            None => cases.extend(build.kernels.iter().map(|new| (new, Past::NoBaseline))),
            Some(pairs) => {
                cases.extend(pairs.paired.iter().map(|&(old, new)| (new, Past::Paired(old))));
                cases.extend(pairs.added.iter().map(|&new| (new, Past::Added)));
                for ((_, group), envelope) in pairs.ambiguous.iter().zip(envelopes) {
                    cases.extend(group.iter().map(|&new| (new, Past::AnyOf(envelope))));
                }
            }
        }
        let mut judged: Vec<Judged> =
            cases.into_par_iter().map(|(new, past)| judge(new, past, self.config, spike)).collect();

        if self.config.level(Rule::RemovedKernel) != Level::Allow {
            for old in pairs.iter().flat_map(|pairs| &pairs.removed) {
                let mut removed = Judged::new(old, Past::NoBaseline);
                removed.add(
                    Rule::RemovedKernel,
                    Violation::plain("these kernels of the baseline are gone"),
                    self.config,
                );
                judged.push(removed);
            }
        }
        judged
    }
}

/// Turns the judgements of single kernels into a report.
struct Reporter<'a> {
    audit: &'a Audit<'a>,
    session: &'a Session,
    filter: &'a Filter,
    build: &'a Snapshot,
    pairs: Option<&'a Pairs<'a>>,
    judged: &'a [Judged<'a>],
}

impl Reporter<'_> {
    fn report(&self) -> Result<Report> {
        let Audit { config, baseline, repository, .. } = *self.audit;
        let locator = Locator::new(self.session, repository);
        let (waived, findings): (Vec<_>, Vec<_>) =
            self.findings(&locator)?.into_iter().partition(|each| each.waiver.is_some());
        let mut unjudged = self.unjudged_inputs();
        unjudged.extend(findings::unjudged(self.judged));
        let verdict = if !unjudged.is_empty() {
            Verdict::Unjudged
        } else if findings.iter().any(|finding| finding.level == Level::Deny) {
            Verdict::Failed
        } else {
            Verdict::Passed
        };

        let baseline_file = baseline.map(|(_, file)| file.display().to_string());
        let input = self.build.kernels.iter().find_map(|kernel| Some(&kernel.observed.as_ref()?.origin));
        let anchors = || baseline_file.iter().chain(&config.file).chain(input);
        Ok(Report {
            schema: SCHEMA,
            verdict,
            anchor: anchors().find_map(|file| locator.relative(Path::new(file))),
            config: config.file.clone(),
            baseline: baseline_file,
            findings,
            waived,
            unjudged,
            pairing: self.pairs.map(Pairing::of),
            notes: baseline
                .map(|(old, _)| compiler::changes(&old.compilers, &self.build.compilers))
                .unwrap_or_default(),
            assumed_block: AssumedBlock::among(self.judged.iter().map(|each| each.assumed_block)),
            kernels: self.build.kernels.iter().map(KernelName::of).collect(),
            debts: self.judged.iter().filter(|each| each.has_debt).count(),
            improved: self.judged.iter().filter(|each| ratchet::has_improved(each)).count(),
        })
    }

    /// The gravest first.
    fn findings(&self, locator: &Locator) -> Result<Vec<Finding>> {
        let mut all = findings::by_cause(self.judged, self.audit.config, self.audit.words);
        all.extend(self.unused_entries());
        all.sort_by_key(|finding| (Reverse(finding.level), finding.rule, Reverse(finding.kernels.len())));
        findings::number_fingerprints(&mut all);
        for finding in &mut all {
            let in_kernels = finding.kernels.iter_mut().filter_map(|kernel| kernel.place.as_mut());
            for place in
                finding.cause.iter_mut().flat_map(Cause::places).chain(&mut finding.place).chain(in_kernels)
            {
                locator.locate(place);
            }
        }
        if self.audit.names_values {
            Cause::add_names(all.iter_mut().filter_map(|finding| finding.cause.as_mut()), self.session)?;
        }
        Ok(all)
    }

    /// Budgets that match no kernel, and waivers that excuse nothing.
    fn unused_entries(&self) -> Vec<Finding> {
        let config = self.audit.config;
        let mut unused = Vec::new();
        let mut report = |rule, message, scope: &KernelScope| {
            if config.level(rule) != Level::Allow && self.saw_all_of(scope) {
                unused.push(findings::in_config(rule, message, &scope.written_at, config));
            }
        };
        for budget in &config.budgets {
            if !self.build.kernels.iter().any(|kernel| budget.scope.covers(kernel)) {
                report(Rule::UnusedBudget, "this budget matches no kernel", &budget.scope);
            }
        }
        let used: BTreeSet<&usize> = self.judged.iter().flat_map(|each| &each.used_waivers).collect();
        // Without a recording the rules about samples find nothing, so their waivers are not called unused.
        let was_evaluated = |&rule: &Rule| {
            config.level(rule) != Level::Allow && !matches!(rule, Rule::HotSpill | Rule::HotCall)
        };
        for (position, waiver) in config.waivers.iter().enumerate() {
            if !used.contains(&position) && waiver.rules.iter().any(was_evaluated) {
                report(Rule::UnusedWaiver, "this waiver excuses nothing", &waiver.scope);
            }
        }
        unused
    }

    /// Whether the audit looked at every kernel that an entry of the configuration could be for.
    fn saw_all_of(&self, scope: &KernelScope) -> bool {
        let filter = self.filter;
        let has_its_archs = filter.archs.is_empty()
            || !scope.archs.is_empty() && scope.archs.iter().all(|&arch| filter.wants_arch(arch));
        has_its_archs && filter.kernels.is_none() && !holds_only_recordings(self.session)
    }

    /// What keeps the audit as a whole from passing.
    fn unjudged_inputs(&self) -> Vec<Unjudged> {
        let mut all = Vec::new();
        // The old kernels of an ambiguous group may be missing just as well.
        let is_missing_any = |pairs: &Pairs| !pairs.removed.is_empty() || !pairs.ambiguous.is_empty();
        for diagnostic in self.session.diagnostics() {
            match &diagnostic.problem {
                Problem::Malformed(_) => {
                    all.push(Unjudged::whole(diagnostic.to_string(), "the kernels in it were not checked"))
                }
                Problem::Unanalysed { why, is_named: true } => {
                    all.push(Unjudged::whole(diagnostic.statement(), why.advice()))
                }
                Problem::Unanalysed { why, .. } if self.pairs.is_some_and(is_missing_any) => {
                    let reason =
                        format!("{}, and kernels of the baseline are missing", diagnostic.statement());
                    all.push(Unjudged::whole(reason, why.advice()));
                }
                _ => {}
            }
        }
        if let Some((baseline, file)) = self.audit.baseline
            && self.pairs.is_some_and(Pairs::is_empty)
        {
            let reason =
                format!("no kernel matches one in {}{}", file.display(), self.build.other_archs(baseline));
            all.push(Unjudged::whole(
                reason,
                "name the inputs that it was written from, or write the baseline again",
            ));
        }
        all
    }
}
