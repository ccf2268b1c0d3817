//! What every format says in the same words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use sasslens::audit::{
    Ambiguous, AssumedBlock, Finding, KernelName, Level, Pairing, Report, Unjudged, Verdict,
};
use sasslens::demangle;
use sasslens::wording::some_of;

use crate::render::names::{self, Named};
use crate::render::words::{counted, kernels_and_functions};

/// Even without what its relatives share, a template's name can fill a screen.
const NAME_CHARACTERS: usize = 90;
/// The room for three names in a note.
const NOTE_CHARACTERS: usize = 90;

pub fn severity(level: Level) -> &'static str {
    if level == Level::Deny { "error" } else { "warning" }
}

fn how_many<'a>(kernels: impl IntoIterator<Item = &'a KernelName>) -> String {
    let (kernels, functions): (Vec<&KernelName>, Vec<_>) =
        kernels.into_iter().partition(|each| each.kind == sasslens::model::FunctionKind::Kernel);
    kernels_and_functions(kernels.len(), functions.len())
}

/// Short names, with the architecture where that differs among them.
pub fn short_names<'a>(kernels: impl IntoIterator<Item = &'a KernelName>) -> Vec<String> {
    let kernels = Vec::from_iter(kernels);
    let named = kernels.iter().map(|kernel| Named {
        label: &kernel.name,
        arch: kernel.arch,
        file: kernel.file.as_deref().unwrap_or_default(),
        cubin: String::new(),
        // An audit's names have Triton's tag already.
        triton: None,
    });
    let has_archs = kernels.iter().any(|each| each.arch != kernels[0].arch);
    let finish = |(name, each): (String, &&KernelName)| match cut(&name, NAME_CHARACTERS) {
        name if has_archs => format!("{name} ({})", each.arch),
        name => name,
    };
    names::apart(named).into_iter().zip(&kernels).map(finish).collect()
}

/// Leaves out the middle, since names differ at their ends.
pub fn cut(text: &str, most: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= most {
        return text.into();
    }
    let (start, end) =
        (&characters[..most * 2 / 3], &characters[characters.len() + 1 + most * 2 / 3 - most..]);
    start.iter().chain(&['…']).chain(end).collect()
}

/// Like [`some_of`], but within about `room` characters.
pub fn fitting(items: &[String], most: usize, room: usize) -> String {
    let fits = |text: &String| text.chars().count() <= room;
    (1..=most.min(items.len())).rev().map(|count| some_of(items, count)).find(fits).unwrap_or_else(|| {
        let others = if items.len() > 1 { format!(" and {} more", items.len() - 1) } else { String::new() };
        cut(items.first().map_or("", |first| first), room.saturating_sub(others.len()).max(20)) + &others
    })
}

/// A finding's first kernels, each with its figures, and how many are left.
pub fn kernel_rows(finding: &Finding, most: usize) -> (Vec<(String, String)>, usize) {
    let shown = &finding.kernels[..finding.kernels.len().min(most)];
    let names = short_names(shown.iter().map(|each| &each.kernel));
    (
        names.into_iter().zip(shown.iter().map(|each| each.figures())).collect(),
        finding.kernels.len() - shown.len(),
    )
}

/// Such as `window raises the register count, in 3 kernels`.
pub fn headline(finding: &Finding) -> String {
    let message = cut(&finding.message, 2 * NAME_CHARACTERS);
    match finding.kernels.len() > 1 && finding.cause.is_some() {
        true => format!("{message}, in {}", how_many(finding.kernels.iter().map(|each| &each.kernel))),
        false => message,
    }
}

/// Such as `window holds 41 of the registers that are live at the peak`.
pub fn cause_detail(finding: &Finding) -> Option<&str> {
    finding.cause.as_ref().map(|cause| &*cause.detail).filter(|detail| !detail.is_empty())
}

/// Such as `registers: tap (40)`.
pub fn values(finding: &Finding) -> Option<&str> {
    finding.cause.as_ref()?.values.as_deref()
}

/// Only for a single kernel, since each has its own.
pub fn inlined_at(finding: &Finding) -> Option<String> {
    let places = finding.cause.iter().flat_map(|cause| &cause.inlined_at);
    let places: Vec<String> = places.filter_map(|at| Some(at.location.as_ref()?.to_string())).collect();
    (finding.kernels.len() == 1 && !places.is_empty()).then(|| places.join(", then "))
}

/// All of a finding but its headline and place, as lines of plain text.
pub fn body(finding: &Finding, most: usize) -> Vec<String> {
    let (rows, others) = kernel_rows(finding, most);
    let rows = rows
        .into_iter()
        .map(|(name, figures)| if figures.is_empty() { name } else { format!("{name}: {figures}") });
    let others = (others > 0).then(|| format!("and {others} more"));
    let detail = cause_detail(finding).map(|detail| format!("cause: {detail}"));
    rows.chain(others)
        .chain(detail)
        .chain(values(finding).map(str::to_owned))
        .chain([format!("help: {}", finding.help)])
        .collect()
}

