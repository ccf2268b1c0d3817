//! Gathers what single kernels break into one finding for each cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::blame::{Blame, Subject};
use super::case::Gap;
use super::cause::{self, Cause, CauseWords};
use super::config::Config;
use super::judge::{Breach, Judged};
use super::kernel::Kernel;
use super::measure::FigureChange;
use super::pairing::KernelName;
use super::places::Place;
use super::report::{Affected, Finding, Unjudged};
use super::rule::Rule;
use super::{names, spelling};

/// Their fingerprints still lack the number that [`number_fingerprints`] adds.
pub fn by_cause(judged: &[Judged], config: &Config, words: CauseWords) -> Vec<Finding> {
    let mut groups = BTreeMap::<_, Vec<(&Kernel, &Breach)>>::new();
    for each in judged {
        for breach in &each.breaches {
            let identity = breach.violation.blame.as_ref().map(Blame::identity);
            groups.entry((breach.rule, identity, breach.waiver)).or_default().push((each.kernel, breach));
        }
    }
    let mut findings: Vec<_> = groups.into_values().map(|group| finding(group, config, words)).collect();
    // The numbers in fingerprints follow this order, so it must not depend on wording.
    findings.sort_by(|a, b| a.0.cmp(&b.0));
    findings.into_iter().map(|(_, finding)| finding).collect()
}

/// Returns what to sort the finding by, and the finding.
fn finding(
    mut group: Vec<(&Kernel, &Breach)>,
    config: &Config,
    words: CauseWords,
) -> (impl Ord + use<>, Finding) {
    let excess = |change: &FigureChange| change.new.abs_diff(change.old.or(change.budget).unwrap_or(0));
    group.sort_by_key(|(kernel, breach)| {
        (kernel.key.kind, Reverse(breach.violation.changes.first().map(excess)))
    });
    // A lambda and the function around it can make the same call on one line.
    let mut seen = FxHashSet::default();
    group.retain(|&(kernel, _)| seen.insert(std::ptr::from_ref(kernel)));

    let (first_kernel, Breach { rule, violation, waiver }) = group[0];
    let blames = || group.iter().filter_map(|(_, breach)| breach.violation.blame.as_ref());
    // A separately compiled function knows the line, where its callers know only their call.
    let blame = blames().find(|blame| matches!(blame.subject, Subject::Part(_))).or(violation.blame.as_ref());
    let cause = blame.map(|blame| Cause::of(blame, words));
    let (message, place) = match &cause {
        Some(cause) => (format!("{} {}", cause.subject(), violation.effect), cause.place.clone()),
        None => {
            let own_line = first_kernel.observed.as_ref().and_then(|observed| observed.at.as_ref());
            (violation.effect.into(), own_line.map(Place::of))
        }
    };
    let advice = if rule.is_hazard() { None } else { blames().find_map(cause::advice) };
    let affected = |(kernel, breach): &(&Kernel, &Breach)| Affected {
        kernel: KernelName::of(kernel),
        changes: breach.violation.changes.clone(),
        detail: breach.violation.detail.clone(),
        place: breach.violation.blame.as_ref().and_then(|blame| blame.stack.first()).map(Place::of),
    };

    let spelt = blame.map_or(String::new(), |blame| spelling::subject(&blame.subject));
    let at = blame.and_then(|blame| blame.stack.first());
    let file = at.and_then(|at| at.file.path.rsplit('/').next()).unwrap_or_default();
    let finding = Finding {
        rule: *rule,
        level: config.level(*rule),
        message,
        place,
        kernels: group.iter().map(affected).collect(),
        help: advice.unwrap_or(rule.help()).into(),
        fingerprint: hash(*rule, &names::unscoped(&spelt), file),
        waiver: waiver.map(|waiver| config.waivers[waiver].reason.clone()),
        cause,
    };
    ((blame.map(|blame| blame.subject.rank()), spelt), finding)
}

/// A finding about an entry of the configuration.
pub fn in_config(rule: Rule, message: &str, place: &Place, config: &Config) -> Finding {
    Finding {
        rule,
        level: config.level(rule),
        message: message.into(),
        cause: None,
        place: Some(place.clone()),
        kernels: Vec::new(),
        help: rule.help().into(),
        fingerprint: hash(rule, &names::tidy(place.text.as_deref().unwrap_or_default()), ""),
        waiver: None,
    }
}

/// Code scanning knows an alert by this, so what is hashed may never change.
fn hash(rule: Rule, subject: &str, file: &str) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(format!("{rule}\n{subject}\n{file}").as_bytes()))
}

/// Findings that only their line tells apart are numbered in the order of their file.
pub fn number_fingerprints(findings: &mut [Finding]) {
    let mut by_line: Vec<&mut Finding> = findings.iter_mut().collect();
    by_line.sort_by_key(|finding| finding.place.as_ref().map(|place| place.line));
    let mut counts = BTreeMap::<String, u32>::new();
    for finding in by_line {
        let count = counts.entry(finding.fingerprint.clone()).or_default();
        *count += 1;
        finding.fingerprint += &format!(":{count}");
    }
}

/// One entry for each reason, with all rules and kernels that it concerns.
pub fn unjudged(judged: &[Judged]) -> Vec<Unjudged> {
    let mut all = BTreeMap::<&Gap, Unjudged>::new();
    for each in judged {
        for (position, (rule, gap)) in each.gaps.iter().enumerate() {
            let unjudged = all.entry(gap).or_insert_with(|| Unjudged::whole(gap.reason.clone(), gap.help));
            if let Err(at) = unjudged.rules.binary_search(rule) {
                unjudged.rules.insert(at, *rule);
            }
            if each.gaps[..position].iter().all(|(_, earlier)| earlier != gap) {
                unjudged.kernels.push(KernelName::of(each.kernel));
            }
        }
    }
    all.into_values().collect()
}
