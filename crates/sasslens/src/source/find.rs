//! Finds a source file on a machine that may not be the one that compiled it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use walkdir::WalkDir;

use crate::model::SourceFile;

/// A folder that the user did not name, such as the working directory, may be a whole home.
const GUESSED_ROOT_ENTRIES: usize = 20_000;
const GUESSED_ROOT_DEPTH: usize = 6;

/// Where to look. What the user gave comes before the recorded path, and guesses after it.
#[derive(Default)]
pub struct Finder {
    remaps: Vec<(PathBuf, PathBuf)>,
    given: Vec<Root>,
    guessed: Vec<Root>,
}

struct Root {
    folder: PathBuf,
    is_guessed: bool,
    by_name: OnceLock<BTreeMap<OsString, Vec<PathBuf>>>,
}

impl Finder {
    pub fn new(remaps: &[(PathBuf, PathBuf)], given: &[PathBuf], guessed: &[PathBuf]) -> Self {
        let roots = |folders: &[PathBuf], is_guessed| {
            folders
                .iter()
                .map(|folder| Root { folder: folder.clone(), is_guessed, by_name: OnceLock::new() })
                .collect()
        };
        Self { remaps: remaps.to_vec(), given: roots(given, false), guessed: roots(guessed, true) }
    }

    pub(super) fn find(&self, file: &SourceFile) -> Option<PathBuf> {
        let recorded = Path::new(&file.path);
        let mut remapped =
            self.remaps.iter().filter_map(|(old, new)| Some(new.join(recorded.strip_prefix(old).ok()?)));
        remapped
            .find(|path| path.exists())
            .or_else(|| best_match(&self.given, file))
            .or_else(|| recorded.exists().then(|| recorded.to_owned()))
            .or_else(|| best_match(&self.guessed, file))
    }
}

/// The file whose path shares the longest suffix with the recorded one. Between equals, the recorded size
/// decides, then the order of the roots, then nearness to the root. A tie after that is no match.
fn best_match(roots: &[Root], file: &SourceFile) -> Option<PathBuf> {
    let recorded = Path::new(&file.path);
    let mut ranked = Vec::new();
    for (order, root) in roots.iter().enumerate() {
        for path in root.named_like(recorded) {
            let shared = path.iter().rev().zip(recorded.iter().rev()).take_while(|(a, b)| a == b).count();
            let has_size = path.metadata().ok().map(|metadata| metadata.len()) == file.size;
            // A shorter match may be the file that another recorded path means.
            if shared >= file.distinct_parts.min(recorded.iter().count()) || has_size {
                ranked.push(((shared, has_size, std::cmp::Reverse((order, path.iter().count()))), path));
            }
        }
    }
    ranked.sort();
    ranked.dedup();
    match &ranked[..] {
        [.., (second, _), (best, _)] if second == best && !best.1 => None,
        _ => ranked.pop().map(|(_, path)| path),
    }
}

impl Root {
    fn named_like(&self, recorded: &Path) -> Vec<PathBuf> {
        let parts: Vec<_> = recorded.iter().skip_while(|part| *part == "/").collect();
        let direct =
            (0..parts.len()).map(|skipped| self.folder.join(parts[skipped..].iter().collect::<PathBuf>()));
        let found = self.by_name.get_or_init(|| self.list()).get(recorded.file_name().unwrap_or_default());
        direct.filter(|path| path.is_file()).chain(found.into_iter().flatten().cloned()).collect()
    }

    fn list(&self) -> BTreeMap<OsString, Vec<PathBuf>> {
        let (depth, entries) = if self.is_guessed {
            (GUESSED_ROOT_DEPTH, GUESSED_ROOT_ENTRIES)
        } else {
            (usize::MAX, usize::MAX)
        };
        let is_skipped = |entry: &walkdir::DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            entry.depth() > 0
                && (is_hidden || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists())
        };
        let walk = WalkDir::new(&self.folder).max_depth(depth).sort_by_file_name().into_iter();
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for entry in walk.filter_entry(|entry| !is_skipped(entry)).take(entries).flatten() {
            by_name.entry(entry.file_name().to_owned()).or_default().push(entry.into_path());
        }
        by_name
    }
}
