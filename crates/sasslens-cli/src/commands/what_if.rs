//! `sasslens what-if`: rebuilds kernels with changes, and gives each change's price.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sasslens::Error;
use sasslens::model::{Function, FunctionKind};
use sasslens::program::{Detail, Program};
use sasslens::variants::{Assemblers, Change, KernelResults, Rebuilder, Variant, survey};

use super::output::{self, Output, TextOrJson};
use super::selection::{INPUT_HELP, Selection};
use crate::render::{self, json};

const EXAMPLES: &str = "\
Examples:
  sasslens what-if app -k cell_flux
  sasslens what-if app -k cell_flux --cap 64 --change div-f64,cap=64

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

    args.selection.with_program(&args.inputs, |program| {
        let assemblers = Assemblers::find(args.ptxas.as_deref(), None)
            .map_err(|error| Error::new(format!("{error}; --ptxas PATH names one")))?;
        let kernels = rebuild(program, &assemblers, &asked)?;
        if saved.is_some() || args.format == TextOrJson::Json {
            output::write_to(saved.as_deref(), |out| {
                kernels.iter().try_for_each(|each| out.write_all(&json::line(each)))
            })?;
        }
        if args.format == TextOrJson::Text {
            let mut page = args.output.page();
            render::what_if::kernels(&mut page, &kernels);
            args.output.show(page.text())?;
        }
        refuse_if_nothing_was_built(&kernels, &asked)
    })
}

fn rebuild(
    program: &Program,
    assemblers: &Assemblers,
    asked: &[Variant],
) -> Result<Vec<KernelResults>, Error> {
    let style = ProgressStyle::with_template("rebuilding {wide_bar} {pos}/{len} {spinner}")
        .expect("the template is valid");
    let bar = ProgressBar::new(program.candidates()?.len() as u64)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let results = |function: Function| {
        let results = match Rebuilder::new(&function, assemblers) {
            Ok(rebuilder) => survey(&rebuilder, asked, &|| bar.tick()),
            Err(skipped) => KernelResults::skipped(&function, skipped),
        };
        bar.inc(1);
        (function.kind, results)
    };
    let mut all = program.map(Detail::FRAMES, results)?;
    if all.iter().any(|(kind, _)| *kind == FunctionKind::Kernel) {
        all.retain(|(kind, _)| *kind == FunctionKind::Kernel);
    }
    Ok(all.into_iter().map(|(_, results)| results).collect())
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
