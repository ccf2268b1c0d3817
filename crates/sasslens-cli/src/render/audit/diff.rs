//! Two builds side by side: a row for each cause, so that even a library fits on a screen.

use sasslens::audit::{Affected, Culprit, Diff, Measure, Shift, Timed, Total};
use sasslens::model::StallReason;

use super::{markdown, phrases};
use crate::render::page::{Line, Page, style};
use crate::render::table::Align::*;
use crate::render::table::{Align, Table};
use crate::render::words::{counted, duration};

/// Stall shares that moved by fewer points are left out.
const LEAST_POINTS: f64 = 2.0;
const CAUSE_CHARACTERS: usize = 56;
const STALLS: &str = "stalls";

/// A column that no row uses is left out.
const COLUMNS: [(&str, Measure); 10] = [
    ("registers", Measure::Registers),
    ("peak", Measure::PeakLive),
    ("occupancy", Measure::Occupancy),
    ("spill stores", Measure::SpillStoreBytes),
    ("spill loads", Measure::SpillLoadBytes),
    ("in loops", Measure::LoopSpills),
    ("shared spills", Measure::SharedSpills),
    ("local array", Measure::LocalArrayAccesses),
    ("stack", Measure::StackBytes),
    ("calls", Measure::Calls),
];

/// A titled table, in words that suit both the terminal and Markdown.
struct DiffTable {
    titles: Vec<&'static str>,
    rows: Vec<Vec<String>>,
    /// What is left out.
    rest: Option<String>,
}

/// `top` limits the rows of each table. `None` shows every kernel.
pub fn diff(page: &mut Page, diff: &Diff, top: Option<usize>) {
    page.line(Line::plain(&diff.old).with(" → ", style::FAINT).then(&diff.new));
    page.line(Line::styled(outcome(diff), style::STRONG));
    for DiffTable { titles, rows, rest } in sections(diff, top) {
        let mut columns: Vec<(&str, Align)> = titles.iter().map(|&title| (title, Right)).collect();
        if let Some(stalls) = columns.iter_mut().find(|column| column.0 == STALLS) {
            stalls.1 = Left;
        }
        let mut table = Table::titled(&columns);
        for row in rows {
            table.row(row.into_iter().map(Line::plain));
        }
        page.gap();
        table.write(page);
        if let Some(rest) = rest {
            page.line(Line::styled(rest, style::FAINT));
        }
    }
    page.gap();
    for note in notes(diff, top) {
        page.hanging(Line::styled("note", style::STRONG).then(": "), Line::plain(note));
    }
    for warning in &diff.warnings {
        page.hanging(Line::styled("warning", style::NOTABLE.bold()).then(": "), Line::plain(warning));
    }
}

pub fn diff_markdown(diff: &Diff, top: Option<usize>) -> String {
    let warnings = diff.warnings.iter().map(|warning| format!("warning: {warning}"));
    let items = warnings.chain(notes(diff, top));
    let items: String = items.map(|item| format!("- {}\n", markdown::text(&item))).collect();
    let sides = markdown::text(&format!("{} → {}", diff.old, diff.new));
    let mut lines = Vec::new();
    for DiffTable { titles, rows, rest } in sections(diff, top) {
        let used: Vec<usize> =
            (0..titles.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
        let line = |cell: &dyn Fn(usize) -> String| {
            format!("| {} |\n", used.iter().map(|&at| cell(at)).collect::<Vec<_>>().join(" | "))
        };
        lines.push(format!("\n{}{}", line(&|at| titles[at].into()), line(&|_| "---".into())));
        lines.extend(rows.iter().map(|row| line(&|at| markdown::text(&row[at]))));
        lines.extend(rest.map(|rest| format!("\n{rest}\n")));
    }
    let count = lines.len();
    markdown::bounded(format!("### {}\n\n{sides}\n\n{items}", outcome(diff)), lines.into_iter(), count, "row")
}

fn kernel_count<'a>(shifts: impl IntoIterator<Item = &'a Shift>) -> usize {
    shifts.into_iter().map(|shift| shift.kernels.len()).sum()
}

fn outcome(diff: &Diff) -> String {
    let paired = diff.pairing.paired;
    let [worse, better, tolerated] = [&diff.worse, &diff.better, &diff.tolerated].map(kernel_count);
    let mut text = format!("{} paired: {worse} worse", counted(paired, "kernel"));
    if let trades @ 1.. = kernel_count(diff.worse.iter().filter(|shift| shift.is_trade)) {
        text += &format!(" ({trades} by a trade between registers and local memory)");
    }
    text += &format!(", {better} better");
    if tolerated > 0 {
        text += &format!(", {tolerated} within tolerance");
    }
    text + &format!(", {} the same", paired - worse - better - tolerated)
}

/// Only where the tables are too long to be counted by eye.
fn totals(diff: &Diff) -> DiffTable {
    let row = |words: &str, count: fn(&Total) -> usize| {
        diff.totals.iter().map(|total| count(total).to_string()).chain([words.into()]).collect()
    };
    let is_long = kernel_count(&diff.worse) + kernel_count(&diff.better) > 10;
    let rows = [row("worse", |total| total.worse), row("better", |total| total.better)];
    DiffTable {
        titles: diff.totals.iter().map(|total| total.measure.words()).chain(["kernels"]).collect(),
        rows: rows.into_iter().filter(|_| is_long).collect(),
        rest: None,
    }
}

fn notes(diff: &Diff, top: Option<usize>) -> Vec<String> {
    let incomplete =
        format!("figures that are unknown were not compared, in {}", counted(diff.incomplete, "kernel"));
    let pairing = phrases::pairing(&diff.pairing, if top.is_some() { 3 } else { usize::MAX });
    let mut notes = [diff.notes.clone(), pairing].concat();
    if diff.incomplete > 0 {
        notes.push(incomplete);
    }
    notes.extend(diff.assumed_block.map(phrases::assumed_block));
    notes
}

