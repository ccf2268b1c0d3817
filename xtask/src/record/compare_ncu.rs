//! Compares our reading of an Nsight Compute report with NVIDIA's own, for figures and for speed.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{Binary, Shell};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    binary: Binary,
    /// A report in which no two cubins share a kernel's symbol. Needs ncu and Python's ncu_report.
    report: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let shell = Shell::new(&options.binary)?;
    let report = options.report.canonicalize()?;
    let bytes = std::fs::read(&report)?;
    let recording = sasslens::ncu::read(&bytes, None)?;
    let mut ours = BTreeSet::new();
    for (key, kernel) in &recording.kernels {
        for (offset, stalls) in &kernel.samples {
            ours.extend(
                stalls.iter().map(|(reason, count)| format!("{},{offset},{reason},{count}", key.symbol)),
            );
        }
        let executed = kernel.executed.iter().flatten();
        ours.extend(executed.map(|(offset, count)| format!("{},{offset},executed,{count}", key.symbol)));
    }
    let report = format!("'{}'", report.display());
    let (_, summary) = shell.run(&format!("$SASSLENS summary {report} > /dev/null"))?;
    let (_, import) = shell.run(&format!("ncu --import {report} --page source > /dev/null"))?;
    let launches: u64 = recording.kernels.values().map(|kernel| kernel.launches).sum();
    println!("{} MB, {launches} launches", bytes.len() / 1_000_000);
    println!(
        "sasslens summary {summary:.2} s, ncu --import --page source {import:.2} s, ratio {:.0}",
        import / summary
    );

    let (printed, _) = shell.run(&format!("python3 gpu/ncu_totals.py {report}"))?;
    let theirs: BTreeSet<String> = printed.lines().map(str::to_owned).collect();
    let differing: Vec<_> = ours.symmetric_difference(&theirs).collect();
    println!("{} totals from ncu_report, {} differ", theirs.len(), differing.len());
    ensure!(differing.is_empty() && !theirs.is_empty(), "the first that differs: {:?}", differing.first());
    Ok(())
}
