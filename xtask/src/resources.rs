//! Compares registers and stack with `cuobjdump -res-usage`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use sasslens::model::FunctionKind;
use sasslens::{Filter, Session};

#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true)]
    libraries: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    // Only kernels have a constant bank 0.
    let entry = Regex::new(r"arch = sm_(\d+)|Function (\S+):\s+REG:(\d+) STACK:(\w+).*CONSTANT\[0\]")?;
    let mut differing = 0;
    for library in &options.libraries {
        let listing = Command::new("cuobjdump")
            .arg("-res-usage")
            .arg(library)
            .output()
            .context("cannot run cuobjdump")?;
        let (mut theirs, mut arch) = (BTreeSet::new(), 0);
        for found in entry.captures_iter(&String::from_utf8_lossy(&listing.stdout)) {
            match found.get(1) {
                Some(number) => arch = number.as_str().parse()?,
                None => {
                    _ = theirs.insert((
                        arch,
                        found[2].to_owned(),
                        found[3].parse().ok(),
                        found[4].parse::<u32>().ok(),
                    ))
                }
            }
        }
        let session = Session::open(std::slice::from_ref(library), sasslens::Options::default())?;
        let ours = session.scan(&Filter::default(), |function| {
            let (resources, symbol) = (function.resources, function.name.symbol.clone());
            (function.kind == FunctionKind::Kernel).then_some((
                function.arch().number,
                symbol,
                resources.registers,
                resources.stack.bytes(),
            ))
        })?;
        let ours: BTreeSet<_> = ours.into_iter().flatten().collect();
        let missed: Vec<_> = theirs.difference(&ours).collect();
        let (listed, more) = (theirs.len(), ours.difference(&theirs).count());
        println!(
            "{}: {} of {listed} kernels equal, and {more} more found",
            library.display(),
            listed - missed.len()
        );
        missed.iter().take(5).for_each(|kernel| println!("  cuobjdump has {kernel:?}"));
        ensure!(listed > 0, "cuobjdump lists no kernel");
        differing += missed.len();
    }
    ensure!(differing == 0, "{differing} kernels differ");
    Ok(())
}
