//! The folder that holds the injected library while the program runs, and that only this user can change.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use prost::Message;
use rustix::fs::{StatVfsMountFlags, statvfs};
use sasslens_capture::settings::{CLAIMS_FOLDER, SETTINGS_FILE, Settings, TRITON_CACHES_FILE};
use tempfile::TempDir;

use crate::error::{Error, Result};

/// Empty where the CUDA driver could not load it.
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/injected.so"));
const LIBRARY_FILE: &str = "libsasslens.so";

/// Removed when dropped.
pub struct PrivateFolder(TempDir);

impl PrivateFolder {
    /// Prefers the places that a cluster's other nodes can see: beside the output, then the home folder.
    pub fn create(output: &Path, settings: &Settings) -> Result<Self> {
        if LIBRARY.is_empty() {
            return Err(Error::new("this build cannot record; install sasslens for Linux with glibc"));
        }
        let places = [output.parent().map(Path::to_owned), std::env::home_dir(), Some(std::env::temp_dir())];
        let places = places.into_iter().filter_map(|place| place?.canonicalize().ok());
        let mut places = places.filter(|place| allows_code(place) && place.ancestors().all(is_guarded));
        places.find_map(|place| Self::fill(&place, settings).ok()).ok_or_else(|| {
            Error::new(
                "found no private place for the library that records; set TMPDIR to a folder that has free \
                 space, allows programs to run, and that other users cannot write to",
            )
        })
    }

    fn fill(place: &Path, settings: &Settings) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        let folder =
            builder.prefix(".sasslens-").permissions(Permissions::from_mode(0o700)).tempdir_in(place)?;
        fs::write(folder.path().join(LIBRARY_FILE), LIBRARY)?;
        fs::write(folder.path().join(SETTINGS_FILE), settings.encode_to_vec())?;
        fs::create_dir(folder.path().join(CLAIMS_FOLDER))?;
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn library(&self) -> PathBuf {
        self.path().join(LIBRARY_FILE)
    }

    pub fn has(&self, file: &str) -> bool {
        self.path().join(file).exists()
    }

    /// The folders in which the program may have had Triton keep its kernels.
    pub fn triton_caches(&self) -> BTreeSet<PathBuf> {
        let paths = fs::read(self.path().join(TRITON_CACHES_FILE)).unwrap_or_default();
        paths.split(|&byte| byte == 0).map(|path| OsStr::from_bytes(path).into()).collect()
    }

    /// The file names of the captures that processes have begun.
    pub fn claimed_names(&self) -> Vec<OsString> {
        let claims = fs::read_dir(self.path().join(CLAIMS_FOLDER)).into_iter().flatten().flatten();
        let mut names: Vec<_> = claims.map(|claim| claim.file_name()).collect();
        names.sort();
        names
    }
}

fn allows_code(folder: &Path) -> bool {
    statvfs(folder).is_ok_and(|mount| !mount.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

/// Whether no other user can rename what we put here, and so slip another library in.
fn is_guarded(folder: &Path) -> bool {
    const OTHERS_WRITE: u32 = 0o022;
    const STICKY: u32 = 0o1000;
    folder.metadata().is_ok_and(|metadata| {
        let is_trusted = [0, rustix::process::geteuid().as_raw()].contains(&metadata.uid());
        is_trusted && (metadata.mode() & OTHERS_WRITE == 0 || metadata.mode() & STICKY != 0)
    })
}
