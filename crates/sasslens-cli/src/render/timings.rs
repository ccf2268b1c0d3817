//! How long recorded kernels ran, what their launches cost, and how processes differ.

use std::collections::BTreeSet;

use sasslens::Recorded;
use sasslens::model::{ClockControl, Device};
use sasslens::summary::{Function, Timing};

use super::page::{Line, Page, style};
use super::table::Align::*;
use super::table::{Table, cell};
use super::words::duration;

const SPARE: &[&str] = &["deviation", "median", "min", "max"];

pub fn timings(page: &mut Page, rows: &[Function], names: &[String], recordings: &[Recorded]) {
    let mut table = Table::titled(&columns("kernel")).sparing(SPARE);
    let mut overheads = Table::titled(&[
        ("in the call", Right),
        ("behind earlier work", Right),
        ("until the start", Right),
        ("kernel", Left),
    ]);
    let mut has_overheads = false;
    for (recorded, name) in
        rows.iter().zip(names).filter_map(|(row, name)| Some((row.recorded.as_ref()?, name)))
    {
        recorded.time.inspect(|time| table.row(cells(time).chain([Line::plain(name)])));
        if recorded.launch_call.is_some() {
            let medians = [recorded.launch_call, recorded.launch_waiting, recorded.launch_latency];
            overheads.row(
                medians
                    .map(|time| cell(time.map(|time| duration(time.median_ns as f64))))
                    .into_iter()
                    .chain([Line::plain(name)]),
            );
            has_overheads = true;
        }
    }
    if !rows.iter().any(|row| row.time().is_some()) {
        return;
    }
    page.gap();
    table.write(page);
    page.gap();
    let intervals: BTreeSet<_> =
        recordings.iter().map(|each| each.recording.recorder.timed_interval()).collect();
    let devices: BTreeSet<_> =
        recordings.iter().flat_map(|each| &each.recording.devices).map(device).collect();
    let notes = intervals.into_iter().map(|interval| format!("times run {interval}")).chain(devices);
    notes.for_each(|note| page.line(Line::styled(note, style::FAINT)));
    if has_overheads {
        page.gap();
        overheads.write(page);
        page.gap();
        let note = "medians, and no part of the times above: the host's time in the launch call, the wait from that call \
                    until the GPU was free, and from then until the kernel started";
        page.line(Line::styled(note, style::FAINT));
    }
}

/// Each kernel's time in each process.
pub fn ranks(page: &mut Page, rows: &[Function], names: &[String]) {
    let mut table = Table::new(&columns(""));
    for (recorded, name) in
        rows.iter().zip(names).filter_map(|(row, name)| Some((row.recorded.as_ref()?, name)))
    {
        let timed: Vec<_> = recorded.processes.iter().filter_map(|each| Some((each, each.time?))).collect();
        let totals = || timed.iter().map(|(_, time)| time.total_ns);
        let (Some(least), Some(most)) = (totals().min(), totals().max()) else { continue };
        let spread = format!(
            ": the slowest takes {:.2} times as long as the fastest",
            most as f64 / least.max(1) as f64
        );
        table.across(Line::default());
        table.titles(Line::styled(name, style::STRONG).then(if timed.len() > 1 { &spread } else { "" }));
        for (process, time) in timed {
            let samples =
                process.samples.map_or("not sampled".into(), |samples| format!("{samples} samples"));
            table.row(
                cells(&time)
                    .chain([Line::plain(&process.process).with(format_args!(", {samples}"), style::FAINT)]),
            );
        }
    }
    table.write(page);
}

fn columns(last: &'static str) -> Vec<(&'static str, super::table::Align)> {
    let figures = ["launches", "total", "mean", "median", "min", "max", "deviation"];
    figures.map(|title| (title, Right)).into_iter().chain([(last, Left)]).collect()
}

fn cells(time: &Timing) -> impl Iterator<Item = Line> + use<> {
    let times = [
        time.total_ns as f64,
        time.mean_ns,
        time.median_ns as f64,
        time.min_ns as f64,
        time.max_ns as f64,
        time.deviation_ns,
    ];
    [Line::plain(time.count)].into_iter().chain(times.map(|time| Line::plain(duration(time))))
}

pub(super) fn device(device: &Device) -> String {
    let clock = match device.sm_clock_mhz {
        Some((low, high)) if low < high => format!("{low} to {high} MHz"),
        Some((clock, _)) => format!("{clock} MHz"),
        None => "not known".into(),
    };
    let control = match device.clock_control {
        ClockControl::Locked => ", locked by the profiler",
        ClockControl::Untouched => ", left alone",
        ClockControl::Unknown => "",
    };
    format!("{}, SM clock {clock}{control}", device.name)
}
