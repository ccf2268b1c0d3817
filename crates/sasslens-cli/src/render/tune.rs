//! What timing a kernel's variants has shown.

use std::collections::BTreeMap;
use std::path::Path;

use sasslens::variants::{
    Change, KernelResults, LaunchOutput, Measurement, SlowPath, SourceLine, TunedLaunch, VariantResult,
};
use sasslens::wording::some_of;

use super::page::{Line, Page, style};
use super::table::{Align, Table, known};
use super::what_if::{bytes, describe, guarantee, reproduction, short_names};
use super::words::{counted, duration, percent};

const NAMED: usize = 4;
/// Besides the recommendation and the single changes, this many combinations are listed.
const COMBINATIONS: usize = 2;
/// The lines that give this much of the gain are worth naming apart from the rest.
const MOST_OF_GAIN: f64 = 0.6;
/// A replay whose time is further than this from the recorded mean is no typical launch.
const TYPICAL: f64 = 0.25;

/// `left_out` more kernels ran and were not looked at.
pub fn kernels(page: &mut Page, kernels: &[KernelResults], left_out: usize, has_patch: bool) {
    let mut skipped = BTreeMap::<&str, Vec<String>>::new();
    let (mut tuned, mut time_saved) = (0, 0.0);
    for (kernel, name) in kernels.iter().zip(short_names(kernels)) {
        let Some(launch) = &kernel.tuned else { continue };
        if let Some(reason) = &kernel.skipped {
            let share = launch.gpu_time_share.map(|share| format!(" ({} of GPU time)", part(share)));
            skipped.entry(reason).or_default().push(format!("{name}{}", share.unwrap_or_default()));
        } else {
            one_kernel(page, kernel, &name, launch);
            tuned += 1;
            time_saved += launch.program_speedup.map_or(0.0, |speedup| 1.0 - 1.0 / speedup);
        }
    }
    for (reason, names) in skipped {
        page.gap();
        page.line(Line::styled("not tuned: ", style::NOTABLE).then(some_of(names, NAMED)));
        page.line(Line::spaces(2).then(reason));
    }
    page.gap();
    if time_saved > 0.0 {
        let mut line = Line::plain("Expected for the program's whole GPU time: ")
            .with(format_args!("{:.2} times as fast", 1.0 / (1.0 - time_saved)), style::GOOD)
            .then(".");
        if !has_patch && kernels.iter().any(has_edit) {
            line = line.then(" `--patch FILE` writes the edit.");
        }
        page.line(line);
    } else if tuned > 1 {
        page.line(Line::plain("Nothing helped any of these kernels."));
    }
    if left_out > 0 {
        let text = format!("{} left out; -k and --top pick more", counted(left_out, "other kernel"));
        page.line(Line::styled(text, style::FAINT));
    }
}

fn has_edit(kernel: &KernelResults) -> bool {
    kernel.recommended().is_some_and(|variant| !is_given(variant))
}

fn is_given(variant: &VariantResult) -> bool {
    matches!(variant.changes[..], [Change::Given(_)])
}

fn part(share: f64) -> String {
    const MILLION: u64 = 1_000_000;
    percent((share * MILLION as f64).ceil() as u64, MILLION)
}

fn one_kernel(page: &mut Page, kernel: &KernelResults, name: &str, launch: &TunedLaunch) {
    page.gap();
    let mut times = Vec::from_iter(launch.shipped_ns.map(|time| format!("{} a launch", duration(time))));
    times.extend(launch.gpu_time_share.map(|share| format!("{} of GPU time", part(share))));
    let mut costs = Vec::from_iter(kernel.shipped_registers.map(|registers| counted(registers, "register")));
    costs
        .extend(kernel.control().and_then(|control| control.price.calls).map(|calls| counted(calls, "call")));
    let facts = format!("  {}  {}; {}", kernel.arch, times.join(", "), costs.join(", "));
    page.line(Line::styled(name, style::STRONG).then(facts));
    page.gap();

    let mut table = Table::titled(&[
        ("speed-up", Align::Left),
        ("registers", Align::Right),
        ("spills", Align::Right),
        ("results", Align::Left),
        ("output", Align::Left),
        ("change", Align::Left),
    ])
    .sparing(&["spills", "registers"]);
    let best = kernel.recommended();
    let rows = rows(kernel, best);
    for variant in &rows {
        let is_best = best.is_some_and(|best| std::ptr::eq(best, *variant));
        table.row(row(kernel, variant, is_best));
    }
    table.write(page);
    page.gap();

    verdict(page, kernel, launch);
    if let Some(best) = best {
        gain_by_line(page, launch, best);
    }
    slow_paths(page, launch);
    for failed in &kernel.failed {
        let what = describe(kernel, &failed.changes);
        page.line(Line::styled("failed: ", style::BAD).then(format_args!("{what}: {}", failed.reason)));
    }
    if kernel.reproduced == Some(false) {
        page.line(reproduction(kernel));
    }
    notes(page, launch, kernel.variants.len() - rows.len());
}

