//! Finds a source file on a machine that may not be the one that compiled it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use walkdir::WalkDir;

use super::text::{could_have_size, read_code};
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

pub(super) struct Found {
    pub path: PathBuf,
    /// Whether it was found in a folder that the user did not name.
    pub is_guess: bool,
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

    pub(super) fn find(&self, file: &SourceFile) -> Option<Found> {
        let recorded = Path::new(&file.path);
        let named = self
            .remapped(recorded)
            .or_else(|| best_match(&self.given, file))
            .or_else(|| recorded.exists().then(|| recorded.to_owned()));
        match named {
            Some(path) => Some(Found { path, is_guess: false }),
            None => best_match(&self.guessed, file).map(|path| Found { path, is_guess: true }),
        }
    }

    /// A remap may name a folder or the file itself. One file can also be named by the end of its path.
    fn remapped(&self, recorded: &Path) -> Option<PathBuf> {
        for (old, new) in &self.remaps {
            let path = match recorded.strip_prefix(old) {
                _ if recorded.ends_with(old) && new.is_file() => new.clone(),
                Ok(rest) => new.join(rest),
                Err(_) => continue,
            };
            if path.exists() {
                return Some(path);
            }
        }
        None
    }
}

/// The file whose path shares the longest suffix with the recorded one. Between equals, the recorded size
/// decides, then the order of the roots, then nearness to the root. A tie after that is no match.
fn best_match(roots: &[Root], file: &SourceFile) -> Option<PathBuf> {
    let recorded = Path::new(&file.path);
    let mut ranked = Vec::new();
    for (order, root) in roots.iter().enumerate() {
        for (path, is_direct) in root.named_like(recorded) {
            let shared = path.iter().rev().zip(recorded.iter().rev()).take_while(|(a, b)| a == b).count();
            let fits = file.size.and_then(|size| Some(could_have_size(&read_code(&path).ok()?, size)));
            let has_size = fits == Some(true);
            // Another size means another project's file, unless it lies just where the user said to look.
            if fits == Some(false) && (root.is_guessed || !is_direct) {
                continue;
            }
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
    /// The files of the recorded name, each with whether its path from the root is an end of the recorded one.
    fn named_like(&self, recorded: &Path) -> Vec<(PathBuf, bool)> {
        let parts: Vec<_> = recorded.iter().skip_while(|part| *part == "/").collect();
        let direct =
            (0..parts.len()).map(|skipped| self.folder.join(parts[skipped..].iter().collect::<PathBuf>()));
        let found = self.by_name.get_or_init(|| self.list()).get(recorded.file_name().unwrap_or_default());
        let direct = direct.filter(|path| path.is_file()).map(|path| (path, true));
        direct.chain(found.into_iter().flatten().map(|path| (path.clone(), false))).collect()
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
