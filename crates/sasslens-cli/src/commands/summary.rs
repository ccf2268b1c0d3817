//! `sasslens summary`: one row for each kernel.

use std::cmp::Reverse;
use std::path::PathBuf;

use sasslens::summary::{Function, Template, Templates, Totals};
use sasslens::{Filter, Session};

use super::output::{Output, Stop};
use super::selection::{INPUT_HELP, Selection};
use crate::error::Error;
use crate::render::{self, csv, json, names};

const EXAMPLES: &str = "\
Examples:
  sasslens summary build/ --top 20
  sasslens summary libsolver.so --arch sm_90 --sort spills --format csv -o kernels.csv
  sasslens summary run.*.capture --ranks";

/// A longer summary is grouped by template, unless rows are asked for.
const MOST_ROWS: usize = 200;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// The worst first [default for text and --top: time if recorded, else registers]
    #[arg(long, value_name = "COLUMN")]
    sort: Option<Column>,
    /// Only the first N rows
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Show every row as text, where a long summary would be grouped by template
    #[arg(long)]
    all: bool,
    /// Also show each kernel's time in each recorded process
    #[arg(long)]
    ranks: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Column {
    Registers,
    Peak,
    Spills,
    Stack,
    Calls,
    Spikes,
    Occupancy,
    Instructions,
    Samples,
    Time,
    Name,
}

pub fn run(args: &Args) -> Result<(), Error> {
    args.output.spare(&args.inputs)?;
    args.selection.with_session(&args.inputs, |session, filter| {
        let is_recorded = !session.recordings().is_empty();
        if !is_recorded && (args.ranks || matches!(args.sort, Some(Column::Samples | Column::Time))) {
            return Err(Error::new(
                "samples, times and ranks need a capture or an .ncu-rep; `sasslens record` makes one",
            ));
        }
        let is_ordered = args.sort.is_some() || args.top.is_some();
        match args.format {
            Format::Text if !is_ordered && !args.all && !is_recorded => overview(args, session, filter),
            Format::Text => {
                let (rows, totals) = ordered_rows(args, session, filter)?;
                show(args, session, &rows, totals)
            }
            Format::Json | Format::Csv => args.output.write(|out| {
                let mut is_first = true;
                let mut write = |row: Function| match args.format {
                    Format::Csv => csv::summary_row(out, &row, std::mem::take(&mut is_first)),
                    _ => out.write_all(&json::line(&row)),
                };
                if is_ordered {
                    return Ok(ordered_rows(args, session, filter)?.0.into_iter().try_for_each(write)?);
                }
                session.stream(
                    filter,
                    |function| Function::of(&function),
                    |row| write(row).map_err(Stop::from),
                )
            }),
        }
    })
}

/// The rows to show, and the totals of all. With `--top`, only about that many are held at a time.
fn ordered_rows(args: &Args, session: &Session, filter: &Filter) -> Result<(Vec<Function>, Totals), Error> {
    let top = args.top.unwrap_or(usize::MAX);
    let keep_the_first = |rows: &mut Vec<Function>| {
        match args.sort {
            Some(Column::Name) => {
                rows.sort_by(|a, b| (&a.name, a.architecture).cmp(&(&b.name, b.architecture)))
            }
            Some(column) => rows.sort_by_cached_key(|row| (Reverse(column.of(row)), row.rank())),
            None => rows.sort_by_cached_key(Function::rank),
        }
        rows.truncate(top);
    };
    let (mut rows, mut totals) = (Vec::new(), Totals::default());
    session.stream(
        filter,
        |function| Function::of(&function),
        |row| {
            totals.add(&row);
            rows.push(row);
            if rows.len() > top.max(MOST_ROWS).saturating_mul(2) {
                keep_the_first(&mut rows);
            }
            Ok::<_, Error>(())
        },
    )?;
    keep_the_first(&mut rows);
    Ok((rows, totals))
}

/// Every row if there are few, and otherwise the templates.
fn overview(args: &Args, session: &Session, filter: &Filter) -> Result<(), Error> {
    let (mut rows, mut totals, mut templates) = (Vec::new(), Totals::default(), Templates::default());
    let summarise = |function| {
        let row = Function::of(&function);
        (Template::name_of(&row.name), row)
    };
    session.stream(filter, summarise, |(template, row)| {
        totals.add(&row);
        templates.add(template, &row);
        if rows.len() <= MOST_ROWS {
            rows.push(row);
        }
        Ok::<_, Error>(())
    })?;
    if rows.len() <= MOST_ROWS {
        rows.sort_by_cached_key(Function::rank);
        return show(args, session, &rows, totals);
    }
    let templates = templates.ranked();
    // Whoever has picked one template wants to see its instances.
    if templates.len() == 1 && filter.kernels.is_some() {
        return show(args, session, &ordered_rows(args, session, filter)?.0, totals);
    }
    let mut page = args.output.page();
    render::templates(&mut page, &templates, totals);
    args.output.show(page.text())
}

fn show(args: &Args, session: &Session, rows: &[Function], totals: Totals) -> Result<(), Error> {
    let (names, mut page) = (names::apart(rows), args.output.page());
    render::summary(&mut page, rows, &names, totals, session.lost_samples());
    render::timings(&mut page, rows, &names, session.recordings());
    if args.ranks {
        render::ranks(&mut page, rows, &names);
    }
    args.output.show(page.text())
}

impl Column {
    /// Higher is worse. What is unknown comes last.
    fn of(self, row: &Function) -> Option<u64> {
        match self {
            Self::Registers => row.registers.map(u64::from),
            Self::Peak => row.peak_live.map(u64::from),
            Self::Spills => row.spill_bytes(),
            Self::Stack => row.stack_unbounded.then_some(u64::MAX).or(row.stack_bytes.map(u64::from)),
            Self::Calls => Some(row.calls.len() as u64),
            Self::Spikes => Some(row.spikes() as u64),
            Self::Occupancy => row.occupancy.map(|occupancy| (100.0 - occupancy.percent).to_bits()),
            Self::Instructions => Some(row.instructions as u64),
            Self::Samples => row.samples(),
            Self::Time => row.time().map(|time| time.total_ns),
            Self::Name => None,
        }
    }
}
