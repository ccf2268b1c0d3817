//! `sasslens annotate`: the source, with what each line costs.

use std::path::PathBuf;

use rayon::prelude::*;
use sasslens::disassembly::Disassembly;
use sasslens::listing::Listing;
use sasslens::model::SassFunction;

use super::output::{self, Output, TextOrJson};
use super::pick::Pick;
use super::selection::{INPUT_HELP, Selection};
use crate::error::Error;
use crate::render::{self, ListingView, json, names};

const EXAMPLES: &str = "\
Examples:
  sasslens annotate app -k 'cell_flux<false>'
  sasslens annotate run.capture -k cell_flux --sass
  sasslens annotate libsolver.so --arch sm_90 --pick 12 --remap /build/src=src";

const USUAL_BODIES: usize = 12;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// Show each line's instructions below it
    #[arg(long)]
    sass: bool,
    /// How many functions' bodies to show, the kernel's own included [default: 12; all with --sass or JSON]
    #[arg(long, value_name = "N")]
    bodies: Option<std::num::NonZeroUsize>,
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    pick: Pick,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args) -> Result<(), Error> {
    args.output.spare(&args.inputs)?;
    args.selection.with_session(&args.inputs, |session, filter| {
        let functions =
            args.pick.among(&session.headings(filter)?, session, filter, args.format, &args.output)?;
        let usual = if args.sass || args.format == TextOrJson::Json { usize::MAX } else { USUAL_BODIES };
        let bodies = args.bodies.map_or(usual, usize::from);
        let listings: Vec<Listing> =
            functions.par_iter().map(|function| Listing::new(function, session.sources(), bodies)).collect();
        match args.format {
            _ if functions.is_empty() => Ok(()),
            TextOrJson::Text => show(args, session, &functions, &listings),
            TextOrJson::Json => args.output.write_all(
                functions
                    .iter()
                    .zip(&listings)
                    .map(|(function, listing)| json::line(&json::ListingRecord::of(function, listing))),
            ),
        }
    })
}

fn show(
    args: &Args,
    session: &sasslens::Session,
    functions: &[SassFunction],
    listings: &[Listing],
) -> Result<(), Error> {
    let texts: Vec<Option<Disassembly>> =
        functions.par_iter().map(|function| args.sass.then(|| Disassembly::by_nvdisasm(function))?).collect();
    let (mut page, own_text) = (args.output.page(), Disassembly::default());
    for (((function, listing), name), text) in
        functions.iter().zip(listings).zip(names::apart(functions)).zip(&texts)
    {
        let sass = args.sass.then(|| text.as_ref().unwrap_or(&own_text));
        render::listing(
            &mut page,
            &ListingView { function, name: &name, listing, results: session.results_of(function), sass },
        );
    }
    args.output.show(page.text())?;
    if args.sass && texts.iter().any(Option::is_none) {
        output::warning(
            "no nvdisasm that reads this code was found, so instructions show only their registers; \
             `pip install nvidia-cuda-nvdisasm` adds one",
        );
    }
    Ok(())
}
