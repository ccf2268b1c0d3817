//! Reads the declarations and statements of a CUDA C++ function from its syntax tree.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use tree_sitter::{Language, Node};

use super::expression::{DEEPEST, run_of_operators};
use super::{
    Declaration, Definition, Effect, Expression, Operator, children, declared_name, lines_of, text_of, walk,
};

/// `Node::child_by_field_name` compares a name with each of the grammar's, which costs as much as the lexing.
fn field_of<'tree>(node: Node<'tree>, name: &str) -> Option<Node<'tree>> {
    static IDS: LazyLock<FxHashMap<&str, u16>> = LazyLock::new(|| {
        let cuda = Language::from(tree_sitter_cuda::LANGUAGE);
        (1..=cuda.field_count() as u16).filter_map(|id| Some((cuda.field_name_for_id(id)?, id))).collect()
    });
    node.child_by_field_id(*IDS.get(name)?)
}

pub(super) fn read(function: Node, text: &[u8], definition: &mut Definition) {
    let mut declarator = field_of(function, "declarator");
    while let Some(outer) = declarator.filter(|&each| field_of(each, "parameters").is_none()) {
        declarator = field_of(outer, "declarator").or_else(|| outer.named_child(0));
    }
    let parameters = declarator.and_then(|declarator| field_of(declarator, "parameters"));
    for parameter in parameters.map(children).unwrap_or_default() {
        // One without a name still has its place.
        definition.parameters.push(declarations(parameter, text).pop().unwrap_or_default());
    }
    if let Some(body) = field_of(function, "body") {
        let mut reader = OutlineReader { text, definition, loop_head_end: 0 };
        walk(body, |node| reader.visit(node));
    }
}

/// The variables that a declaration, a parameter or a member declares.
pub(super) fn declarations(node: Node, text: &[u8]) -> Vec<Declaration> {
    let words: Vec<&[u8]> =
        node.children(&mut node.walk()).filter_map(|child| text.get(child.byte_range())).collect();
    let has_word = |word: &str| words.contains(&word.as_bytes());
    let common = Declaration {
        type_name: field_of(node, "type").map(|each| text_of(each, text)).unwrap_or_default(),
        is_const: has_word("const") || has_word("constexpr"),
        is_shared: has_word("__shared__"),
        ..Declaration::default()
    };
    let mut found = Vec::new();
    for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
        let name = declared_name(declarator);
        let mut declaration = Declaration {
            name: text_of(name, text),
            line: *lines_of(name).start(),
            position: name.start_byte(),
            ..common.clone()
        };
        let mut layer = Some(declarator);
        let mut is_function = false;
        while let Some(outer) = layer.filter(|&each| each != name) {
            match outer.kind() {
                "pointer_declarator" => declaration.is_pointer = true,
                "reference_declarator" => declaration.is_reference = true,
                "function_declarator" => is_function = true,
                "array_declarator" => {
                    let bound = field_of(outer, "size").and_then(|size| text_of(size, text).parse().ok());
                    declaration.bounds.push(bound);
                }
                _ => {}
            }
            layer = field_of(outer, "declarator").or_else(|| outer.named_child(0));
        }
        if !is_function && matches!(name.kind(), "identifier" | "field_identifier") {
            found.push(declaration);
        }
    }
    found
}

struct OutlineReader<'a> {
    text: &'a [u8],
    definition: &'a mut Definition,
    /// The byte at which the body of the latest `for` loop starts.
    loop_head_end: usize,
}

