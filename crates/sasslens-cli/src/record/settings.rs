//! The parts of the injected library's settings that the launcher must find out.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use sasslens_capture::frames;
use sasslens_capture::settings::{Settings, modified_ns};

use crate::error::{Error, Result};

/// Settings that say only where CUPTI is.
pub fn for_cupti(chosen: Option<&Path>, program: Option<&Path>) -> Result<Settings> {
    let found = |path: &Path| path.canonicalize().map_err(|cause| Error::reading(path, cause));
    Ok(Settings {
        cupti: chosen.map(found).transpose()?.map(bytes_of),
        cupti_folders: sasslens::toolkit::cupti_folders(program).into_iter().map(bytes_of).collect(),
        ..Settings::default()
    })
}

/// Where captures go.
pub(super) struct CapturePath {
    /// Absolute, since the program may change its folder.
    pub path: PathBuf,
    /// The time in that folder when it was checked.
    pub checked_ns: u64,
}

impl CapturePath {
    /// A capture replaces only a capture, and only one that may be written to.
    pub fn check(output: &Path) -> Result<Self> {
        let unwritable = |cause| Error::writing(output, cause);
        let refused = |why| Error::in_file(output.display(), format!("{why}; give -o another file name"));
        let path = std::path::absolute(output).map_err(unwritable)?;
        if let Ok(metadata) = path.metadata() {
            if !metadata.is_file() || (metadata.len() > 0 && !is_capture(&path)) {
                return Err(refused("exists and is no capture"));
            }
            if metadata.permissions().readonly() {
                return Err(refused("is read-only"));
            }
        }
        let is_folder = output.as_os_str().as_encoded_bytes().ends_with(b"/");
        let folder = path.parent().filter(|_| !is_folder).unwrap_or(&path);
        let trial = tempfile::tempfile_in(folder).and_then(|file| file.metadata()).map_err(unwritable)?;
        Ok(Self { path, checked_ns: modified_ns(&trial) })
    }
}

fn is_capture(path: &Path) -> bool {
    let mut start = [0; frames::MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *frames::MAGIC
}

pub(super) fn bytes_of(path: PathBuf) -> Vec<u8> {
    path.into_os_string().into_vec()
}
