//! Runs the programs in `.debug_line`, with NVIDIA's opcodes for inlining.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gimli::{
    AttributeValue, DebugLine, DebugLineOffset, DebugStr, DebugStrOffset, DwLne, EndianSlice, FileEntry,
    IncompleteLineProgram, LineInstruction, LineProgramHeader, LineRow, LittleEndian, Reader,
};
use regex::Regex;

use super::elf::{Elf, split_address};
use super::lines::{LinePlace, LineTable};
use crate::error::Malformed;
use crate::model::SourceFile;

pub(super) type Slice<'data> = EndianSlice<'data, LittleEndian>;

const INLINED_CALL: DwLne = DwLne(0x90);
const SET_FUNCTION_NAME: DwLne = DwLne(0x91);

pub(super) fn read_all(elf: &Elf, table: &mut LineTable) -> Result<(), Malformed> {
    let section = elf.relocated(".debug_line")?;
    let strings = DebugStr::new(elf.data_of(".debug_str")?, LittleEndian);
    let mut offset = 0;
    while offset < section.len() {
        let program =
            DebugLine::new(&section, LittleEndian).program(DebugLineOffset(offset), 8, None, None)?;
        let header = program.header();
        let files: Vec<u32> =
            header.file_names().iter().map(|file| table.add_file(source(header, file))).collect();
        let next = offset + usize::from(header.format().initial_length_size()) + header.unit_length();
        let string_base = string_base(&section[offset..next - header.raw_program_buf().len()]);
        LineMachine { table, files: &files, strings, string_base, sequence: Sequence::default() }
            .run(program)?;
        table.programs.insert(offset, files);
        offset = next;
    }
    table.sections.values_mut().for_each(|lines| lines.rows.sort_by_key(|&(offset, _)| offset));
    Ok(())
}

fn source(header: &LineProgramHeader<Slice>, file: &FileEntry<Slice>) -> SourceFile {
    let text = |value| match value {
        Some(AttributeValue::String(bytes)) => Slice::to_string_lossy(&bytes).into_owned(),
        _ => String::new(),
    };
    let path = Path::new(&text(file.directory(header))).join(text(Some(file.path_name())));
    let path = PathBuf::from(unescaped(&path.to_string_lossy()));
    let known = |value| Some(value).filter(|&value| value != 0);
    SourceFile {
        // Collecting the components drops the `/./` that clang writes.
        path: path.components().collect::<PathBuf>().to_string_lossy().into_owned(),
        size: known(file.size()),
        modified: known(file.timestamp()),
        distinct_parts: 1,
    }
}

/// nvcc 13 writes the bytes of other characters than ASCII as octal escapes. It then takes the last backslash for the
/// end of the folder, and makes it a slash: `größe.cu` becomes `gr\303\266\303/237e.cu`.
fn unescaped(path: &str) -> String {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\\/]([23][0-7]{2})").expect("the pattern is valid"));
    if !path.contains('\\') {
        return path.to_owned();
    }
    let (mut bytes, mut copied) = (Vec::new(), 0);
    for escape in ESCAPE.captures_iter(path) {
        let whole = escape.get_match();
        // A character has several bytes, so a slash stands for a backslash only straight after another escape.
        if whole.as_str().starts_with('\\')
            || copied > 0 && whole.start() == copied && str::from_utf8(&bytes).is_err()
        {
            bytes.extend(path[copied..whole.start()].bytes());
            bytes.extend(u8::from_str_radix(&escape[1], 8));
            copied = whole.end();
        }
    }
    bytes.extend(path[copied..].bytes());
    String::from_utf8(bytes).unwrap_or_else(|_| path.to_owned())
}

/// Where this program's names start in `.debug_str`: a u32 at the end of the header. A program without
/// inlining has none there, and never uses the value.
fn string_base(header: &[u8]) -> usize {
    header.last_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize)
}

struct LineMachine<'a> {
    table: &'a mut LineTable,
    files: &'a [u32],
    strings: DebugStr<Slice<'a>>,
    string_base: usize,
    sequence: Sequence,
}

#[derive(Default)]
struct Sequence {
    /// The 1-based number of the row that holds the call site, or 0 outside inlined code.
    context: u64,
    name: u64,
    /// Whether the name was set since the last row.
    is_name_new: bool,
    /// The place of each counted row.
    places: Vec<Option<u32>>,
    previous_row: Option<(u64, LinePlace)>,
}

impl LineMachine<'_> {
    fn run(mut self, mut program: IncompleteLineProgram<Slice>) -> Result<(), Malformed> {
        let mut row = LineRow::new(program.header());
        let mut instructions = program.header().instructions();
        while let Some(instruction) = instructions.next_instruction(program.header())? {
            match instruction {
                LineInstruction::UnknownExtended(INLINED_CALL, mut operands) => {
                    self.sequence.context = operands.read_uleb128()?;
                    self.sequence.name = operands.read_uleb128()?;
                    self.sequence.is_name_new = true;
                }
                LineInstruction::UnknownExtended(SET_FUNCTION_NAME, mut operands) => {
                    self.sequence.name = operands.read_uleb128()?;
                    self.sequence.is_name_new = true;
                }
                _ if row.execute(instruction, &mut program)? => {
                    if row.end_sequence() {
                        self.sequence = Sequence::default();
                    } else {
                        self.add_row(&row)?;
                    }
                    row.reset(program.header());
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_row(&mut self, row: &LineRow) -> Result<(), Malformed> {
        // A function that the linker dropped keeps its rows, in section 0, where nobody looks.
        let (section, offset) = split_address(row.address());
        if self.sequence.previous_row.is_some_and(|(address, _)| split_address(address).0 != section) {
            return Err(Malformed::new("a line sequence runs from one function into another"));
        }
        let file = self.files.get((row.file_index() as usize).wrapping_sub(1));
        let line = row.line().filter(|_| file.is_some()).map_or(0, |line| line.get() as u32);
        let place = LinePlace { file: file.copied().unwrap_or(0), line, inlined: self.inlined()? };
        // ptxas can write a row twice, and counts it once when it numbers call sites.
        if self.sequence.previous_row.replace((row.address(), place)) == Some((row.address(), place)) {
            return Ok(());
        }
        let lines = self.table.sections.entry(section).or_default();
        let index = lines.add_place(place)?;
        lines.add_row(offset, index);
        if std::mem::take(&mut self.sequence.is_name_new) && line > 0 {
            lines.stated.extend(index);
        }
        self.sequence.places.push(index);
        Ok(())
    }

    fn inlined(&mut self) -> Result<Option<(u32, u32)>, Malformed> {
        let Some(row) = self.sequence.context.checked_sub(1) else { return Ok(None) };
        let Some(&Some(caller)) = self.sequence.places.get(row as usize) else { return Ok(None) };
        let offset = self.string_base.saturating_add(self.sequence.name as usize);
        let symbol = self.strings.get_str(DebugStrOffset(offset))?;
        Ok(Some((self.table.add_function(symbol.slice())?, caller)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn octal_escapes_are_undone_and_a_folder_of_digits_stays() {
        assert_eq!(super::unescaped(r"/w/gr\303\266\303/237e.cu"), "/w/größe.cu");
        assert_eq!(super::unescaped(r"/caf\303\251/250/k.cu"), "/café/250/k.cu");
    }
}
