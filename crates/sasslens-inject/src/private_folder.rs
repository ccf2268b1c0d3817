//! The folder that the launcher unpacked this library into. Settings arrive through it, and news goes back.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use prost::Message;
use sasslens_capture::settings::{FAILED_FILE, LIBRARY_VARIABLE, SETTINGS_FILE, STARTED_FILE, Settings};

pub(crate) struct PrivateFolder {
    pub path: PathBuf,
    pub settings: Settings,
}

impl PrivateFolder {
    /// Also tells the launcher that a process has started CUDA.
    pub fn find() -> Result<&'static Self, String> {
        let library = std::env::var_os(LIBRARY_VARIABLE).unwrap_or_default();
        let path = Path::new(&library).parent().unwrap_or(Path::new("/")).to_owned();
        let _ = File::create(path.join(STARTED_FILE));
        let file = path.join(SETTINGS_FILE);
        let unreadable = |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}", file.display());
        let bytes = fs::read(&file).map_err(|cause| unreadable(&cause))?;
        let settings = Settings::decode(bytes.as_slice()).map_err(|cause| unreadable(&cause))?;
        Ok(Box::leak(Box::new(Self { path, settings })))
    }

    /// Tells the launcher that a missing result has been explained on stderr.
    pub fn mark_failed(&self) {
        let _ = File::create(self.path.join(FAILED_FILE));
    }
}
