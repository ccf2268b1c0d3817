//! One decoded SASS instruction.

use std::fmt;

use arrayvec::ArrayVec;

use super::RegisterSet;

/// Bytes in an instruction, from sm_70 on.
pub const INSTRUCTION_BYTES: u32 = 16;

/// What one instruction does to registers and to control flow.
///
/// It holds what liveness needs of every instruction. The rest is decoded from its word when asked for, since a
/// library has tens of millions of instructions and most questions never ask.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub word: u128,
    pub opcode: &'static Opcode,
    /// `None` when the instruction always runs.
    pub guard: Option<Guard>,
    pub effects: Effects,
    pub flow: Flow,
}

/// The register operands of an instruction, results first. The guard, and registers that name nothing (RZ, PT, URZ,
/// UPT), are left out.
pub type Operands = ArrayVec<Operand, 12>;

/// What the instructions with one encoding share.
pub struct Opcode {
    /// Without modifiers, as nvdisasm spells it: `IMAD`, `LDG`.
    pub mnemonic: &'static str,
    pub class: OpcodeClass,
    /// `None` for a word that is not understood.
    pub encoding: Option<Box<dyn Encoding>>,
}

/// The opcodes that every analysis of a function searches for, so that it need not ask each instruction for its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpcodeClass {
    LocalMemory,
    RegisterLimit,
    GroupProduct,
    Other,
}

/// Reads the words of one opcode.
pub trait Encoding: Send + Sync {
    fn operands(&self, word: u128) -> Operands;
    fn role(&self, word: u128) -> Role;
}

static UNKNOWN_OPCODE: Opcode = Opcode { mnemonic: "", class: OpcodeClass::Other, encoding: None };

impl Instruction {
    /// Stands for a word that is not understood.
    pub const UNKNOWN: Self = Self {
        word: (Schedule::NONE.0 as u128) << Schedule::FIRST_BIT,
        opcode: &UNKNOWN_OPCODE,
        guard: None,
        effects: Effects::NONE,
        flow: Flow::Next,
    };

    pub fn is_unknown(&self) -> bool {
        std::ptr::eq(self.opcode, &UNKNOWN_OPCODE)
    }

    pub fn mnemonic(&self) -> &'static str {
        self.opcode.mnemonic
    }

    pub fn operands(&self) -> Operands {
        self.opcode.encoding.as_ref().map_or_else(Operands::new, |encoding| encoding.operands(self.word))
    }

    pub fn role(&self) -> Role {
        self.opcode.encoding.as_ref().map_or(Role::Other, |encoding| encoding.role(self.word))
    }

    pub fn schedule(&self) -> Schedule {
        Schedule((self.word >> Schedule::FIRST_BIT) as u32 & 0x1f_ffff)
    }

    /// The registers of `file` that it reads, its guard included.
    #[inline]
    pub fn reads(&self, file: RegisterFile) -> RegisterSet {
        if file == RegisterFile::General {
            return self.effects.reads();
        }
        let mut set = self.registers(file, Direction::Read);
        if let Some(guard) = self.guard.filter(|guard| guard.file == file && !guard.is_never()) {
            set.insert(guard.predicate);
        }
        set
    }

    /// The registers of `file` that it writes when it runs.
    #[inline]
    pub fn writes(&self, file: RegisterFile) -> RegisterSet {
        if file == RegisterFile::General {
            self.effects.writes()
        } else {
            self.registers(file, Direction::Write)
        }
    }

    fn registers(&self, file: RegisterFile, direction: Direction) -> RegisterSet {
        let mut set = RegisterSet::EMPTY;
        for operand in
            self.operands().iter().filter(|operand| operand.file == file && operand.access == direction)
        {
            set.insert_range(operand.first, operand.count);
        }
        set
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {} {:?} {:?}", self.guard, self.mnemonic(), self.operands(), self.flow)
    }
}

