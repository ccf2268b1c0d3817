//! The numbered list that stands in for an answer about too many kernels.

use sasslens::Heading;

use super::page::{Line, Page, style};
use super::table::Align::*;
use super::table::{Table, known};

pub fn pick_list(page: &mut Page, candidates: &[Heading], names: &[String]) {
    page.line(Line::plain(format_args!(
        "{} kernels. Choose with -k REGEX or --pick N, or take --all.",
        candidates.len()
    )));
    page.gap();
    let mut table = Table::titled(&[("N", Right), ("arch", Left), ("regs", Right), ("kernel", Left)]);
    for (number, (candidate, name)) in (1..).zip(candidates.iter().zip(names)) {
        table.row([
            Line::plain(number),
            Line::styled(candidate.arch, style::FAINT),
            known(candidate.registers),
            Line::plain(name),
        ]);
    }
    table.write(page);
}
