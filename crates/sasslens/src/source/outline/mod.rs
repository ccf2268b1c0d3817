//! What tree-sitter tells about a file: its scopes, its highlighting and, on request, a function's statements.

mod cuda;
mod definition;
mod expression;
mod python;
mod role;

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

pub use definition::{Declaration, Definition, Effect, SourceStatement};
pub use expression::{Expression, Operator};
use rustc_hash::FxHashMap;
use tree_sitter::{Node, Parser, Tree};

use self::role::Role;
use super::mask::mask;

/// The structure of one source file.
#[derive(Default)]
pub struct Outline {
    /// In the order in which they start, so outer scopes come before the ones inside them.
    pub scopes: Vec<Scope>,
    /// Byte ranges, sorted and apart.
    pub highlights: Vec<(Range<usize>, Highlight)>,
    /// By scope.
    details: Vec<ScopeDetail>,
    /// The members of structs, and the variables outside functions.
    variables: Arc<FxHashMap<String, Declaration>>,
    /// The tree, and the text that it was parsed from.
    parsed: Option<(Tree, Vec<u8>)>,
    is_python: bool,
}

/// A function, a lambda or a loop.
#[derive(Clone, Debug, PartialEq)]
pub struct Scope {
    pub kind: ScopeKind,
    /// Empty unless it is a function.
    pub name: String,
    pub lines: RangeInclusive<u32>,
}

