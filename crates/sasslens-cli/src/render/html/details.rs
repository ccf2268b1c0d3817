//! All that the page shows about one function, as data and finished phrases.

use serde::Serialize;

use super::code::{self, Body, Figures, Instructions, Line};
use super::tree::{self, Node};
use crate::render::{calls, words};
use sasslens::calls::Explained;
use sasslens::explain::Share;
use sasslens::model::{Function, OccupancyStep, Stalls};
use sasslens::report::{Kernel, LiveValue};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Details<'a> {
    /// Why there are no live counts.
    undecoded: Option<String>,
    peak_index: Option<usize>,
    has_nvdisasm_text: bool,
    /// Each routine's name and first instruction.
    routines: Vec<(&'a str, usize)>,
    /// Each `setmaxnreg` limit, with the peak under it.
    regions: Vec<(u16, u16)>,
    steps: &'a [OccupancyStep],
    allocation: &'a [Share],
    instructions: Instructions<'a>,
    bodies: Vec<Body<'a>>,
    lines: Vec<Line<'a>>,
    unplaced: Figures<'a>,
    calls: Vec<Call>,
    points: &'a [usize],
    values: Vec<Value>,
    tree: Vec<Node<'a>>,
    sampled: Option<Sampled<'a>>,
}

/// Calls to one callee from one place.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Call {
    title: String,
    /// The highest first.
    sites: Vec<Site>,
    /// The callee's place among the routines, if it was copied there.
    routine: Option<usize>,
    sets_peak: bool,
    facts: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Site {
    index: usize,
    held: Option<u16>,
    is_spike: bool,
    arithmetic: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Value {
    kind: &'static str,
    name: String,
    /// Such as `(mesh.cu:16, through load_node)`. Like the words below, it is left out where it is only an address.
    origin: Option<String>,
    count: u16,
    registers: String,
    made: Option<usize>,
    /// The instruction, and its place in words.
    last_use: Option<(usize, Option<String>)>,
    runs: Vec<(usize, usize)>,
}

#[derive(Serialize)]
struct Sampled<'a> {
    total: &'a Stalls,
    /// NVIDIA's name, a word or two, and the meaning.
    reasons: Vec<(&'a str, &'a str, Option<&'static str>)>,
    waits: Vec<Wait>,
}

#[derive(Serialize)]
struct Wait {
    waiter: usize,
    producer: usize,
    samples: u64,
    what: String,
}

impl<'a> Details<'a> {
    pub fn of(kernel: &'a Kernel) -> Self {
        let (function, liveness) = (kernel.function, kernel.function.liveness.as_ref());
        let regions = liveness.iter().flat_map(|liveness| &liveness.regions);
        Self {
            undecoded: liveness.err().map(ToString::to_string),
            peak_index: liveness.ok().map(|liveness| liveness.peak_index),
            has_nvdisasm_text: kernel.disassembly.is_some(),
            routines: function
                .routines
                .iter()
                .map(|each| (&*each.name.short, each.instructions.start))
                .collect(),
            regions: regions.map(|region| (region.limit, region.peak)).collect(),
            steps: &kernel.steps,
            allocation: &kernel.allocation,
            instructions: Instructions::of(kernel),
            bodies: code::bodies(kernel),
            lines: code::lines(kernel),
            unplaced: Figures::of(&kernel.lines.unplaced),
            calls: kernel.calls.iter().map(|explained| Call::of(function, explained)).collect(),
            points: &kernel.values.points,
            values: kernel.values.values.iter().map(|live| Value::of(function, live)).collect(),
            tree: tree::nodes(&kernel.tree, &kernel.lines),
            sampled: Sampled::of(function),
        }
    }
}

impl Call {
    fn of(function: &Function, explained: &Explained) -> Self {
        let sites = explained.group.members.iter().map(|&call| &function.calls[call]).map(|call| Site {
            index: call.index,
            held: call.pressure.map(|pressure| pressure.held.len()),
            is_spike: call.pressure.is_some_and(|pressure| pressure.is_spike),
            arithmetic: calls::arithmetic(function, call),
        });
        let highest = explained.group.highest(function);
        Self {
            title: sasslens::wording::call(highest),
            sites: sites.collect(),
            routine: highest.callees.iter().find_map(|callee| callee.routine),
            sets_peak: explained.sets_peak,
            facts: calls::facts(function, explained),
        }
    }
}

impl Value {
    fn of(function: &Function, LiveValue { value, runs }: &LiveValue) -> Self {
        let words = value.words(function);
        Self {
            kind: value.identity.kind.keyword(),
            origin: words.origin.map(|origin| format!("({origin})")),
            name: words.what,
            count: value.count,
            registers: value.registers.to_string(),
            made: value.made,
            last_use: value.last_use.map(|last| {
                (last, value.frame_of(function, last).map(|_| value.place_of_use(function, last)))
            }),
            runs: runs.iter().map(|run| (run.start, run.end)).collect(),
        }
    }
}

impl<'a> Sampled<'a> {
    fn of(function: &'a Function) -> Option<Self> {
        let samples = function.sampled()?;
        let reasons = samples
            .total
            .iter()
            .map(|(reason, _)| (reason.name(), reason.plain_words(), reason.explanation()));
        let waits = samples.waits.iter().map(|wait| Wait {
            waiter: wait.waiter,
            producer: wait.producer,
            samples: wait.samples,
            what: words::awaited(function, wait.producer),
        });
        Some(Self { total: &samples.total, reasons: reasons.collect(), waits: waits.collect() })
    }
}
