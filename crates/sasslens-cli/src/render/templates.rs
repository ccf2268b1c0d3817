//! The summary of a large library: its totals, and then a row for each template.

use sasslens::summary::{FigureRange, Template, Totals};

use super::page::{Line, Page, style};
use super::table::Align::*;
use super::table::{Table, count, known};
use super::words::counted;

pub fn templates(page: &mut Page, templates: &[Template], totals: Totals) {
    page.line(Line::styled(super::summary::totals(totals, totals.rows()), style::STRONG));
    let rows = counted(templates.len(), "template");
    page.line(Line::plain(format_args!(
        "{rows}, with the ranges over their instances; -k picks one, and --all lists every kernel"
    )));
    page.gap();
    let columns = [
        ("kernels", Right),
        ("arch", Left),
        ("regs", Right),
        ("peak", Right),
        ("spilling", Right),
        ("spill bytes", Right),
        ("stack", Right),
        ("calls", Right),
        ("spiking", Right),
        ("occupancy", Right),
        ("template", Left),
    ];
    let mut table = Table::titled(&columns).sparing(&["calls", "spiking", "stack", "arch", "peak"]);
    for template in templates {
        table.row([
            Line::plain(template.totals.rows()),
            Line::styled(archs(template), style::FAINT),
            known(range(template.registers)),
            known(range(template.peak_live)),
            count(template.totals.spilling as u64),
            unless_zero(template.spill_bytes),
            unless_zero(template.stack_bytes),
            unless_zero(template.calls),
            count(template.totals.spiking as u64),
            range(template.occupancy).map_or_else(Line::default, |range| Line::plain(range).then("%")),
            Line::plain(&template.name),
        ]);
    }
    table.write(page);
    page.gap();
    let legend = "spilling, spiking: how many of the kernels have spills, and call spikes. Occupancy is for the launch \
                  bounds, or else for blocks of 128 threads; --block-size sets another size";
    page.line(Line::styled(legend, style::FAINT));
}

/// Such as `sm_75-120`.
fn archs(template: &Template) -> String {
    match (template.archs.first(), template.archs.last()) {
        (Some(first), Some(last)) if first.number != last.number => {
            format!("sm_{}-{}", first.number, last.number)
        }
        (first, _) => first.map_or(String::new(), ToString::to_string),
    }
}

fn range(FigureRange(range): FigureRange) -> Option<String> {
    range.map(
        |(lowest, highest)| {
            if lowest == highest { lowest.to_string() } else { format!("{lowest}-{highest}") }
        },
    )
}

fn unless_zero(figure: FigureRange) -> Line {
    if figure == FigureRange(Some((0, 0))) { Line::default() } else { known(range(figure)) }
}