/// The recommendation first, and then the fastest.
fn rows<'a>(kernel: &'a KernelResults, best: Option<&'a VariantResult>) -> Vec<&'a VariantResult> {
    let speedup =
        |variant: &VariantResult| variant.measured.as_ref().map_or(0.0, |measured| measured.speedup);
    let mut others: Vec<_> = kernel
        .variants
        .iter()
        .filter(|variant| !best.is_some_and(|best| std::ptr::eq(best, *variant)))
        .collect();
    others.sort_by(|a, b| speedup(b).total_cmp(&speedup(a)));
    let has_singles = others.iter().any(|variant| variant.changes.len() == 1);
    let (mut rows, mut combinations) = (Vec::from_iter(best), 0);
    for variant in others {
        combinations += usize::from(variant.changes.len() > 1);
        if variant.changes.len() <= 1 || combinations <= COMBINATIONS || !has_singles {
            rows.push(variant);
        }
    }
    rows
}

fn row(kernel: &KernelResults, variant: &VariantResult, is_best: bool) -> [Line; 6] {
    let is_control = variant.changes.is_empty();
    let mut change = describe(kernel, &variant.changes);
    if is_control && kernel.reproduced != Some(true) {
        change = "unchanged PTX".into();
    } else if variant.measured.as_ref().is_some_and(|measured| measured.only_some_lines) {
        let (call_free, others): (Vec<_>, Vec<_>) =
            variant.changes.iter().cloned().partition(|change| matches!(change, Change::CallFree(_)));
        change =
            format!("{} on {}", describe(kernel, &call_free), counted(changed_lines(variant).len(), "line"));
        if !others.is_empty() {
            change += &format!("; {}", describe(kernel, &others));
        }
    }
    let output = match variant.measured.as_ref().map(|measured| measured.output) {
        Some(LaunchOutput::Equal) if is_control => Line::default(),
        Some(LaunchOutput::Equal) => Line::plain("equal"),
        Some(LaunchOutput::Differs) => Line::styled("differs", style::BAD),
        Some(LaunchOutput::Unknown) => Line::styled("unknown", style::NOTABLE),
        None => Line::default(),
    };
    [
        variant.measured.as_ref().map_or(Line::styled("not timed", style::FAINT), speedup),
        known(variant.price.registers),
        bytes(variant.price.spill_store_bytes),
        if is_control || is_given(variant) { Line::default() } else { guarantee(variant.results) },
        output,
        Line::styled(change, if is_best { style::STRONG } else { style::PLAIN }),
    ]
}

/// Such as `1.20 ±0.01`. The margin is rounded up, and is that of the interval's further end.
fn speedup(measured: &Measurement) -> Line {
    let [low, high] = measured.speedup_interval;
    let margin = ((measured.speedup - low).max(high - measured.speedup) * 100.0).ceil() / 100.0;
    let look =
        if measured.is_gain && measured.output != LaunchOutput::Differs { style::GOOD } else { style::PLAIN };
    Line::styled(format_args!("{:.2}", measured.speedup), look)
        .with(format_args!(" ±{margin:.2}"), style::FAINT)
}

fn changed_lines(variant: &VariantResult) -> Vec<SourceLine> {
    let line = |changed: &sasslens::variants::ChangedLine| SourceLine {
        file: changed.file.clone(),
        line: changed.line,
        function: changed.function.clone(),
    };
    let mut lines: Vec<SourceLine> = variant.lines.iter().map(line).collect();
    lines.dedup();
    lines
}

/// Such as `hll (tets.cu:50)`.
fn place(at: &SourceLine) -> String {
    let file = Path::new(&at.file).file_name().map_or(at.file.as_str().into(), |name| name.to_string_lossy());
    format!("{} ({file}:{})", at.function, at.line)
}

