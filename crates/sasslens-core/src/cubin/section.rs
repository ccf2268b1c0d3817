//! Code sections, each with the facts that `.nv.info` and the symbol table give about it.

use std::ops::Range;

use object::LittleEndian as Le;
use rustc_hash::FxHashMap;

use super::attributes::{self, Attribute};
use super::clones;
use super::elf::{Elf, Section, words};
use crate::error::Malformed;
use crate::model::{Arch, FunctionKind, INSTRUCTION_BYTES, JumpTable, Resources, Stack};

const NO_REGISTER_CAP: u16 = 255;
const SPILL_ANNOTATION: u32 = 1;
/// From sm_90, a kernel's shared section starts with this many bytes that belong to the system.
const RESERVED_SHARED_BYTES: u32 = 1024;

/// A kernel with the callees copied into it, or a separately compiled function.
pub struct CodeSection<'data> {
    /// Its index among the ELF sections, by which line tables refer to it.
    pub index: usize,
    pub symbol: &'data str,
    pub symbol_index: usize,
    pub kind: FunctionKind,
    pub code: &'data [u8],
    pub resources: Resources,
    /// The function itself, then its embedded callees. Together they cover the section.
    pub routines: Vec<Routine<'data>>,
    pub jump_tables: Vec<JumpTable>,
    /// The offsets of spill stores and refills, sorted.
    pub spills: Vec<u32>,
    /// The offsets that `.nv.info` names for any reason.
    pub labels: Vec<u32>,
    /// Whether its cubin has the ELF format of ABI 7 or earlier.
    pub has_old_format: bool,
    /// The functions that relocated instructions name, sorted by offset.
    pub relocations: Vec<(u32, &'data str)>,
    /// The kernel's own constants, which hold the offsets of callees whose address is taken.
    constants: &'data [u8],
}

/// A stretch of a section with a symbol of its own.
pub struct Routine<'data> {
    /// Such as `$kernel$callee`.
    pub symbol: &'data str,
    pub offsets: Range<u32>,
}

impl<'data> Routine<'data> {
    /// The symbol of the function that it is a copy of.
    pub fn function(&self) -> &'data str {
        let copied = self.symbol.strip_prefix('$').and_then(|rest| rest.split_once('$'));
        copied.map_or(self.symbol, |(_, function)| function)
    }
}

impl CodeSection<'_> {
    /// The instruction words with their offsets. Meaningful from sm_70.
    pub fn words(&self) -> impl ExactSizeIterator<Item = (u32, u128)> {
        let words = self.code.as_chunks().0.iter().enumerate();
        words.map(|(index, &word)| (index as u32 * INSTRUCTION_BYTES, u128::from_le_bytes(word)))
    }

    pub fn routine_starts(&self) -> impl Iterator<Item = u32> {
        self.routines.iter().map(|routine| routine.offsets.start)
    }

    /// The instructions of each routine.
    pub fn routine_indexes(&self, arch: Arch) -> impl Iterator<Item = Range<usize>> {
        let indexes = move |offsets: &Range<u32>| {
            arch.instructions_before(offsets.start)..arch.instructions_before(offsets.end)
        };
        self.routines.iter().map(move |routine| indexes(&routine.offsets))
    }

    /// Whether the kernel's table of function addresses holds `offset`.
    pub fn takes_address_of(&self, offset: u32) -> bool {
        self.constants.as_chunks().0.contains(&u64::from(offset).to_le_bytes())
    }
}

/// The module's records, by attribute and symbol index.
type ModuleFacts = FxHashMap<(u8, usize), u32>;

pub(super) fn read_all<'data>(elf: &Elf<'data>, arch: Arch) -> Result<Vec<CodeSection<'data>>, Malformed> {
    let mut facts = ModuleFacts::default();
    for record in attributes::parse(elf.data_of(".nv.info")?)? {
        facts.extend(record.pairs().next().map(|(symbol, value)| ((record.id, symbol as usize), value)));
    }
    let mut functions = FxHashMap::<usize, Vec<usize>>::default();
    for (index, symbol) in elf.symbols.iter().enumerate() {
        if let Some(section) = symbol.section.filter(|_| symbol.is_function) {
            functions.entry(section).or_default().push(index);
        }
    }
    let code = elf.sections.iter().filter(|section| section.name.starts_with(".text."));
    let mut sections = Vec::new();
    for &section in code {
        // The linker leaves an empty section behind when it drops a function.
        if section.header.sh_size.get(Le) > 0 || functions.contains_key(&section.index) {
            let functions = functions.get(&section.index).map_or(&[][..], Vec::as_slice);
            sections.push(read(elf, arch, section, functions, &facts)?);
        }
    }
    Ok(sections)
}

/// The symbol of a section's own function. Its header should name it, but that of cuBLAS's nvjet kernels does not.
fn entry_symbol(elf: &Elf, section: Section, functions: &[usize]) -> Option<usize> {
    let named = (section.header.sh_info.get(Le) & 0xff_ffff) as usize;
    if functions.contains(&named) {
        return Some(named);
    }
    functions.iter().copied().min_by_key(|&index| (elf.symbols[index].value, !elf.symbols[index].is_kernel))
}

