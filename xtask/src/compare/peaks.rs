//! Analyses whole libraries, and holds each kernel's peak against the registers that it was given.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use sasslens::model::{Arch, FunctionKind, SassFunction};
use sasslens::{Filter, Options, Session};

use super::tally::percentage;

enum Verdict {
    Fits,
    Undecoded(String),
    TooHigh(String),
}

#[derive(Default)]
struct Totals {
    functions: usize,
    undecoded: Vec<String>,
    too_high: Vec<String>,
}

pub fn run(paths: &[PathBuf], arch: Option<Arch>, examples: usize) -> Result<()> {
    let mut all_fit = true;
    println!("{:8} {:>9} {:>9} {:>10} {:>8}", "", "functions", "undecoded", "decoded", "too high");
    for path in paths {
        let filter = Filter { archs: Vec::from_iter(arch), ..Filter::default() };
        let session = Session::open([path], Options::default())?;
        let mut by_architecture = BTreeMap::<u16, Totals>::new();
        for (sm, verdict) in session.scan(&filter, |function| (function.arch().number, judge(&function)))? {
            let totals = by_architecture.entry(sm).or_default();
            totals.functions += 1;
            match verdict {
                Verdict::Fits => {}
                Verdict::Undecoded(example) => totals.undecoded.push(example),
                Verdict::TooHigh(example) => totals.too_high.push(example),
            }
        }
        println!("{}", path.display());
        for (sm, Totals { functions, undecoded, too_high }) in by_architecture.range(70..) {
            let share = percentage(functions - undecoded.len(), *functions);
            println!("  sm_{sm:<3} {functions:>9} {:>9} {share:>10} {:>8}", undecoded.len(), too_high.len());
            undecoded
                .iter()
                .take(examples)
                .chain(too_high.iter().take(examples))
                .for_each(|example| println!("    {example}"));
            all_fit &= too_high.is_empty();
        }
        for diagnostic in session.diagnostics() {
            ensure!(
                !matches!(diagnostic.problem, sasslens::diagnostic::Problem::Malformed(_)),
                "{diagnostic}"
            );
        }
    }
    ensure!(all_fit, "some peaks exceed their kernel's registers");
    Ok(())
}

fn judge(function: &SassFunction) -> Verdict {
    let symbol = &function.name.symbol;
    let liveness = match &function.liveness {
        Ok(liveness) => liveness,
        Err(reason) => return Verdict::Undecoded(format!("{symbol}: {reason}")),
    };
    let mut peaks: Vec<_> =
        liveness.regions.iter().map(|region| (region.peak, region.limit, region.peak_index)).collect();
    // A separately compiled function's count leaves out its callees, and so does an unlinked kernel's.
    if peaks.is_empty() && function.kind == FunctionKind::Kernel && function.module.linked {
        peaks.push((liveness.peak, function.resources.registers.unwrap_or(0), liveness.peak_index));
    }
    peaks.into_iter().find(|(peak, limit, _)| peak > limit).map_or(Verdict::Fits, |(peak, limit, index)| {
        Verdict::TooHigh(format!(
            "{symbol}: {peak} live at {:#x}, with {limit} registers",
            function.offset(index)
        ))
    })
}
