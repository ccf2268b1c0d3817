//! Opens what a user names: binaries, recordings and folders of either.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::recordings::Recordings;
use crate::container::{Contents, Extent, StoredCubin};
use crate::diagnostic::{Diagnostics, Problem, Unanalysed};
use crate::error::{Error, Malformed, Result};
use crate::model::Recording;
use crate::variants::{KernelResults, results};
use crate::{capture, ncu};

/// Saved results tell their kind within this many bytes, even after a template's name.
const RESULTS_START: u64 = 1 << 20;

/// Everything that has been added to a session.
#[derive(Default)]
pub(super) struct Inputs {
    /// As the user gave them.
    pub names: Vec<String>,
    /// The folders of the named files, near which their sources may be.
    pub folders: Vec<PathBuf>,
    pub binaries: Vec<StoredCubin>,
    pub recordings: Recordings,
    /// The sources that came with recordings, by recorded path.
    pub sources: BTreeMap<String, Bytes>,
    /// What `what-if` and `tune` saved, each with its file.
    pub results: Vec<(String, KernelResults)>,
    pub diagnostics: Arc<Diagnostics>,
    /// The launch to read of an Nsight Compute report, if not all.
    pub launch: Option<usize>,
    /// A recording that is named twice must not count twice.
    recording_hashes: FxHashSet<u128>,
}

#[derive(Clone, Copy)]
enum RecordingKind {
    Capture,
    NcuReport,
}

impl RecordingKind {
    fn of(extent: &Extent) -> Option<Self> {
        if capture::is_capture(&extent.clipped(0, 64).read().ok()?) {
            return Some(Self::Capture);
        }
        ncu::is_report(BufReader::new(extent.reader().ok()?)).then_some(Self::NcuReport)
    }
}

impl Inputs {
    pub fn add_path(&mut self, path: &Path) -> Result<()> {
        let name = path.display().to_string();
        if path.is_dir() {
            self.add_folder(path);
            self.folders.push(path.into());
            self.names.push(name);
            return Ok(());
        }
        if path.exists() && !path.is_file() {
            let fault =
                Malformed::Refused("not a regular file; save its content to one and name that".into());
            return Err(Error::malformed(name, fault));
        }
        let extent = Extent::of_path(path).map_err(|cause| Error::reading(path, cause))?;
        self.add_file(name, &extent, Some(path))?;
        self.folders.extend(path.parent().map(PathBuf::from));
        Ok(())
    }

    /// Adds a file that the user named.
    pub fn add_file(&mut self, name: String, extent: &Extent, path: Option<&Path>) -> Result<()> {
        if let Some(kind) = RecordingKind::of(extent) {
            self.add_recording(&name, kind, extent).map_err(|fault| Error::malformed(&name, fault))?;
        } else if is_results(extent) {
            self.add_results(&name, extent).map_err(|fault| Error::malformed(&name, fault))?;
        } else {
            let mut contents = Contents::default();
            if !contents.add_nested(&name.as_str().into(), extent, path, 0) {
                return Err(Error::UnknownKind { file: name });
            }
            // A library may well hold some intermediate code beside its cubins.
            let has_cubins = !contents.cubins.is_empty();
            self.add_contents(contents, |why| {
                !has_cubins || matches!(why, Unanalysed::UnknownFatbinEntry(_))
            });
        }
        self.names.push(name);
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) {
        let mut contents = Contents::default();
        let mut recordings = Vec::new();
        for path in files_under(folder, &mut contents) {
            let origin: Arc<str> = path.display().to_string().into();
            match Extent::of_path(&path) {
                Ok(extent) => match RecordingKind::of(&extent) {
                    Some(kind) => recordings.push((origin, kind, extent)),
                    None if is_assembled(&path) => {}
                    None => contents.add_member(&origin, &extent, Some(&path), 0),
                },
                Err(cause) => contents.note_fault(&origin, cause.into()),
            }
        }
        // A recording narrows the answer to what ran, so one that happens to lie in a build tree is left out.
        for (origin, kind, extent) in recordings {
            if !contents.cubins.is_empty() {
                self.diagnostics.add(Problem::RecordingNotRead, &origin);
            } else if let Err(fault) = self.add_recording(&origin, kind, &extent) {
                contents.note_fault(&origin, fault);
            }
        }
        self.add_contents(contents, |_| false);
    }

    fn add_contents(&mut self, mut contents: Contents, is_named: impl Fn(&Unanalysed) -> bool) {
        self.binaries.append(&mut contents.cubins);
        for (origin, why) in contents.left_out {
            let is_named = is_named(&why);
            self.diagnostics.add(Problem::Unanalysed { why, is_named }, &origin);
        }
        for (origin, fault) in contents.faults {
            self.diagnostics.add(Problem::Malformed(fault), &origin);
        }
    }

    fn add_results(&mut self, file: &str, extent: &Extent) -> Result<(), Malformed> {
        let kernels =
            results::read(&extent.read()?).map_err(|error| Malformed::Refused(error.to_string()))?;
        self.results.extend(kernels.into_iter().map(|kernel| (file.to_owned(), kernel)));
        Ok(())
    }

    fn add_recording(&mut self, file: &str, kind: RecordingKind, extent: &Extent) -> Result<(), Malformed> {
        if !self.recording_hashes.insert(extent.hash()?) {
            return Ok(());
        }
        let mut recording: Recording = match kind {
            RecordingKind::Capture => capture::read(&extent.read()?)?,
            RecordingKind::NcuReport => {
                ncu::read_from(BufReader::new(extent.reader()?), extent.len(), self.launch)?
            }
        };
        for caveat in &recording.caveats {
            self.diagnostics.add(Problem::Caveat(caveat.clone()), file);
        }
        for (path, text) in std::mem::take(&mut recording.sources) {
            self.sources.insert(path, text.into());
        }
        self.recordings.add(file, recording);
        Ok(())
    }
}

fn is_results(extent: &Extent) -> bool {
    let starts_so =
        |length, test: fn(&[u8]) -> bool| extent.clipped(0, length).read().is_ok_and(|start| test(&start));
    starts_so(8, |start| start.contains(&b'{')) && starts_so(RESULTS_START, results::is_results)
}

/// Whether a file is PTX whose cubin lies beside it, as in Triton's cache.
fn is_assembled(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ptx") && path.with_extension("cubin").is_file()
}

/// The regular files under a folder, in a fixed order. Links are followed, and each file is listed once.
fn files_under(folder: &Path, contents: &mut Contents) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut seen = FxHashSet::default();
    let mut walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        match entry.map(|entry| entry.into_path()) {
            Ok(path) => {
                // A file that has just gone, as in a running build, holds no code.
                let Ok(metadata) = path.metadata() else { continue };
                let is_new = seen.insert((metadata.dev(), metadata.ino()));
                if metadata.is_file() && is_new {
                    files.push(path);
                } else if metadata.is_dir() && !is_new {
                    walk.skip_current_dir();
                }
            }
            // A link to a folder above leads to nothing new.
            Err(cause) if cause.loop_ancestor().is_some() => {}
            Err(cause) => {
                let path = cause.path().unwrap_or(folder);
                let origin = path.display().to_string().into();
                if path.is_symlink() && !path.exists() {
                    contents.leave_out(&origin, Unanalysed::MissingTarget);
                } else {
                    contents.note_fault(&origin, std::io::Error::from(cause).into());
                }
            }
        }
    }
    files
}
