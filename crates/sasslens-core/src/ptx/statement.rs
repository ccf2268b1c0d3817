//! The statements in the body of a PTX function.

use super::lexer::{Lexer, Token};
use crate::error::Malformed;

/// One statement of a body.
#[derive(Clone, Debug)]
pub struct Statement<'a> {
    /// The line of the module on which it starts, counted from 1.
    pub line: u32,
    /// All of it, with its semicolon or colon.
    pub text: &'a str,
    pub kind: StatementKind<'a>,
}

/// What a [`Statement`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatementKind<'a> {
    Instruction(PtxInstruction<'a>),
    /// A declaration or another directive, by its first part, such as `.reg` or `.pragma`.
    Directive(&'a str),
    Label(&'a str),
    /// The `{` of a nested scope.
    OpenScope,
    CloseScope,
}

/// Such as `@%p1 div.rn.f64 %fd3, %fd1, %fd2`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PtxInstruction<'a> {
    /// Such as `@!%p1`.
    pub guard: Option<&'a str>,
    /// With its modifiers, such as `div.rn.f64`.
    pub opcode: &'a str,
    /// As written: `%r1`, `[%rd1+8]`, `{%f1, %f2}` or `(param0, param1)`. [`super::words`] splits one.
    pub operands: Vec<&'a str>,
}

impl<'a> Statement<'a> {
    /// The instruction, if it is one.
    pub fn instruction(&self) -> Option<&PtxInstruction<'a>> {
        match &self.kind {
            StatementKind::Instruction(instruction) => Some(instruction),
            _ => None,
        }
    }
}

impl<'a> PtxInstruction<'a> {
    /// The opcode without its modifiers, such as `div`.
    pub fn name(&self) -> &'a str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    /// The rest of the opcode, such as `rn` and `f64`.
    pub fn modifiers(&self) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        let mut parts = self.opcode.split('.');
        parts.next();
        parts
    }

    /// For a call: the function, or the register that holds its address.
    pub fn callee(&self) -> Option<&'a str> {
        if self.name() != "call" {
            return None;
        }
        self.operands.iter().copied().find(|operand| !operand.starts_with('('))
    }
}

pub(super) fn parse(body: &str, first_line: u32) -> Result<Vec<Statement<'_>>, Malformed> {
    let mut statements = Vec::new();
    let mut lexer = Lexer::new(body, first_line);
    while let Some(first) = lexer.next() {
        if first.text != ";" {
            let (kind, last) = statement(body, &mut lexer, first).ok_or_else(|| first.unfinished())?;
            statements.push(Statement { line: first.line, text: &body[first.start..last.end()], kind });
        }
    }
    Ok(statements)
}

/// Returns the statement that starts with `first`, and its last token.
fn statement<'a>(
    body: &'a str,
    lexer: &mut Lexer<'a>,
    first: Token<'a>,
) -> Option<(StatementKind<'a>, Token<'a>)> {
    match first.text {
        "{" => Some((StatementKind::OpenScope, first)),
        "}" => Some((StatementKind::CloseScope, first)),
        ".loc" | ".file" => {
            Some((StatementKind::Directive(first.text), lexer.rest_of_line(first).pop().unwrap_or(first)))
        }
        word if word.starts_with('.') => {
            // Inline assembly often leaves out the space in `.reg .b32`.
            let name = word[1..].find('.').map_or(word, |dot| &word[..=dot]);
            Some((StatementKind::Directive(name), lexer.find(|token| token.text == ";")?))
        }
        word => match lexer.next_if(|token| token.text == ":") {
            Some(colon) => Some((StatementKind::Label(word), colon)),
            None => instruction(body, lexer, first),
        },
    }
}

fn instruction<'a>(
    body: &'a str,
    lexer: &mut Lexer<'a>,
    first: Token<'a>,
) -> Option<(StatementKind<'a>, Token<'a>)> {
    let (mut guard, mut opcode) = (None, first);
    if first.text == "@" {
        let predicate = lexer.find(|token| token.text != "!")?;
        guard = Some(&body[first.start..predicate.end()]);
        opcode = lexer.next()?;
    }
    // White space may stand between an opcode's modifiers.
    let mut opcode_end = opcode.end();
    while let Some(modifier) = lexer.next_if(|token| token.text.starts_with('.')) {
        opcode_end = modifier.end();
    }
    let opcode = &body[opcode.start..opcode_end];

    let (mut operands, mut operand, mut depth) = (Vec::new(), None::<(usize, usize)>, 0usize);
    loop {
        let token = lexer.next()?;
        if token.text == ";" || (token.text == "," && depth == 0) {
            operands.extend(operand.take().map(|(start, end)| &body[start..end]));
            if token.text == ";" {
                return Some((StatementKind::Instruction(PtxInstruction { guard, opcode, operands }), token));
            }
            continue;
        }
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        operand = Some((operand.map_or(token.start, |(start, _)| start), token.end()));
    }
}
