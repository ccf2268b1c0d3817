//! Shortens long names so that those which differ still do.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

/// Names and template arguments up to these lengths are left whole.
const LONG_NAME: usize = 60;
const LONG_ARGUMENT: usize = 6;
const DEEPEST: usize = 32;

/// Replaces the template arguments that instances of one template share with `…`, and drops outer scopes
/// that are not needed. Equal names stay equal.
pub fn shorten_apart(names: &[&str]) -> Vec<String> {
    // A library has each name once for every architecture.
    let distinct: Vec<&str> = FxHashSet::from_iter(names).into_iter().copied().collect();
    let short: FxHashMap<&str, String> = distinct.iter().copied().zip(shorten(&distinct, 0)).collect();
    let keep_whole = |&name: &&str| {
        if name.len() <= LONG_NAME { name.to_owned() } else { lambda_first(short[name].clone()) }
    };
    names.iter().map(keep_whole).collect()
}

/// A launcher's name is long and the same for every loop, so the lambda that it runs goes first.
fn lambda_first(name: String) -> String {
    let Some(start) = name.find("lambda at ") else { return name };
    let end = name[start..].find([',', '>']).map_or(name.len(), |length| start + length);
    format!("{}, run by {}λ{}", &name[start..end], &name[..start], &name[end..])
}

/// `head<arguments>tail`.
struct Template<'a> {
    head: &'a str,
    arguments: Vec<&'a str>,
    tail: &'a str,
}

impl<'a> Template<'a> {
    fn parse(name: &'a str) -> Self {
        let (mut depth, mut cuts) = (0, Vec::new());
        for (at, byte) in name.bytes().enumerate().skip_while(|&(_, byte)| byte != b'<') {
            depth += i32::from(b"<({".contains(&byte)) - i32::from(b">)}".contains(&byte));
            if cuts.is_empty() || depth == 0 || depth == 1 && byte == b',' {
                cuts.push(at);
            }
            if depth == 0 {
                let arguments = cuts.windows(2).map(|cut| name[cut[0] + 1..cut[1]].trim()).collect();
                return Self { head: &name[..cuts[0]], arguments, tail: &name[at + 1..] };
            }
        }
        Self { head: name, arguments: Vec::new(), tail: "" }
    }

    /// A lambda's place, or anything else with a space in it, is no chain of scopes.
    fn last_scope(&self) -> &'a str {
        let is_path = !self.head.contains([' ', '{']) && !self.head.starts_with("::");
        self.head.rsplit("::").next().filter(|_| is_path).unwrap_or(self.head)
    }
}

fn shorten(names: &[&str], depth: usize) -> Vec<String> {
    if depth > DEEPEST || names.iter().all(|name| name.is_empty()) {
        return names.iter().map(|name| name.to_string()).collect();
    }
    let templates: Vec<Template> = names.iter().map(|name| Template::parse(name)).collect();
    let mut families = BTreeMap::<_, Vec<usize>>::new();
    let mut heads = BTreeMap::<_, Option<&str>>::new();
    for (index, template) in templates.iter().enumerate() {
        families.entry((template.head, template.arguments.len())).or_default().push(index);
        let only = heads.entry(template.last_scope()).or_insert(Some(template.head));
        only.take_if(|head| *head != template.head);
    }
    let mut short = vec![String::new(); names.len()];
    for ((head, count), members) in families {
        let last_scope = templates[members[0]].last_scope();
        let head = if heads[last_scope].is_some() { last_scope } else { head };
        let column = |part: &dyn Fn(&Template<'_>) -> String| -> Vec<String> {
            members.iter().map(|&member| part(&templates[member])).collect()
        };
        let arguments: Vec<_> =
            (0..count).map(|at| argument(&column(&|each| each.arguments[at].into()), depth)).collect();
        let tails = column(&|each| each.tail.into());
        let tails = shorten(&tails.iter().map(String::as_str).collect::<Vec<_>>(), depth + 1);
        for (row, &member) in members.iter().enumerate() {
            let mut list: Vec<&str> = arguments.iter().map(|column| &*column[row]).collect();
            list.dedup_by(|a, b| (*a, *b) == ("…", "…"));
            let list = if count == 0 { String::new() } else { format!("<{}>", list.join(", ")) };
            short[member] = format!("{head}{list}{}", tails[row]);
        }
    }
    short
}

/// One argument of each instance of a template.
fn argument(column: &[String], depth: usize) -> Vec<String> {
    let first = &column[0];
    let is_shared = column.iter().all(|argument| argument == first);
    if is_shared && (first.len() > LONG_ARGUMENT || depth > 0) && !first.contains("lambda at ") {
        return vec!["…".into(); column.len()];
    }
    shorten(&column.iter().map(String::as_str).collect::<Vec<_>>(), depth + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_differs_is_kept() {
        let sort = |threads, key| {
            format!("cub::detail::Sort<cub::Policy<cub::Tuning<{threads}, 11>, true>, {key}, unsigned long>")
        };
        let names =
            [sort(128, "int"), sort(256, "int"), sort(256, "float"), "a::run".into(), "b::run".into()];
        let short = shorten_apart(&names.iter().map(String::as_str).collect::<Vec<_>>());
        let expected = [
            "Sort<Policy<Tuning<128, …>, …>, int, …>",
            "Sort<Policy<Tuning<256, …>, …>, int, …>",
            "Sort<Policy<Tuning<256, …>, …>, float, …>",
            "a::run",
            "b::run",
        ];
        assert_eq!(short, expected);
    }
}
