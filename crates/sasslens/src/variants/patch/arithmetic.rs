//! Finds the divisions and square roots on a source line, and rewrites them as calls of the header's functions.
//!
//! The syntax tree knows no types. The header's functions do: they leave integers, classes and the other
//! precision to the plain operator. So it is harmless to rewrite one expression too many.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use tree_sitter::Node;

use super::file::{Edit, EditedFile};
use crate::variants::Operation;

/// The compiler gives an operation the line of its statement, which may start on an earlier one.
const STATEMENTS: &[&str] =
    &["expression_statement", "declaration", "return_statement", "condition_clause", "field_initializer"];
/// What is written in these is an integer, is evaluated by the compiler, or is a statement of its own.
const NOT_SEARCHED: &[&str] = &[
    "subscript_argument_list",
    "array_declarator",
    "template_argument_list",
    "sizeof_expression",
    "decltype",
    "compound_statement",
];

/// A range of bytes that can be ordered.
type TextSpan = (usize, usize);

/// An expression to rewrite. They sort by their start, and outer ones first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Arithmetic {
    start: usize,
    end: Reverse<usize>,
    /// The header's function that takes its place.
    function: &'static str,
    /// Empty for a call, of which only the name is replaced.
    operands: Vec<OperandText>,
    operator: TextSpan,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct OperandText {
    span: TextSpan,
    /// Whether it has parentheses that an argument does not need.
    is_wrapped: bool,
}

/// The expressions on a line that may have become `operation`, or why they cannot be rewritten.
pub(super) fn find(
    file: &EditedFile,
    line: u32,
    operation: Operation,
) -> Result<Vec<Arithmetic>, &'static str> {
    let nodes = file.nodes_on(line);
    let mut pending: Vec<Node> = nodes.into_iter().filter(|node| STATEMENTS.contains(&node.kind())).collect();
    if pending.iter().any(|statement| is_in_constexpr(file, *statement)) {
        return Err("it is in a constexpr function");
    }
    let mut found = Vec::new();
    while let Some(node) = pending.pop() {
        if let Some(expression) = division(file, node).or_else(|| root(file, node)) {
            if node.has_error()
                || node.parent().is_some_and(|parent| parent.has_error())
                || may_be_misread(file, node)
            {
                return Err("the patch cannot tell its operands for sure");
            }
            found.push(expression);
        }
        pending.extend(
            node.named_children(&mut node.walk()).filter(|child| !NOT_SEARCHED.contains(&child.kind())),
        );
    }

    let functions: &[&str] = match operation {
        Operation::DivF64 | Operation::DivF32 => &["div", "div_assign"],
        Operation::RcpF64 | Operation::RcpF32 => &["rcp"],
        Operation::SqrtF64 => &["sqrt"],
        Operation::SqrtF32 => &["sqrt", "sqrtf"],
        Operation::RsqrtF64 => &["rsqrt"],
    };
    found.retain(|expression| functions.contains(&expression.function));
    Ok(found)
}

/// Whether a line declares an integer, so that its divisions are most likely of integers too.
pub(super) fn declares_integer(file: &EditedFile, line: u32) -> bool {
    let declaration = file.nodes_on(line).into_iter().rfind(|node| node.kind() == "declaration");
    declaration.and_then(|node| node.child_by_field_name("type")).is_some_and(|kind| {
        matches!(kind.kind(), "primitive_type" | "sized_type_specifier")
            && !matches!(file.text_of(kind), "double" | "float")
    })
}

/// The lines of the function or lambda around a line.
pub(super) fn function_around(file: &EditedFile, line: u32) -> Option<(u32, u32)> {
    let is_function = |node: &Node| matches!(node.kind(), "function_definition" | "lambda_expression");
    let function = file.nodes_on(line).into_iter().rfind(is_function)?;
    Some((function.start_position().row as u32 + 1, function.end_position().row as u32 + 1))
}

fn division(file: &EditedFile, node: Node) -> Option<Arithmetic> {
    let operator = node.child_by_field_name("operator")?;
    let (left, right) = (node.child_by_field_name("left")?, node.child_by_field_name("right")?);
    let (dividend, divisor) = (literal(file, left), literal(file, right));
    // The compiler folds constants, and multiplies where the divisor is a power of two.
    let is_power_of_two = |value: f64| value.to_bits() << 12 == 0;
    if divisor.is_some_and(|divisor| dividend.is_some() || is_power_of_two(divisor)) {
        return None;
    }
    let function = match (node.kind(), operator.kind()) {
        ("binary_expression", "/") if dividend.is_some_and(|value| value.abs() == 1.0) => "rcp",
        ("binary_expression", "/") => "div",
        ("assignment_expression", "/=") => "div_assign",
        _ => return None,
    };
    let operand = |node: Node| OperandText {
        span: (node.start_byte(), node.end_byte()),
        is_wrapped: node.kind() == "parenthesized_expression"
            && node.named_child(0).is_some_and(|inner| inner.kind() != "comma_expression"),
    };
    Some(Arithmetic {
        start: node.start_byte(),
        end: Reverse(node.end_byte()),
        function,
        operands: vec![operand(left), operand(right)],
        operator: (operator.start_byte(), operator.end_byte()),
    })
}

