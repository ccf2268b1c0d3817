//! Reads the parameters and statements of a Python function, as Triton, Numba and Warp compile it.

use tree_sitter::Node;

use super::expression::{DEEPEST, run_of_operators};
use super::{Declaration, Definition, Effect, Expression, Operator, children, lines_of, text_of, walk};

pub(super) fn read(function: Node, text: &[u8], definition: &mut Definition) {
    definition.is_python = true;
    for parameter in function.child_by_field_name("parameters").map(children).unwrap_or_default() {
        let name = parameter.named_child(0).unwrap_or(parameter);
        let type_name =
            parameter.child_by_field_name("type").map(|each| text_of(each, text)).unwrap_or_default();
        definition.parameters.push(Declaration {
            is_compile_time: type_name.contains("constexpr"),
            type_name,
            ..declaration(name, text)
        });
    }
    if let Some(body) = function.child_by_field_name("body") {
        walk(body, |node| visit(node, text, definition));
    }
}

fn declaration(name: Node, text: &[u8]) -> Declaration {
    let (line, position) = (*lines_of(name).start(), name.start_byte());
    Declaration { name: text_of(name, text), line, position, ..Declaration::default() }
}

/// Returns whether there may be statements below the node that are still to be read.
fn visit(node: Node, text: &[u8], definition: &mut Definition) -> bool {
    let read = |node| expression(node, text, 0);
    let field = |name| node.child_by_field_name(name);
    match node.kind() {
        "function_definition" | "lambda" => return false,
        "assignment" | "augmented_assignment" => {
            let (Some(left), Some(right)) = (field("left"), field("right")) else { return false };
            let (target, mut value) = (read(left), read(right));
            if let Some(symbol) = field("operator").map(|operator| operator.kind()) {
                value = Expression::Operation {
                    operator: Operator::of(symbol),
                    symbol,
                    operands: vec![target.clone(), value],
                };
            } else if left.kind() == "identifier" {
                definition.declare(declaration(left, text));
            }
            definition.add(lines_of(node), Effect::Assigns, Some(target), value);
        }
        "for_statement" => {
            if let (Some(left), Some(right)) = (field("left"), field("right")) {
                definition.add(lines_of(right), Effect::Counts, Some(read(left)), read(right));
            }
        }
        "if_statement" | "elif_clause" | "while_statement" => {
            if let Some(condition) = field("condition") {
                definition.add(lines_of(condition), Effect::Other, None, read(condition));
            }
        }
        "return_statement" => {
            if let Some(&value) = children(node).first() {
                definition.add(lines_of(node), Effect::Returns, None, read(value));
            }
        }
        "expression_statement" => {
            if let Some(&call) = children(node).first().filter(|each| each.kind() == "call") {
                definition.add(lines_of(node), Effect::Other, None, read(call));
            }
        }
        _ => {}
    }
    true
}

fn expression(node: Node, text: &[u8], depth: usize) -> Expression {
    let read = |node| expression(node, text, depth + 1);
    let field = |name| node.child_by_field_name(name).map_or(Expression::Literal, read);
    let all = |node| children(node).into_iter().map(read).collect::<Vec<_>>();
    let line = *lines_of(node).start();
    match node.kind() {
        _ if depth > DEEPEST => Expression::other(Vec::new()),
        "identifier" => Expression::Name(text_of(node, text)),
        "integer" | "float" | "string" | "true" | "false" | "none" | "slice" | "lambda" => {
            Expression::Literal
        }
        "parenthesized_expression" => children(node).pop().map_or(Expression::Literal, read),
        "unary_operator" => field("argument"),
        "keyword_argument" => field("value"),
        "assignment" => field("left"),
        "binary_operator" => run_of_operators(node, |node, name| node.child_by_field_name(name), read),
        "tuple" | "list" | "expression_list" | "pattern_list" | "tuple_pattern" => {
            Expression::List(all(node))
        }
        "attribute" => {
            let name = node.child_by_field_name("attribute").map(|name| text_of(name, text));
            Expression::Member { of: Box::new(field("object")), field: name.unwrap_or_default() }
        }
        "subscript" => {
            let indexes: Vec<Node> = children(node).into_iter().skip(1).collect();
            // `x[:, None]` only changes a tensor's shape.
            if indexes.iter().all(|index| matches!(index.kind(), "slice" | "none")) {
                return field("value");
            }
            Expression::Index {
                of: Box::new(field("value")),
                indexes: indexes.into_iter().map(read).collect(),
                line,
            }
        }
        "call" => {
            let arguments = node.child_by_field_name("arguments").map(all).unwrap_or_default();
            Expression::Call { callee: Box::new(field("function")), arguments, line }
        }
        _ => Expression::other(all(node)),
    }
}