impl OutlineReader<'_> {
    /// Returns whether there may be statements below the node that are still to be read.
    fn visit(&mut self, node: Node) -> bool {
        let field = |name| field_of(node, name);
        match node.kind() {
            "lambda_expression" => {
                // What an inner lambda captures, this one captures first.
                walk(node, |below| {
                    if below.kind() == "identifier" {
                        self.definition.note_mention(text_of(below, self.text));
                    }
                    true
                });
                return false;
            }
            "for_statement" => {
                self.loop_head_end = field("body").map_or(0, |body| body.start_byte());
                self.add_alone(field("condition"), Effect::Other);
            }
            "declaration" | "for_range_loop" => {
                for local in declarations(node, self.text) {
                    self.definition.declare(local);
                }
            }
            "condition_clause" => self.add_alone(field("value"), Effect::Other),
            "do_statement" => self.add_alone(field("condition"), Effect::Other),
            "return_statement" => self.add_alone(children(node).first().copied(), Effect::Returns),
            "expression_statement" => match children(node).first() {
                Some(&assignment) if is_assignment(assignment) => {
                    self.add_assignment(assignment, Effect::Assigns);
                    for operand in children(assignment) {
                        walk(operand, |below| self.visit(below));
                    }
                    return false;
                }
                Some(asm) if asm.kind() == "gnu_asm_expression" => self.add_asm(*asm),
                alone => self.add_alone(alone.copied(), Effect::Other),
            },
            "init_declarator" => self.add_assignment(node, Effect::Assigns),
            _ if is_assignment(node) => self.add_assignment(node, Effect::AssignsInside),
            _ => {}
        }
        true
    }

    fn add_alone(&mut self, node: Option<Node>, effect: Effect) {
        if let Some(node) = node {
            self.definition.add(lines_of(node), effect, None, expression(node, self.text, 0));
        }
    }

    fn add_assignment(&mut self, node: Node, effect: Effect) {
        let field = |names: &[&str]| names.iter().find_map(|name| field_of(node, name));
        let target = match (field(&["left", "argument"]), field(&["declarator"]).map(declared_name)) {
            (Some(target), _) => expression(target, self.text, 0),
            (_, Some(name)) if name.kind() == "identifier" => Expression::Name(text_of(name, self.text)),
            (_, Some(bindings)) => Expression::List(expressions(bindings, self.text, 0)),
            _ => return,
        };
        let written = field(&["right", "value"]);
        if written.is_some_and(|value| value.kind() == "lambda_expression") {
            return;
        }
        let mut value = written.map_or(Expression::Literal, |value| expression(value, self.text, 0));
        if let Some(symbol) = field(&["operator"]).map(|each| each.kind()).filter(|&symbol| symbol != "=") {
            value = Expression::Operation {
                operator: Operator::of(symbol),
                symbol,
                operands: vec![target.clone(), value],
            };
        }
        let effect = if node.start_byte() < self.loop_head_end { Effect::Counts } else { effect };
        self.definition.add(lines_of(node), effect, Some(target), value);
    }

    /// Inline assembly assigns its outputs.
    fn add_asm(&mut self, asm: Node) {
        let operands = |list| -> Vec<Expression> {
            let all = field_of(asm, list).map(children).unwrap_or_default();
            all.iter()
                .filter_map(|&each| field_of(each, "value"))
                .map(|each| expression(each, self.text, 0))
                .collect()
        };
        let (outputs, inputs) = (operands("output_operands"), operands("input_operands"));
        let target =
            outputs.first().filter(|first| outputs.iter().all(|each| each.root() == first.root())).cloned();
        let effect = if target.is_some() { Effect::Assigns } else { Effect::Other };
        let callee = Box::new(Expression::Name("asm".into()));
        let value = Expression::Call { callee, arguments: inputs, line: *lines_of(asm).start() };
        self.definition.add(lines_of(asm), effect, target, value);
    }
}

fn is_assignment(node: Node) -> bool {
    matches!(node.kind(), "assignment_expression" | "update_expression")
}

fn expressions(node: Node, text: &[u8], depth: usize) -> Vec<Expression> {
    /// A longer list is a table of numbers.
    const LONGEST: usize = 1024;
    let mut cursor = node.walk();
    let parts = node.named_children(&mut cursor).filter(|child| child.kind() != "comment").take(LONGEST);
    parts.map(|child| expression(child, text, depth + 1)).collect()
}

fn expression(node: Node, text: &[u8], depth: usize) -> Expression {
    let read = |node| expression(node, text, depth + 1);
    let field = |name| field_of(node, name).map_or(Expression::Literal, read);
    let list = |name| field_of(node, name).map_or(Vec::new(), |list| expressions(list, text, depth));
    let symbol = || field_of(node, "operator").map_or("", |operator| operator.kind());
    let line = *lines_of(node).start();
    let pointed_at = |of| Expression::Index { of: Box::new(of), indexes: Vec::new(), line };
    match node.kind() {
        _ if depth > DEEPEST => Expression::other(Vec::new()),
        "identifier" | "field_identifier" | "this" => Expression::Name(text_of(node, text)),
        "qualified_identifier" | "template_function" | "template_method" => field("name"),
        "dependent_name" | "parenthesized_expression" => {
            children(node).pop().map_or(Expression::Literal, read)
        }
        "number_literal" | "string_literal" | "char_literal" | "true" | "false" | "null"
        | "sizeof_expression" | "lambda_expression" => Expression::Literal,
        "cast_expression" | "compound_literal_expression" | "initializer_pair" => field("value"),
        "unary_expression" if matches!(symbol(), "-" | "+") => field("argument"),
        "update_expression" => field("argument"),
        "assignment_expression" => field("left"),
        "binary_expression" => run_of_operators(node, field_of, read),
        "initializer_list" | "argument_list" => Expression::List(expressions(node, text, depth)),
        "subscript_expression" => {
            Expression::Index { of: Box::new(field("argument")), indexes: list("indices"), line }
        }
        "pointer_expression" if symbol() == "*" => pointed_at(field("argument")),
        "pointer_expression" => Expression::Operation {
            operator: Operator::AddressOf,
            symbol: symbol(),
            operands: vec![field("argument")],
        },
        "field_expression" => {
            let of = if symbol() == "->" { pointed_at(field("argument")) } else { field("argument") };
            Expression::Member {
                of: Box::new(of),
                field: field("field").last_name().unwrap_or_default().to_owned(),
            }
        }
        "call_expression" => {
            let (callee, mut arguments) = (field("function"), list("arguments"));
            let is_type = field_of(node, "function").is_some_and(|each| each.kind() == "primitive_type");
            let is_cast = is_type || callee.last_name().is_some_and(|name| name.ends_with("_cast"));
            if is_cast && arguments.len() == 1 {
                return arguments.remove(0);
            }
            Expression::Call { callee: Box::new(callee), arguments, line }
        }
        _ => Expression::other(expressions(node, text, depth)),
    }
}
