//! Whether one kernel got worse. The audit's own rules decide that, so `diff` and `check` cannot disagree.

use crate::audit::blame::{Blame, Subject};
use crate::audit::case::Case;
use crate::audit::config::Config;
use crate::audit::judge::{Breach, Past, judge};
use crate::audit::kernel::Kernel;
use crate::audit::measure::{FigureChange, Measure};
use crate::audit::rule::Rule;
use crate::audit::rules;

#[derive(Clone, Copy, PartialEq)]
pub enum Trend {
    Worse,
    Better,
    Tolerated,
}

/// One pair of kernels.
pub struct Compared<'a> {
    pub new: &'a Kernel,
    /// Every figure that differs.
    pub changes: Vec<FigureChange>,
    /// `None` if nothing changed.
    pub trend: Option<(Trend, Blame)>,
    /// Whether the blame is on something in the old kernel.
    pub is_in_hindsight: bool,
    pub is_trade: bool,
    /// What is wrong with the new kernel, and no figure shows.
    pub hazards: Option<String>,
    /// How large the change is.
    pub weight: u64,
    pub assumed_block: Option<u32>,
}

impl<'a> Compared<'a> {
    pub fn of(old: &'a Kernel, new: &'a Kernel, config: &'a Config, spike: u16) -> Self {
        let case = Case::new(new, Some(old), config, spike);
        let changes = changes(old, &case);
        let judged = judge(new, Past::Paired(old), config, spike);
        let mut compared = Self {
            new,
            weight: changes.iter().map(weight).sum::<i64>().unsigned_abs(),
            is_trade: is_trade(&changes),
            changes,
            trend: None,
            is_in_hindsight: false,
            hazards: None,
            assumed_block: judged.assumed_block,
        };
        if old.cost == new.cost && compared.changes.is_empty() {
            return compared;
        }

        let regressions = regressions(judged.breaches, old, &case);
        let hazards = hazards(&case);
        compared.hazards = (!hazards.is_empty()).then(|| hazards.join("; "));
        if let Some(blame) = blame_for(&regressions, old, new).or_else(|| more_calls(old, &case)) {
            if regressions.iter().any(|breach| breach.rule.is_hazard()) {
                compared.weight = u64::MAX;
                compared.is_trade = false;
            }
            compared.trend = Some((Trend::Worse, blame));
            return compared;
        }

        // What made a kernel better is what would make it worse on the way back.
        let way_back = judge(old, Past::Paired(new), config, spike).breaches;
        let way_back = self::regressions(way_back, new, &Case::new(old, Some(new), config, spike));
        let gravest = |has_worsened| {
            let alike = compared.changes.iter().filter(|change| change.has_worsened() == has_worsened);
            alike.max_by_key(|change| weight(change).abs()).map(|change| change.measure)
        };
        let on_balance: i64 = compared.changes.iter().map(weight).sum();
        let gain = blame_for(&way_back, new, old).or_else(|| {
            gravest(false).filter(|_| on_balance < 0).map(|measure| Blame::of(measure, old, Some(new)))
        });
        compared.trend = match (gain, gravest(true)) {
            (Some(blame), _) => {
                compared.is_in_hindsight = true;
                Some((if hazards.is_empty() { Trend::Better } else { Trend::Tolerated }, blame))
            }
            (None, Some(measure)) => Some((Trend::Tolerated, Blame::of(measure, new, Some(old)))),
            (None, None) => None,
        };
        // A limit is told as it changed, and not as it would on the way back.
        if let Some((_, Blame { subject: Subject::Limit(change), .. })) = &compared.trend
            && compared.is_in_hindsight
        {
            let forwards = Blame::limit(new, change.reversed());
            compared.trend = compared.trend.map(|(trend, _)| (trend, forwards));
            compared.is_in_hindsight = false;
        }
        compared
    }
}

fn changes(old: &Kernel, case: &Case) -> Vec<FigureChange> {
    // Both are compared at one launch, unless each was recorded with its own.
    let old_launch = if old.has_recorded_launch() { old.launch(Default::default()) } else { case.launch };
    let mut changes = Vec::new();
    for measure in Measure::compiled() {
        if let (Some(before), Some(now)) =
            (old.figure(measure, old_launch), case.new.figure(measure, case.launch))
            && before != now
        {
            changes.push(FigureChange { measure, old: Some(before), new: now, budget: None });
        }
    }
    changes
}

/// Some hazards are findings whatever the baseline says. They are regressions only if the old kernel was free of them.
fn regressions(mut breaches: Vec<Breach>, old: &Kernel, case: &Case) -> Vec<Breach> {
    let mut unchanged = case.against(Some(old));
    unchanged.new = old;
    let had_it = |rule| rules::check(rule, &unchanged).is_ok_and(|violations| !violations.is_empty());
    breaches.retain(|breach| breach.rule.judges_code() && !(breach.rule.is_hazard() && had_it(breach.rule)));
    breaches
}

/// A hazard comes before any figure. Otherwise the weightiest figure that broke a rule is explained.
fn blame_for(regressions: &[Breach], old: &Kernel, new: &Kernel) -> Option<Blame> {
    let first = regressions.first()?;
    let changes = regressions.iter().flat_map(|breach| &breach.violation.changes);
    let gravest = changes.filter(|change| change.has_worsened()).max_by_key(|change| weight(change));
    match gravest {
        Some(change) if !first.rule.is_hazard() && change.measure != Measure::Calls => {
            Some(Blame::of(change.measure, new, Some(old)))
        }
        _ => first.violation.blame.clone(),
    }
}

/// A baseline has no single calls for the rules to look at, so as the new side it is judged by their number.
fn more_calls(old: &Kernel, case: &Case) -> Option<Blame> {
    let has_more = case.new.observed.is_none() && matches!(case.breach(Measure::Calls), Ok(Some(_)));
    has_more.then(|| Blame::of(Measure::Calls, case.new, Some(old)))
}

/// The hazards of the new kernel, old or new, in words.
fn hazards(case: &Case) -> Vec<String> {
    let mut found = Vec::new();
    for rule in Rule::ALL.into_iter().filter(|rule| rule.is_hazard()) {
        let mut violations = rules::check(rule, case).unwrap_or_default();
        if violations.is_empty() {
            violations = rules::check(rule, &case.against(None)).unwrap_or_default();
        }
        found.extend(violations.into_iter().next().and_then(|violation| violation.detail));
    }
    found
}

/// Whether the registers went one way, and what is kept in memory the other.
fn is_trade(changes: &[FigureChange]) -> bool {
    let Some(registers) = changes.iter().find(|change| change.measure == Measure::Registers) else {
        return false;
    };
    let mut memory = changes.iter().filter(|change| Measure::MEMORY.contains(&change.measure));
    memory.any(|change| change.has_worsened() != registers.has_worsened())
}

/// In eighths of a register, roughly, so that changes of different kinds can be ranked. Gains are negative.
fn weight(change: &FigureChange) -> i64 {
    let size = i64::from(change.new.abs_diff(change.old.unwrap_or(0)));
    let weight = match change.measure {
        Measure::Registers | Measure::Occupancy => 8 * size,
        Measure::LoopSpills => 16 * size.min(128),
        Measure::SpillStoreBytes | Measure::SpillLoadBytes | Measure::SharedSpills => 4 * size.min(1024),
        Measure::StackBytes | Measure::PeakLive => size.min(64),
        _ => 2 * size.min(32),
    };
    if change.has_worsened() { weight } else { -weight }
}
