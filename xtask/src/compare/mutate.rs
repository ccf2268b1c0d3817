//! Rewrites real cubins with words that no compiler chose: random register numbers and flipped modifiers.
//!
//! Real code hides mistakes, because unused fields often hold the number of a used one. Control flow is left as
//! it is, so that nvdisasm still follows the code.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use sasslens::model::{Flow, INSTRUCTION_BYTES, Role};

use super::Options;
use super::oracle::Oracle;
use super::sample::{self, Input, Sample};

const REGISTER_FIELDS: [u32; 5] = [16, 24, 32, 40, 64];
const PREDICATE_FIELDS: [u32; 6] = [12, 68, 77, 81, 84, 87];

pub fn rewrite(inputs: &[Input], options: &Options, oracle: &Oracle) -> Result<Vec<Sample>> {
    let mut samples = sample::choose(inputs, options)?;
    let decoder = samples.first().context("there is no code for this architecture")?.decoder;
    let falls_through = |word| {
        decoder
            .decode(word, 0)
            .is_none_or(|instruction| instruction.flow == Flow::Next && instruction.role() != Role::Padding)
    };
    let seeds = seeds(inputs, options, falls_through)?;

    let mut random = Rng::with_seed(options.seed);
    let opcodes = seeds.iter().cycle().take(options.budget);
    let words = opcodes.map(|shapes| mutate(shapes[random.usize(..shapes.len())], &mut random));
    let words = words.filter(|&word| falls_through(word)).collect();
    let mut words = oracle.legal(words, options.arch.context("name an architecture")?)?;
    ensure!(!words.is_empty(), "nvdisasm accepts none of the words");

    let mut rewritten = Vec::new();
    while let Some(mut sample) = samples.pop().filter(|_| !words.is_empty()) {
        for (position, word) in
            free_places(&sample, falls_through)?.into_iter().zip(std::iter::from_fn(|| words.pop()))
        {
            sample.bytes[position..][..INSTRUCTION_BYTES as usize].copy_from_slice(&word.to_le_bytes());
        }
        rewritten.push(sample);
    }
    Ok(rewritten)
}

/// For each key, one word of each shape. A rare opcode thus gets as many mutations as a common one.
fn seeds(inputs: &[Input], options: &Options, usable: impl Fn(u128) -> bool) -> Result<Vec<Vec<u128>>> {
    let mut shapes = BTreeMap::new();
    for packed in inputs.iter().flat_map(|input| &input.cubins) {
        let Some(sample) = Sample::open(packed, options.arch)? else { continue };
        for (_, word) in sample.parse()?.sections.iter().flat_map(|section| section.words()) {
            shapes.entry(sample::shape(word)).or_insert(word);
        }
    }
    let words: Vec<u128> = shapes.into_values().filter(|&word| usable(word)).collect();
    Ok(words.chunk_by(|&a, &b| sample::key(a) == sample::key(b)).map(<[u128]>::to_vec).collect())
}

fn mutate(mut word: u128, random: &mut Rng) -> u128 {
    let put =
        |word: u128, first: u32, mask: u128, value: u8| word & !(mask << first) | u128::from(value) << first;
    // Wide operands must be aligned, and before sm_100 uniform registers end at 63.
    let limit = if random.bool() { 8 } else { 16 };
    for first in REGISTER_FIELDS {
        if random.u8(..4) > 0 {
            word = put(word, first, 0xff, 8 * random.u8(..limit));
        }
    }
    for first in PREDICATE_FIELDS {
        if random.u8(..3) == 0 {
            word = put(word, first, 7, random.u8(..8));
        }
    }
    for _ in 0..random.u8(..3) {
        word ^= 1 << if random.u8(..4) == 0 { random.u32(48..72) } else { random.u32(72..91) };
    }
    word
}

/// The positions in the file of the words that neither steer control nor are named by the cubin.
fn free_places(sample: &Sample, falls_through: impl Fn(u128) -> bool) -> Result<Vec<usize>> {
    let mut places = Vec::new();
    for section in &sample.parse()?.sections {
        let start = section.code.as_ptr().addr() - sample.bytes.as_ptr().addr();
        let is_named = |offset| {
            section.labels.contains(&offset) || section.relocations.iter().any(|found| found.0 == offset)
        };
        let free = section.words().filter(|&(offset, word)| falls_through(word) && !is_named(offset));
        places.extend(free.map(|(offset, _)| start + offset as usize));
    }
    Ok(places)
}
