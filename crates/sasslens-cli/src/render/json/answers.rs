//! The records of `annotate`, `calls` and `inlines`.

use schemars::JsonSchema;
use serde::Serialize;

use super::parts::{Figures, Frame, Place, Subject, stack};
use super::values::Value;
use sasslens::calls::Explained;

use sasslens::inlining::{self, NodeKind};
use sasslens::listing::{self, BodyKind, Listing};
use sasslens::model::Function;
use sasslens::summary::{CallSummary, SCHEMA};

/// One line of `sasslens annotate --format json`.
#[derive(Serialize, JsonSchema)]
pub struct Annotated<'a> {
    #[serde(flatten)]
    subject: Subject<'a>,
    /// The outermost function first.
    bodies: Vec<Body<'a>>,
    /// The function's own instructions that have no line.
    no_line: Figures<'a>,
}

#[derive(Serialize, JsonSchema)]
struct Body<'a> {
    function: &'a str,
    kind: BodyKind,
    file: &'a str,
    called_from: Vec<Place<'a>>,
    /// Those that have instructions, with everything inlined there.
    lines: Vec<Line<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Line<'a> {
    line: u32,
    source: Option<&'a str>,
    is_peak: bool,
    #[serde(flatten)]
    figures: Figures<'a>,
}

impl<'a> Annotated<'a> {
    pub fn of(function: &'a Function, listing: &'a Listing) -> Self {
        Self {
            subject: function.into(),
            bodies: listing.bodies.iter().map(Body::of).collect(),
            no_line: (&listing.unplaced.figures).into(),
        }
    }
}

impl<'a> Body<'a> {
    fn of(body: &'a listing::Body) -> Self {
        let rows = body.rows.iter().filter(|(_, row)| row.figures.instructions > 0);
        let lines = rows.map(|(&line, row)| {
            let source = body.source.as_ref().and_then(|source| source.line(line));
            Line { line, source, is_peak: row.is_peak, figures: (&row.figures).into() }
        });
        let called_from = body.called_from.iter().map(Place::from).collect();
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
pub struct Calls<'a> {
    #[serde(flatten)]
    subject: Subject<'a>,
    /// By offset.
    calls: Vec<Call<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Call<'a> {
    #[serde(flatten)]
    summary: CallSummary,
    /// Innermost first.
    frames: Vec<Frame<'a>>,
    /// Register numbers, with the return address.
    arguments: Option<Vec<u8>>,
    held_values: Vec<Value<'a>>,
    nvdisasm_count: Option<u16>,
    sets_peak: Option<bool>,
    peak_outside: Option<u16>,
    advice: &'static str,
}

impl<'a> Calls<'a> {
    /// Each of `calls` stands for one call.
    pub fn of(function: &'a Function, calls: &'a [Explained]) -> Self {
        let call = |explained: &'a Explained| {
            let call = explained.group.highest(function);
            Call {
                summary: CallSummary::of(function, call),
                frames: stack(function, function.frames.innermost_at(call.index)),
                arguments: call.pressure.map(|pressure| pressure.arguments.iter().collect()),
                held_values: explained.held.iter().map(|value| Value::of(function, value)).collect(),
                nvdisasm_count: function.nvdisasm_counts.get(call.index).copied(),
                sets_peak: call.pressure.map(|_| explained.sets_peak),
                peak_outside: explained.peak_outside,
                advice: sasslens::wording::advice(call.cause),
            }
        };
        let mut calls: Vec<Call> = calls.iter().map(call).collect();
        calls.sort_by_key(|call| call.summary.offset);
        Self { subject: function.into(), calls }
    }
}

/// One line of `sasslens inlines --format json`: a kernel or, bottom-up, a function.
#[derive(Serialize, JsonSchema)]
pub struct Tree<'a> {
    schema: u32,
    #[serde(flatten)]
    root: Node<'a>,
}

#[derive(Serialize, JsonSchema)]
struct Node<'a> {
    name: &'a str,
    /// Null where only the source names the function, and for what is no function.
    symbol: Option<&'a str>,
    kind: NodeKind,
    /// Of a kernel.
    arch: Option<String>,
    /// Top-down: where its parent calls it. Bottom-up: where it calls its parent.
    site: Option<Place<'a>>,
    /// The first of its lines that has code.
    at: Option<Place<'a>>,
    copies: u32,
    #[serde(rename = "self")]
    own: Figures<'a>,
    total: Figures<'a>,
    children: Vec<Node<'a>>,
}

impl<'a> Tree<'a> {
    pub fn of(root: &'a inlining::Node) -> Self {
        Self { schema: SCHEMA, root: Node::of(root) }
    }
}

impl<'a> Node<'a> {
    fn of(node: &'a inlining::Node) -> Self {
        Self {
            name: node.title(),
            symbol: Some(&*node.name.symbol).filter(|symbol| !symbol.is_empty()),
            kind: node.kind,
            arch: node.arch.map(|arch| arch.to_string()),
            site: node.site.as_ref().map(Place::from),
            at: node.at.as_ref().map(Place::from),
            copies: node.copies,
            own: (&node.own).into(),
            total: (&node.total).into(),
            children: node.children.iter().map(Self::of).collect(),
        }
    }
}
