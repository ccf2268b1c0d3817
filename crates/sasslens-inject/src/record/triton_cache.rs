//! Tells the launcher where Triton's cache is. A program may move it as it runs, and `torch.compile` does.

use std::env::var_os;
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Mutex;

use sasslens_capture::settings::TRITON_CACHES_FILE;

use crate::host::lock;
use crate::private_folder::PrivateFolder;

/// Call it on the thread that loads a module. On one of ours, reading the environment would race with the program.
pub(super) fn note(folder: &PrivateFolder) {
    static NOTED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let Some(cache) = current() else { return };
    let mut noted = lock(&NOTED);
    if !noted.contains(&cache) {
        let file = File::options().append(true).create(true).open(folder.path.join(TRITON_CACHES_FILE));
        let _ = file.and_then(|mut file| file.write_all(&[cache.as_os_str().as_bytes(), b"\0"].concat()));
        noted.push(cache);
    }
}

fn current() -> Option<PathBuf> {
    let set = |name| var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual = || Some(set("TRITON_HOME").or_else(|| set("HOME"))?.join(".triton/cache"));
    std::path::absolute(set("TRITON_CACHE_DIR").or_else(usual)?).ok()
}
