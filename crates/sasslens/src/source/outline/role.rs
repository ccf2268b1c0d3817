//! What each kind of syntax node means for an outline.
//!
//! tree-sitter's queries would say the same, but they take quadratic time on a list of a million numbers.

use tree_sitter::Node;

use super::{Highlight, ScopeKind};

pub(super) enum Role {
    Scope(ScopeKind),
    /// Declares members of a struct, or variables outside functions.
    Variables,
    Highlight(Highlight),
}

pub(super) fn in_cuda(node: Node, parent: Option<Node>) -> Option<Role> {
    Some(match node.kind() {
        "break" | "case" | "class" | "const" | "constexpr" | "continue" | "default" | "delete" | "do"
        | "else" | "enum" | "extern" | "for" | "goto" | "if" | "inline" | "namespace" | "new"
        | "operator" | "return" | "sizeof" | "static" | "struct" | "switch" | "template" | "typedef"
        | "typename" | "union" | "using" | "volatile" | "while" | "__global__" | "__shared__"
        | "__constant__" | "#define" | "#else" | "#endif" | "#if" | "#ifdef" | "#ifndef" | "#include"
        | "preproc_directive" => Role::Highlight(Highlight::Keyword),
        _ if !node.is_named() => return None,
        "function_definition" => Role::Scope(ScopeKind::Function),
        "lambda_expression" => Role::Scope(ScopeKind::Lambda),
        "for_statement" | "for_range_loop" | "while_statement" | "do_statement" => {
            Role::Scope(ScopeKind::Loop)
        }
        "field_declaration" => Role::Variables,
        "declaration" if matches!(parent?.kind(), "translation_unit" | "declaration_list") => Role::Variables,
        "comment" => Role::Highlight(Highlight::Comment),
        "string_literal" | "raw_string_literal" | "char_literal" | "system_lib_string" => {
            Role::Highlight(Highlight::String)
        }
        "number_literal" | "true" | "false" | "null" => Role::Highlight(Highlight::Number),
        "primitive_type" | "sized_type_specifier" | "type_identifier" | "auto" => {
            Role::Highlight(Highlight::Type)
        }
        _ => return None,
    })
}

pub(super) fn in_python(node: Node) -> Option<Role> {
    Some(match node.kind() {
        "and" | "as" | "assert" | "break" | "class" | "continue" | "def" | "elif" | "else" | "for"
        | "from" | "if" | "import" | "in" | "is" | "not" | "or" | "pass" | "return" | "while" | "with"
        | "decorator" => Role::Highlight(Highlight::Keyword),
        // The words `lambda` and `type` have the same kinds as the expressions.
        _ if !node.is_named() => return None,
        "function_definition" => Role::Scope(ScopeKind::Function),
        "lambda" => Role::Scope(ScopeKind::Lambda),
        "for_statement" | "while_statement" => Role::Scope(ScopeKind::Loop),
        "comment" => Role::Highlight(Highlight::Comment),
        "string" => Role::Highlight(Highlight::String),
        "integer" | "float" | "true" | "false" | "none" => Role::Highlight(Highlight::Number),
        "type" => Role::Highlight(Highlight::Type),
        _ => return None,
    })
}
