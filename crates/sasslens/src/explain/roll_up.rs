//! Rolls small groups of like values up into one, for a first screen.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::value::{Value, ValueKind};
use crate::model::SassFunction;
use crate::wording::some_of;

/// A group of at most this many registers is rolled up with its like.
const SMALL: u16 = 4;
const NAMES_SHOWN: usize = 3;

/// Joins the small groups of `values` that are of one kind and are held for one reason, such as the 24 scalars that a
/// function loads from one array. The name of a joined group lists those of its members. `index` is where they are live.
pub fn roll_up(function: &SassFunction, values: &[Value], index: usize) -> Vec<Value> {
    let mut rolled = Vec::new();
    let mut small: BTreeMap<_, Vec<&Value>> = BTreeMap::new();
    for value in values {
        let identity = &value.identity;
        if value.count > SMALL || identity.name.is_none() {
            rolled.push(value.clone());
        } else if identity.kind == ValueKind::Variable {
            let scope = value.statement.map(|statement| &function.frames.get(statement).function.short);
            small
                .entry((identity.kind, None, value.why, &identity.loaded_from, scope))
                .or_default()
                .push(value);
        } else {
            small.entry((identity.kind, identity.relation, value.why, &None, None)).or_default().push(value);
        }
    }
    for members in small.into_values() {
        let mut joined =
            Value::joined(members.iter().copied().cloned(), index).expect("a group has a member");
        let names = members.iter().filter_map(|member| member.identity.name.as_deref());
        joined.identity.name = Some(some_of(names, NAMES_SHOWN));
        rolled.push(joined);
    }
    rolled.sort_by_key(|value| (Reverse(value.count), value.identity.kind, value.made));
    rolled
}