/// The general registers that an instruction reads and writes, and the predicates that it writes.
///
/// Nearly all instructions fit one result and three sources. An unused span is empty, so that making a set of them
/// takes no branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    /// Only texture and matrix instructions have a second result, or more than three sources.
    pub results: [Span; 2],
    pub sources: [Span; 5],
    /// A bit for each of P0 to P6 and, from bit 8, for each of UP0 to UP6.
    pub written_predicates: u16,
}

/// The registers from `first` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: u8,
    pub end: u8,
}

impl Span {
    pub const EMPTY: Self = Self { first: 0, end: 0 };

    #[inline(always)]
    fn set(self) -> RegisterSet {
        RegisterSet::below(self.end) - RegisterSet::below(self.first)
    }
}

impl Effects {
    pub const NONE: Self =
        Self { results: [Span::EMPTY; 2], sources: [Span::EMPTY; 5], written_predicates: 0 };

    /// `None` if there are more general operands than any known instruction has.
    pub fn of(operands: &[Operand]) -> Option<Self> {
        let (mut results, mut sources, mut written_predicates) = ([Span::EMPTY; 2], [Span::EMPTY; 5], 0);
        let (mut written, mut read) = (results.iter_mut(), sources.iter_mut());
        for operand in operands {
            let span = Span { first: operand.first, end: operand.first.saturating_add(operand.count) };
            match (operand.file, operand.access) {
                (RegisterFile::General, Direction::Write) => *written.next()? = span,
                (RegisterFile::General, Direction::Read) => *read.next()? = span,
                (RegisterFile::Predicate | RegisterFile::UniformPredicate, Direction::Write) => {
                    written_predicates |= Self::predicate_bit(operand.file, operand.first);
                }
                _ => {}
            }
        }
        Some(Self { results, sources, written_predicates })
    }

    /// A predicate's bit in `written_predicates`.
    #[inline]
    pub fn predicate_bit(file: RegisterFile, predicate: u8) -> u16 {
        1 << ((predicate & 7) + if file == RegisterFile::UniformPredicate { 8 } else { 0 })
    }

    #[inline(always)]
    pub fn reads(&self) -> RegisterSet {
        let [a, b, c, d, e] = self.sources;
        let usual = a.set() | b.set() | c.set();
        if d.end == 0 { usual } else { usual | d.set() | e.set() }
    }

    #[inline(always)]
    pub fn writes(&self) -> RegisterSet {
        let [first, second] = self.results;
        if second.end == 0 { first.set() } else { first.set() | second.set() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterFile {
    General,
    Predicate,
    Uniform,
    UniformPredicate,
}

impl RegisterFile {
    pub const ALL: [Self; 4] = [Self::General, Self::Predicate, Self::Uniform, Self::UniformPredicate];

    /// What stands before a register's number in SASS.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::General => "R",
            Self::Predicate => "P",
            Self::Uniform => "UR",
            Self::UniformPredicate => "UP",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
}

/// A run of consecutive registers. One that is both read and written appears twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub file: RegisterFile,
    pub access: Direction,
    pub first: u8,
    pub count: u8,
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = self.file.prefix();
        write!(f, "{prefix}{}", self.first)?;
        if self.count > 1 {
            write!(f, "-{prefix}{}", u16::from(self.first) + u16::from(self.count) - 1)?;
        }
        Ok(())
    }
}

/// The `@P0` or `@!UP1` before an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// [`RegisterFile::Predicate`] or [`RegisterFile::UniformPredicate`].
    pub file: RegisterFile,
    /// 0 to 6, or 7 in `@!PT`.
    pub predicate: u8,
    pub negated: bool,
}

impl Guard {
    /// `@!PT`: the compiler's way to keep an instruction that must never run.
    pub fn is_never(self) -> bool {
        self.predicate == 7
    }
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}{}", if self.negated { "!" } else { "" }, self.file.prefix())?;
        if self.is_never() { f.write_str("T") } else { write!(f, "{}", self.predicate) }
    }
}