struct ScopeDetail {
    bytes: Range<usize>,
    /// The nearest earlier scope that reaches this one's first line.
    previous: Option<usize>,
    definition: OnceLock<Option<Arc<Definition>>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScopeKind {
    Function,
    Lambda,
    Loop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Highlight {
    Comment,
    Keyword,
    Number,
    String,
    Type,
}

impl Outline {
    /// Never fails: the parser recovers from what it does not understand.
    pub(super) fn parse(text: &str, is_python: bool) -> Self {
        let (language, (masked, masks)) = if is_python {
            (tree_sitter_python::LANGUAGE, (text.into(), Vec::new()))
        } else {
            (tree_sitter_cuda::LANGUAGE, mask(text))
        };
        let mut outline = Self { is_python, ..Self::default() };
        let mut parser = Parser::new();
        let Some(tree) =
            parser.set_language(&language.into()).ok().and_then(|()| parser.parse(&masked, None))
        else {
            return outline;
        };
        let (mut scopes, mut variables) = (Vec::new(), FxHashMap::default());
        walk_all(tree.root_node(), |node, parent| {
            match if is_python { role::in_python(node) } else { role::in_cuda(node, parent) } {
                Some(Role::Scope(kind)) => {
                    let name = match kind {
                        ScopeKind::Function => function_name(node, parent, text),
                        ScopeKind::Lambda | ScopeKind::Loop => Some(String::new()),
                    };
                    if let Some(name) = name {
                        scopes.push((node.byte_range(), Scope { kind, name, lines: lines_of(node) }));
                    }
                }
                Some(Role::Variables) => {
                    for declaration in cuda::declarations(node, &masked) {
                        variables.entry(declaration.name.clone()).or_insert(declaration);
                    }
                }
                Some(Role::Highlight(highlight)) => outline.highlights.push((node.byte_range(), highlight)),
                None => {}
            }
            true
        });
        scopes.sort_by_key(|(bytes, _)| (bytes.start, Reverse(bytes.end)));
        for (bytes, scope) in scopes {
            outline.add_scope(bytes, scope);
        }
        outline.highlights.extend(masks.into_iter().map(|bytes| (bytes, Highlight::Keyword)));
        outline.highlights.sort_by_key(|(bytes, _)| (bytes.start, Reverse(bytes.end)));
        outline.highlights.dedup_by(|inner, outer| inner.0.start < outer.0.end);
        outline.variables = Arc::new(variables);
        outline.parsed = Some((tree, masked));
        outline
    }

    fn add_scope(&mut self, bytes: Range<usize>, scope: Scope) {
        let last = self.scopes.len().checked_sub(1);
        let previous =
            self.back_from(last).find(|&each| self.scopes[each].lines.end() >= scope.lines.start());
        self.details.push(ScopeDetail { bytes, previous, definition: OnceLock::new() });
        self.scopes.push(scope);
    }

    fn back_from(&self, scope: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(scope, |&each| self.details[each].previous)
    }

    /// The positions of the scopes around a line, innermost first.
    fn positions_around(&self, line: u32) -> impl Iterator<Item = usize> {
        let started = self.scopes.partition_point(|scope| *scope.lines.start() <= line);
        self.back_from(started.checked_sub(1)).filter(move |&each| self.scopes[each].lines.contains(&line))
    }

    /// The scopes around a line, outermost first.
    pub fn around(&self, line: u32) -> impl DoubleEndedIterator<Item = &Scope> {
        let scopes: Vec<&Scope> = self.positions_around(line).map(|each| &self.scopes[each]).collect();
        scopes.into_iter().rev()
    }

    /// The innermost scope of one kind around a line.
    pub fn innermost(&self, kind: ScopeKind, line: u32) -> Option<&Scope> {
        self.positions_around(line).map(|each| &self.scopes[each]).find(|scope| scope.kind == kind)
    }

    /// The innermost function or lambda around a line that `is_wanted` accepts.
    pub(crate) fn definition(
        &self,
        line: u32,
        is_wanted: impl Fn(&Scope) -> bool,
    ) -> Option<Arc<Definition>> {
        let fits = |&each: &usize| self.scopes[each].kind != ScopeKind::Loop && is_wanted(&self.scopes[each]);
        self.definition_of(self.positions_around(line).find(fits)?)
    }

    fn definition_of(&self, position: usize) -> Option<Arc<Definition>> {
        /// Lambdas nested deeper than this do not see the outermost variables.
        const DEEPEST: usize = 32;
        let detail = &self.details[position];
        let read = || {
            let (tree, text) = self.parsed.as_ref()?;
            let node =
                tree.root_node().named_descendant_for_byte_range(detail.bytes.start, detail.bytes.end)?;
            let encloses = |&each: &usize| {
                self.scopes[each].kind != ScopeKind::Loop && self.details[each].bytes.end >= detail.bytes.end
            };
            let outers: Vec<usize> = self.back_from(detail.previous).filter(encloses).take(DEEPEST).collect();
            let outer =
                outers.first().filter(|_| outers.len() < DEEPEST).and_then(|&each| self.definition_of(each));
            let mut definition = Definition::new(outer, self.variables.clone());
            if self.is_python {
                python::read(node, text, &mut definition);
            } else {
                cuda::read(node, text, &mut definition);
            }
            Some(Arc::new(definition))
        };
        detail.definition.get_or_init(read).clone()
    }
}

fn lines_of(node: Node) -> RangeInclusive<u32> {
    node.start_position().row as u32 + 1..=node.end_position().row as u32 + 1
}

fn text_of(node: Node, text: &[u8]) -> String {
    String::from_utf8_lossy(text.get(node.byte_range()).unwrap_or_default()).into_owned()
}

/// Without comments.
fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// Visits a node and all below it in the order of the text, without recursion, each with its parent.
/// `visit` says whether to go below a node.
fn walk_all<'tree>(top: Node<'tree>, mut visit: impl FnMut(Node<'tree>, Option<Node<'tree>>) -> bool) {
    let mut cursor = top.walk();
    // `Node::parent` searches down from the root, so the way down is remembered instead.
    let mut parents = Vec::new();
    loop {
        let node = cursor.node();
        if visit(node, parents.last().copied()) && cursor.goto_first_child() {
            parents.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            parents.pop();
        }
    }
}

/// `walk_all` without keywords and punctuation.
fn walk<'tree>(top: Node<'tree>, mut visit: impl FnMut(Node<'tree>) -> bool) {
    walk_all(top, |node, _| node.is_named() && visit(node));
}

/// Goes down through pointers, scopes, templates and arrays to the name that they decorate.
fn declared_name(mut node: Node) -> Node {
    loop {
        let inner = match node.kind() {
            "identifier" | "operator_cast" | "destructor_name" => None,
            "reference_declarator" | "parenthesized_declarator" | "attributed_declarator" => {
                node.named_child(0)
            }
            _ => ["declarator", "name"].iter().find_map(|field| node.child_by_field_name(field)),
        };
        match inner {
            Some(inner) => node = inner,
            None => return node,
        }
    }
}

/// A macro call followed by braces parses as a function too, but never inside another function.
fn function_name(function: Node, parent: Option<Node>, text: &str) -> Option<String> {
    let is_statement = function.child_by_field_name("type").is_none()
        && function.child_by_field_name("name").is_none()
        && parent?.kind() == "compound_statement";
    let name = declared_name(function);
    let written = text.get(name.byte_range()).filter(|_| !is_statement && name != function)?;
    Some(match name.kind() {
        "operator_cast" => written.split('(').next()?.trim().to_owned(),
        _ => written.split_whitespace().collect(),
    })
}
