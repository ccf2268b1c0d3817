//! One source file, its syntax tree, and the edits collected for it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::arithmetic::Arithmetic;
use crate::model::SourceFile;
use crate::source;
use crate::variants::Operation;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// Puts `text` in place of some bytes, which may be none.
#[derive(Clone, PartialEq)]
pub(super) struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
}

pub(super) struct EditedFile {
    /// As on disk, so that the diff applies whatever the encoding and the line endings are.
    pub bytes: Vec<u8>,
    /// The same bytes with all that are not ASCII replaced, so that positions agree.
    pub text: String,
    pub tree: Tree,
    edits: Vec<Edit>,
    /// Several kernels may ask for one expression, as double and as float.
    expressions: BTreeMap<Arithmetic, BTreeSet<Operation>>,
}

impl EditedFile {
    /// `None` if `bytes` are not what the compiler saw.
    pub fn new(bytes: Vec<u8>, compiled: &SourceFile) -> Option<Self> {
        if compiled.size.is_some_and(|size| !source::could_have_size(&bytes, size)) {
            return None;
        }
        let mut text: String =
            bytes.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '_' }).collect();
        if bytes.starts_with(BOM) {
            text.replace_range(..BOM.len(), "   ");
        }
        let tree = source::Source::syntax_tree(&text)?;
        Some(Self { bytes, text, tree, edits: Vec::new(), expressions: BTreeMap::new() })
    }

    pub fn text_of(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }

    /// Every node that has a part on `line`, outer ones first.
    pub fn nodes_on(&self, line: u32) -> Vec<Node<'_>> {
        let row = (line as usize).saturating_sub(1);
        let mut nodes = vec![self.tree.root_node()];
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            next += 1;
            let mut cursor = node.walk();
            let from_here =
                node.named_children(&mut cursor).skip_while(|child| child.end_position().row < row);
            nodes.extend(from_here.take_while(|child| child.start_position().row <= row));
        }
        nodes
    }

    /// Returns false if another text is already meant for that place.
    pub fn add_edit(&mut self, edit: Edit) -> bool {
        if let Some(earlier) = self.edits.iter().find(|earlier| earlier.bytes == edit.bytes) {
            return *earlier == edit;
        }
        self.edits.push(edit);
        true
    }

    pub fn add_expressions(&mut self, expressions: Vec<Arithmetic>, operation: Operation) {
        for expression in expressions {
            self.expressions.entry(expression).or_default().insert(operation);
        }
    }

    /// Whether an expression that is spelt like this one is rewritten already.
    pub fn rewrites_twin_of(&self, expression: &Arithmetic) -> bool {
        let spelling = expression.spelling(&self.text);
        self.expressions.keys().any(|other| other.spelling(&self.text) == spelling)
    }

    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty() || self.needs_header()
    }

    pub fn needs_header(&self) -> bool {
        !self.expressions.is_empty()
    }

    /// The file with all its edits. `header` is the path by which it includes the call-free functions.
    pub fn edited(&self, header: &str) -> Vec<u8> {
        let mut edits: Vec<Edit> = self.include(header).into_iter().collect();
        edits.extend(self.edits.iter().cloned());
        // Outer expressions come first, and the sort below keeps their openings in that order.
        for (expression, operations) in &self.expressions {
            edits.extend(expression.edits(operations, &self.text));
        }
        edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));

        let (mut edited, mut copied) = (Vec::new(), 0);
        for edit in edits {
            edited.extend(&self.bytes[copied..edit.bytes.start.max(copied)]);
            let text = if self.text.contains("\r\n") { edit.text.replace('\n', "\r\n") } else { edit.text };
            edited.extend(text.as_bytes());
            copied = copied.max(edit.bytes.end);
        }
        edited.extend(&self.bytes[copied..]);
        edited
    }

    /// The `#include` goes after the last one that all edited expressions see, or else before the first code.
    fn include(&self, header: &str) -> Option<Edit> {
        let line = format!("#include \"{header}\"\n");
        let first = self.expressions.keys().next()?.start();
        let last = self.expressions.keys().next_back()?.start();
        if self.text[..first].contains(line.trim_end()) {
            return None;
        }
        let root = self.tree.root_node();
        let code = root.named_children(&mut root.walk()).find(|node| node.kind() != "comment");
        let start_of_file = if self.bytes.starts_with(BOM) { BOM.len() } else { 0 };
        let before_code = &self.text[..code.map_or(0, |node| node.start_byte())];
        let mut at = before_code
            .rfind("\n\n")
            .or(before_code.rfind("\n\r\n"))
            .map_or(start_of_file, |blank| blank + 1);
        if root.descendant_for_byte_range(at, at).is_some_and(|node| node.kind() == "comment") {
            at = start_of_file;
        }

        // An include guard is a conditional around everything, so the search goes on inside it.
        let mut scope = Some(root);
        while let Some(node) = scope.take() {
            for child in node.named_children(&mut node.walk()).take_while(|child| child.start_byte() <= first)
            {
                if child.kind() == "preproc_include" && self.text[..child.end_byte()].ends_with('\n') {
                    at = child.end_byte();
                } else if child.kind() == "preproc_ifdef" && child.end_byte() > last && !has_else(child) {
                    scope = Some(child);
                }
            }
        }
        Some(Edit { bytes: at..at, text: line })
    }
}

fn has_else(conditional: Node) -> bool {
    conditional.child_by_field_name("alternative").is_some()
}
