//! The parts that several records share.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use sasslens::model::{self, FrameId, Function, LocalAccessKind, LocalAccesses, Location, Stalls};

#[derive(Serialize, JsonSchema)]
pub struct Frame<'a> {
    function: &'a str,
    file: &'a str,
    line: u32,
    /// Whether it is in a library's code.
    library: bool,
}

/// Innermost first.
pub fn stack(function: &Function, innermost: Option<FrameId>) -> Vec<Frame<'_>> {
    let frames = function.frames.chain(innermost).map(|id| function.frames.get(id));
    frames
        .map(|frame| Frame {
            function: &frame.function.short,
            file: &frame.at.file.path,
            line: frame.at.line,
            library: frame.is_library,
        })
        .collect()
}

#[derive(Serialize, JsonSchema)]
pub struct Place<'a> {
    file: &'a str,
    line: u32,
}

impl<'a> From<&'a Location> for Place<'a> {
    fn from(at: &'a Location) -> Self {
        Self { file: &at.file.path, line: at.line }
    }
}

/// One instruction.
#[derive(Serialize, JsonSchema)]
pub struct Point<'a> {
    offset: u32,
    /// Innermost first.
    frames: Vec<Frame<'a>>,
}

impl<'a> Point<'a> {
    pub fn of(function: &'a Function, index: usize) -> Self {
        Self { offset: function.offset(index), frames: stack(function, function.frames.innermost_at(index)) }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Figures<'a> {
    instructions: u32,
    peak_live: Option<u16>,
    /// Registers filled here that are live at the kernel's peak.
    at_peak: Option<u16>,
    /// Registers live at the kernel's peak whose def and uses all lie here. This is what an audit compares.
    holds: Option<u16>,
    /// Spill stores and loads.
    spills: Option<u32>,
    calls: u32,
    traffic: BTreeMap<LocalAccessKind, LocalAccesses>,
    /// By stall reason.
    #[schemars(with = "Option<BTreeMap<String, u64>>")]
    samples: Option<&'a Stalls>,
}

impl<'a> From<&'a model::Figures> for Figures<'a> {
    fn from(figures: &'a model::Figures) -> Self {
        Self {
            instructions: figures.instructions,
            peak_live: figures.peak,
            at_peak: figures.peak.map(|_| figures.at_peak),
            holds: figures.peak.map(|_| figures.holds),
            spills: figures.known_spills(),
            calls: figures.calls,
            traffic: figures.traffic().collect(),
            samples: figures.samples().map(|_| &figures.stalls),
        }
    }
}

/// Which function a record is about.
#[derive(Serialize, JsonSchema)]
pub struct Subject<'a> {
    schema: u32,
    symbol: &'a str,
    name: &'a str,
    arch: String,
    registers: Option<u16>,
    peak_live: Option<u16>,
}

impl<'a> From<&'a Function> for Subject<'a> {
    fn from(function: &'a Function) -> Self {
        Self {
            schema: sasslens::summary::SCHEMA,
            symbol: &function.name.symbol,
            name: &function.label,
            arch: function.arch().to_string(),
            registers: function.resources.registers,
            peak_live: function.peak(),
        }
    }
}
