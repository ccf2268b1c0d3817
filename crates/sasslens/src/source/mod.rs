//! Finds, reads and outlines source files, each at most once and only when asked.

mod file;
mod find;
mod library;
mod mask;
mod outline;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytes::Bytes;
pub use file::Source;
pub(crate) use file::is_python;
pub use find::Finder;
pub use library::Libraries;
pub(crate) use outline::{Declaration, Definition, Effect, Expression, Operator, SourceStatement};
pub use outline::{Highlight, Outline, Scope, ScopeKind};
use rayon::prelude::*;
pub(crate) use text::could_have_size;
pub use text::read_code;

use crate::diagnostic::{Diagnostic, Diagnostics, Problem, SourceChange};
use crate::model::{InlineFrame, SourceFile};

/// The source files that line tables name.
#[derive(Default)]
pub struct Sources {
    finder: Finder,
    /// The sources that came with a recording, by recorded path.
    embedded: BTreeMap<String, Bytes>,
    loaded: Mutex<BTreeMap<SourceFile, Arc<OnceLock<Loaded>>>>,
    diagnostics: Arc<Diagnostics>,
}

#[derive(Default)]
struct Loaded {
    source: Option<Arc<Source>>,
    /// What to say if it is shown, and of which file.
    problems: Vec<(Problem, String)>,
}

impl Sources {
    pub fn new(finder: Finder, embedded: BTreeMap<String, Bytes>) -> Self {
        Self::reporting_to(finder, embedded, Arc::default())
    }

    pub(crate) fn reporting_to(
        finder: Finder,
        embedded: BTreeMap<String, Bytes>,
        diagnostics: Arc<Diagnostics>,
    ) -> Self {
        Self { finder, embedded, loaded: Mutex::default(), diagnostics }
    }

    /// A file that is going to be shown. If it is missing, guessed or has changed, a diagnostic says so.
    pub fn get(&self, file: &SourceFile) -> Option<Arc<Source>> {
        self.with_loaded(file, |loaded| {
            for (problem, subject) in &loaded.problems {
                self.diagnostics.add(problem.clone(), subject);
            }
            loaded.source.clone()
        })
    }

    /// A file that would only improve a name, so that nothing is said about it.
    pub fn peek(&self, file: &SourceFile) -> Option<Arc<Source>> {
        self.with_loaded(file, |loaded| loaded.source.clone())
    }

    /// Like [`peek`](Self::peek), unless the file's size shows that its lines may have moved.
    pub fn unchanged(&self, file: &SourceFile) -> Option<Arc<Source>> {
        let is_resized = |(problem, _): &(Problem, String)| {
            matches!(problem, Problem::SourceChanged(SourceChange::Size { .. }))
        };
        self.with_loaded(file, |loaded| {
            loaded.source.clone().filter(|_| !loaded.problems.iter().any(is_resized))
        })
    }

    /// Outlines files in parallel, ahead of their use.
    pub fn parse_all<'a>(&self, files: impl Iterator<Item = &'a SourceFile>) {
        let files: BTreeSet<&SourceFile> = files.collect();
        files.into_par_iter().for_each(|file| {
            if let Some(source) = self.peek(file) {
                source.outline();
            }
        });
    }

    /// Notes a diagnostic if a frame cannot lie where it does in today's file.
    pub fn check(&self, frame: &InlineFrame) {
        let (file, line) = (&frame.at.file, frame.at.line);
        let Some(source) = self.get(file) else { return };
        // Line tables have faults of their own, which a file that is known to be the same is not blamed for.
        let is_same_file = file.modified.is_some() && saved_at(file, &source) == file.modified;
        if is_same_file || source.found_at.is_none() {
            return;
        }
        if !source.has_code(line) {
            return self
                .diagnostics
                .add(Problem::SourceChanged(SourceChange::NoCodeOnLine { line }), &file.path);
        }
        // Triton names every frame after the kernel, so there a name says nothing about a line.
        if frame.is_library || frame.caller.is_some() || is_python(&file.path) {
            return;
        }
        let function = frame.function.base();
        let mut extents = source.outline().scopes.iter().filter(|scope| scope.name == function).peekable();
        if extents.peek().is_some() && !extents.any(|scope| scope.lines.contains(&line)) {
            let sign = SourceChange::LineLeftFunction { line, function: function.into() };
            self.diagnostics.add(Problem::SourceChanged(sign), &file.path);
        }
    }

    /// Those of its session, if it has one.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.diagnostics.list()
    }

    fn with_loaded<T>(&self, file: &SourceFile, look: impl FnOnce(&Loaded) -> T) -> T {
        let cell = {
            let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
            match loaded.get(file) {
                Some(cell) => cell.clone(),
                None => loaded.entry(file.clone()).or_default().clone(),
            }
        };
        look(cell.get_or_init(|| self.load(file)))
    }

    fn load(&self, file: &SourceFile) -> Loaded {
        let (mut problems, mut guessed_path) = (Vec::new(), None);
        let (bytes, found_at) = match self.embedded.get(&file.path) {
            Some(bytes) => (bytes.clone(), None),
            None => {
                let Some(found) = self.finder.find(file) else {
                    return Loaded {
                        source: None,
                        problems: vec![(Problem::SourceMissing, file.path.clone())],
                    };
                };
                let shown = found.path.strip_prefix(".").unwrap_or(&found.path).display().to_string();
                let bytes = match read_code(&found.path) {
                    Ok(bytes) => bytes,
                    Err(cause) => {
                        let problem = Problem::SourceRefused { cause: cause.to_string() };
                        return Loaded { source: None, problems: vec![(problem, shown)] };
                    }
                };
                if found.is_guess && file.size.is_none() {
                    problems.push((Problem::SourceGuessed, shown.clone()));
                }
                guessed_path = found.is_guess.then_some(shown);
                (bytes.into(), Some(found.path))
            }
        };
        let mut source = Source::new(&file.path, &bytes, found_at);
        source.guessed_path = guessed_path;
        if let Some(sign) = sign_of_change(file, &source, &bytes) {
            problems.push((Problem::SourceChanged(sign), file.path.clone()));
        }
        Loaded { source: Some(Arc::new(source)), problems }
    }
}

fn sign_of_change(file: &SourceFile, source: &Source, bytes: &[u8]) -> Option<SourceChange> {
    if let Some(compiled) = file.size.filter(|&compiled| !could_have_size(bytes, compiled)) {
        return Some(SourceChange::Size { compiled, now: bytes.len() as u64 });
    }
    (saved_at(file, source)? > file.modified?).then_some(SourceChange::SavedLater)
}

/// A copy has a time of its own, so only the very file that was compiled has one that means anything.
fn saved_at(file: &SourceFile, source: &Source) -> Option<u64> {
    source
        .saved_at
        .filter(|_| source.found_at.as_ref().is_some_and(|path| path.as_os_str() == file.path.as_str()))
}
