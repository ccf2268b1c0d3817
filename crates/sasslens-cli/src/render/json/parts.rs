//! The parts that several records share.

use std::collections::BTreeMap;

use sasslens::Frame;
use sasslens::model::{self, LocalAccessKind, LocalAccesses, Location, SassFunction, Stalls};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct PlaceRecord<'a> {
    file: &'a str,
    line: u32,
}

impl<'a> From<&'a Location> for PlaceRecord<'a> {
    fn from(at: &'a Location) -> Self {
        Self { file: &at.file.path, line: at.line }
    }
}

/// One instruction.
#[derive(Serialize, JsonSchema)]
pub struct Point {
    offset: u32,
    /// Innermost first.
    frames: Vec<Frame>,
}

impl Point {
    pub fn of(function: &SassFunction, index: usize) -> Self {
        Self {
            offset: function.offset(index),
            frames: Frame::stack(function, function.frames.innermost_at(index)),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct FiguresRecord<'a> {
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

impl<'a> From<&'a model::Figures> for FiguresRecord<'a> {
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
pub struct SubjectRecord<'a> {
    schema: u32,
    symbol: &'a str,
    name: &'a str,
    arch: String,
    registers: Option<u16>,
    peak_live: Option<u16>,
}

impl<'a> From<&'a SassFunction> for SubjectRecord<'a> {
    fn from(function: &'a SassFunction) -> Self {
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
