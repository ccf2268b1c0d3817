//! Places in files, with paths that mean the same on every machine.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use crate::Session;
use crate::model::Location;
use crate::source::{Finder, Source, Sources};

/// A line of source code or of the configuration.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Place {
    /// From the repository's root if the file is there, and otherwise as the compiler recorded it.
    pub path: String,
    /// Counted from 1.
    pub line: u32,
    /// The line itself. Null if the file was not found.
    pub text: Option<String>,
    /// Whether `path` starts at the repository's root.
    pub in_repository: bool,
    /// Of source code.
    #[serde(skip)]
    pub location: Option<Location>,
}

impl Place {
    pub(super) fn of(location: &Location) -> Self {
        let (path, line) = (location.file.path.clone(), location.line);
        Self { path, line, text: None, in_repository: false, location: Some(location.clone()) }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

/// The nearest folder with a `.git`.
pub fn repository_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// Finds each place's text, and its path in the repository.
pub(super) struct Locator<'a> {
    sources: &'a Sources,
    root: PathBuf,
    /// The repository's copies of files that were compiled elsewhere, or that came with a recording.
    copies: Sources,
}

impl<'a> Locator<'a> {
    pub fn new(session: &'a Session, repository: &Path) -> Self {
        let root = repository.canonicalize().unwrap_or_else(|_| repository.into());
        // A folder that is no repository may be a whole disk, so it is only searched as a guess.
        let roots = std::slice::from_ref(&root);
        let (given, guessed) = roots.split_at(usize::from(root.join(".git").exists()));
        let finder = Finder::new(&session.options().remaps, given, guessed);
        Self { sources: session.sources(), root, copies: Sources::new(finder, Default::default()) }
    }

    pub fn locate(&self, place: &mut Place) {
        let relative = match &place.location {
            None => self.relative(Path::new(&place.path)),
            Some(Location { file, line }) => {
                let is_only_here = self.sources.peek(file).is_none() && self.copies.peek(file).is_some();
                let sources = if is_only_here { &self.copies } else { self.sources };
                let Some(source) = sources.get(file) else { return };
                place.text = source.line(*line).map(str::to_owned);
                let relative = |source: &Source| self.relative(source.found_at.as_ref()?);
                let copy = || self.copies.peek(file).filter(|copy| copy.line(*line) == source.line(*line));
                relative(&source).or_else(|| relative(&*copy()?))
            }
        };
        if let Some(path) = relative {
            (place.path, place.in_repository) = (path, true);
        }
    }

    pub fn relative(&self, path: &Path) -> Option<String> {
        Some(path.canonicalize().ok()?.strip_prefix(&self.root).ok()?.to_str()?.to_owned())
    }
}
