//! Top-down trees as profiles for other tools: folded stacks, and pprof.

use std::io::{self, Write};

use flate2::write::GzEncoder;
use prost::Message;
use rustc_hash::FxHashMap;
use sasslens::inlining::{Metric, Node};

use super::page::printable;

/// One line for each stack, with the stack's own part of `metric`.
pub fn folded(out: &mut dyn Write, roots: &[Node], metric: Metric) -> io::Result<()> {
    let mut text = String::new();
    for root in roots {
        root.walk(&mut |path| {
            let weight = metric.of(&path[path.len() - 1].own);
            if weight > 0 {
                let frames: Vec<String> =
                    path.iter().map(|node| printable(node.title()).replace(';', ",")).collect();
                text += &format!("{} {weight}\n", frames.join(";"));
            }
        });
    }
    out.write_all(text.as_bytes())
}

/// A gzipped profile with a sample type for each figure that adds up. Viewers open on `metric`.
pub fn pprof(out: &mut dyn Write, roots: &[Node], metric: Metric) -> io::Result<()> {
    let mut types = vec![
        (Metric::Instructions, "instructions"),
        (Metric::AtPeak, "registers_at_peak"),
        (Metric::Spills, "spills"),
        (Metric::Calls, "calls"),
    ];
    types.extend(
        roots.iter().any(|root| root.total.samples().is_some()).then_some((Metric::Samples, "samples")),
    );
    let mut builder = ProfileBuilder::default();
    builder.string("");
    for &(each, name) in &types {
        let sample_type = ValueType { name: builder.string(name), unit: builder.string("count") };
        if each == metric {
            builder.profile.default_type = sample_type.name;
        }
        builder.profile.types.push(sample_type);
    }
    for root in roots {
        root.walk(&mut |path| {
            let values: Vec<i64> =
                types.iter().map(|(metric, _)| metric.of(&path[path.len() - 1].own) as i64).collect();
            let callees = path.iter().skip(1).map(Some).chain([None]);
            let mut locations: Vec<u64> = path
                .iter()
                .zip(callees)
                .map(|(node, callee)| builder.location(node, callee.copied()))
                .collect();
            locations.reverse();
            builder.profile.samples.push(Sample { locations, values });
        });
    }
    let mut gzip = GzEncoder::new(out, flate2::Compression::default());
    gzip.write_all(&builder.profile.encode_to_vec())?;
    gzip.finish().map(drop)
}

#[derive(Default)]
struct ProfileBuilder {
    profile: Profile,
    strings: FxHashMap<String, i64>,
    functions: FxHashMap<(i64, i64), u64>,
    locations: FxHashMap<(u64, i64), u64>,
}

impl ProfileBuilder {
    fn string(&mut self, text: &str) -> i64 {
        *self.strings.entry(text.to_owned()).or_insert_with(|| {
            self.profile.strings.push(text.to_owned());
            self.profile.strings.len() as i64 - 1
        })
    }

    /// The line of `node` that calls `callee`, or else its first line.
    fn location(&mut self, node: &Node, callee: Option<&Node>) -> u64 {
        let at = callee.and_then(|callee| callee.site.as_ref()).or(node.at.as_ref());
        let (name, file) = (self.string(node.title()), self.string(at.map_or("", |at| &at.file.path)));
        let Profile { functions, locations, .. } = &mut self.profile;
        let function = *self.functions.entry((name, file)).or_insert_with(|| {
            functions.push(PprofFunction { id: functions.len() as u64 + 1, name, file });
            functions.len() as u64
        });
        let line = at.map_or(0, |at| at.line.into());
        *self.locations.entry((function, line)).or_insert_with(|| {
            locations.push(PprofLocation {
                id: locations.len() as u64 + 1,
                lines: vec![PprofLine { function, line }],
            });
            locations.len() as u64
        })
    }
}

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    types: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    locations: Vec<PprofLocation>,
    #[prost(message, repeated, tag = "5")]
    functions: Vec<PprofFunction>,
    /// Other fields hold indexes into this. The first is empty.
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(int64, tag = "14")]
    default_type: i64,
}

#[derive(Message)]
struct ValueType {
    #[prost(int64, tag = "1")]
    name: i64,
    #[prost(int64, tag = "2")]
    unit: i64,
}

#[derive(Message)]
struct Sample {
    /// Innermost first.
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
}

#[derive(Message)]
struct PprofLocation {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, repeated, tag = "4")]
    lines: Vec<PprofLine>,
}

#[derive(Message)]
struct PprofLine {
    #[prost(uint64, tag = "1")]
    function: u64,
    #[prost(int64, tag = "2")]
    line: i64,
}

#[derive(Message)]
struct PprofFunction {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
    #[prost(int64, tag = "4")]
    file: i64,
}
