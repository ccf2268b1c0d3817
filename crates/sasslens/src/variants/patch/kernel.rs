//! Edits the head of a function's definition: its register cap, its pragmas, its inlining.

use std::ops::Range;

use tree_sitter::Node;

use super::file::{Edit, EditedFile};
use super::spelling::SHARED_SPILLS;
use crate::variants::Change;

/// The edit for the function around `line`. `None` where a macro hides what it would have to change.
pub(super) fn edit(file: &EditedFile, line: u32, change: &Change) -> Option<Edit> {
    let definition = file.nodes_on(line).into_iter().rfind(|node| node.kind() == "function_definition")?;
    let name = definition.child_by_field_name("declarator")?.start_byte();
    let head = start_of_head(file, definition)..name;
    let is_kernel = find_word(file, &head, "__global__").is_some();
    match change {
        Change::Cap(cap) if is_kernel => {
            let bounds =
                ["__launch_bounds__", "__maxnreg__"].iter().find_map(|word| find_word(file, &head, word));
            match bounds {
                Some(word) => Some(Edit {
                    bytes: word.start..end_of_parentheses(&file.text, word.end)?,
                    text: format!("__maxnreg__({cap})"),
                }),
                None if has_macro(file, &head) => None,
                None => Some(Edit { bytes: name..name, text: format!("__maxnreg__({cap}) ") }),
            }
        }
        Change::SharedSpills if is_kernel => {
            let inside = definition.child_by_field_name("body")?.start_byte() + 1;
            Some(Edit { bytes: inside..inside, text: format!("\n  {SHARED_SPILLS}") })
        }
        Change::Inline(_) => {
            let bytes = find_word(file, &head, "__noinline__").unwrap_or(head.end..head.end);
            let is_plain =
                !bytes.is_empty() || !(has_macro(file, &head) || file.text[head].contains("inline"));
            let text = if bytes.is_empty() { "__forceinline__ " } else { "__forceinline__" };
            let at = if bytes.is_empty() { definition.start_byte()..definition.start_byte() } else { bytes };
            is_plain.then(|| Edit { bytes: at, text: text.into() })
        }
        _ => None,
    }
}

/// The parser sees no attributes, so those before the return type lie outside the definition's node.
fn start_of_head(file: &EditedFile, definition: Node) -> usize {
    let before = match (definition.prev_sibling(), definition.parent()) {
        (Some(sibling), _) => sibling.end_byte(),
        (None, Some(parent)) if parent.parent().is_some() => parent.start_byte(),
        _ => 0,
    };
    before.min(file.text.len())
}

fn words<'a>(
    file: &'a EditedFile,
    within: &Range<usize>,
) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
    let mut at = within.start;
    file.text[within.clone()].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').map(move |word| {
        at += word.len() + 1;
        (at - word.len() - 1, word)
    })
}

fn find_word(file: &EditedFile, within: &Range<usize>, wanted: &str) -> Option<Range<usize>> {
    words(file, within).find(|&(_, word)| word == wanted).map(|(at, word)| at..at + word.len())
}

/// Whether a word in capitals may stand for an attribute that would clash with ours.
fn has_macro(file: &EditedFile, head: &Range<usize>) -> bool {
    words(file, head).any(|(_, word)| word.len() > 3 && !word.contains(|c: char| c.is_ascii_lowercase()))
}

fn end_of_parentheses(text: &str, from: usize) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate().skip(from) {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 1 => return Some(at + 1),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}