fn root(file: &EditedFile, node: Node) -> Option<Arithmetic> {
    let callee = node.child_by_field_name("function").filter(|_| node.kind() == "call_expression")?;
    let (scope, name) = file.text_of(callee).rsplit_once("::").unwrap_or(("", file.text_of(callee)));
    // A function of that name in any other scope may be the user's own.
    if !["", "std", "cuda::std", "Kokkos"].contains(&scope.trim_start_matches("::")) {
        return None;
    }
    Some(Arithmetic {
        start: node.start_byte(),
        end: Reverse(node.end_byte()),
        function: ["sqrt", "sqrtf", "rsqrt"].into_iter().find(|&known| known == name)?,
        operands: Vec::new(),
        operator: (callee.start_byte(), callee.end_byte()),
    })
}

/// The value of `2.0`, `-1.f`, `(Real)1` or `Real(0.5)`.
fn literal(file: &EditedFile, node: Node) -> Option<f64> {
    match node.kind() {
        "number_literal" => file.text_of(node).trim_end_matches(['f', 'F', 'u', 'U', 'l', 'L']).parse().ok(),
        "parenthesized_expression" => literal(file, node.named_child(0)?),
        "cast_expression" => literal(file, node.child_by_field_name("value")?),
        "call_expression" if names_a_type(file.text_of(node.child_by_field_name("function")?)) => {
            let arguments =
                node.child_by_field_name("arguments").filter(|list| list.named_child_count() == 1)?;
            literal(file, arguments.named_child(0)?)
        }
        _ => None,
    }
}

/// `Real(1)` is a conversion and `exp(1)` is not. The header's `rcp` is right either way.
fn names_a_type(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name == "t"
        || name.ends_with("_t")
        || ["double", "float", "real", "scalar"].contains(&&*name)
        || name.starts_with("static_cast")
}

/// Without types, `(a) - b / c` can be read as a cast of `-b`, and `i < n && x > (y) / z` as a template.
fn may_be_misread(file: &EditedFile, expression: Node) -> bool {
    let mut pending: Vec<Node> =
        ["left", "right"].iter().filter_map(|side| expression.child_by_field_name(side)).collect();
    while let Some(node) = pending.pop() {
        let is_doubtful = match node.kind() {
            "cast_expression" => {
                let text = |field| node.child_by_field_name(field).map_or("", |part| file.text_of(part));
                text("value").starts_with(['-', '+', '*', '&']) && !names_a_type(text("type"))
            }
            "template_argument_list" => file.text_of(node).contains(['&', '|', '?']),
            // What stands in parentheses stays together however it is read.
            "parenthesized_expression" | "argument_list" | "subscript_argument_list" => continue,
            _ => false,
        };
        if is_doubtful {
            return true;
        }
        pending.extend(node.named_children(&mut node.walk()));
    }
    false
}

fn is_in_constexpr(file: &EditedFile, statement: Node) -> bool {
    let mut around = std::iter::successors(Some(statement), Node::parent);
    around.any(|node| {
        let mut cursor = node.walk();
        let mut parts = node.named_children(&mut cursor);
        node.kind() == "function_definition" && parts.any(|part| file.text_of(part) == "constexpr")
    })
}

impl Arithmetic {
    pub fn start(&self) -> usize {
        self.start
    }

    /// Its text without white space. `text` is the whole file.
    pub fn spelling(&self, text: &str) -> String {
        text[self.start..self.end.0].split_whitespace().collect()
    }

    /// The edits for the precisions in `operations`. `text` is the whole file.
    pub fn edits(&self, operations: &BTreeSet<Operation>, text: &str) -> Vec<Edit> {
        let has = |is_double| operations.iter().any(|operation| operation.is_double() == is_double);
        let precision = match (has(true), has(false)) {
            _ if matches!(self.function, "sqrtf" | "rsqrt") => "",
            (true, false) => "<double>",
            (false, true) => "<float>",
            _ => "",
        };
        let name = format!("sasslens::{}{precision}", self.function);
        let edit = |start, end, text: &str| Edit { bytes: start..end, text: text.into() };
        let [left, right] = &self.operands[..] else {
            return vec![edit(self.operator.0, self.operator.1, &name)];
        };

        // As in `return(a)/b`, where the name must not run into the keyword.
        let space =
            if text[..self.start].ends_with(|last: char| last.is_ascii_alphanumeric()) { " " } else { "" };
        let mut edits = vec![edit(self.start, self.start, &format!("{space}{name}("))];
        for OperandText { span: (start, end), .. } in
            [left, right].into_iter().filter(|operand| operand.is_wrapped)
        {
            edits.extend([edit(*start, start + 1, ""), edit(end - 1, *end, "")]);
        }
        // Spaces around the operator go with it. Line breaks and comments stay.
        let is_blank = |start, end| text[start..end].bytes().all(|byte| byte == b' ' || byte == b'\t');
        let from = if is_blank(left.span.1, self.operator.0) { left.span.1 } else { self.operator.0 };
        edits.push(match is_blank(self.operator.1, right.span.0) {
            true => edit(from, right.span.0, ", "),
            false => edit(from, self.operator.1, ","),
        });
        edits.push(edit(self.end.0, self.end.0, ")"));
        edits
    }
}
