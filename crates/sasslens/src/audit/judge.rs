//! Applies the rules and the waivers to one kernel.

use super::kernel::Kernel;
use super::rules::{Case, Gap, Violation};
use super::{Cause, Config, Culprit, Level, Measure, Rule, ratchet};

/// What a kernel is held against.
#[derive(Clone, Copy)]
pub enum Past<'a> {
    NoBaseline,
    Added,
    Paired(&'a Kernel),
    AnyOf(&'a [&'a Kernel]),
}

pub struct Judged<'a> {
    pub kernel: &'a Kernel,
    pub breaches: Vec<Breach>,
    pub gaps: Vec<(Rule, Gap)>,
    /// Positions among the configuration's.
    pub used_waivers: Vec<usize>,
    pub has_debt: bool,
    pub has_improved: bool,
}

pub struct Breach {
    pub rule: Rule,
    pub violation: Violation,
    pub waiver: Option<usize>,
}

pub fn judge<'a>(kernel: &'a Kernel, past: Past<'a>, config: &'a Config, spike: u16) -> Judged<'a> {
    let mut case = Case::new(kernel, config, spike);
    let mut judged = Judged::clean(kernel);
    let olds = match &past {
        Past::Paired(old) => std::slice::from_ref(old),
        Past::AnyOf(olds) => olds,
        Past::NoBaseline | Past::Added => &[],
    };
    case.is_added = matches!(past, Past::Added);
    for rule in Rule::ALL.into_iter().filter(|&rule| config.level(rule) != Level::Allow) {
        case.old = olds.first().copied();
        let mut outcome = rule.check(&case);
        let is_clean = |outcome: &Result<Vec<Violation>, Gap>| outcome.as_ref().map(Vec::is_empty).ok();
        // An ambiguous pair does not matter to a rule that answers the same for every candidate.
        let is_disputed = olds.iter().skip(1).any(|old| {
            case.old = Some(old);
            is_clean(&rule.check(&case)) != is_clean(&outcome)
        });
        // Otherwise only what it breaks with no past at all is certain.
        if is_disputed || matches!(past, Past::AnyOf(_)) && is_clean(&outcome) == Some(false) {
            case.old = None;
            outcome = match rule.check(&case) {
                Ok(violations) if !violations.is_empty() && !is_disputed => Ok(violations),
                _ => Err(Gap::new(
                    "they are worse than a kernel of the baseline that they may or may not be",
                    "if their figures are as you intend, write the baseline again",
                )),
            };
        }
        // A waiver is in use while its problem is there, even if the baseline excuses that too.
        if !olds.is_empty() && config.waivers.iter().any(|waiver| waiver.rules.contains(&rule)) {
            case.old = None;
            for violation in rule.check(&case).unwrap_or_default() {
                judged.waiver(rule, violation.cause.as_ref(), config);
            }
        }
        match outcome {
            Ok(violations) => violations.into_iter().for_each(|each| judged.add(rule, each, config)),
            Err(gap) if judged.waiver(rule, None, config).is_none() => judged.gaps.push((rule, gap)),
            Err(_) => {}
        }
    }
    case.old = olds.first().copied();
    let is_debt = |measure: Measure| {
        config.level(measure.rule()) != Level::Allow
            && case.is_over_budget(measure)
            && case.breach(measure).is_ok_and(|breach| breach.is_none())
    };
    judged.has_debt = Measure::compiled().any(is_debt);
    judged.has_improved =
        judged.breaches.is_empty() && matches!(past, Past::Paired(old) if ratchet::has_improved(old, kernel));
    judged
}

impl<'a> Judged<'a> {
    pub fn clean(kernel: &'a Kernel) -> Self {
        let (breaches, gaps, used_waivers) = Default::default();
        Self { kernel, breaches, gaps, used_waivers, has_debt: false, has_improved: false }
    }

    /// A violation that follows from another one joins that, unless it is graver. It shares a waiver
    /// only if the user has not set its own level or budget.
    pub fn add(&mut self, rule: Rule, violation: Violation, config: &Config) {
        let waiver = self.waiver(rule, violation.cause.as_ref(), config);
        let has_budget = violation.changes.iter().any(|change| change.budget.is_some());
        let is_asked_for = has_budget || config.levels.contains_key(&rule);
        let leads_to_it = |earlier: &&mut Breach| {
            rule.follows_from(earlier.rule)
                && config.level(earlier.rule) >= config.level(rule)
                && !(is_asked_for && earlier.waiver.is_some())
                && is_same_call(&violation, &earlier.violation)
        };
        match self.breaches.iter_mut().find(leads_to_it).filter(|_| waiver.is_none()) {
            Some(earlier) => {
                if rule == Rule::Stack && earlier.rule == Rule::LocalArray {
                    earlier.violation.detail = None;
                }
                earlier.violation.changes.extend(violation.changes);
            }
            None => self.breaches.push(Breach { rule, violation, waiver }),
        }
    }

    /// The first waiver that applies. All that do count as used.
    fn waiver(&mut self, rule: Rule, cause: Option<&Cause>, config: &Config) -> Option<usize> {
        let (cause, first) = (cause.map(Cause::subject), self.used_waivers.len());
        let applies =
            |&position: &usize| config.waivers[position].covers(rule, self.kernel, cause.as_deref());
        let applying: Vec<usize> = (0..config.waivers.len()).filter(applies).collect();
        self.used_waivers.extend(applying);
        self.used_waivers.get(first).copied()
    }
}

/// What is said of one call does not cover another.
fn is_same_call(later: &Violation, earlier: &Violation) -> bool {
    let Some(call) = later.cause.as_ref().filter(|cause| cause.kind == Culprit::Call) else { return true };
    let line = |cause: &Cause| cause.place.as_ref().and_then(|place| place.location.clone());
    earlier.cause.as_ref().is_some_and(|cause| cause.name == call.name && line(cause) == line(call))
}
