//! Applies the rules and the waivers to one kernel.

use rustc_hash::FxHashMap;

use super::blame::{Blame, Subject};
use super::case::{Case, Gap, Outcome, Violation};
use super::config::Config;
use super::envelope::Envelope;
use super::identity::CallKey;
use super::kernel::Kernel;
use super::measure::Measure;
use super::rule::{Level, Rule};
use super::rules;
use crate::model::{BlockSource, Location};

/// What a kernel is held against.
#[derive(Clone, Copy)]
pub enum Past<'a> {
    NoBaseline,
    Added,
    Paired(&'a Kernel),
    /// One of several old kernels, but nothing tells which.
    AnyOf(&'a Envelope),
}

/// One kernel, and all that the rules say of it.
pub struct Judged<'a> {
    pub kernel: &'a Kernel,
    pub past: Past<'a>,
    pub breaches: Vec<Breach>,
    pub gaps: Vec<(Rule, Gap)>,
    /// Positions among the configuration's.
    pub used_waivers: Vec<usize>,
    /// Whether it breaks a budget, but no more than it did in the baseline.
    pub has_debt: bool,
    /// The block size that its occupancy was judged at, if nothing told the real one.
    pub assumed_block: Option<u32>,
    /// The position of each rule's first breach, and of its first breach by each call.
    first_breaches: FxHashMap<(Rule, Option<CallPlace>), usize>,
}

type CallPlace = (CallKey, Option<Location>);

pub struct Breach {
    pub rule: Rule,
    pub violation: Violation,
    /// The position of the waiver that excuses it.
    pub waiver: Option<usize>,
}

pub fn judge<'a>(kernel: &'a Kernel, past: Past<'a>, config: &'a Config, spike: u16) -> Judged<'a> {
    let old = match past {
        Past::Paired(old) => Some(old),
        Past::AnyOf(envelope) => Some(&envelope.best),
        Past::NoBaseline | Past::Added => None,
    };
    let mut case = Case::new(kernel, old, config, spike);
    case.is_added = matches!(past, Past::Added);
    let is_evaluated = |rule| config.level(rule) != Level::Allow;

    let mut judged = Judged::new(kernel, past);
    for rule in Rule::ALL.into_iter().filter(|&rule| is_evaluated(rule)) {
        let outcome = match past {
            Past::AnyOf(envelope) => check_ambiguous(rule, &case, envelope),
            _ => rules::check(rule, &case),
        };
        match outcome {
            Ok(violations) => {
                for violation in violations {
                    judged.add(rule, violation, config);
                }
            }
            Err(gap) => {
                if judged.use_waivers(rule, None, config).is_none() {
                    judged.gaps.push((rule, gap));
                }
            }
        }
        judged.use_dormant_waivers(rule, &case);
    }

    judged.has_debt =
        Measure::compiled().any(|measure| is_evaluated(Rule::of(measure)) && case.is_debt(measure));
    if is_evaluated(Rule::Occupancy) && (old.is_some() || case.budget(Measure::Occupancy).is_some()) {
        let assumed = kernel.occupancy(case.launch).filter(|each| each.block_source == BlockSource::Assumed);
        judged.assumed_block = assumed.map(|occupancy| occupancy.block_threads);
    }
    judged
}

/// It does not matter which candidate a kernel is if it passes against the best of them, or if it fails both against
/// the worst and with no baseline at all.
fn check_ambiguous(rule: Rule, against_best: &Case, envelope: &Envelope) -> Outcome {
    if rules::check(rule, against_best)?.is_empty() {
        return Ok(Vec::new());
    }
    let on_its_own = rules::check(rule, &against_best.against(None))?;
    let against_worst = rules::check(rule, &against_best.against(Some(&envelope.worst)))?;
    if on_its_own.is_empty() || against_worst.is_empty() {
        return Err(Gap::new(
            "cannot tell which baseline kernel this is, and it is worse than one of the candidates",
            "state the pair in a [[pair]] of the configuration, write the baseline again",
        ));
    }
    Ok(on_its_own)
}

impl<'a> Judged<'a> {
    pub fn new(kernel: &'a Kernel, past: Past<'a>) -> Self {
        let (breaches, gaps, used_waivers, first_breaches) = Default::default();
        Self {
            kernel,
            past,
            breaches,
            gaps,
            used_waivers,
            has_debt: false,
            assumed_block: None,
            first_breaches,
        }
    }

    /// Adds a breach, or the violation's figures to an earlier breach that it follows from.
    pub fn add(&mut self, rule: Rule, violation: Violation, config: &Config) {
        let waiver = self.use_waivers(rule, violation.blame.as_ref(), config);
        let call = violation.blame.as_ref().and_then(call_place);
        if waiver.is_none()
            && let Some(position) = self.breach_leading_to(rule, &violation, &call, config)
        {
            let earlier = &mut self.breaches[position];
            if rule == Rule::Stack && earlier.rule == Rule::LocalArray {
                // The detail gives the stack, which the change now does better.
                earlier.violation.detail = None;
            }
            earlier.violation.changes.extend(violation.changes);
            return;
        }
        self.first_breaches.entry((rule, None)).or_insert(self.breaches.len());
        self.first_breaches.entry((rule, call)).or_insert(self.breaches.len());
        self.breaches.push(Breach { rule, violation, waiver });
    }

    /// An earlier breach that is at least as grave, and about the same call if the violation is about one.
    fn breach_leading_to(
        &self,
        rule: Rule,
        violation: &Violation,
        call: &Option<CallPlace>,
        config: &Config,
    ) -> Option<usize> {
        // A rule with a level or a budget of the user's own is not excused by another rule's waiver.
        let is_asked_for = config.levels.contains_key(&rule)
            || violation.changes.iter().any(|change| change.budget.is_some());
        let leading =
            rule.follows_from().iter().filter(|&&earlier| config.level(earlier) >= config.level(rule));
        let positions =
            leading.filter_map(|&earlier| self.first_breaches.get(&(earlier, call.clone())).copied());
        positions.filter(|&position| !is_asked_for || self.breaches[position].waiver.is_none()).min()
    }

    /// Marks all waivers that apply as used, and returns the first.
    fn use_waivers(&mut self, rule: Rule, blame: Option<&Blame>, config: &Config) -> Option<usize> {
        let mut first = None;
        for (position, waiver) in config.waivers.iter().enumerate() {
            if waiver.covers(rule, self.kernel, blame) {
                self.used_waivers.push(position);
                first = first.or(Some(position));
            }
        }
        first
    }

    /// A waiver is in use while its problem is there, even if the baseline excuses that too.
    fn use_dormant_waivers(&mut self, rule: Rule, case: &Case) {
        if !case.config.waivers.iter().any(|waiver| waiver.rules.contains(&rule)) {
            return;
        }
        let mut on_its_own = case.against(None);
        on_its_own.is_exhaustive = true;
        for violation in rules::check(rule, &on_its_own).unwrap_or_default() {
            self.use_waivers(rule, violation.blame.as_ref(), case.config);
        }
    }
}

fn call_place(blame: &Blame) -> Option<CallPlace> {
    match &blame.subject {
        Subject::Call { key, .. } => Some((key.clone(), blame.stack.first().cloned())),
        _ => None,
    }
}
