//! Inlining in `-G` builds, which is recorded in `.debug_info` and not in the line programs.

use std::ops::Range;

use gimli::{AttributeValue, DebuggingInformationEntry, DwarfSections, LittleEndian, SectionId, UnitRef};
use rustc_hash::FxHashMap;

use super::elf::{Elf, split_address};
use super::line_program::Slice;
use super::lines::{LinePlace, LineTable, SectionLines};
use crate::error::Malformed;

type RangeEntry<'data> = DebuggingInformationEntry<Slice<'data>>;

/// One stretch of one inlined copy of a function.
struct InlinedRange {
    offsets: Range<u32>,
    function: u32,
    call_file: u32,
    call_line: u32,
}

pub(super) fn apply(elf: &Elf, table: &mut LineTable) -> Result<(), Malformed> {
    if elf.section(".debug_info").is_none() {
        return Ok(());
    }
    let sections = DwarfSections::load(|id: SectionId| elf.relocated(id.name()))?;
    let dwarf = sections.borrow(|section| Slice::new(section, LittleEndian));
    let mut ranges = FxHashMap::default();
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        collect(dwarf.unit(header)?.unit_ref(&dwarf), table, &mut ranges)?;
    }
    for (section, ranges) in ranges {
        // Triton records inlining both ways, and the line program's account is the finer one.
        let is_flat = |lines: &&mut SectionLines| lines.places.iter().all(|place| place.inlined.is_none());
        if let Some(lines) = table.sections.get_mut(&section).filter(is_flat) {
            *lines = with_callers(lines, ranges)?;
            table.has_loose_ranges = true;
        }
    }
    Ok(())
}

fn collect(
    unit: UnitRef<Slice>,
    table: &mut LineTable,
    found: &mut FxHashMap<usize, Vec<InlinedRange>>,
) -> Result<(), Malformed> {
    let program = unit.line_program.as_ref().map(|program| program.header().offset().0);
    let Some(files) = program.and_then(|offset| table.programs.get(&offset)).cloned() else { return Ok(()) };
    let mut entries = unit.entries();
    while let Some(entry) = entries.next_dfs()? {
        if entry.tag() != gimli::DW_TAG_inlined_subroutine {
            continue;
        }
        let number = |name| entry.attr(name).and_then(|attribute| attribute.udata_value()).unwrap_or(0);
        let Some(&call_file) = files.get((number(gimli::DW_AT_call_file) as usize).wrapping_sub(1)) else {
            continue;
        };
        let call_line = number(gimli::DW_AT_call_line) as u32;
        let function = table.add_function(function_name(unit, entry).unwrap_or_default())?;
        let mut ranges = unit.die_ranges(entry)?;
        while let Some(range) = ranges.next()? {
            let ((section, start), (_, end)) = (split_address(range.begin), split_address(range.end));
            found.entry(section).or_default().push(InlinedRange {
                offsets: start..end,
                function,
                call_file,
                call_line,
            });
        }
    }
    Ok(())
}

/// The name is on the abstract function, or for a method on the declaration that it points to in turn.
fn function_name<'data>(unit: UnitRef<Slice<'data>>, inlined: &RangeEntry<'data>) -> Option<&'data [u8]> {
    let follow = |entry: &RangeEntry<'data>| match entry
        .attr_value(gimli::DW_AT_abstract_origin)
        .or(entry.attr_value(gimli::DW_AT_specification))?
    {
        AttributeValue::UnitRef(offset) => unit.entry(offset).ok(),
        AttributeValue::DebugInfoRef(offset) => unit.entry(offset.to_unit_offset(&unit.header)?).ok(),
        _ => None,
    };
    let names = [gimli::DW_AT_linkage_name, gimli::DW_AT_MIPS_linkage_name, gimli::DW_AT_name];
    let mut def_use = std::iter::successors(follow(inlined), follow).take(2);
    let name = def_use.find_map(|origin| names.iter().find_map(|&name| origin.attr_value(name)))?;
    Some(unit.attr_string(name).ok()?.slice())
}

/// Rebuilds the rows with each place under the ranges that hold it.
fn with_callers(flat: &SectionLines, mut ranges: Vec<InlinedRange>) -> Result<SectionLines, Malformed> {
    // The sort is stable, and entries come outermost first.
    ranges.sort_by_key(|range| range.offsets.start);
    let mut offsets: Vec<u32> = flat.rows.iter().map(|&(offset, _)| offset).collect();
    offsets.extend(ranges.iter().flat_map(|range| [range.offsets.start, range.offsets.end]));
    offsets.sort_unstable();
    offsets.dedup();

    let mut lines = SectionLines::default();
    let mut waiting = ranges.iter().peekable();
    let mut open: Vec<(u32, Option<(u32, u32)>)> = Vec::new();
    for offset in offsets {
        while open.pop_if(|&mut (end, _)| end <= offset).is_some() {}
        while let Some(range) = waiting.next_if(|range| range.offsets.start <= offset) {
            if !range.offsets.is_empty() {
                let inlined = open.last().and_then(|&(_, inlined)| inlined);
                let call =
                    lines.add_place(LinePlace { file: range.call_file, line: range.call_line, inlined })?;
                open.push((range.offsets.end, call.map(|call| (range.function, call))));
            }
        }
        let row = flat.rows[..flat.rows.partition_point(|&(start, _)| start <= offset)].last();
        let inlined = open.last().and_then(|&(_, inlined)| inlined);
        let place = match row.and_then(|&(_, place)| place) {
            Some(place) => lines.add_place(LinePlace { inlined, ..flat.places[place as usize] })?,
            None => None,
        };
        lines.add_row(offset, place);
    }
    Ok(lines)
}
