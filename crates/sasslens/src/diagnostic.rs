//! What users must be told about their input, though it stops no answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use sasslens_core::error::Malformed;

use crate::model::{Arch, Caveat, Samples, Undecoded};
use crate::wording::some_of;

/// One problem, and all that has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub problem: Problem,
    /// Files or functions, sorted.
    pub subjects: Vec<String>,
}

/// The gravest come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Problem {
    /// A part of the input is damaged, unreadable or over a limit. Its kernels are missing.
    Malformed(Malformed),
    /// A file may hold device code that was not analysed.
    Unanalysed {
        why: Unanalysed,
        /// Whether the user named this very file, as opposed to a folder or a library around it.
        is_named: bool,
    },
    /// A reason to trust a recording less.
    Caveat(Caveat),
    /// Code for a chip whose instructions are not decoded.
    UnknownArch(Arch),
    NotDecoded,
    /// A recording names a kernel, but does not hold its code.
    NoCode,
    /// `-rdc` code before linking.
    Unlinked,
    NoLines,
    UnknownSpills,
    FewSamples,
    /// Saved results of `what-if` or `tune` are for another build of a kernel.
    ResultsOfOtherCode,
    /// Recordings in a folder that also holds binaries.
    RecordingNotRead,
    /// Binaries beside a recording, which narrows the answer to the kernels that ran.
    OnlyRecorded,
    SourceChanged(SourceChange),
    /// These files stand in for sources that are not at their recorded paths, and only their names say that they may.
    SourceGuessed,
    /// A file is there, but is no source text that may be read.
    SourceRefused {
        cause: String,
    },
    SourceMissing,
}

/// Why a file that may hold device code was not analysed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
pub enum Unanalysed {
    #[error("it holds LTO IR but no SASS")]
    LtoOnly,
    #[error("it holds PTX but no SASS")]
    PtxOnly,
    #[error("it holds Tile IR but no SASS")]
    TileIrOnly,
    #[error("it holds a fatbin entry of the unknown kind {0:#x}")]
    UnknownFatbinEntry(u16),
    #[error("it is empty")]
    Empty,
    #[error("its format is unknown")]
    Unrecognised,
    /// A symbolic link or a member of a thin archive.
    #[error("the file that it points to is missing")]
    MissingTarget,
    #[error("it is a zip file that cannot be unpacked ({0})")]
    Zip(String),
}

/// How a source differs from the one that was compiled.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum SourceChange {
    #[error("{compiled} bytes then, {now} now")]
    Size { compiled: u64, now: u64 },
    #[error("it was saved later")]
    SavedLater,
    #[error("line {line} has instructions but no code")]
    NoCodeOnLine { line: u32 },
    #[error("line {line} is no longer in {function}")]
    LineLeftFunction { line: u32, function: String },
}

impl Unanalysed {
    /// What to do about it.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::LtoOnly => "analyse the binary that `nvcc -dlto` links from it",
            Self::PtxOnly | Self::TileIrOnly => {
                "compile for a real architecture, such as -arch=sm_90, or use `sasslens record` to catch what the \
                 driver compiles"
            }
            Self::UnknownFatbinEntry(_) => "a newer sasslens may read it",
            Self::Empty | Self::Unrecognised | Self::MissingTarget => "rebuild it, or delete it",
            Self::Zip(_) => "if it holds device code, unpack it first",
        }
    }
}

impl Problem {
    /// Whether kernels may be missing from the answer because of it.
    pub fn hides_code(&self) -> bool {
        matches!(self, Self::Malformed(_) | Self::Unanalysed { .. })
    }

    /// Whether it is only worth knowing, and no reason to doubt the answer.
    pub fn is_note(&self) -> bool {
        *self == Self::OnlyRecorded
    }