fn sections(diff: &Diff, top: Option<usize>) -> impl Iterator<Item = DiffTable> {
    let (trades, worse): (Vec<_>, Vec<_>) = diff.worse.iter().partition(|shift| shift.is_trade);
    let fewer = top.map(|top| top.div_ceil(2));
    let sections = [
        totals(diff),
        shifts("worse", &worse, top),
        shifts("traded", &trades, top),
        shifts("better", &Vec::from_iter(&diff.better), fewer),
        shifts("tolerated", &Vec::from_iter(&diff.tolerated), fewer),
        times(&diff.timed, top),
    ];
    sections.into_iter().filter(|section| !section.rows.is_empty())
}

fn shifts(title: &'static str, shifts: &[&Shift], top: Option<usize>) -> DiffTable {
    let (shown, others) = shifts.split_at(top.unwrap_or(usize::MAX).min(shifts.len()));
    let mut rows = Vec::new();
    for shift in shown {
        let count = shift.kernels.len().to_string();
        let names = phrases::short_names(shift.kernels.iter().map(|each| &each.kernel));
        if top.is_some() {
            rows.push(row(
                count,
                Some(&shift.kernels[0]),
                cause_in_kernels(shift, &names) + &limit_values(shift),
            ));
        } else {
            rows.push(row(count, None, cause(shift) + &limit_values(shift)));
            let each = shift.kernels.iter().zip(names);
            rows.extend(each.map(|(kernel, name)| row(String::new(), Some(kernel), format!("  {name}"))));
        }
    }
    let last = if top.is_some() && shown.iter().any(|shift| shift.kernels.len() > 1) {
        "cause (figures: its most changed kernel)"
    } else {
        "cause"
    };
    let rest = format!(
        "and {} in {}; --all shows each kernel",
        counted(others.len(), "other cause"),
        counted(kernel_count(others.iter().copied()), "kernel")
    );
    DiffTable {
        titles: [title].into_iter().chain(COLUMNS.map(|column| column.0)).chain([last]).collect(),
        rows,
        rest: (!others.is_empty()).then_some(rest),
    }
}

fn cause(shift: &Shift) -> String {
    let place = shift.cause.place.as_ref().and_then(|place| place.location.as_ref());
    let subject = phrases::cut(shift.cause.subject(), CAUSE_CHARACTERS);
    place.map_or(subject.clone(), |place| format!("{subject} ({place})"))
}

/// No column shows how a limit changed.
fn limit_values(shift: &Shift) -> String {
    match shift.cause.kind {
        Culprit::RegisterCap | Culprit::SharedMemory | Culprit::BlockSize
            if !shift.cause.detail.is_empty() =>
        {
            format!("; {}", shift.cause.detail)
        }
        _ => String::new(),
    }
}

/// A kernel's body is named after it already.
fn cause_in_kernels(shift: &Shift, names: &[String]) -> String {
    let cause = cause(shift);
    match (shift.cause.kind, CAUSE_CHARACTERS.saturating_sub(cause.chars().count())) {
        (Culprit::Body, _) | (_, ..12) => cause,
        _ if names[0].chars().count() > CAUSE_CHARACTERS / 2 && names.len() > 1 => cause,
        (_, room) => format!("{cause}: {}", phrases::fitting(names, 3, room + 8)),
    }
}

fn row(count: String, kernel: Option<&Affected>, mut last: String) -> Vec<String> {
    let changes = kernel.map_or(&[][..], |kernel| &kernel.changes);
    let cell = |(_, measure): (_, Measure)| match changes.iter().find(|change| change.measure == measure) {
        Some(change) => format!(
            "{} → {}",
            measure.show(change.old.unwrap_or(0)).replace(" B", ""),
            measure.show(change.new)
        ),
        None => String::new(),
    };
    if let Some(hazards) = kernel.and_then(|kernel| kernel.detail.as_ref()) {
        last += &format!("; {hazards}");
    }
    [count].into_iter().chain(COLUMNS.map(cell)).chain([last]).collect()
}

fn times(timed: &[Timed], top: Option<usize>) -> DiffTable {
    let shown = &timed[..top.unwrap_or(usize::MAX).min(timed.len())];
    let row = |(each, name): (&Timed, String)| {
        let [old, new] =
            [each.old, each.new].map(|time| time.map_or("?".into(), |it| duration(it.median_ns as f64)));
        let noise = if each.within_noise == Some(true) { "within noise, " } else { "" };
        let change =
            each.ratio.map_or(String::new(), |ratio| format!("{noise}{:+.1}%", 100.0 * (ratio - 1.0)));
        vec![old, new, change, stalls(each), name]
    };
    DiffTable {
        titles: vec!["old median", "new median", "change", STALLS, "kernel"],
        rows: shown
            .iter()
            .zip(phrases::short_names(shown.iter().map(|each| &each.kernel)))
            .map(row)
            .collect(),
        rest: (shown.len() < timed.len())
            .then(|| format!("and {}; --all shows them", counted(timed.len() - shown.len(), "other kernel"))),
    }
}

fn stalls(timed: &Timed) -> String {
    let Some(shares) = &timed.stalls else { return "not sampled".into() };
    let moved = shares.iter().filter(|share| (share.new - share.old).abs() >= LEAST_POINTS).take(2);
    let moved: Vec<String> = moved
        .map(|share| {
            format!(
                "{} {:.0}% → {:.0}%",
                StallReason::named(&share.reason).plain_words(),
                share.old,
                share.new
            )
        })
        .collect();
    if moved.is_empty() { "the same".into() } else { moved.join(", ") }
}
