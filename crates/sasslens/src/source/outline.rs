//! What tree-sitter tells about a file: functions, loops, assignments, comments and highlighting.

use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use tree_sitter::{Language, Node, Parser, Query, QueryCursor, StreamingIterator};

use super::mask::mask;

struct Grammar {
    language: Language,
    query: Query,
}

static CUDA: LazyLock<Grammar> = LazyLock::new(|| {
    Grammar::new(tree_sitter_cuda::LANGUAGE.into(), include_str!("../../../../grammars/cuda.scm"))
});
static PYTHON: LazyLock<Grammar> = LazyLock::new(|| {
    Grammar::new(tree_sitter_python::LANGUAGE.into(), include_str!("../../../../grammars/python.scm"))
});

impl Grammar {
    fn new(language: Language, query: &str) -> Self {
        Self { query: Query::new(&language, query).expect("the queries in grammars/ are valid"), language }
    }
}

#[derive(Default)]
pub struct Outline {
    /// Outer scopes before the ones inside them.
    pub scopes: Vec<Scope>,
    pub assignments: Vec<Assignment>,
    /// Byte ranges, sorted and apart.
    pub highlights: Vec<(Range<usize>, Highlight)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scope {
    pub kind: ScopeKind,
    /// Empty unless it is a function.
    pub name: String,
    pub lines: RangeInclusive<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScopeKind {
    Function,
    Lambda,
    Loop,
}

#[derive(Clone)]
pub struct Assignment {
    pub variable: String,
    pub lines: RangeInclusive<u32>,
    /// Such as `sum += x`, `++i` or `x = f(x)`.
    pub accumulates: bool,
    /// Whether its value goes on into another assignment, as in `sum += term = x`.
    pub is_nested: bool,
    /// Whether it stands in the head of a `for` loop.
    pub is_counter: bool,
    /// Whether it declares a pointer.
    pub is_pointer: bool,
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
        let (grammar, (masked, masks)) =
            if is_python { (&*PYTHON, (text.into(), Vec::new())) } else { (&*CUDA, mask(text)) };
        let mut outline = Self::default();
        let mut parser = Parser::new();
        let Some(tree) =
            parser.set_language(&grammar.language).ok().and_then(|()| parser.parse(&masked, None))
        else {
            return outline;
        };
        let mut cursor = QueryCursor::new();
        let mut captures = cursor.captures(&grammar.query, tree.root_node(), &masked[..]);
        while let Some((found, index)) = captures.next() {
            let capture = found.captures[*index];
            outline.add(grammar.query.capture_names()[capture.index as usize], capture.node, text);
        }
        outline.highlights.extend(masks.into_iter().map(|bytes| (bytes, Highlight::Keyword)));
        outline.highlights.sort_by_key(|(bytes, _)| (bytes.start, std::cmp::Reverse(bytes.end)));
        outline.highlights.dedup_by(|inner, outer| inner.0.start < outer.0.end);
        outline
    }

    fn add(&mut self, capture: &str, node: Node, text: &str) {
        let lines = node.start_position().row as u32 + 1..=node.end_position().row as u32 + 1;
        let scope = |kind, name: &str| Scope { kind, name: name.into(), lines: lines.clone() };
        let highlight = |highlight| (node.byte_range(), highlight);
        match capture {
            "function" => {
                self.scopes.extend(function_name(node, text).map(|name| scope(ScopeKind::Function, &name)))
            }
            "lambda" => self.scopes.push(scope(ScopeKind::Lambda, "")),
            "loop" => self.scopes.push(scope(ScopeKind::Loop, "")),
            "assignment" => self.assignments.extend(assignment(node, text, lines)),
            "comment" => self.highlights.push(highlight(Highlight::Comment)),
            "keyword" => self.highlights.push(highlight(Highlight::Keyword)),
            "number" => self.highlights.push(highlight(Highlight::Number)),
            "string" => self.highlights.push(highlight(Highlight::String)),
            _ => self.highlights.push(highlight(Highlight::Type)),
        }
    }

    /// The scopes around a line, outermost first.
    pub fn around(&self, line: u32) -> impl DoubleEndedIterator<Item = &Scope> {
        self.scopes.iter().filter(move |scope| scope.lines.contains(&line))
    }

    /// The innermost scope of one kind around a line.
    pub fn innermost(&self, kind: ScopeKind, line: u32) -> Option<&Scope> {
        self.around(line).rfind(|scope| scope.kind == kind)
    }
}

/// Goes down through pointers, scopes, templates, fields and subscripts to the name that they decorate.
fn core_name(mut node: Node) -> Node {
    loop {
        let inner = match node.kind() {
            "operator_cast" | "destructor_name" => None,
            "reference_declarator"
            | "parenthesized_declarator"
            | "parenthesized_expression"
            | "attributed_declarator" => node.named_child(0),
            _ => ["declarator", "name", "argument", "object", "value"]
                .iter()
                .find_map(|field| node.child_by_field_name(field)),
        };
        match inner {
            Some(inner) => node = inner,
            None => return node,
        }
    }
}

/// A macro call followed by braces parses as a function too, but never inside another function.
fn function_name(function: Node, text: &str) -> Option<String> {
    let parent = function.parent()?;
    let is_statement =
        parent.kind() == "compound_statement" && function.child_by_field_name("type").is_none();
    let name = core_name(function);
    let written = text.get(name.byte_range()).filter(|_| !is_statement && name != function)?;
    Some(match name.kind() {
        "operator_cast" => written.split('(').next()?.trim().to_owned(),
        _ => written.split_whitespace().collect(),
    })
}

fn assignment(node: Node, text: &str, mut lines: RangeInclusive<u32>) -> Option<Assignment> {
    let target =
        ["left", "declarator", "argument"].iter().find_map(|field| node.child_by_field_name(field))?;
    let variable = Some(core_name(target)).filter(|name| name.kind() == "identifier")?;
    // The statements of a lambda do not assign the variable that holds it.
    if node.child_by_field_name("value").is_some_and(|value| value.kind() == "lambda_expression") {
        lines = *lines.start()..=*lines.start();
    }
    let variable = text.get(variable.byte_range())?;
    let value = node.child_by_field_name("right").and_then(|value| text.get(value.byte_range()));
    let has_operator = node.child_by_field_name("operator").is_some_and(|operator| operator.kind() != "=");
    Some(Assignment {
        variable: variable.to_owned(),
        lines,
        accumulates: has_operator || value.is_some_and(|value| has_word(value, variable)),
        is_nested: node.parent().is_some_and(|parent| parent.kind() == node.kind()),
        is_counter: is_in_loop_head(node),
        is_pointer: target.kind() == "pointer_declarator",
    })
}

pub(super) fn has_word(code: &str, word: &str) -> bool {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|each| each == word)
}

fn is_in_loop_head(node: Node) -> bool {
    let parent = node
        .parent()
        .and_then(|parent| if parent.kind() == "declaration" { parent.parent() } else { Some(parent) });
    parent.is_some_and(|parent| parent.kind() == "for_statement")
}
