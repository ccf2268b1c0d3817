//! The top level of a PTX module: its header, its variables and its functions.

use std::ops::Range;

use super::lexer::{Lexer, Token};
use super::{Bounds, Item, PtxFunction};
use crate::error::Malformed;

#[derive(Default)]
pub(super) struct TopLevel {
    pub version: (u32, u32),
    pub target: String,
    pub is_debug: bool,
    pub items: Vec<Item>,
    pub functions: Vec<PtxFunction>,
}

pub(super) fn parse(text: &str) -> Result<TopLevel, Malformed> {
    let mut top = TopLevel::default();
    let mut lexer = Lexer::new(text, 1);
    while let Some(first) = lexer.peek() {
        let item = match first.text {
            ".version" | ".target" | ".address_size" => {
                let tokens = lexer.rest_of_line(first);
                top.note_header(&tokens);
                Item::Other(first.start..tokens.last().unwrap_or(&first).end())
            }
            ".file" => {
                lexer.rest_of_line(first);
                Item::DebugInfo
            }
            ".section" => {
                lexer.find(|token| token.text == "{");
                skim_block(&mut lexer, |_| {}).ok_or_else(|| first.unfinished())?;
                Item::DebugInfo
            }
            _ => top.declaration(&mut lexer, first.start).ok_or_else(|| first.unfinished())?,
        };
        top.items.push(item);
    }
    Ok(top)
}

impl TopLevel {
    fn note_header(&mut self, tokens: &[Token]) {
        let [directive, value, rest @ ..] = tokens else { return };
        if directive.text == ".version" {
            let (major, minor) = value.text.split_once('.').unwrap_or_default();
            self.version = (integer(major).unwrap_or(0), integer(minor).unwrap_or(0));
        } else if directive.text == ".target" {
            self.target = value.text.into();
            self.is_debug = rest.iter().any(|option| option.text == "debug");
        }
    }

    /// Like all that follows, this returns `None` if the text ends too early.
    fn declaration(&mut self, lexer: &mut Lexer, start: usize) -> Option<Item> {
        let token = lexer.find(|token| matches!(token.text, ";" | ".entry" | ".func"))?;
        if token.text == ";" {
            return Some(Item::Other(start..token.end()));
        }
        let mut function = signature(lexer, start, token.text == ".entry")?;
        let open = loop {
            let token = lexer.next()?;
            match token.text {
                ";" => return Some(Item::Other(start..token.end())),
                "{" => break token,
                _ => function.directives.push(directive(lexer, token, &mut function.bounds)?),
            }
        };
        let close = skim_block(lexer, |word| function.has_setmaxnreg |= word.starts_with("setmaxnreg."))?;
        function.body = open.end()..close.start;
        function.line = open.line;
        self.functions.push(function);
        Some(Item::Function(self.functions.len() - 1))
    }
}

/// Reads `.attribute(...) (results) name (parameters)`, of which only the name is always there.
fn signature(lexer: &mut Lexer, start: usize, is_kernel: bool) -> Option<PtxFunction> {
    if lexer.next_if(|token| token.text == ".attribute").is_some() {
        names_in_parentheses(lexer)?;
    }
    let (results, _) = names_in_parentheses(lexer)?;
    let name = lexer.next()?;
    let (parameters, end) = names_in_parentheses(lexer)?;
    Some(PtxFunction {
        symbol: name.text.into(),
        is_kernel,
        bounds: Bounds::default(),
        has_setmaxnreg: false,
        parameters,
        results,
        signature: start..end.unwrap_or(name.end()),
        directives: Vec::new(),
        body: 0..0,
        line: 0,
    })
}

/// The names that a list of declarations gives, and where the list ends, if one comes next.
fn names_in_parentheses(lexer: &mut Lexer) -> Option<(Vec<String>, Option<usize>)> {
    let mut names = Vec::new();
    if lexer.next_if(|token| token.text == "(").is_none() {
        return Some((names, None));
    }
    let mut depth = 1;
    loop {
        let token = lexer.next()?;
        match token.text {
            "(" => depth += 1,
            ")" if depth == 1 => return Some((names, Some(token.end()))),
            ")" => depth -= 1,
            word if token.is_plain_word() && integer(word).is_none() => names.push(word.to_owned()),
            _ => {}
        }
    }
}

/// Reads one directive between a signature and its body.
fn directive(lexer: &mut Lexer, name: Token, bounds: &mut Bounds) -> Option<Range<usize>> {
    if name.text == ".pragma" {
        return Some(name.start..lexer.find(|token| token.text == ";")?.end());
    }
    let (mut end, mut product) = (name.end(), 1u32);
    while let Some(token) = lexer.next_if(|token| token.is_plain_word() || token.text == ",") {
        product = product.saturating_mul(integer(token.text).unwrap_or(1));
        end = token.end();
    }
    match name.text {
        ".maxntid" => bounds.max_threads = Some(product),
        ".reqntid" => bounds.required_threads = Some(product),
        ".minnctapersm" => bounds.min_blocks = Some(product),
        ".maxnreg" => bounds.max_registers = Some(product),
        _ => {}
    }
    Some(name.start..end)
}

/// Shows `see` each token up to the brace that closes the current block, and returns that brace.
fn skim_block<'a>(lexer: &mut Lexer<'a>, mut see: impl FnMut(&str)) -> Option<Token<'a>> {
    let mut depth = 1usize;
    loop {
        let token = lexer.next()?;
        match token.text {
            "{" => depth += 1,
            "}" if depth == 1 => return Some(token),
            "}" => depth -= 1,
            text => see(text),
        }
    }
}

fn integer(word: &str) -> Option<u32> {
    let word = word.trim_end_matches('U');
    match word.strip_prefix("0x").or(word.strip_prefix("0X")) {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}
