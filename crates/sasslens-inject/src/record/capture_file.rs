//! Gives this process a capture of its own, named by host and rank, and appends to it.
//!
//! Any number of processes, of any number of `record` commands, may want the same name. A writer holds a lock on
//! its file. A file is replaced only if it is a capture, is not locked, and was last written before this run began.

use std::ffi::{CStr, OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use sasslens_capture::frames;
use sasslens_capture::records::{Entry, Process};
use sasslens_capture::settings::{CLAIMS_FOLDER, Settings, modified_ns};

use crate::private_folder::PrivateFolder;

/// The variables in which launchers put a rank and the number of ranks. The innermost launcher comes first.
const RANK_VARIABLES: [(&str, Option<&str>); 9] = [
    ("RANK", Some("WORLD_SIZE")),
    ("OMPI_COMM_WORLD_RANK", Some("OMPI_COMM_WORLD_SIZE")),
    ("MV2_COMM_WORLD_RANK", Some("MV2_COMM_WORLD_SIZE")),
    ("PMI_RANK", Some("PMI_SIZE")),
    ("PMIX_RANK", None),
    ("PALS_RANKID", None),
    ("ALPS_APP_PE", None),
    ("FLUX_TASK_RANK", Some("FLUX_JOB_SIZE")),
    ("SLURM_PROCID", None),
];

pub(super) struct CaptureFile(File);

impl CaptureFile {
    pub fn create(folder: &PrivateFolder) -> io::Result<Self> {
        let settings = &folder.settings;
        let process = Process {
            host: host(),
            rank: rank(|name| std::env::var(name).ok()?.parse().ok()),
            sampling_period: 1u64.checked_shl(settings.period),
            run: Some(settings.run),
        };
        let output = Path::new(OsStr::from_bytes(&settings.output));
        for path in possible_paths(output, &process, std::process::id()) {
            let claim = folder.path.join(CLAIMS_FOLDER).join(path.file_name().unwrap_or_default());
            if create_new(&claim)?.is_none() {
                continue;
            }
            match take(&path, settings) {
                Ok(Some(mut file)) => {
                    file.write_all(&[frames::header(), frames::encode([Entry::Process(process)])].concat())?;
                    return Ok(Self(file));
                }
                Ok(None) => fs::remove_file(claim)?,
                Err(error) => return fs::remove_file(claim).and(Err(error)),
            }
        }
        Err(ErrorKind::AlreadyExists.into())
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

/// A new, locked file at this path. `None` if the name belongs to something that must stay.
fn take(path: &Path, settings: &Settings) -> io::Result<Option<File>> {
    let mut permissions = None;
    if let Ok(earlier) = File::options().read(true).append(true).open(path) {
        if !is_replaceable(&earlier, path, settings)? {
            return Ok(None);
        }
        permissions = Some(earlier.metadata()?.permissions());
        // It is unlinked, never written through, in case it is a link or is being read.
        fs::remove_file(path)?;
    }
    let Some(file) = create_new(path)? else { return Ok(None) };
    try_lock(&file);
    if let Some(permissions) = permissions {
        let _ = file.set_permissions(permissions);
    }
    Ok(Some(file))
}

/// Locks the file, so that the answer holds until it is closed.
fn is_replaceable(mut file: &File, path: &Path, settings: &Settings) -> io::Result<bool> {
    if !try_lock(file) {
        return Ok(false);
    }
    let metadata = file.metadata()?;
    let is_still_there = path.metadata().is_ok_and(|now| now.ino() == metadata.ino());
    let is_old = modified_ns(&metadata) <= settings.began_ns;
    if !is_still_there || !is_old || !metadata.is_file() || metadata.permissions().readonly() {
        return Ok(false);
    }
    let mut start = [0; frames::MAGIC.len()];
    Ok(metadata.len() == 0 || (file.read_exact(&mut start).is_ok() && start == *frames::MAGIC))
}

/// False only if somebody else holds the lock. Some cluster file systems have no locks.
fn try_lock(file: &File) -> bool {
    // SAFETY: the descriptor is open.
    let status = unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) };
    status == 0 || io::Error::last_os_error().kind() != ErrorKind::WouldBlock
}

/// `None` if the name is taken.
fn create_new(path: &Path) -> io::Result<Option<File>> {
    match File::options().append(true).create_new(true).open(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(None),
        created => created.map(Some),
    }
}

/// `run.capture`, or `run.HOST.rank3.capture` for a rank; then names with the process id, which may be reused.
fn possible_paths(output: &Path, process: &Process, id: u32) -> impl Iterator<Item = PathBuf> + use<> {
    let output = output.to_owned();
    let host = process.host.as_deref().unwrap_or("host").replace('/', "_");
    let place = process.rank.map_or_else(|| host.clone(), |rank| format!("{host}.rank{rank}"));
    let first = if process.rank.is_some() { labelled(&output, &place) } else { output.clone() };
    let second = labelled(&output, &format!("{place}.pid{id}"));
    let further = (2..).map(move |reuse: u32| labelled(&output, &format!("{place}.pid{id}-{reuse}")));
    [first, second].into_iter().chain(further)
}

fn labelled(output: &Path, label: &str) -> PathBuf {
    let parts = [output.file_stem(), Some(label.as_ref()), output.extension()];
    let name: OsString = parts.into_iter().flatten().collect::<Vec<_>>().join(OsStr::new("."));
    output.with_file_name(name)
}

fn host() -> Option<String> {
    let mut name = [0u8; 256];
    // SAFETY: the length is that of the buffer.
    if unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) } != 0 {
        return None;
    }
    Some(CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().into_owned())
}

/// This process's rank, given a way to read a number from the environment.
fn rank(number: impl Fn(&str) -> Option<u32>) -> Option<u32> {
    let slurm_tasks = number("SLURM_STEP_NUM_TASKS");
    for (variable, size_variable) in RANK_VARIABLES {
        let Some(rank) = number(variable) else { continue };
        let is_no_rank = match variable {
            // Too common a word to be trusted alone.
            "RANK" => number("LOCAL_RANK").is_none(),
            // A batch script has this variable, though it is no task.
            "SLURM_PROCID" => slurm_tasks.is_none(),
            _ => false,
        };
        // The one task of `srun --pty` gets rank 0 in the variables of Slurm and of its MPI plug-in.
        let size = size_variable.and_then(&number).unwrap_or(1);
        let is_lone_task = slurm_tasks == Some(1) && rank == 0 && size == 1;
        if !is_no_rank && !is_lone_task {
            return Some(rank);
        }
    }
    None
}
