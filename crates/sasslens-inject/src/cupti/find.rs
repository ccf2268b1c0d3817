//! Chooses among the copies of CUPTI on this machine.

use std::ffi::{CString, OsStr};
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_LAZY};
use sasslens_capture::settings::Settings;

use super::calls::Cupti;
use crate::host::linker;
use crate::{driver, nvml};

/// CUDA 12.4, which gave sample records their present size.
const OLDEST_VERSION: u32 = 22;
const OLDEST_MAJOR: u32 = 12;
const NEWEST_KNOWN_MAJOR: u32 = 13;

impl Cupti {
    /// The user's choice, else the program's own copy, else the first that suits the driver and the GPUs.
    pub fn find(settings: &Settings) -> Result<&'static Self, String> {
        let gpus = nvml::compute_capabilities();
        if let Some(chosen) = &settings.cupti {
            let cupti = open(Path::new(OsStr::from_bytes(chosen)))?;
            return best_for(&gpus, [cupti].into_iter()).ok_or_else(|| unsupported(cupti, &gpus));
        }
        let newest = driver::version().map_or(NEWEST_KNOWN_MAJOR, |version| version / 1000);
        if newest < OLDEST_MAJOR {
            return Err(format!(
                "the driver supports only CUDA {newest}; recording needs one for CUDA 12.4 or later"
            ));
        }
        let own = (OLDEST_MAJOR..=newest + 1).map(file_name).filter(|name| is_loaded(name));
        let installed = (OLDEST_MAJOR..=newest).rev().flat_map(|major| installed(settings, major));
        let mut last_tried = None;
        let usable = own.chain(installed).filter_map(|path| open(&path).ok());
        let best = best_for(&gpus, usable.inspect(|&cupti| last_tried = Some(cupti)));
        best.ok_or_else(|| last_tried.map_or_else(|| none_found(newest), |cupti| unsupported(cupti, &gpus)))
    }
}

/// The first that supports every GPU, else the one that supports the most. Later ones are not loaded.
fn best_for(gpus: &[(i32, i32)], copies: impl Iterator<Item = &'static Cupti>) -> Option<&'static Cupti> {
    let (mut best, mut most) = (None, 0);
    for cupti in copies {
        let supported = gpus.iter().filter(|&&gpu| cupti.supports(gpu)).count();
        if supported == gpus.len() {
            return Some(cupti);
        }
        if supported > most {
            (best, most) = (Some(cupti), supported);
        }
    }
    best
}

fn file_name(major: u32) -> PathBuf {
    PathBuf::from(format!("libcupti.so.{major}"))
}

fn is_loaded(path: &Path) -> bool {
    // SAFETY: this flag loads nothing, so no initializer runs.
    unsafe { Library::open(Some(path), RTLD_LAZY | libc::RTLD_NOLOAD) }.is_ok()
}

/// Full paths only: the linker would remember a library that was opened by its bare name under that name.
fn installed(settings: &Settings, major: u32) -> Vec<PathBuf> {
    let name = file_name(major);
    let library_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = settings.cupti_folders.iter().map(|folder| PathBuf::from(OsStr::from_bytes(folder)));
    let folders = folders.chain(std::env::split_paths(&library_path)).filter(|folder| folder.is_absolute());
    let mut paths: Vec<_> = folders.map(|folder| folder.join(&name)).collect();
    // The linker's cache ends with the paths of the system's libraries, as C strings.
    let cache = std::fs::read("/etc/ld.so.cache").unwrap_or_default();
    let cached = cache.split(|&byte| byte == 0).map(|text| Path::new(OsStr::from_bytes(text)));
    paths.extend(cached.filter(|path| path.is_absolute() && path.ends_with(&name)).map(Path::to_owned));
    paths
}

fn open(path: &Path) -> Result<&'static Cupti, String> {
    let unusable = |cause: &dyn Display| {
        format!("cannot use {} ({cause}); name CUPTI 12.4 or later with --cupti", path.display())
    };
    let explained = |error: libloading::Error| unusable(&std::error::Error::source(&error).unwrap_or(&error));
    let was_loaded = is_loaded(path);
    // SAFETY: CUPTI is made to be loaded at this point of a CUDA program.
    let library = unsafe { Library::open(Some(path), RTLD_LAZY | libc::RTLD_NODELETE) }.map_err(explained)?;
    // A later `import torch` asks for CUPTI by soname, and fails on a release that lacks one of its symbols.
    if !was_loaded && let Ok(path) = CString::new(path.as_os_str().as_bytes()) {
        linker::hide_soname(&path);
    }
    let cupti = Cupti::bind(library, path.to_owned()).map_err(explained)?;
    if cupti.version().map_err(|status| unusable(&status))? < OLDEST_VERSION {
        return Err(unusable(&"it is too old"));
    }
    Ok(Box::leak(Box::new(cupti)))
}

fn none_found(major: u32) -> String {
    let package = if major > 12 { "nvidia-cuda-cupti" } else { "nvidia-cuda-cupti-cu12" };
    format!(
        "found no CUPTI 12.4 or later that suits CUDA {major}; install the CUDA toolkit, or `pip install \
         '{package}=={major}.*'`, or name a libcupti.so with --cupti"
    )
}

fn unsupported(cupti: &Cupti, gpus: &[(i32, i32)]) -> String {
    let (major, minor) = gpus.first().copied().unwrap_or_default();
    let package = if (major, minor) < (7, 5) { "nvidia-cuda-cupti-cu12" } else { "-U nvidia-cuda-cupti" };
    format!(
        "{} does not support this GPU (sm_{major}{minor}); `pip install {package}`, or name another \
         libcupti.so with --cupti",
        cupti.path.display()
    )
}
