//! `sasslens summary`: one row for each kernel.

use std::cmp::Reverse;
use std::path::PathBuf;

use crate::render::names;
use crate::render::{self, csv, json};
use sasslens::summary::Summary;
use sasslens::{Error, Session};

use super::output::Output;
use super::selection::{INPUT_HELP, Selection};

const EXAMPLES: &str = "\
Examples:
  sasslens summary build/ --top 20
  sasslens summary libsolver.so --arch sm_90 --sort spills --format csv -o kernels.csv
  sasslens summary run.*.capture --ranks";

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
        let mut rows = session.scan(filter, |function| Summary::of(&function))?;
        match args.sort {
            Some(Column::Name) => rows.sort_by(|a, b| (&a.name, a.arch).cmp(&(&b.name, b.arch))),
            Some(column) => rows.sort_by_cached_key(|row| (Reverse(column.of(row)), row.rank())),
            None if args.format == Format::Text || args.top.is_some() => {
                rows.sort_by_cached_key(Summary::rank)
            }
            None => {}
        }
        let shown = &rows[..args.top.unwrap_or(usize::MAX).min(rows.len())];
        match args.format {
            Format::Text => show(args, session, &rows, shown),
            Format::Json => args.output.write_all(shown.iter().map(json::line)),
            Format::Csv => args.output.write(|out| csv::summary(out, shown)),
        }
    })
}

fn show(args: &Args, session: &Session, all: &[Summary], shown: &[Summary]) -> Result<(), Error> {
    let (names, mut page) = (names::apart(shown), args.output.page());
    render::summary(&mut page, all, &names, session.lost_samples());
    render::timings(&mut page, shown, &names, session.recordings());
    if args.ranks {
        render::ranks(&mut page, shown, &names);
    }
    args.output.show(page.text())
}

impl Column {
    /// Higher is worse. What is unknown comes last.
    fn of(self, row: &Summary) -> Option<u64> {
        match self {
            Self::Registers => row.registers.map(u64::from),
            Self::Peak => row.peak_live.map(u64::from),
            Self::Spills => row.spill_bytes(),
            Self::Stack => row.stack_unbounded.then_some(u64::MAX).or(row.stack_bytes.map(u64::from)),
            Self::Calls => Some(row.calls.len() as u64),
            Self::Spikes => Some(row.spikes() as u64),
            Self::Occupancy => row.occupancy.map(|occupancy| (100.0 - occupancy.percent).to_bits()),
            Self::Instructions => Some(row.instruction_count as u64),
            Self::Samples => row.samples(),
            Self::Time => row.time().map(|time| time.total_ns),
            Self::Name => None,
        }
    }
}