fn read<'data>(
    elf: &Elf<'data>,
    arch: Arch,
    section: Section<'data>,
    functions: &[usize],
    facts: &ModuleFacts,
) -> Result<CodeSection<'data>, Malformed> {
    let info = section.header.sh_info.get(Le);
    let own_name = &section.name[".text.".len()..];
    let companion = |prefix| format!("{prefix}.{own_name}");
    let (entry, symbol, is_kernel) = match entry_symbol(elf, section, functions) {
        Some(entry) => (entry, elf.symbols[entry].name, elf.symbols[entry].is_kernel),
        // Only a kernel has a bank of parameters.
        None => (0, own_name, elf.section(&companion(".nv.constant0")).is_some()),
    };
    let code = elf.data(section)?;

    let fact = |id| facts.get(&(id, entry)).copied();
    let registers = fact(attributes::REGISTER_COUNT).or(Some(info >> 24).filter(|&count| count > 0));
    let stack = match fact(attributes::MIN_STACK_SIZE).or(fact(attributes::FRAME_SIZE)) {
        Some(u32::MAX) => Stack::Unbounded,
        Some(bytes) => Stack::Bytes(bytes),
        None => Stack::Unknown,
    };
    let shared =
        elf.section(&companion(".nv.shared")).map_or(0, |shared| shared.header.sh_size.get(Le) as u32);
    let reserved = if arch.number >= 90 && elf.is_linked() { RESERVED_SHARED_BYTES } else { 0 };

    let mut read = CodeSection {
        index: section.index,
        symbol,
        symbol_index: entry,
        kind: if is_kernel { FunctionKind::Kernel } else { FunctionKind::Function },
        code,
        resources: Resources {
            registers: registers.map(|count| count.min(255) as u16),
            stack,
            shared_bytes: shared.saturating_sub(reserved),
            // CUDA 12 counts barriers here, and CUDA 13 in an attribute.
            barriers: (section.header.sh_flags.get(Le).0 >> 20 & 0x1f) as u8,
            ..Resources::default()
        },
        routines: routines(elf, arch, symbol, functions, code.len() as u32),
        jump_tables: Vec::new(),
        spills: Vec::new(),
        labels: Vec::new(),
        has_old_format: elf.header.e_ident.abi_version <= 7,
        relocations: function_relocations(elf, section)?,
        constants: elf.data_of(&companion(".nv.constant2"))?,
    };
    if read.routine_indexes(arch).any(|indexes| indexes.is_empty()) {
        return Err(Malformed::new("a function has no whole instruction"));
    }
    clones::split_off(&mut read, arch);
    for record in attributes::parse(elf.data_of(&companion(".nv.info"))?)? {
        read.note(&record)?;
    }
    read.spills.sort_unstable();
    Ok(read)
}

impl CodeSection<'_> {
    fn note(&mut self, record: &Attribute) -> Result<(), Malformed> {
        self.labels.extend(record.instruction_offsets());
        match record.id {
            attributes::REGISTER_CAP if record.value != NO_REGISTER_CAP => {
                self.resources.register_cap = Some(record.value);
            }
            attributes::MAX_THREADS | attributes::REQUIRED_THREADS => {
                self.resources.block_threads = Some(words(record.payload).fold(1, u32::saturating_mul));
            }
            attributes::BARRIERS => self.resources.barriers = record.value as u8,
            attributes::TENSOR_MEMORY => self.resources.tensor_memory_shares = record.value as u8,
            attributes::ANNOTATIONS => {
                let spills = record.pairs().filter(|&(kind, _)| kind == SPILL_ANNOTATION);
                self.spills.extend(spills.map(|(_, offset)| offset));
            }
            attributes::JUMP_TABLES => self.note_jump_tables(record.payload)?,
            _ => {}
        }
        Ok(())
    }

    fn note_jump_tables(&mut self, payload: &[u8]) -> Result<(), Malformed> {
        let words: Vec<u32> = words(payload).collect();
        let mut rest = &words[..];
        while let [branch, _, count, after @ ..] = rest {
            let split = after.split_at_checked(*count as usize);
            let (targets, after) = split.ok_or_else(|| Malformed::new("a jump table is cut short"))?;
            self.labels.push(*branch);
            self.jump_tables.push(JumpTable { branch: *branch, targets: targets.to_vec() });
            rest = after;
        }
        Ok(())
    }
}

/// Symbol sizes overlap, since a kernel's covers its callees, so a routine ends where the next begins.
fn routines<'data>(
    elf: &Elf<'data>,
    arch: Arch,
    entry: &'data str,
    functions: &[usize],
    size: u32,
) -> Vec<Routine<'data>> {
    let symbols = functions.iter().map(|&index| &elf.symbols[index]);
    // Before sm_70, a kernel's own symbol may point past the control word that the section starts with.
    let is_entry = |value| value == u64::from(arch.instruction_offset(0));
    let inside = symbols.filter(|symbol| symbol.value < u64::from(size) && !is_entry(symbol.value));
    let mut starts = vec![(0, entry)];
    starts.extend(inside.map(|symbol| (symbol.value as u32, symbol.name)));
    starts.sort_by_key(|&(start, _)| start);
    starts.dedup_by_key(|&mut (start, _)| start);
    let ends = starts.iter().skip(1).map(|&(start, _)| start).chain([size]);
    starts.iter().zip(ends).map(|(&(start, symbol), end)| Routine { symbol, offsets: start..end }).collect()
}

fn function_relocations<'data>(
    elf: &Elf<'data>,
    section: Section<'data>,
) -> Result<Vec<(u32, &'data str)>, Malformed> {
    let mut found = Vec::new();
    for relocation in elf.relocations(section)? {
        let symbol = elf.symbol(relocation.symbol)?;
        if symbol.is_function {
            found.push((relocation.offset as u32, symbol.name));
        }
    }
    found.sort_unstable();
    Ok(found)
}
