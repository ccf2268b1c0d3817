//! `sasslens explain`: the values in the registers.

use std::path::PathBuf;

use rayon::prelude::*;
use sasslens::explain::{Explanation, busiest_at};
use sasslens::model::SassFunction;
use sasslens::{Filter, Session};

use super::output::{Output, TextOrJson};
use super::pick::Pick;
use super::selection::{INPUT_HELP, Selection};
use crate::error::Error;
use crate::render::{self, json, names};

const EXAMPLES: &str = "\
Examples:
  sasslens explain app -k cell_flux
  sasslens explain app --at geom.cuh:19";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(required = true, value_name = "INPUT", help = INPUT_HELP)]
    inputs: Vec<PathBuf>,
    /// Explain this line's highest count, and not the kernel's peak
    #[arg(long, value_name = "FILE:LINE", value_parser = place)]
    at: Option<(PathBuf, u32)>,
    /// List every group of registers and every spilled value, and not only the largest
    #[arg(long)]
    every_value: bool,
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
        let functions = select(args, session, filter)?;
        let explain = |function: &SassFunction| {
            let at_peak = || function.liveness.as_ref().ok().map(|liveness| liveness.peak_index);
            let index = args
                .at
                .as_ref()
                .map_or_else(at_peak, |(file, line)| busiest_at(function, file, *line))
                .unwrap_or(0);
            for frame in function.frames.stack(index) {
                session.sources().check(frame);
            }
            Explanation::new(function, session.sources(), index)
        };
        let explained: Vec<_> = functions.par_iter().map(explain).collect();
        let all = functions.iter().zip(&explained);
        if args.format == TextOrJson::Json {
            return args.output.write_all(
                all.map(|(function, explained)| {
                    json::line(&json::ExplanationRecord::of(function, explained))
                }),
            );
        }
        let mut page = args.output.page();
        for ((function, explained), name) in all.zip(names::apart(&functions)) {
            render::explain(&mut page, function, &name, explained, args.every_value);
        }
        if functions.is_empty() { Ok(()) } else { args.output.show(page.text()) }
    })
}

/// A line picks the kernels that have code from it.
fn select(args: &Args, session: &Session, filter: &Filter) -> Result<Vec<SassFunction>, Error> {
    let mut candidates = session.headings(filter)?;
    if let Some((file, line)) = &args.at {
        let with_line =
            session.scan(filter, |function| busiest_at(&function, file, *line).map(|_| function.id))?;
        let with_line: std::collections::HashSet<_> = with_line.into_iter().flatten().collect();
        candidates.retain(|heading| with_line.contains(&heading.id));
        if candidates.is_empty() {
            return Err(Error::new(format!(
                "no instruction comes from {}:{line}; `sasslens annotate` shows the lines that have some, and a library's lines need --unfold",
                file.display()
            )));
        }
    }
    args.pick.among(&candidates, session, filter, args.format, &args.output)
}

fn place(text: &str) -> Result<(PathBuf, u32), &'static str> {
    let parsed = text.rsplit_once(':').and_then(|(file, line)| Some((file.into(), line.parse().ok()?)));
    parsed.ok_or("write it as FILE:LINE, such as mesh.cu:18")
}
