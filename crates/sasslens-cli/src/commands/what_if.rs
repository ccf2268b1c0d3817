//! `sasslens what-if`: rebuilds kernels with changes, and gives each change's price.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sasslens::model::{FunctionKind, SassFunction};
use sasslens::variants::{Assemblers, Change, KernelEdits, KernelResults, Patch, Rebuilder, Variant, survey};
use sasslens::{Filter, Session};

use super::output::{self, Output, TextOrJson};
use super::patch_file;
use super::selection::{INPUT_HELP, Selection};
use crate::error::Error;
use crate::render::{self, json};

const EXAMPLES: &str = "\
Examples:
  sasslens what-if app -k cell_flux
  sasslens what-if app -k cell_flux --cap 64 --change div-f64,cap=64
  sasslens what-if app -k cell_flux --change div-f64 --patch div.patch

Changes: cap=N, smem-spill, div-f64, rcp-f64, sqrt-f64, rsqrt-f64, div-f32, rcp-f32, sqrt-f32, no-printf, \
no-assert, inline=FUNCTION, no-unroll, and only on request approx-f32.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("output", |arg| arg.help("Save the results in this file, as JSON Lines")))]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// Try this register cap, and not the usual variants
    #[arg(long, value_name = "N", value_delimiter = ',')]
    cap: Vec<u8>,
    /// Try these changes together, and not the usual variants; repeat it for several variants
    #[arg(long, value_name = "CODE,...")]
    change: Vec<Variant>,
    /// Write the one variant that you asked for as a unified diff of your sources
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// The assembler [default: the installed one that is closest to the one that built the kernel]
    #[arg(long, value_name = "PATH")]
    ptxas: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

pub fn run(mut args: Args) -> Result<(), Error> {
    args.output.spare(&args.inputs)?;
    let saved = args.output.output.take();
    let caps = args.cap.iter().map(|&cap| Variant::of([Change::Cap(cap.into())]));
    let asked: Vec<Variant> = caps.chain(args.change.iter().cloned()).collect();

    output::refuse_repeats(saved.iter().chain(&args.patch))?;
    if let Some(patch) = &args.patch {
        output::spare(patch, &args.inputs)?;
        if asked.len() != 1 {
            return Err(Error::new(
                "--patch needs one variant, such as `--cap 128` or `--change div-f64,cap=128`; `sasslens tune` \
                 picks one by timing them",
            ));
        }
    }

    args.selection.with_session(&args.inputs, |session, filter| {
        let assemblers = Assemblers::find(args.ptxas.as_deref(), None)
            .map_err(|error| Error::new(format!("{error}; --ptxas PATH names one")))?;
        let (kernels, patch) = rebuild(session, filter, &assemblers, &asked, args.patch.is_some())?;
        let refusal = refuse_if_nothing_was_built(&kernels, &asked);
        // Earlier results are not replaced by none.
        if saved.as_ref().map_or(args.format == TextOrJson::Json, |_| refusal.is_ok()) {
            let lines = kernels.iter().flat_map(json::line).collect::<Vec<u8>>();
            output::write_to(saved.as_deref(), |out| out.write_all(&lines))?;
        }
        let mut page = args.output.page();
        if args.format == TextOrJson::Text {
            render::what_if::kernels(&mut page, &kernels);
        }
        if let Some(path) = args.patch.as_ref().filter(|_| refusal.is_ok()) {
            patch_file::write(&patch, path, &mut page)?;
        }
        match args.format {
            TextOrJson::Text => args.output.show(page.text())?,
            TextOrJson::Json => anstream::eprint!("{}", page.text()),
        }
        refusal
    })
}

fn rebuild(
    session: &Session,
    filter: &Filter,
    assemblers: &Assemblers,
    asked: &[Variant],
    wants_patch: bool,
) -> Result<(Vec<KernelResults>, Patch), Error> {
    let style = ProgressStyle::with_template("rebuilding {wide_bar} {pos}/{len} {spinner}")
        .expect("the template is valid");
    let bar = ProgressBar::new(session.functions(filter)?.len() as u64)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let each = |function: SassFunction| {
        let mut edits = None;
        let results = match Rebuilder::new(&function, assemblers) {
            Ok(rebuilder) => {
                let results = survey(&rebuilder, asked, &|| bar.tick());
                if wants_patch && results.failed.is_empty() {
                    edits = Some(KernelEdits::new(&rebuilder, &asked[0]));
                }
                results
            }
            Err(skipped) => KernelResults::skipped(&function, skipped),
        };
        bar.inc(1);
        (function.kind, results, edits)
    };
    let mut all = session.scan(filter, each)?;
    // A device function is rebuilt as a part of its callers, so it gets a row only to say that.
    if all.iter().any(|(kind, ..)| *kind == FunctionKind::Kernel) {
        all.retain(|(kind, ..)| *kind == FunctionKind::Kernel);
    }
    let (mut kernels, mut patch) = (Vec::new(), Patch::default());
    for (_, results, edits) in all {
        kernels.push(results);
        if let Some(edits) = edits {
            patch.add_edits(edits, session.sources());
        }
    }
    Ok((kernels, patch))
}

fn refuse_if_nothing_was_built(kernels: &[KernelResults], asked: &[Variant]) -> Result<(), Error> {
    // The control is one of the variants.
    let least = if asked.is_empty() { 1 } else { 2 };
    if kernels.iter().any(|kernel| kernel.variants.len() >= least) {
        return Ok(());
    }
    let reasons = kernels.iter().flat_map(|kernel| {
        let failures = kernel.failed.iter().map(|failed| &failed.reason);
        kernel.skipped.iter().chain(failures).map(|reason| format!("{}: {reason}", kernel.name))
    });
    Err(Error::new(format!("nothing could be rebuilt. {}", reasons.take(1).collect::<String>())))
}
