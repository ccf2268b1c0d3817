//! One decoded SASS instruction.

use std::fmt;

use arrayvec::ArrayVec;

use super::RegisterSet;

/// Bytes in an instruction, from sm_70 on.
pub const INSTRUCTION_BYTES: u32 = 16;

/// What one instruction does to registers and to control flow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// The opcode without modifiers, as nvdisasm spells it: `IMAD`, `LDG`.
    pub mnemonic: &'static str,
    /// `None` when the instruction always runs.
    pub guard: Option<Guard>,
    /// Results first. The guard, and registers that name nothing (RZ, PT, URZ, UPT), are left out.
    pub operands: ArrayVec<Operand, 12>,
    pub flow: Flow,
    pub role: Role,
    pub schedule: Schedule,
}

impl Instruction {
    /// Stands for a word that is not understood.
    pub const UNKNOWN: Self = Self {
        mnemonic: "",
        guard: None,
        operands: ArrayVec::new_const(),
        flow: Flow::Next,
        role: Role::Other,
        schedule: Schedule::NONE,
    };

    pub fn is_unknown(&self) -> bool {
        self.mnemonic.is_empty()
    }

    /// The registers of `file` that it reads, its guard included.
    #[inline]
    pub fn reads(&self, file: RegisterFile) -> RegisterSet {
        let mut set = self.registers(file, Direction::Read);
        if let Some(guard) = self.guard.filter(|guard| guard.file == file && !guard.is_never()) {
            set.insert(guard.predicate);
        }
        set
    }

    /// The registers of `file` that it writes when it runs.
    #[inline]
    pub fn writes(&self, file: RegisterFile) -> RegisterSet {
        self.registers(file, Direction::Write)
    }

    #[inline]
    fn registers(&self, file: RegisterFile, access: Direction) -> RegisterSet {
        let mut set = RegisterSet::EMPTY;
        for operand in self.operands.iter().filter(|operand| operand.file == file && operand.access == access)
        {
            set.insert_range(operand.first, operand.count);
        }
        set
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