/// Where control goes when the instruction runs. Targets are byte offsets in its section, not yet checked.
///
/// `conditional` says that an operand or modifier, apart from the guard, can make it fall through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// Falls through, and names the place where threads meet again: `BSSY`, `WARPSYNC.COLLECTIVE`.
    Rendezvous {
        target: u32,
    },
    Branch {
        target: u32,
        conditional: bool,
    },
    /// A branch through a register. The cubin lists its targets.
    JumpTable {
        conditional: bool,
    },
    Call {
        target: CallTarget,
        conditional: bool,
    },
    Return {
        conditional: bool,
    },
    /// Ends the thread: `EXIT`, or a trap.
    Exit {
        conditional: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallTarget {
    /// An offset in the same section.
    Local(u32),
    /// An absolute address, which a relocation of this instruction fills in.
    Relocated,
    /// An address in a pair of general or uniform registers, the instruction's first operand.
    Register,
    /// An address stored in a constant bank.
    Constant(ConstantSlot),
}

/// `c[bank][offset]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConstantSlot {
    pub bank: u8,
    pub offset: u16,
}

/// What an instruction means, for the few kinds that an analysis must look through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Other,
    /// Its only read operand, general or uniform, is copied unchanged to its only written one.
    Copy,
    /// Its written register gets this number (the low half, where it writes a pair).
    Immediate(u32),
    /// Its written registers come from a constant bank. A read operand, if any, is added to the offset.
    ConstantLoad(ConstantSlot),
    /// An integer addition, as addresses are made: of its general and uniform sources the first `factors` are
    /// multiplied or shifted, and the others and `term` are added as they are (or subtracted).
    Sum {
        factors: u8,
        term: Term,
    },
    /// Reads a special register, such as the thread index.
    SpecialRegister,
    /// `LEPC`: puts a code address in a pair, for a call to return to.
    ReturnAddress,
    Memory(MemoryAccess),
    /// `USETMAXREG`: from here on the warp may use this many registers.
    RegisterLimit(u16),
    /// `DEPBAR`: waits on these scoreboards (a bit each), which its operands name.
    ScoreboardWait(u8),
    /// `HGMMA` and its kin, which run on after they are issued. `gsb0` closes a batch of them.
    GroupProduct {
        closes_batch: bool,
    },
    /// `WARPGROUP.DEPBAR`: waits for all closed batches of products but the newest `spared`.
    GroupWait {
        spared: u8,
    },
    /// `NOP`.
    Padding,
}

/// What a [`Role::Sum`] adds apart from registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    None,
    Number(i32),
    Constant(ConstantSlot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryAccess {
    pub space: MemorySpace,
    pub operation: MemoryOperation,
    /// Bytes a thread moves.
    pub bytes: u8,
    /// The first general register of the address, if it has one.
    pub address: Option<u8>,
    /// The number added to the address.
    pub displacement: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemorySpace {
    Generic,
    Global,
    Local,
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryOperation {
    Load,
    Store,
    Atomic,
}

/// The bits that tell the warp scheduler when the instruction may issue: those of its word from 105 up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule(pub(crate) u32);

impl Schedule {
    const FIRST_BIT: u32 = 105;
    /// It sets no scoreboard and waits for none.
    const NONE: Self = Self(0b111_111 << 5);

    /// The scoreboards (0 to 5) that are released when the result is written and when the sources have been read.
    pub fn scoreboards(self) -> impl Iterator<Item = u8> {
        [5, 8].into_iter().map(move |first| (self.0 >> first & 7) as u8).filter(|&number| number < 6)
    }

    /// The scoreboards to wait for before issue, a bit each.
    pub fn wait_mask(self) -> u8 {
        (self.0 >> 11 & 0x3f) as u8
    }

    /// The source operands kept in the reuse cache, a bit each.
    pub fn reuse_mask(self) -> u8 {
        (self.0 >> 17 & 0xf) as u8
    }
}
