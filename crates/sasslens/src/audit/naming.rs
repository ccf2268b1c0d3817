//! What the source calls the values that a cause is about, as `explain` names them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::identity::PartKey;
use super::kernel::CostKind;
use super::observed::LocalArray;
use super::shares::Spots;
use crate::Session;
use crate::analysis::def_use::{Access, DefUse};
use crate::error::Result;
use crate::explain::{Identity, StackContentKind, Values};
use crate::model::{FunctionId, LocalAccessKind, SassFunction};
use crate::source::Sources;

const NAMES: usize = 3;

/// Asks which values make up one part's cost in one kernel.
#[derive(Clone, Debug)]
pub struct ValueQuery {
    pub function: FunctionId,
    pub part: PartKey,
    pub kind: CostKind,
}

/// The answer to each query, where the source gives any name. Naming parses sources, so it is only done for the
/// kernels that a report speaks of.
pub fn answer(queries: &[&ValueQuery], session: &Session) -> Result<Vec<Option<String>>> {
    let mut by_function = FxHashMap::<FunctionId, Vec<usize>>::default();
    for (position, query) in queries.iter().enumerate() {
        by_function.entry(query.function).or_default().push(position);
    }
    let ids = Vec::from_iter(by_function.keys().copied());
    let answered = session.scan_only(&ids, |function| {
        let (values, spots) = (Values::new(&function, session.sources()), Spots::new(&function));
        let answer = |&position: &usize| (position, name_values(queries[position], &values, &spots));
        Vec::from_iter(by_function[&function.id].iter().map(answer))
    })?;
    let mut answers = vec![None; queries.len()];
    for (position, answer) in answered.into_iter().flatten() {
        answers[position] = answer;
    }
    Ok(answers)
}

fn name_values(query: &ValueQuery, values: &Values, spots: &Spots) -> Option<String> {
    let mut amounts = BTreeMap::<String, u32>::new();
    let mut add = |identity: &Identity, amount| {
        if identity.name.is_some() {
            let source =
                identity.loaded_from.as_ref().map_or(String::new(), |array| format!(", loaded from {array}"));
            *amounts.entry(format!("{identity}{source}")).or_default() += amount;
        }
    };
    let (lead, unit) = if query.kind == CostKind::Holds {
        let index = spots.function.liveness.as_ref().ok()?.peak_index;
        let def_use = DefUse::new(spots.function, 0)?;
        for value in values.in_each_register(index) {
            let owner = def_use.owner(Access { index, register: value.registers.iter().next()? });
            if owner.map(|frame| spots.of_frame(frame).part).unwrap_or_default() == query.part {
                add(&value.identity, 1);
            }
        }
        ("registers", "")
    } else {
        for spilled in values.spills() {
            let is_of_the_kind = match query.kind {
                CostKind::LoopSpills => spilled.in_loop.is_some(),
                kind => spilled.is_shared == (kind == CostKind::SharedSpills),
            };
            if is_of_the_kind {
                add(&spilled.identity, spilled.store_bytes + spilled.load_bytes);
            }
        }
        ("spill traffic", " B")
    };
    let mut largest = Vec::from_iter(amounts);
    largest.sort_by_key(|&(_, amount)| Reverse(amount));
    // What is small beside the largest would only distract.
    let least = largest.first()?.1.div_ceil(8);
    let notable = largest.iter().take(NAMES).filter(|(_, amount)| *amount >= least);
    let named: Vec<String> = notable.map(|(name, amount)| format!("{name} ({amount}{unit})")).collect();
    Some(format!("{lead}: {}", named.join("; ")))
}

/// The arrays in a function's stack frames. The owner of an array decides how findings are grouped, so this is done
/// for every kernel that has one.
pub fn local_arrays(spots: &Spots, sources: &Sources) -> Vec<LocalArray> {
    let function: &SassFunction = spots.function;
    let has_any = function.local_accesses.iter().any(|access| access.class == LocalAccessKind::LocalArray);
    if !has_any || function.frames.all.is_empty() {
        return Vec::new();
    }
    let mut arrays = Vec::new();
    for content in Values::new(function, sources).stack() {
        let name = match (content.kind, content.name) {
            (StackContentKind::Array, name) => name,
            (StackContentKind::ParameterCopy, Some(name)) => {
                Some(format!("a copy of the by-value parameter {name}"))
            }
            (StackContentKind::ParameterCopy, None) => Some("a copy of a by-value parameter".into()),
            _ => continue,
        };
        let first_use = || content.accesses.first().map(|&index| spots.of_instruction(index));
        let Some(spot) = content.frame.map(|frame| spots.of_frame(frame)).or_else(first_use) else {
            continue;
        };
        let mut users: Vec<PartKey> =
            content.accesses.iter().map(|&index| spots.of_instruction(index).part).collect();
        users.sort_unstable();
        users.dedup();
        arrays.push(LocalArray { spot, name, bytes: content.bytes, users });
    }
    arrays
}
