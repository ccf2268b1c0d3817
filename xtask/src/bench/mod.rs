//! Times whole sasslens processes beside NVIDIA's tools, in the same run.

mod measure;
mod scaling;
mod shapes;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use measure::{in_turn, measure};
use sasslens::container::Contents;
use sasslens::cubin::Cubin;
use sasslens::model::{Arch, INSTRUCTION_BYTES};

/// Enough for several turns on a whole library.
const LIBRARY_SECONDS: f64 = 150.0;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    benchmark: Benchmark,
    /// The sasslens to run.
    #[arg(long, global = true, default_value = "target/release/sasslens")]
    sasslens: String,
}

#[derive(clap::Subcommand)]
enum Benchmark {
    /// `summary -j 1` on single cubins of a library, beside `nvdisasm -plr`.
    Cubins {
        library: PathBuf,
        #[arg(long, default_value = "sm_90")]
        arch: Arch,
        /// For each of these, take the smallest cubin with at least so many instructions.
        #[arg(long, value_delimiter = ',', default_value = "100000,200000,500000")]
        sizes: Vec<usize>,
        /// Leave out nvdisasm, which needs many gigabytes for a large cubin.
        #[arg(long)]
        alone: bool,
    },
    /// `summary` of a whole library, beside `cuobjdump -res-usage`.
    Library { library: String },
    /// `diff` of two releases of a library, beside a `summary` of each.
    Diff {
        old: String,
        new: String,
        #[arg(long, default_value = "sm_90")]
        arch: String,
    },
    /// `annotate`, `inlines` and `explain` on a cubin with line information, beside `nvdisasm -gi`.
    Attribution { cubin: String },
    /// Every command on generated kernels of two sizes, one ten times the other. Needs nvcc.
    Scaling(scaling::Options),
}

pub fn run(options: &Options) -> Result<()> {
    let sasslens = &*options.sasslens;
    match &options.benchmark {
        Benchmark::Cubins { library, arch, sizes, alone } => cubins(sasslens, library, *arch, sizes, *alone),
        Benchmark::Library { library } => {
            let commands: [&[&str]; 3] = [
                &["cuobjdump", "-res-usage", library],
                &[sasslens, "summary", library],
                &[sasslens, "summary", "-j", "1", library],
            ];
            let [peer, parallel, serial] = in_turn(commands, LIBRARY_SECONDS)?;
            println!("cuobjdump -res-usage: {peer}");
            for (name, ours) in [("summary", parallel), ("summary -j 1", serial)] {
                println!("{name}: {ours}, {:.2} times as long", ours.seconds / peer.seconds);
            }
            Ok(())
        }
        Benchmark::Diff { old, new, arch } => {
            let summary = |library| [sasslens, "summary", "--arch", arch, library];
            let diff = [sasslens, "diff", "--arch", arch, old, new];
            let [of_old, of_new, diff] = in_turn([&summary(old), &summary(new), &diff], LIBRARY_SECONDS)?;
            println!("summary {old}: {of_old}\nsummary {new}: {of_new}");
            let summaries = of_old.seconds + of_new.seconds;
            println!("diff: {diff}, {:.2} times as long as both", diff.seconds / summaries);
            Ok(())
        }
        Benchmark::Attribution { cubin } => {
            let peer = measure(&["nvdisasm", "-c", "-gi", cubin])?;
            println!("nvdisasm -c -gi: {peer}");
            for command in [
                "annotate --all",
                "inlines",
                "explain --all",
                "annotate --all --unfold",
                "inlines --unfold --loops",
                "explain --all --unfold",
            ] {
                let ours = measure(
                    &[sasslens].into_iter().chain(command.split(' ')).chain([&**cubin]).collect::<Vec<_>>(),
                )?;
                println!("{command}: {ours}, {:.1} times as fast", peer.seconds / ours.seconds);
            }
            Ok(())
        }
        Benchmark::Scaling(options) => scaling::run(sasslens, options),
    }
}

fn cubins(sasslens: &str, library: &Path, arch: Arch, sizes: &[usize], alone: bool) -> Result<()> {
    let contents = Contents::of_file(library)?;
    let mut counted = Vec::new();
    for packed in contents.cubins.iter().filter(|packed| packed.arch.is_some_and(|own| arch.covers(own))) {
        let code: usize =
            Cubin::parse(&packed.unpack()?)?.sections.iter().map(|section| section.code.len()).sum();
        counted.push((code / INSTRUCTION_BYTES as usize, packed));
    }
    counted.sort_by_key(|&(instructions, _)| instructions);
    let folder = tempfile::tempdir()?;
    for &size in sizes {
        let (instructions, packed) = counted
            .iter()
            .find(|(instructions, _)| *instructions >= size)
            .context("no cubin is that large")?;
        let file = &folder.path().join(format!("{instructions}.cubin")).display().to_string();
        fs::write(file, packed.unpack()?)?;
        let ours = measure(&[sasslens, "summary", "-j", "1", file])?;
        println!("{instructions} instructions\n  summary -j 1: {ours}");
        if !alone {
            let peer = measure(&["nvdisasm", "-c", "-plr", "-lrm", "count", file])?;
            println!(
                "  nvdisasm -c -plr -lrm count: {peer}, {:.0} times as long",
                peer.seconds / ours.seconds
            );
        }
    }
    Ok(())
}
