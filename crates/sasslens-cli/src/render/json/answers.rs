//! The records of `annotate`, `calls` and `inlines`.

use sasslens::Frame;
use sasslens::calls::Explained;
use sasslens::inlining::{self, NodeKind};
use sasslens::listing::{self, BodyKind, Listing};
use sasslens::model::SassFunction;
use sasslens::summary::{Call, SCHEMA};
use sasslens::variants::{KernelResults, VariantResult};
use schemars::JsonSchema;
use serde::Serialize;

use super::parts::{FiguresRecord, PlaceRecord, SubjectRecord};
use super::values::ValueRecord;

/// One line of `sasslens annotate --format json`.
#[derive(Serialize, JsonSchema)]
pub struct ListingRecord<'a> {
    #[serde(flatten)]
    subject: SubjectRecord<'a>,
    /// The outermost function first.
    bodies: Vec<BodyRecord<'a>>,
    /// The function's own instructions that have no line.
    no_line: FiguresRecord<'a>,
}

#[derive(Serialize, JsonSchema)]
struct BodyRecord<'a> {
    function: &'a str,
    kind: BodyKind,
    file: &'a str,
    called_from: Vec<PlaceRecord<'a>>,
    /// Those that have instructions, with everything inlined there.
    lines: Vec<LineRecord<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct LineRecord<'a> {
    line: u32,
    source: Option<&'a str>,
    is_peak: bool,
    /// The median live count, where `peak_live` comes from a few instructions scheduled among another line's. Else null.
    typical_live: Option<u16>,
    #[serde(flatten)]
    figures: FiguresRecord<'a>,
}

impl<'a> ListingRecord<'a> {
    pub fn of(function: &'a SassFunction, listing: &'a Listing) -> Self {
        Self {
            subject: function.into(),
            bodies: listing.bodies.iter().map(BodyRecord::of).collect(),
            no_line: (&listing.unplaced.figures).into(),
        }
    }
}

impl<'a> BodyRecord<'a> {
    fn of(body: &'a listing::Body) -> Self {
        let rows = body.rows.iter().filter(|(_, row)| row.figures.instructions > 0);
        let lines = rows.map(|(&line, row)| {
            let source = body.source.as_ref().and_then(|source| source.line(line));
            LineRecord {
                line,
                source,
                is_peak: row.is_peak,
                typical_live: row.borrowed_peak.as_ref().map(|borrowed| borrowed.typical),
                figures: (&row.figures).into(),
            }
        });
        let called_from = body.called_from.iter().map(PlaceRecord::from).collect();
        Self {
            function: &body.name.short,
            kind: body.kind,
            file: &body.file.path,
            called_from,
            lines: lines.collect(),
        }
    }
}

/// One line of `sasslens calls --format json`.
#[derive(Serialize, JsonSchema)]
pub struct CallsRecord<'a> {
    #[serde(flatten)]
    subject: SubjectRecord<'a>,
    /// By offset.
    calls: Vec<CallRecord<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct CallRecord<'a> {
    #[serde(flatten)]
    summary: Call,
    /// Innermost first.
    frames: Vec<Frame>,
    /// Register numbers, with the return address.
    arguments: Option<Vec<u8>>,
    held_values: Vec<ValueRecord<'a>>,
    nvdisasm_count: Option<u16>,
    sets_peak: Option<bool>,
    peak_outside: Option<u16>,
    advice: &'static str,
    /// The variant that removes it, if the saved results of `what-if` or `tune` are among the inputs.
    tried: Option<&'a VariantResult>,
}

impl<'a> CallsRecord<'a> {
    /// Each of `calls` stands for one call.
    pub fn of(
        function: &'a SassFunction,
        calls: &'a [Explained],
        results: Option<&'a KernelResults>,
    ) -> Self {
        let call = |explained: &'a Explained| {
            let call = explained.group.highest(function);
            CallRecord {
                summary: Call::of(function, call),
                frames: Frame::stack(function, function.frames.innermost_at(call.index)),
                arguments: call.pressure.map(|pressure| pressure.arguments.iter().collect()),
                held_values: explained.held.iter().map(|value| ValueRecord::of(function, value)).collect(),
                nvdisasm_count: function.nvdisasm_counts.get(call.index).copied(),
                sets_peak: call.pressure.map(|_| explained.sets_peak),
                peak_outside: explained.peak_outside,
                tried: results.and_then(|results| results.removing(function.offset(call.index))),
                advice: sasslens::wording::advice(call.cause),
            }
        };
        let mut calls: Vec<CallRecord> = calls.iter().map(call).collect();
        calls.sort_by_key(|call| call.summary.offset);
        Self { subject: function.into(), calls }
    }
}

/// One line of `sasslens inlines --format json`: a kernel or, bottom-up, a function.
#[derive(Serialize, JsonSchema)]
pub struct TreeRecord<'a> {
    schema: u32,
    #[serde(flatten)]
    root: NodeRecord<'a>,
}

#[derive(Serialize, JsonSchema)]
struct NodeRecord<'a> {
    name: &'a str,
    /// Null where only the source names the function, and for what is no function.
    symbol: Option<&'a str>,
    kind: NodeKind,
    /// Of a kernel.
    arch: Option<String>,
    /// Top-down: where its parent calls it. Bottom-up: where it calls its parent.
    site: Option<PlaceRecord<'a>>,
    /// The first of its lines that has code.
    at: Option<PlaceRecord<'a>>,
    copies: u32,
    #[serde(rename = "self")]
    own: FiguresRecord<'a>,
    total: FiguresRecord<'a>,
    children: Vec<NodeRecord<'a>>,
}

impl<'a> TreeRecord<'a> {
    pub fn of(root: &'a inlining::Node) -> Self {
        Self { schema: SCHEMA, root: NodeRecord::of(root) }
    }
}

impl<'a> NodeRecord<'a> {
    fn of(node: &'a inlining::Node) -> Self {
        Self {
            name: node.title(),
            symbol: Some(&*node.name.symbol).filter(|symbol| !symbol.is_empty()),
            kind: node.kind,
            arch: node.arch.map(|arch| arch.to_string()),
            site: node.site.as_ref().map(PlaceRecord::from),
            at: node.at.as_ref().map(PlaceRecord::from),
            copies: node.copies,
            own: (&node.own).into(),
            total: (&node.total).into(),
            children: node.children.iter().map(Self::of).collect(),
        }
    }
}
