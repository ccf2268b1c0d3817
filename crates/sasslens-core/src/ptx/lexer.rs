//! Splits PTX into words, strings and punctuation, and drops white space and comments.

use crate::error::Malformed;

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub line: u32,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is a name, an opcode or a number: a word that is no directive.
    pub fn is_plain_word(&self) -> bool {
        self.text.bytes().next().is_some_and(|first| first != b'.' && is_word_byte(first))
    }

    /// The error for a construct that starts here and that the text ends in.
    pub fn unfinished(&self) -> Malformed {
        Malformed::new(format!("what starts on line {} of its PTX has no end", self.line))
    }
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
}

/// The names, opcodes and numbers in a piece of PTX, such as `p` and `8` in `[p+8]`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    Lexer::new(text, 1).filter(Token::is_plain_word).map(|token| token.text)
}

/// Dots are part of a word, so that `ld.global.f32`, `%tid.x` and `1.5` are one token each.
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%' | b'.' | 0x80..)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, line: u32) -> Self {
        Self { text, at: 0, line }
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.clone().next()
    }

    pub fn next_if(&mut self, wanted: impl FnOnce(&Token) -> bool) -> Option<Token<'a>> {
        let mut ahead = self.clone();
        let token = ahead.next().filter(wanted)?;
        *self = ahead;
        Some(token)
    }

    /// The tokens after `first` on its line, for the directives that end without a semicolon.
    pub fn rest_of_line(&mut self, first: Token<'a>) -> Vec<Token<'a>> {
        std::iter::from_fn(|| self.next_if(|token| token.line == first.line)).collect()
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn advance(&mut self) {
        if self.rest()[0] == b'\n' {
            self.line = self.line.saturating_add(1);
        }
        self.at += 1;
    }

    fn skip_past(&mut self, end: &[u8]) {
        while !self.rest().is_empty() && !self.rest().starts_with(end) {
            self.advance();
        }
        for _ in 0..end.len().min(self.rest().len()) {
            self.advance();
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [b'/', b'/', ..] | [b'#', ..] => self.skip_past(b"\n"),
                [b'/', b'*', ..] => {
                    self.at += 2;
                    self.skip_past(b"*/");
                }
                [byte, ..] if *byte <= b' ' => self.advance(),
                _ => return,
            }
        }
    }

    fn skip_word(&mut self) {
        loop {
            match self.rest() {
                [byte, ..] if is_word_byte(*byte) => self.at += 1,
                // As in `.shared::cta`. One colon alone ends a label.
                [b':', b':', ..] => self.at += 2,
                _ => return,
            }
        }
    }

    fn skip_string(&mut self) {
        self.at += 1;
        loop {
            match self.rest() {
                [] | [b'\n', ..] => return,
                [b'"', ..] => return self.at += 1,
                [b'\\', b'"' | b'\\', ..] => self.at += 2,
                _ => self.at += 1,
            }
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let start = self.at;
        match *self.rest().first()? {
            b'"' => self.skip_string(),
            byte if is_word_byte(byte) => self.skip_word(),
            _ => self.at += 1,
        }
        Some(Token { text: &self.text[start..self.at], start, line: self.line })
    }
}