/// Such as `spills, local-array could not be judged for 2 kernels: …`.
pub fn unjudged(unjudged: &Unjudged) -> String {
    let rules: Vec<String> = unjudged.rules.iter().map(ToString::to_string).collect();
    match &unjudged.kernels[..] {
        [] => unjudged.reason.clone(),
        kernels => {
            format!("cannot judge {} for {}: {}", rules.join(", "), how_many(kernels), unjudged.reason)
        }
    }
}

/// One line for each way in which the kernels differ from the old ones, naming at most `most` of each.
pub fn pairing(pairing: &Pairing, most: usize) -> Vec<String> {
    let room = most.saturating_mul(NOTE_CHARACTERS / 3);
    let list = |kernels: &[KernelName]| match kernels.len() > most {
        true => by_template(kernels.iter(), most),
        false => short_names(kernels).join(", "),
    };
    let renamed = pairing.renamed.iter().map(|each| short_names([&each.old, &each.new]).join(" → "));
    let renamed = fitting(&renamed.collect::<Vec<_>>(), most, room);
    let unsure = || pairing.ambiguous.iter().flat_map(|each| &each.new);
    let candidates = |each: &Ambiguous| format!("{} may have been {}", list(&each.new), list(&each.old));
    let ambiguous = match unsure().count() > most {
        true => by_template(unsure(), most),
        false => pairing.ambiguous.iter().map(candidates).collect::<Vec<_>>().join("; "),
    };
    let lines = [
        (Vec::from_iter(&pairing.added), "added", list(&pairing.added)),
        (Vec::from_iter(&pairing.removed), "removed", list(&pairing.removed)),
        (pairing.renamed.iter().map(|each| &each.new).collect(), "renamed", renamed),
        (unsure().collect(), "ambiguous", ambiguous),
    ];
    let lines = lines.into_iter().filter(|(kernels, ..)| !kernels.is_empty());
    lines.map(|(kernels, what, names)| format!("{} {what}: {names}", how_many(kernels))).collect()
}

/// Too many kernels to name: the templates that have most of them, as in `114 of csrmm, 45 of csrmv and 9 more`.
fn by_template<'a>(kernels: impl Iterator<Item = &'a KernelName>, most: usize) -> String {
    let mut counts = BTreeMap::<String, usize>::new();
    for kernel in kernels {
        let without_tag = kernel.name.split_once(" [").map_or(&*kernel.name, |(name, _)| name);
        let template = demangle::short(without_tag);
        *counts.entry(cut(template.rsplit("::").next().unwrap_or_default(), 40)).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let others: usize = counts.iter().skip(most).map(|(_, count)| count).sum();
    let name = |(name, count): (String, usize)| if count > 1 { format!("{count} of {name}") } else { name };
    let named = counts.into_iter().take(most).map(name).collect::<Vec<_>>().join(", ");
    if others > 0 { format!("{named} and {others} more") } else { named }
}

pub fn assumed_block(assumed: AssumedBlock) -> String {
    format!(
        "a block size of {} is assumed for {}; --block-size or a budget's block_size gives the real one",
        assumed.threads,
        counted(assumed.kernels, "kernel")
    )
}

/// What is worth knowing, and no finding.
pub fn notes(report: &Report, most: usize) -> Vec<String> {
    let mut notes = report.notes.clone();
    notes.extend(report.pairing.iter().flat_map(|each| pairing(each, most)));
    notes.extend(report.assumed_block.map(assumed_block));
    if report.debts > 0 {
        notes.push(format!(
            "{} over budget, but no more than in the baseline",
            counted(report.debts, "kernel")
        ));
    }
    if report.improved > 0 {
        let kernels = counted(report.improved, "kernel");
        notes.push(format!("{kernels} better than the baseline; --ratchet lowers it to match"));
    }
    notes
}

/// The verdict, and what it rests on.
pub fn verdict(report: &Report) -> (&'static str, String) {
    let word = match report.verdict {
        Verdict::Passed => "passed",
        Verdict::Failed => "failed",
        Verdict::Unjudged => "could not be judged",
    };
    let counts = [(report.count(Level::Deny), "error"), (report.count(Level::Warn), "warning")];
    let counts = counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun));
    let counts: Vec<String> = counts
        .chain((!report.waived.is_empty()).then(|| format!("{} waived", report.waived.len())))
        .collect();
    let counts = if counts.is_empty() { "no findings".into() } else { counts.join(", ") };
    let archs: BTreeSet<_> = report.kernels.iter().map(|kernel| kernel.arch).collect();
    let archs = some_of(archs.iter().map(ToString::to_string), 4);
    let config = report.config.as_deref().unwrap_or("the default rules");
    let baseline = match (&report.baseline, &report.pairing) {
        (Some(file), Some(pairing)) => format!("{} paired with {file}", pairing.paired),
        _ => "no baseline".into(),
    };
    (word, format!("{counts} in {} ({archs}); {config}, {baseline}", how_many(&report.kernels)))
}