    /// What to do about it, unless its text says that.
    pub fn advice(&self) -> Option<&'static str> {
        Some(match self {
            Self::Malformed(_) | Self::Caveat(_) | Self::SourceRefused { .. } | Self::UnknownArch(_) => {
                return None;
            }

            Self::Unanalysed { why, .. } => why.advice(),
            Self::NotDecoded => "a newer sasslens may know this code",
            Self::NoCode => "only times and samples are known",
            Self::Unlinked => "analyse the linked binary",
            Self::NoLines => "compile with -lineinfo",
            Self::UnknownSpills => "CUDA 12.6 and later mark them",
            Self::FewSamples => "record a longer run, or sample more often",
            Self::ResultsOfOtherCode => "run `what-if` or `tune` again",
            Self::RecordingNotRead => "name a recording itself to read it",
            Self::OnlyRecorded => "leave the recording out to see the others",
            Self::SourceChanged(_) => "build again",
            Self::SourceGuessed | Self::SourceMissing => "say where the sources are",
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed(fault) => fault.fmt(f),
            Self::Unanalysed { why, .. } => write!(f, "not analysed, since {why}"),
            Self::Caveat(caveat) => caveat.fmt(f),
            Self::UnknownArch(arch) => {
                write!(
                    f,
                    "{}; resources and lines are shown, but no live counts",
                    Undecoded::Architecture(*arch)
                )
            }
            Self::NotDecoded => f.write_str("not decoded, so there are no live counts"),
            Self::NoCode => Undecoded::NoCode.fmt(f),
            Self::Unlinked => f.write_str("unlinked -rdc code, so registers and stack are not final"),
            Self::NoLines => f.write_str("no line information, so results are by kernel and call only"),
            Self::UnknownSpills => f.write_str("the compiler did not mark spills, so they are unknown"),
            Self::FewSamples => write!(f, "under {} samples, too few to trust", Samples::ENOUGH),
            Self::ResultsOfOtherCode => f.write_str("results for another build of a kernel are not shown"),
            Self::RecordingNotRead => f.write_str("not read, since the folder holds binaries too"),
            Self::OnlyRecorded => f.write_str("only the kernels that ran while recording are shown"),
            Self::SourceChanged(sign) => {
                write!(f, "has changed since the build ({sign}), so figures may stand on the wrong lines")
            }
            Self::SourceGuessed => f.write_str("source guessed by its name alone"),
            Self::SourceRefused { cause } => write!(f, "is not shown: {cause}"),
            Self::SourceMissing => f.write_str("source not found"),
        }
    }
}

impl Diagnostic {
    /// The problem and its subjects in words, without advice.
    pub fn statement(&self) -> String {
        let subjects = some_of(
            &self.subjects,
            if self.problem.hides_code() || matches!(self.problem, Problem::SourceGuessed) { 10 } else { 3 },
        );
        match self.problem {
            Problem::SourceMissing | Problem::SourceGuessed => format!("{}: {subjects}", self.problem),
            Problem::SourceChanged(_) | Problem::SourceRefused { .. } => {
                format!("{subjects} {}", self.problem)
            }
            _ => format!("{subjects}: {}", self.problem),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.problem.advice() {
            Some(advice) => write!(f, "{}; {advice}", self.statement()),
            None => f.write_str(&self.statement()),
        }
    }
}

/// Collects problems from any thread, so that each is told once and in a fixed order.
#[derive(Default)]
pub(crate) struct Diagnostics(Mutex<BTreeMap<Problem, BTreeSet<String>>>);

impl Diagnostics {
    pub fn add(&self, problem: Problem, subject: &str) {
        let mut all = self.lock();
        let subjects = all.entry(problem).or_default();
        if !subjects.contains(subject) {
            subjects.insert(subject.to_owned());
        }
    }

    pub fn list(&self) -> Vec<Diagnostic> {
        let mut list = Vec::new();
        let mut changed_sources = BTreeSet::new();
        for (problem, subjects) in self.lock().iter() {
            let mut subjects: Vec<String> = subjects.iter().cloned().collect();
            // One sign that a source has changed is enough.
            if matches!(problem, Problem::SourceChanged(_)) {
                subjects.retain(|path| changed_sources.insert(path.clone()));
            }
            if !subjects.is_empty() {
                list.push(Diagnostic { problem: problem.clone(), subjects });
            }
        }
        list
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Problem, BTreeSet<String>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
