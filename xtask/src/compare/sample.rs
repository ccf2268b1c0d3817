//! Finds cubins, and picks the same ones from them on every run.

use std::path::PathBuf;

use anyhow::{Context, Result};
use sasslens::container::{Contents, StoredCubin};
use sasslens::cubin::Cubin;
use sasslens::model::Arch;
use sasslens::sass::Decoder;
use xxhash_rust::xxh3::xxh3_64;

use super::Options;

/// A quarter of all cubins, by hash, are for repairing the table. The rest are for the final figures.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Split {
    All,
    Tuning,
    HeldOut,
}

impl Split {
    fn holds(self, bytes: &[u8]) -> bool {
        self == Self::All || (self == Self::Tuning) == xxh3_64(bytes).is_multiple_of(4)
    }
}

/// The cubins of one path on the command line, without repeats, in an order that their names do not decide.
pub struct Input {
    pub path: PathBuf,
    pub cubins: Vec<StoredCubin>,
}

/// An unpacked cubin of an architecture that the decoder knows.
pub struct Sample {
    pub origin: String,
    pub bytes: Vec<u8>,
    pub decoder: Decoder,
    pub instructions: usize,
}

impl Sample {
    pub fn open(packed: &StoredCubin, wanted: Option<Arch>) -> Result<Option<Self>> {
        let bytes = Vec::from(packed.unpack().with_context(|| packed.origin.to_string())?);
        let cubin = Cubin::parse(&bytes).with_context(|| packed.origin.to_string())?;
        let arch = packed.arch.unwrap_or(cubin.arch);
        let instructions = cubin.sections.iter().map(|section| section.words().len()).sum();
        let is_wanted = instructions > 0 && wanted.is_none_or(|wanted| wanted.covers(arch));
        let decoder = Decoder::for_arch(arch).filter(|_| is_wanted);
        Ok(decoder.map(|decoder| Self { origin: packed.origin.to_string(), bytes, decoder, instructions }))
    }

    pub fn parse(&self) -> Result<Cubin<'_>> {
        Cubin::parse(&self.bytes).with_context(|| self.origin.clone())
    }
}

pub fn find(paths: &[PathBuf], wanted: Option<Arch>) -> Result<Vec<Input>> {
    let read = |path: &PathBuf| {
        let mut by_hash = std::collections::BTreeMap::new();
        for entry in walkdir::WalkDir::new(path).follow_links(true) {
            let entry = entry?;
            if !entry.file_type().is_file() {
                continue;
            }
            let contents = Contents::of_file(entry.path())?;
            for (file, fault) in &contents.faults {
                eprintln!("{file}: {fault}");
            }
            for cubin in contents.cubins {
                if cubin.arch.zip(wanted).is_none_or(|(arch, wanted)| wanted.covers(arch)) {
                    by_hash.insert(xxh3_64(&cubin.unpack()?), cubin);
                }
            }
        }
        Ok(Input { path: path.clone(), cubins: by_hash.into_values().collect() })
    };
    paths.iter().map(read).collect()
}

/// Takes the next cubin from whichever input has given the fewest instructions, until the budget is spent.
pub fn choose(inputs: &[Input], options: &Options) -> Result<Vec<Sample>> {
    let mut sources: Vec<_> = inputs.iter().map(|input| (0, input.cubins.iter())).collect();
    let mut chosen = Vec::new();
    while sources.iter().map(|(taken, _)| taken).sum::<usize>() < options.budget {
        let open = sources.iter_mut().filter(|(_, rest)| rest.len() > 0);
        let Some((taken, rest)) = open.min_by_key(|(taken, _)| *taken) else { break };
        if let Some(packed) = rest.next()
            && let Some(sample) = Sample::open(packed, options.arch)?
            && sample.instructions <= options.largest
            && options.split.holds(&sample.bytes)
        {
            *taken += sample.instructions;
            chosen.push(sample);
        }
    }
    Ok(chosen)
}

/// Bits 0-11 and, as 0x1000, bit 91: how the decoder's table names an encoding.
pub fn key(word: u128) -> u16 {
    (word & 0xfff | (word >> 91 & 1) << 12) as u16
}

/// A word's key and modifiers, without the bits that usually name registers.
pub fn shape(word: u128) -> (u16, u32) {
    const PREDICATES: u32 = 0x3ff << (81 - 72);
    (key(word), (word >> 72) as u32 & !PREDICATES)
}
