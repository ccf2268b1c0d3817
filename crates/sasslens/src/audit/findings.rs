//! Gathers what single kernels break into one finding for each cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::judge::{Breach, Judged};
use super::kernel::Kernel;
use super::rules::Gap;
use super::{Affected, Change, Config, Culprit, Finding, KernelName, Place, Rule, Unjudged, names};

pub fn by_cause(judged: &[Judged], config: &Config) -> Vec<Finding> {
    let mut groups = BTreeMap::<_, Vec<(&Kernel, &Breach)>>::new();
    for (kernel, breach) in
        judged.iter().flat_map(|each| each.breaches.iter().map(|breach| (each.kernel, breach)))
    {
        let identity = breach.violation.cause.as_ref().map(|cause| cause.identity());
        groups.entry((breach.rule, identity, breach.waiver)).or_default().push((kernel, breach));
    }
    groups.into_values().map(|group| finding(group, config)).collect()
}

fn finding(mut group: Vec<(&Kernel, &Breach)>, config: &Config) -> Finding {
    let excess = |change: &Change| change.new.abs_diff(change.old.or(change.budget).unwrap_or(0));
    group.sort_by_key(|(kernel, breach)| {
        (kernel.key.kind, Reverse(breach.violation.changes.first().map(excess)))
    });
    // A lambda and the function around it can make the same call on one line.
    let mut seen = BTreeSet::new();
    group.retain(|&(kernel, _)| seen.insert(std::ptr::from_ref(kernel)));
    let Breach { rule, violation, waiver } = group[0].1;
    // A separately compiled function knows the line, where its callers know only their call.
    let causes = || group.iter().filter_map(|(_, breach)| breach.violation.cause.as_ref());
    let cause = causes().find(|cause| cause.kind == Culprit::Function).or(violation.cause.as_ref()).cloned();
    let affected = |(kernel, breach): &(&Kernel, &Breach)| Affected {
        kernel: KernelName::of(kernel),
        changes: breach.violation.changes.clone(),
        detail: breach.violation.detail.clone(),
    };
    let own_line = || group[0].0.seen.as_ref()?.at.as_ref().map(Place::of);
    Finding {
        rule: *rule,
        level: config.level(*rule),
        message: cause
            .as_ref()
            .map_or(violation.deed.into(), |cause| format!("{} {}", cause.subject(), violation.deed)),
        place: cause.as_ref().map_or_else(own_line, |cause| cause.place.clone()),
        kernels: group.iter().map(affected).collect(),
        help: causes().find_map(|cause| cause.advice).unwrap_or(rule.help()).into(),
        fingerprint: String::new(),
        waiver: waiver.map(|waiver| config.waivers[waiver].reason.clone()),
        cause,
    }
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
        fingerprint: String::new(),
        waiver: None,
    }
}

/// Findings that only their line tells apart are numbered in the order of their file.
pub fn add_fingerprints(findings: &mut [Finding]) {
    let mut by_line: Vec<&mut Finding> = findings.iter_mut().collect();
    by_line.sort_by_key(|finding| finding.place.as_ref().map(|place| place.line));
    let mut seen = BTreeMap::<String, u32>::new();
    for finding in by_line {
        let subject = match (&finding.cause, &finding.place) {
            (Some(cause), _) => names::unscoped(&cause.subject()).into_owned(),
            (None, Some(place)) if finding.kernels.is_empty() => {
                names::tidy(place.text.as_deref().unwrap_or(""))
            }
            (None, _) => String::new(),
        };
        let file = finding.cause.as_ref().and_then(|cause| cause.place.as_ref()?.path.rsplit('/').next());
        let text = format!("{}\n{subject}\n{}", finding.rule, file.unwrap_or(""));
        let hash = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        let occurrence = seen.entry(text).and_modify(|count| *count += 1).or_insert(1);
        finding.fingerprint = format!("{hash:016x}:{occurrence}");
    }
}

pub fn gaps(judged: &[Judged]) -> Vec<Unjudged> {
    let mut all = BTreeMap::<&Gap, Unjudged>::new();
    for each in judged {
        for (position, (rule, gap)) in each.gaps.iter().enumerate() {
            let unjudged = all.entry(gap).or_insert_with(|| Unjudged {
                rules: Vec::new(),
                reason: gap.reason.clone(),
                help: gap.help.into(),
                kernels: Vec::new(),
            });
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
