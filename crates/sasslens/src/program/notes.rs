//! Collects what users must be told about their input, so that each thing is said once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Detail;
use crate::error::Error;
use crate::model::{Arch, Function, Samples, Undecoded};
use crate::wording::some_of;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Note {
    Architecture(Arch),
    NotDecoded,
    Unlinked,
    NoLines,
    UnknownSpills,
    FewSamples,
    StraySamples,
    PassedOver,
}

#[derive(Default)]
pub(super) struct Notes(Mutex<State>);

#[derive(Default)]
struct State {
    /// What each note is about.
    subjects: BTreeMap<Note, BTreeSet<String>>,
    damage: BTreeSet<String>,
    archs: BTreeSet<Arch>,
}

impl Notes {
    pub fn observe(&self, function: &Function, detail: Detail) {
        let (label, origin) = (&function.label, &function.module.origin);
        match function.liveness {
            Err(Undecoded::Architecture(arch)) => self.add(Note::Architecture(arch), origin),
            Err(reason) => self
                .add(Note::NotDecoded, &format!("{} ({}: {reason})", function.name.short, function.arch())),
            Ok(_) if !function.knows_spills => self.add(Note::UnknownSpills, origin),
            Ok(_) => {}
        }
        if !function.module.linked {
            self.add(Note::Unlinked, origin);
        }
        if detail.frames && function.frames.all.is_empty() && !function.name.symbol.starts_with("__") {
            self.add(Note::NoLines, origin);
        }
        if function.sampled().is_some_and(|samples| samples.count() < Samples::ENOUGH) {
            self.add(Note::FewSamples, if label.len() > 60 { &function.name.short } else { label });
        }
    }

    pub fn add(&self, note: Note, subject: &str) {
        self.state().subjects.entry(note).or_default().insert(subject.to_owned());
    }

    pub fn damage(&self, error: Error) {
        self.state().damage.insert(error.to_string());
    }

    pub fn damaged(&self) -> Vec<String> {
        self.state().damage.iter().cloned().collect()
    }

    pub fn saw_archs(&self, archs: impl IntoIterator<Item = Arch>) {
        self.state().archs.extend(archs);
    }

    pub fn archs(&self) -> Vec<Arch> {
        self.state().archs.iter().copied().collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.state()
            .subjects
            .iter()
            .map(|(note, subjects)| format!("{}: {}", some_of(subjects, 2), note.text()))
            .collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Note {
    fn text(self) -> String {
        match self {
            Self::Architecture(arch) => format!(
                "{}; resources and lines are shown, but no live counts",
                Undecoded::Architecture(arch)
            ),
            Self::NotDecoded => {
                "not decoded, so there are no live counts; a newer sasslens may know this code".into()
            }
            Self::Unlinked => {
                "unlinked -rdc code, so registers and stack are not final; analyse the linked binary".into()
            }
            Self::NoLines => {
                "no line information, so results are by kernel and call only; compile with -lineinfo".into()
            }
            Self::UnknownSpills => {
                "the compiler did not mark spills, so they are unknown; CUDA 12.6 and later mark them".into()
            }
            Self::PassedOver => {
                "not read, since the folder holds binaries too; name a recording itself to read it".into()
            }
            Self::FewSamples => {
                format!(
                    "under {} samples, too few to trust; record a longer run, or a shorter --period",
                    Samples::ENOUGH
                )
            }
            Self::StraySamples => "some samples lie outside the code and are in no row; record again".into(),
        }
    }
}
