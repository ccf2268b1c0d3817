//! All instances of a template, for all architectures, as one row. A library has few templates and many kernels.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Function, Rank, Totals};
use crate::demangle;
use crate::model::Arch;

/// The lowest and the highest value of a figure, among the instances for which it is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FigureRange(pub Option<(u64, u64)>);

/// The kernels that share a name, but for their template arguments.
#[derive(Clone, Debug)]
pub struct Template {
    /// Such as `native::reduce_kernel`.
    pub name: String,
    pub totals: Totals,
    pub archs: BTreeSet<Arch>,
    pub registers: FigureRange,
    pub peak_live: FigureRange,
    /// Stored and loaded.
    pub spill_bytes: FigureRange,
    pub stack_bytes: FigureRange,
    pub calls: FigureRange,
    /// Whole percent.
    pub occupancy: FigureRange,
    /// That of its worst instance.
    pub rank: Rank,
}

/// Gathers rows by template.
#[derive(Default)]
pub struct Templates(FxHashMap<String, Template>);

impl FigureRange {
    fn add(&mut self, value: Option<impl Into<u64>>) {
        if let Some(value) = value.map(Into::into) {
            let (lowest, highest) = self.0.unwrap_or((value, value));
            self.0 = Some((lowest.min(value), highest.max(value)));
        }
    }
}

impl Template {
    /// The name of the template that a function with this name is an instance of.
    pub fn name_of(function: &str) -> String {
        demangle::short(function)
    }
}

impl Templates {
    /// `name` is [`Template::name_of`] the row. That takes longer than the rest, so a caller may work it out in parallel.
    pub fn add(&mut self, name: String, row: &Function) {
        let template = self.0.entry(name).or_insert_with_key(|name| Template {
            name: name.clone(),
            totals: Totals::default(),
            archs: BTreeSet::new(),
            registers: FigureRange::default(),
            peak_live: FigureRange::default(),
            spill_bytes: FigureRange::default(),
            stack_bytes: FigureRange::default(),
            calls: FigureRange::default(),
            occupancy: FigureRange::default(),
            rank: row.rank(),
        });
        template.totals.add(row);
        template.archs.insert(row.architecture);
        template.registers.add(row.registers);
        template.peak_live.add(row.peak_live);
        template.spill_bytes.add(row.spill_bytes());
        template.stack_bytes.add(row.stack_bytes);
        template.calls.add(row.decoded.then_some(row.calls.len() as u64));
        template.occupancy.add(row.occupancy.map(|occupancy| occupancy.percent.round_ties_even() as u64));
        template.rank = template.rank.min(row.rank());
    }

    /// In the order of their worst instances.
    pub fn ranked(self) -> Vec<Template> {
        let mut templates = Vec::from_iter(self.0.into_values());
        templates.sort_by(|a, b| (a.rank, &a.name).cmp(&(b.rank, &b.name)));
        templates
    }
}
