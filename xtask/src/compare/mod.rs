//! Compares the decoder, and the count that imitates nvdisasm's, with nvdisasm itself.

mod census;
mod faults;
mod fixture;
mod judge;
mod lines;
mod listing;
mod mutate;
mod oracle;
mod peaks;
mod sample;
mod tally;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use oracle::Oracle;
use sample::{Sample, Split};
use sasslens::model::Arch;
use tally::Tally;

#[derive(clap::Args)]
pub struct Options {
    /// Cubins, libraries, or folders of them.
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// Take only code for this architecture.
    #[arg(long, required_if_eq("mode", "mutated"))]
    arch: Option<Arch>,
    #[arg(long, value_enum, default_value = "real")]
    mode: Mode,
    /// Take no further cubin after this many instructions.
    #[arg(long, default_value_t = 100_000)]
    budget: usize,
    /// Leave out cubins of more instructions than this, on which nvdisasm needs gigabytes.
    #[arg(long, default_value_t = 200_000)]
    largest: usize,
    #[arg(long, value_enum, default_value = "all")]
    split: Split,
    /// Chooses the mutations.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many examples to show of each kind of mismatch.
    #[arg(long, default_value_t = 2)]
    examples: usize,
    /// Version 13 gives no life ranges for the older of the two ELF formats; version 12 does.
    #[arg(long, default_value = "nvdisasm")]
    nvdisasm: PathBuf,
    /// Where nvdisasm's answers are kept between runs.
    #[arg(long, default_value = "target/nvdisasm")]
    cache: PathBuf,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    /// Compare the code as it is.
    Real,
    /// Rewrite its words with random register numbers and flipped modifiers, and compare those.
    Mutated,
    /// Count the unknown words in all of the code. Needs no nvdisasm.
    Census,
    /// Analyse all of the code, and check that no peak exceeds its kernel's registers. Needs no nvdisasm.
    Peaks,
    /// Print one word of each shape with nvdisasm's answer, for testdata/decoder/.
    Words,
    /// Print nvdisasm's counts, for testdata/decoder/.
    Counts,
}

pub fn run(options: &Options) -> Result<()> {
    let inputs = || sample::find(&options.inputs, options.arch);
    let samples = || sample::choose(&inputs()?, options);
    let oracle = || Oracle::new(&options.nvdisasm, &options.cache);
    match options.mode {
        Mode::Real => compare(&samples()?, &oracle()?, options),
        Mode::Mutated => compare(&mutate::rewrite(&inputs()?, options, &oracle()?)?, &oracle()?, options),
        Mode::Census => census::run(&inputs()?, options),
        Mode::Peaks => peaks::run(&options.inputs, options.arch, options.examples),
        Mode::Words => fixture::print_words(&samples()?, &oracle()?),
        Mode::Counts => fixture::print_counts(&samples()?, &oracle()?),
    }
}

fn compare(samples: &[Sample], oracle: &Oracle, options: &Options) -> Result<()> {
    let mut tally = Tally::new(options.examples);
    for sample in samples {
        match oracle.listing(&sample.bytes) {
            Ok(listing) => judge::cubin(sample, &listing, options.mode, &mut tally)?,
            Err(fault) => eprintln!("left out a cubin of {}: {fault:#}", sample.origin),
        }
        let cubin = sample.parse()?;
        if cubin.has_lines() {
            lines::judge(&cubin, &oracle.with_lines(&sample.bytes)?, &mut tally)?;
        }
    }
    ensure!(!tally.is_empty(), "nothing was compared; check --arch, --split and --nvdisasm");
    print!("{tally}");
    ensure!(tally.all_agree(), "the decoder and nvdisasm disagree");
    Ok(())
}