fn verdict(page: &mut Page, kernel: &KernelResults, launch: &TunedLaunch) {
    let Some(best) = kernel.recommended().and_then(|best| best.measured.as_ref()) else {
        if let Some(noise) = launch.noise.filter(|_| kernel.failed.is_empty() || kernel.variants.len() > 1) {
            let text = format!(
                "Nothing helped: no safe change gains more than the controls' noise of {:.1}%.",
                100.0 * noise
            );
            page.line(Line::plain(text));
        }
        return;
    };
    if let Some(cap) = launch.patch_cap {
        let text = format!(
            "The patch also holds the kernel to {cap} registers, which is as fast and keeps the compiler from picking another count."
        );
        page.line(Line::plain(text));
    }
    if best.output == LaunchOutput::Unknown {
        let text = "The kernel's output differs from one launch to the next, as with atomics, so check the results yourself.";
        page.line(Line::styled(text, style::NOTABLE));
    }
}

/// The fewest of the recommended lines that give most of the gain, and then the others.
fn gain_by_line(page: &mut Page, launch: &TunedLaunch, best: &VariantResult) {
    if launch.gain_by_line.is_empty() {
        return;
    }
    let mut others = changed_lines(best);
    let mut write = |lead: String, lines: &[SourceLine]| {
        let places = some_of(lines.iter().map(place).collect::<Vec<_>>(), 2 * NAMED);
        page.hanging(Line::plain(format_args!("{lead:>17} ")), Line::styled(places, style::PLACE));
    };
    let mut first = Vec::new();
    for group in &launch.gain_by_line {
        first.extend(group.lines.iter().cloned());
        if first.len() >= others.len() || !group.lines.iter().all(|line| others.contains(line)) {
            break;
        }
        if let Some(gain) = group.gain_up_to_here.filter(|&gain| gain >= MOST_OF_GAIN) {
            others.retain(|line| !first.contains(line));
            write(format!("{} of the gain:", part(gain.min(1.0))), &first);
            return write("the rest:".into(), &others);
        }
    }
    write("all of the gain:".into(), &others);
}

fn slow_paths(page: &mut Page, launch: &TunedLaunch) {
    if let Some(reason) = &launch.slow_paths_failure {
        page.line(Line::styled(
            format_args!("slow paths were not counted ({reason}); `sasslens doctor` checks counter access"),
            style::FAINT,
        ));
    }
    let paths: &[SlowPath] = launch.slow_paths.as_deref().unwrap_or_default();
    let mut by_line = BTreeMap::<_, (u64, u64)>::new();
    for path in paths {
        let (taken, reached) = by_line.entry((&path.at, &path.cause)).or_default();
        *taken += path.taken.unwrap_or(0);
        *reached += path.taken.map_or(0, |_| path.reached);
    }
    let mut by_line: Vec<_> = by_line.into_iter().filter(|(_, (taken, _))| *taken > 0).collect();
    by_line.sort_by_key(|&(_, (taken, _))| std::cmp::Reverse(taken));
    for ((at, cause), (taken, reached)) in by_line {
        let at = at.as_ref().map_or("a helper".into(), place);
        page.line(
            Line::plain(format_args!("{} of the warps make the {cause} call in ", percent(taken, reached)))
                .with(at, style::PLACE),
        );
    }
    let never = paths.iter().filter(|path| path.taken == Some(0)).count();
    if never > 0 {
        let text = format!("{never} of {} never ran in this launch", counted(paths.len(), "hidden call"));
        page.line(Line::plain(text));
    }
}

fn notes(page: &mut Page, launch: &TunedLaunch, unlisted: usize) {
    if let Some((replayed, recorded)) = launch.shipped_ns.zip(launch.recorded_ns)
        && (replayed / recorded - 1.0).abs() > TYPICAL
    {
        let text = format!(
            "the mean launch takes {}, so this one may not be typical; --launch-skip picks another",
            duration(recorded)
        );
        page.line(Line::styled(text, style::NOTABLE));
    }
    let mut notes = Vec::new();
    if unlisted > 0 {
        notes.push(format!("--format json lists {}", counted(unlisted, "more combination")));
    }
    if launch.untried > 0 {
        notes.push(format!("a larger --budget would time {}", counted(launch.untried, "more variant")));
    }
    if !notes.is_empty() {
        page.line(Line::styled(notes.join("; "), style::FAINT));
    }
}
