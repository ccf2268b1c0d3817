//! Gives this process a capture of its own, named by host and rank, and appends to it.

use std::ffi::{CStr, OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use sasslens_capture::frames;
use sasslens_capture::records::{Entry, Process};
use sasslens_capture::settings::{CLAIMS_FOLDER, Settings};

/// A variable that holds the rank, and one that must be set beside it. A batch script has a Slurm rank though
/// it is no task, and `RANK` is too common a word to be trusted alone. The innermost launcher comes first.
const RANK_VARIABLES: [(&str, Option<&str>); 8] = [
    ("RANK", Some("LOCAL_RANK")),
    ("OMPI_COMM_WORLD_RANK", None),
    ("MV2_COMM_WORLD_RANK", None),
    ("PMIX_RANK", None),
    ("PMI_RANK", None),
    ("PALS_RANKID", None),
    ("FLUX_TASK_RANK", None),
    ("SLURM_PROCID", Some("SLURM_STEP_NUM_TASKS")),
];

pub(crate) struct CaptureFile(File);

impl CaptureFile {
    pub fn create(settings: &Settings, private_folder: &Path) -> io::Result<Self> {
        let process =
            Process { host: host(), rank: rank(), sampling_period: 1u64.checked_shl(settings.period) };
        let output = Path::new(OsStr::from_bytes(&settings.output));
        let path = claim(output, &process, &private_folder.join(CLAIMS_FOLDER))?;
        // An earlier run's file is unlinked, never written through, in case it is a link or is being read.
        let _ = fs::remove_file(&path);
        let mut file = File::options().append(true).create_new(true).open(path)?;
        file.write_all(&[frames::header(), frames::encode([Entry::Process(process)])].concat())?;
        Ok(Self(file))
    }

    /// A cubin gets a frame to itself, which keeps frames within a reader's limit.
    pub fn append(&mut self, entries: Vec<Entry>) -> io::Result<()> {
        let (cubins, others): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| matches!(entry, Entry::Cubin(_)));
        for cubin in cubins {
            self.0.write_all(&frames::encode([cubin]))?;
        }
        if others.is_empty() { Ok(()) } else { self.0.write_all(&frames::encode(others)) }
    }
}

/// The first of this process's possible names that no other process of the run has taken.
fn claim(output: &Path, process: &Process, claims: &Path) -> io::Result<PathBuf> {
    for path in possible_paths(output, process, std::process::id()) {
        match File::create_new(claims.join(path.file_name().unwrap_or_default())) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            result => return result.map(|_| path),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// `run.capture`, or `run.HOST.rank3.capture` for a rank; then names with the process id, which may be reused.
fn possible_paths(output: &Path, process: &Process, id: u32) -> impl Iterator<Item = PathBuf> {
    let host = process.host.as_deref().unwrap_or("host").replace('/', "_");
    let place = process.rank.map_or_else(|| host.clone(), |rank| format!("{host}.rank{rank}"));
    let labelled = |label: String| {
        let parts = [output.file_stem(), Some(label.as_ref()), output.extension()];
        let name: OsString = parts.into_iter().flatten().collect::<Vec<_>>().join(OsStr::new("."));
        output.with_file_name(name)
    };
    let first = if process.rank.is_some() { labelled(place.clone()) } else { output.to_owned() };
    let second = labelled(format!("{place}.pid{id}"));
    [first, second]
        .into_iter()
        .chain((2..).map(move |reuse: u32| labelled(format!("{place}.pid{id}-{reuse}"))))
}

fn host() -> Option<String> {
    let mut name = [0u8; 256];
    // SAFETY: the length is that of the buffer.
    if unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) } != 0 {
        return None;
    }
    Some(CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into_owned())
}

fn rank() -> Option<u32> {
    RANK_VARIABLES
        .iter()
        .filter(|(_, companion)| companion.is_none_or(|name| std::env::var_os(name).is_some()))
        .find_map(|(name, _)| std::env::var(name).ok()?.parse().ok())
}
