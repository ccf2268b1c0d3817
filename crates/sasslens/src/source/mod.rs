//! Finds, reads and outlines source files, each at most once and only when asked.

mod file;
mod find;
mod library;
mod mask;
mod outline;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;

use crate::model::{Frame, SourceFile};
use crate::wording::some_of;
pub use file::Source;
pub(crate) use file::is_python;
pub use find::Finder;
pub use library::Libraries;
pub(crate) use outline::{Declaration, Definition, Effect, Expression, Operator, SourceStatement};
pub use outline::{Highlight, Outline, Scope, ScopeKind};
pub use text::read_code;

#[derive(Default)]
pub struct Sources {
    finder: Finder,
    /// The sources that came with a recording, by recorded path.
    embedded: BTreeMap<String, Vec<u8>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    loaded: BTreeMap<SourceFile, Arc<OnceLock<Loaded>>>,
    missing: BTreeSet<String>,
    /// At most one for each file.
    warnings: BTreeMap<String, String>,
}

#[derive(Default)]
struct Loaded {
    source: Option<Arc<Source>>,
    warning: Option<String>,
}

impl Sources {
    pub fn new(finder: Finder, embedded: BTreeMap<String, Vec<u8>>) -> Self {
        Self { finder, embedded, state: Mutex::default() }
    }

    /// A file that is going to be shown. If it is missing or has changed, [`Self::warnings`] says so.
    pub fn get(&self, file: &SourceFile) -> Option<Arc<Source>> {
        let cell = self.cell(file);
        let loaded = cell.get_or_init(|| self.load(file));
        match (&loaded.source, &loaded.warning) {
            (_, Some(warning)) => _ = self.state().warnings.insert(file.path.clone(), warning.clone()),
            (None, None) => _ = self.state().missing.insert(file.path.clone()),
            (Some(_), None) => {}
        }
        loaded.source.clone()
    }

    /// A file that would only improve a name, so that nothing is said about it.
    pub fn peek(&self, file: &SourceFile) -> Option<Arc<Source>> {
        self.cell(file).get_or_init(|| self.load(file)).source.clone()
    }

    /// Outlines files in parallel, ahead of their use.
    pub fn parse_all<'a>(&self, files: impl Iterator<Item = &'a SourceFile>) {
        let files: BTreeSet<&SourceFile> = files.collect();
        files.into_par_iter().for_each(|file| _ = self.peek(file).map(|source| _ = source.outline()));
    }

    /// Notes a warning if a frame cannot lie where it does in today's file.
    pub fn check(&self, frame: &Frame) {
        // Line tables have faults of their own, which a file that is known to be the same is not blamed for.
        let may_differ = |source: &Arc<Source>| {
            frame.at.file.modified.is_none_or(|built| saved_at(&frame.at.file, source) != Some(built))
        };
        let Some(source) = self.get(&frame.at.file).filter(may_differ) else { return };
        let (line, function) = (frame.at.line, frame.function.base());
        let mut extents = source.outline().scopes.iter().filter(|scope| scope.name == function).peekable();
        let is_outside = extents.peek().is_some() && !extents.any(|scope| scope.lines.contains(&line));
        let sign = match source.has_code(line) {
            false => format!("line {line} has instructions but no code"),
            true if is_outside && !frame.is_library && frame.caller.is_none() => {
                format!("line {line} is no longer in {function}")
            }
            true => return,
        };
        let warning = changed(&frame.at.file, &sign);
        let mut state = self.state();
        // The least one stays, so that the order of threads does not show.
        let kept = state.warnings.entry(frame.at.file.path.clone()).or_insert(warning.clone());
        *kept = warning.min(std::mem::take(kept));
    }

    pub fn warnings(&self) -> Vec<String> {
        const NAMED: usize = 3;
        let state = self.state();
        let mut warnings: Vec<String> = state.warnings.values().cloned().collect();
        if !state.missing.is_empty() {
            let named = some_of(&state.missing, NAMED);
            warnings.push(format!(
                "source not found: {named}; say where with --source-root DIR or --remap OLD=NEW"
            ));
        }
        warnings
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cell(&self, file: &SourceFile) -> Arc<OnceLock<Loaded>> {
        self.state().loaded.entry(file.clone()).or_default().clone()
    }

    fn load(&self, file: &SourceFile) -> Loaded {
        let (bytes, found_at) = match self.embedded.get(&file.path) {
            Some(bytes) => (bytes.clone(), None),
            None => match self.finder.find(file).map(|path| (read_code(&path), path)) {
                Some((Ok(bytes), path)) => (bytes, Some(path)),
                Some((Err(cause), path)) => {
                    let warning =
                        format!("{} is not shown: {cause}; --remap can name another file", path.display());
                    return Loaded { source: None, warning: Some(warning) };
                }
                None => return Loaded::default(),
            },
        };
        let source = Source::new(&file.path, &bytes, found_at);
        let warning = sign_of_change(file, &source, bytes.len() as u64).map(|sign| changed(file, &sign));
        Loaded { source: Some(Arc::new(source)), warning }
    }
}

fn sign_of_change(file: &SourceFile, source: &Source, size: u64) -> Option<String> {
    if let Some(compiled) = file.size.filter(|&compiled| compiled != size && !source.fits_size(compiled)) {
        return Some(format!("{compiled} bytes then, {size} now"));
    }
    (saved_at(file, source)? > file.modified?).then(|| "it was saved later".into())
}

/// A copy has a time of its own, so only the very file that was compiled has one that means anything.
fn saved_at(file: &SourceFile, source: &Source) -> Option<u64> {
    source
        .saved_at
        .filter(|_| source.found_at.as_ref().is_some_and(|path| path.as_os_str() == file.path.as_str()))
}

fn changed(file: &SourceFile, sign: &str) -> String {
    format!(
        "{} has changed since the build ({sign}), so figures may stand on the wrong lines; build again",
        file.path
    )
}
