//! A function's instructions and source lines, as the page's data.

use serde::Serialize;

use crate::render::words;
use sasslens::disassembly::Disassembly;
use sasslens::model::{self, Stalls};
use sasslens::report::Kernel;

/// A column for each property, which compresses far better than a record for each instruction.
#[derive(Serialize)]
pub(super) struct Instructions<'a> {
    /// The bytes from the instruction before.
    stride: Vec<u32>,
    text: Vec<String>,
    live: Vec<Option<u16>>,
    nvdisasm: Option<&'a [u16]>,
    line: Vec<Option<usize>>,
    stalls: Option<&'a [Stalls]>,
    executed: Option<&'a [u64]>,
    /// Its instruction, its class in words, and whether that is a spill.
    traffic: Vec<(usize, &'static str, bool)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Figures<'a> {
    instructions: u32,
    peak: Option<u16>,
    at_peak: u16,
    calls: u32,
    spills: Option<u32>,
    stalls: &'a Stalls,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Body<'a> {
    name: &'a str,
    file: &'a str,
    path: &'a str,
    site: Option<usize>,
    is_launcher: bool,
    extent: Vec<(u32, u32)>,
}

#[derive(Serialize)]
pub(super) struct Line<'a> {
    body: usize,
    number: u32,
    figures: Figures<'a>,
    /// A phrase for each class of traffic, and whether that is a spill.
    traffic: Vec<(String, bool)>,
}

impl<'a> Instructions<'a> {
    /// The padding at the end is left out.
    pub fn of(kernel: &Kernel<'a>) -> Self {
        let (function, own_text) = (kernel.function, Disassembly::default());
        let text = kernel.disassembly.as_ref().unwrap_or(&own_text);
        let count = function.code().last().map_or(0, |last| last + 1);
        let executed = function.samples.as_ref().and_then(|samples| samples.executed.as_ref());
        let traffic = function.local_accesses.iter().filter(|each| each.index < count);
        Self {
            stride: (0..count)
                .map(|index| {
                    function.offset(index) - index.checked_sub(1).map_or(0, |before| function.offset(before))
                })
                .collect(),
            text: (0..count).map(|index| text.text(function, index)).collect(),
            live: (0..count).map(|index| function.count_at(index)).collect(),
            nvdisasm: function.nvdisasm_counts.get(..count).filter(|counts| !counts.is_empty()),
            line: (0..count).map(|index| kernel.lines.of_instruction(function, index)).collect(),
            stalls: function.sampled().map(|samples| &samples.stalls[..count]),
            executed: executed.map(|executed| &executed[..count]),
            traffic: traffic.map(|each| (each.index, each.class.words(), each.class.is_spill())).collect(),
        }
    }
}

impl<'a> Figures<'a> {
    pub fn of(figures: &'a model::Figures) -> Self {
        Self {
            instructions: figures.instructions,
            peak: figures.peak,
            at_peak: figures.at_peak,
            calls: figures.calls,
            spills: figures.known_spills(),
            stalls: &figures.stalls,
        }
    }
}

pub(super) fn bodies<'a>(kernel: &'a Kernel) -> Vec<Body<'a>> {
    let bodies = kernel.lines.bodies.iter().map(|body| Body {
        name: &body.name.short,
        file: body.file.name(),
        path: if kernel.has_sources { &body.file.path } else { body.file.name() },
        site: body.site,
        is_launcher: body.is_launcher,
        extent: body.extent.iter().map(|lines| (*lines.start(), *lines.end())).collect(),
    });
    bodies.collect()
}

pub(super) fn lines<'a>(kernel: &'a Kernel) -> Vec<Line<'a>> {
    let lines = kernel.lines.lines.iter().map(|line| Line {
        body: line.body,
        number: line.number,
        figures: Figures::of(&line.figures),
        traffic: line
            .figures
            .traffic()
            .map(|(class, total)| (words::traffic(class, total), class.is_spill()))
            .collect(),
    });
    lines.collect()
}
