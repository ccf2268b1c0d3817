//! Tables for spreadsheets. What is unknown is an empty cell.

use std::io::{self, Write};

use sasslens::inlining::Node;
use sasslens::model::Figures;
use sasslens::summary::Function;

use super::page::printable;
use super::words;

type Cells = Vec<(String, String)>;

/// One row of `summary`. The first has the titles before it.
pub fn summary_row(out: &mut dyn Write, row: &Function, is_first: bool) -> io::Result<()> {
    write(out, [summary_cells(row)], is_first)
}

/// One row for each node. Its `path` leads from its root to it.
pub fn inlines(out: &mut dyn Write, roots: &[Node]) -> io::Result<()> {
    let mut rows = Vec::new();
    for root in roots {
        root.walk(&mut |path| {
            let node = path[path.len() - 1];
            let mut cells = named([
                ("depth", (path.len() - 1).to_string()),
                ("function", text(node.title())),
                ("kind", keyword(node.kind)),
                ("file", node.site.as_ref().map_or(String::new(), |site| text(&site.file.path))),
                ("line", number(node.site.as_ref().map(|site| site.line))),
                ("copies", node.copies.to_string()),
            ]);
            cells.extend(figure_cells("total", &node.total).chain(figure_cells("self", &node.own)));
            cells.push((
                "path".into(),
                text(&path.iter().map(|node| node.title()).collect::<Vec<_>>().join(" > ")),
            ));
            rows.push(cells);
        });
    }
    write(out, rows, true)
}

fn summary_cells(row: &Function) -> Cells {
    let (occupancy, recorded, time) = (row.occupancy, row.recorded.as_ref(), row.time());
    named([
        ("name", text(&row.name)),
        ("kind", keyword(row.kind())),
        ("arch", row.arch.clone()),
        ("registers", number(row.registers)),
        ("peak_live", number(row.peak_live)),
        ("stack_bytes", number(row.stack_bytes)),
        ("spill_store_bytes", number(row.spill_store_bytes)),
        ("spill_load_bytes", number(row.spill_load_bytes)),
        ("shared_bytes", row.shared_bytes.to_string()),
        ("instructions", row.instructions.to_string()),
        ("calls", row.calls.len().to_string()),
        ("spikes", number(row.decoded.then(|| row.spikes()))),
        ("occupancy_percent", number(occupancy.map(|occupancy| occupancy.percent))),
        ("limiter", number(occupancy.map(|occupancy| words::limiter(occupancy.limiter)))),
        ("block_threads", number(occupancy.map(|occupancy| occupancy.block_threads))),
        ("next_step_registers", number(occupancy.and_then(|occupancy| Some(occupancy.next_step?.registers)))),
        ("samples", number(row.samples())),
        (
            "top_stall",
            recorded
                .and_then(|recorded| recorded.stalls.top())
                .map_or(String::new(), |(reason, _)| text(reason.name())),
        ),
        ("launches", number(recorded.map(|recorded| recorded.launches))),
        ("total_ns", number(time.map(|time| time.total_ns))),
        ("mean_ns", number(time.map(|time| time.mean_ns.round()))),
        ("linked", row.linked.to_string()),
        ("symbol", text(&row.symbol)),
        ("file", text(&row.file)),
    ])
}

fn figure_cells(prefix: &str, figures: &Figures) -> impl Iterator<Item = (String, String)> {
    let cells = [
        ("instructions", figures.instructions.to_string()),
        ("peak_live", number(figures.peak)),
        ("at_peak", number(figures.peak.map(|_| figures.at_peak))),
        ("spills", number(figures.known_spills())),
        ("calls", figures.calls.to_string()),
        ("samples", number(figures.samples())),
        ("top_stall", figures.stalls.top().map_or(String::new(), |(reason, _)| text(reason.name()))),
    ];
    cells.into_iter().map(move |(title, cell)| (format!("{prefix}_{title}"), cell))
}

fn write(out: &mut dyn Write, rows: impl IntoIterator<Item = Cells>, has_titles: bool) -> io::Result<()> {
    // The csv crate hides the kind of a writer's error, and a closed pipe must stay one.
    let mut writer = csv::Writer::from_writer(Vec::new());
    for (position, row) in rows.into_iter().enumerate() {
        if position == 0 && has_titles {
            writer.write_record(row.iter().map(|(title, _)| title))?;
        }
        writer.write_record(row.iter().map(|(_, cell)| cell))?;
    }
    out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
}

fn named(cells: impl IntoIterator<Item = (&'static str, String)>) -> Cells {
    cells.into_iter().map(|(title, cell)| (title.to_owned(), cell)).collect()
}

fn number(value: Option<impl ToString>) -> String {
    value.map_or(String::new(), |value| value.to_string())
}

/// The word that the JSON output has for it.
fn keyword(value: impl serde::Serialize) -> String {
    number(serde_json::json!(value).as_str())
}

/// A leading quote keeps a spreadsheet from taking the text for a formula.
fn text(text: &str) -> String {
    let quote = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    quote.to_owned() + &printable(text)
}
