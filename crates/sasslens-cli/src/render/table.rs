//! Aligned columns. A column with nothing in it is left out, and the last one wraps.

use super::page::{Line, Page, style};

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Right,
}

/// What the last column needs to be readable.
const LAST_WIDTH: usize = 32;
const GAP: usize = 2;

pub struct Table {
    columns: Vec<(&'static str, Align)>,
    spare: &'static [&'static str],
    rows: Vec<TableRow>,
}

enum TableRow {
    Cells(Vec<Line>),
    /// The titles, with this in place of the last.
    Titles(Line),
    /// Runs across all columns. An empty one is a gap.
    Across(Line),
}

impl Table {
    pub fn new(columns: &[(&'static str, Align)]) -> Self {
        Self { columns: columns.to_vec(), spare: &[], rows: Vec::new() }
    }

    /// A table that starts with its titles.
    pub fn titled(columns: &[(&'static str, Align)]) -> Self {
        let mut table = Self::new(columns);
        table.titles(Line::styled(columns.last().map_or("", |column| column.0), style::STRONG));
        table
    }

    /// The titles of the columns that give way on a narrow page, in that order.
    pub fn sparing(self, spare: &'static [&'static str]) -> Self {
        Self { spare, ..self }
    }

    pub fn titles(&mut self, last: Line) {
        self.rows.push(TableRow::Titles(last));
    }

    /// Too few cells fill the columns from the left, except that the last cell goes into the last column.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Line>) {
        let mut cells: Vec<Line> = cells.into_iter().collect();
        let last = cells.pop().unwrap_or_default();
        cells.resize(self.columns.len() - 1, Line::default());
        cells.push(last);
        self.rows.push(TableRow::Cells(cells));
    }

    pub fn across(&mut self, line: Line) {
        self.rows.push(TableRow::Across(line));
    }

    /// `None` for a column that is empty.
    fn widths(&self) -> Vec<Option<usize>> {
        let cells = || {
            self.rows
                .iter()
                .filter_map(|row| if let TableRow::Cells(cells) = row { Some(cells) } else { None })
        };
        let widest =
            |column: usize| cells().map(|cells| cells[column].width()).max().filter(|&width| width > 0);
        let width = |(column, (title, _)): (usize, &(&str, _))| Some(widest(column)?.max(title.len()));
        self.columns.iter().enumerate().map(width).collect()
    }

    /// Takes the width of spare columns until the rest fits, and returns their titles.
    fn fit(&self, widths: &mut [Option<usize>], page: &Page) -> Vec<&'static str> {
        let mut left_out = Vec::new();
        let Some((last, widths)) = widths.split_last_mut() else { return left_out };
        for &spare in self.spare {
            let margin = widths.iter().flatten().map(|width| width + GAP).sum();
            if page.room_beside(margin) >= last.unwrap_or(0).min(LAST_WIDTH) {
                break;
            }
            let alike = widths.iter_mut().zip(&self.columns).filter(|(_, (title, _))| *title == spare);
            if alike.filter_map(|(width, _)| width.take()).count() > 0 && !spare.trim().is_empty() {
                left_out.push(spare);
            }
        }
        left_out
    }

    pub fn write(self, page: &mut Page) {
        let mut widths = self.widths();
        let left_out = self.fit(&mut widths, page);
        let titles = || {
            self.columns[..self.columns.len() - 1].iter().map(|(title, _)| Line::styled(title, style::STRONG))
        };
        for row in self.rows {
            let mut cells = match row {
                TableRow::Cells(cells) => cells,
                TableRow::Titles(last) => titles().chain([last]).collect(),
                TableRow::Across(line) if line.is_empty() => {
                    page.gap();
                    continue;
                }
                TableRow::Across(line) => vec![line],
            };
            let (last, mut margin) = (cells.pop().unwrap_or_default(), Line::default());
            for ((cell, (_, align)), width) in cells.into_iter().zip(&self.columns).zip(&widths) {
                let Some(padding) = width.map(|width| width - cell.width()) else { continue };
                let (before, after) = if *align == Align::Left { (0, padding) } else { (padding, 0) };
                margin = margin.padded(before).followed_by(cell).padded(after + GAP);
            }
            page.hanging(margin, last);
        }
        if !left_out.is_empty() {
            page.gap();
            page.line(Line::styled(
                format_args!("a wider terminal adds: {}", left_out.join(", ")),
                style::FAINT,
            ));
        }
    }
}

/// A cell that is empty for `None`.
pub fn cell(value: Option<impl std::fmt::Display>) -> Line {
    value.map(Line::plain).unwrap_or_default()
}

/// A cell that is empty for 0, so that the figures that matter stand out.
pub fn count(value: impl Into<u64>) -> Line {
    cell(Some(value.into()).filter(|&value| value > 0))
}

/// A cell with a question mark for `None`.
pub fn known(value: Option<impl std::fmt::Display>) -> Line {
    value.map_or_else(|| Line::styled("?", style::FAINT), Line::plain)
}
