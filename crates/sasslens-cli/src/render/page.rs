//! Styled lines for a terminal. All text passes through here, so no control character of a user's does.

use std::fmt::{Display, Write};

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub mod style {
    use anstyle::{AnsiColor, Style};

    pub const PLAIN: Style = Style::new();
    pub const STRONG: Style = Style::new().bold();
    pub const FAINT: Style = Style::new().dimmed();
    pub const PLACE: Style = AnsiColor::Cyan.on_default();
    pub const GOOD: Style = AnsiColor::Green.on_default();
    pub const NOTABLE: Style = AnsiColor::Yellow.on_default();
    pub const BAD: Style = AnsiColor::Red.on_default();
    pub const KEYWORD: Style = AnsiColor::Magenta.on_default();
    pub const TYPE: Style = AnsiColor::Blue.on_default();
}

/// Narrower than this, wrapping does more harm than a long line.
const LEAST_WIDTH: usize = 20;

/// Replaces the characters that move a cursor, start an escape sequence or reorder text.
pub fn printable(text: &str) -> String {
    text.replace(is_unprintable, "\u{fffd}")
}

fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[derive(Clone, Default)]
pub struct Line(Vec<(String, Style)>);

impl Line {
    pub fn plain(text: impl Display) -> Self {
        Self::styled(text, style::PLAIN)
    }

    pub fn styled(text: impl Display, style: Style) -> Self {
        Self::default().with(text, style)
    }

    pub fn with(mut self, text: impl Display, style: Style) -> Self {
        let text = text.to_string();
        let text = if text.contains(is_unprintable) { printable(&text) } else { text };
        self.0.extend((!text.is_empty()).then_some((text, style)));
        self
    }

    pub fn then(self, text: impl Display) -> Self {
        self.with(text, style::PLAIN)
    }

    pub fn followed_by(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn spaces(count: usize) -> Self {
        Self::default().padded(count)
    }

    pub fn padded(mut self, spaces: usize) -> Self {
        match self.0.last_mut() {
            Some((text, style::PLAIN)) => text.extend(std::iter::repeat_n(' ', spaces)),
            _ => self.0.extend((spaces > 0).then(|| (" ".repeat(spaces), style::PLAIN))),
        }
        self
    }

    pub fn joined(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        parts.into_iter().reduce(|all, part| all.then(separator).followed_by(part)).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(text, _)| text.width()).sum()
    }

    /// Breaks at spaces where it can. Later lines are indented a little further than the first.
    fn wrapped(self, width: usize) -> Vec<Self> {
        if self.width() <= width {
            return vec![self];
        }
        let characters: Vec<(char, Style)> =
            self.0.iter().flat_map(|(text, style)| text.chars().map(|c| (c, *style))).collect();
        let lead = characters.iter().take_while(|(c, _)| *c == ' ').count();
        let (mut lines, mut rest, mut indent) = (Vec::new(), &characters[..], 0);
        while !rest.is_empty() {
            let mut used = indent;
            let fits = rest.iter().take_while(|(c, _)| {
                used += c.width().unwrap_or(0);
                used <= width
            });
            let fitting = fits.count().max(1);
            let space = rest.get(..=fitting).and_then(|start| start.iter().rposition(|(c, _)| *c == ' '));
            let (taken, left) = rest.split_at(space.filter(|&at| at > fitting / 2).unwrap_or(fitting));
            let spans = taken
                .chunk_by(|a, b| a.1 == b.1)
                .map(|span| (span.iter().map(|(c, _)| c).collect(), span[0].1));
            lines.push(Self::spaces(indent).followed_by(Self(spans.collect())));
            (rest, indent) =
                (&left[left.iter().take_while(|(c, _)| *c == ' ').count()..], (lead + 2).min(width / 2));
        }
        lines
    }
}

/// The text of a whole answer.
#[derive(Clone)]
pub struct Page {
    /// `None` never wraps.
    width: Option<usize>,
    is_colored: bool,
    text: String,
}

impl Page {
    pub fn new(width: Option<usize>, is_colored: bool) -> Self {
        Self { width, is_colored, text: String::new() }
    }

    pub fn line(&mut self, line: Line) {
        self.hanging(Line::default(), line);
    }

    /// A blank line, unless the page is empty or already ends in one.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn room_beside(&self, margin: usize) -> usize {
        self.width.map_or(usize::MAX, |width| width.saturating_sub(margin))
    }

    /// `body` wraps in the room to the right of `margin`.
    pub fn hanging(&mut self, mut margin: Line, body: Line) {
        let indent = margin.width();
        for part in body.wrapped(self.room_beside(indent).max(LEAST_WIDTH)) {
            for (text, style) in std::mem::replace(&mut margin, Line::spaces(indent)).followed_by(part).0 {
                if self.is_colored {
                    _ = write!(self.text, "{style}{text}{style:#}");
                } else {
                    self.text.push_str(&text);
                }
            }
            self.text.truncate(self.text.trim_end_matches(' ').len());
            self.text.push('\n');
        }
    }

    pub fn append(&mut self, other: &Self) {
        self.text.push_str(&other.text);
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lines_wrap_beside_their_margin_and_escapes_stay_out() {
        let mut page = Page::new(Some(34), false);
        page.hanging(Line::plain("12  "), Line::plain("one two three four five six seven \u{1b}[2J"));
        assert_eq!(page.text(), "12  one two three four five six\n      seven \u{fffd}[2J\n");
    }
}
