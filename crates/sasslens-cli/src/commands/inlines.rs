//! `sasslens inlines`: what each inlined function costs.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rustc_hash::FxHashSet;
use sasslens::inlining::{self, Metric, Node, Pruning};
use sasslens::{Filter, Session};
use strum::VariantNames;

use super::output::Output;
use super::selection::{INPUT_HELP, Selection};
use crate::error::Error;
use crate::render::{self, csv, json, profile};

const EXAMPLES: &str = "\
Examples:
  sasslens inlines app -k cell_flux --loops
  sasslens inlines libsolver.so --bottom-up --sort at-peak --threshold 1
  sasslens inlines run.capture --format pprof -o run.pb.gz";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// Each function once, over all selected kernels, with its callers below it
    #[arg(long)]
    bottom_up: bool,
    /// Make loops levels of the tree
    #[arg(long)]
    loops: bool,
    /// Levels to show below the top [default: all; 1 with --bottom-up]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// The total to sort by, which also weighs folded stacks [default: samples if recorded, else instructions]
    #[arg(long, value_name = "COLUMN", value_parser = PossibleValuesParser::new(Metric::VARIANTS).try_map(|name| name.parse::<Metric>()))]
    sort: Option<Metric>,
    /// Join the rows whose total is below this share of the largest
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = percentage)]
    threshold: f64,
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
    Folded,
    Pprof,
}

pub fn run(args: &Args) -> Result<(), Error> {
    args.output.spare(&args.inputs)?;
    refuse_conflicts(args)?;
    args.selection.with_session(&args.inputs, |session, filter| {
        let depth = args.depth.unwrap_or(if args.bottom_up { 1 } else { usize::MAX });
        let (mut roots, samples) = trees(args, session, filter, depth)?;
        let metric = args.sort.unwrap_or(if samples > 0 { Metric::Samples } else { Metric::Instructions });
        if metric == Metric::Samples && samples == 0 {
            return Err(Error::new("there are no samples to sort by; `sasslens record` takes some"));
        }
        let largest = roots.iter().map(|root| metric.of(&root.total)).max().unwrap_or(0);
        let least = (largest as f64 * args.threshold / 100.0).ceil() as u64;
        inlining::prune(&mut roots, Pruning { metric, depth, least }, !args.bottom_up);
        match args.format {
            Format::Text => {
                let mut page = args.output.page();
                render::inlines(&mut page, &roots, samples, !args.bottom_up);
                args.output.show(page.text())
            }
            Format::Json => {
                args.output.write_all(roots.iter().map(|root| json::line(&json::TreeRecord::of(root))))
            }
            Format::Csv => args.output.write(|out| csv::inlines(out, &roots)),
            Format::Folded => args.output.write(|out| profile::folded(out, &roots, metric)),
            Format::Pprof => args.output.write(|out| profile::pprof(out, &roots, metric)),
        }
    })
}

/// The trees, and how many samples they have together.
fn trees(args: &Args, session: &Session, filter: &Filter, depth: usize) -> Result<(Vec<Node>, u64), Error> {
    let mut selected = FxHashSet::default();
    if !session.recordings().is_empty() {
        selected.extend(
            session.headings(filter)?.iter().map(|heading| (heading.id.cubin, heading.name.symbol.clone())),
        );
    }
    let is_summed = args.bottom_up || matches!(args.format, Format::Folded | Format::Pprof);
    let per_function = session.scan(filter, |function| {
        let mut root = inlining::top_down(&function, args.loops.then(|| session.sources()));
        let mut samples = 0;
        if function.samples.is_some() {
            let mut once = root.clone();
            once.drop_repeated_samples(&|symbol| selected.contains(&(function.id.cubin, symbol.to_owned())));
            samples = once.total.stalls.total();
            if is_summed {
                root = once;
            }
        }
        (if args.bottom_up { inlining::invert(&root, depth) } else { vec![root] }, samples)
    })?;
    let samples = per_function.iter().map(|(_, samples)| *samples).fold(0, u64::saturating_add);
    let nodes = per_function.into_iter().flat_map(|(nodes, _)| nodes);
    Ok((if args.bottom_up { inlining::merge_kernels(nodes) } else { nodes.collect() }, samples))
}

fn refuse_conflicts(args: &Args) -> Result<(), Error> {
    let is_profile = matches!(args.format, Format::Folded | Format::Pprof);
    Err(Error::new(match args.format {
        _ if is_profile && args.bottom_up => {
            "profiles are top-down, and their viewers invert them; leave out --bottom-up"
        }
        _ if is_profile && args.sort == Some(Metric::Peak) => {
            "peaks do not add up, so they cannot weigh a profile; use --sort at-peak"
        }
        Format::Pprof if args.output.is_terminal() => "pprof is a binary format; name a file with -o",
        _ => return Ok(()),
    }))
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent| (0.0..=100.0).contains(percent))
        .ok_or("give a number from 0 to 100")
}
