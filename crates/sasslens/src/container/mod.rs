//! Finds the cubins in whatever a user points at. Nothing is decompressed until a cubin is asked for.

mod fatbin;
mod host;
mod packed;
mod wheel;

use std::fs::File;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use object::read::archive::ArchiveFile;
use walkdir::WalkDir;

use crate::error::{Error, Malformed, Result};
use crate::limits;
pub use packed::PackedCubin;

/// The device code found in some files.
#[derive(Default)]
pub struct Contents {
    pub cubins: Vec<PackedCubin>,
    pub ptx_modules: usize,
    pub lto_modules: usize,
    /// Parts that could not be read. Each costs only itself.
    pub damaged: Vec<Error>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Cubin,
    HostBinary,
    Fatbin,
    Archive,
    Wheel,
    Ptx,
}

impl Kind {
    /// Enough of a file's start to tell its kind.
    const HEADER_BYTES: usize = 64;

    fn of(name: &str, start: &[u8]) -> Option<Self> {
        Some(match start {
            _ if packed::is_cubin(start) => Self::Cubin,
            _ if start.starts_with(&object::elf::ELFMAG) => Self::HostBinary,
            _ if start.starts_with(&fatbin::MAGIC) => Self::Fatbin,
            _ if start.starts_with(&object::archive::MAGIC) => Self::Archive,
            _ if start.starts_with(b"PK\x03\x04") => Self::Wheel,
            _ if name.ends_with(".ptx") => Self::Ptx,
            _ => return None,
        })
    }
}

impl Contents {
    /// Adds the device code of one file. Returns false if it is no kind of file that holds any.
    pub fn add(&mut self, origin: &str, bytes: &Bytes) -> bool {
        self.add_nested(origin, bytes, 0)
    }

    fn add_nested(&mut self, origin: &str, bytes: &Bytes, depth: usize) -> bool {
        let Some(kind) = Kind::of(origin, bytes) else { return false };
        if let Err(fault) = self.add_kind(kind, origin, bytes, depth) {
            self.note_damage(origin, &fault);
        }
        true
    }

    fn add_kind(&mut self, kind: Kind, origin: &str, bytes: &Bytes, depth: usize) -> Result<(), Malformed> {
        match kind {
            Kind::Cubin => self.cubins.push(PackedCubin::plain(origin, bytes.clone())),
            Kind::Ptx => self.ptx_modules += 1,
            Kind::Fatbin => fatbin::read_all(self, origin, bytes)?,
            Kind::HostBinary => host::read(self, origin, bytes)?,
            Kind::Archive | Kind::Wheel if depth >= limits::ARCHIVE_NESTING => {
                let limit = limits::ARCHIVE_NESTING;
                return Err(Malformed::new(format!("archives nest deeper than the limit of {limit}")));
            }
            Kind::Archive => self.add_archive(origin, bytes, depth)?,
            Kind::Wheel => wheel::read(self, origin, bytes, depth)?,
        }
        Ok(())
    }

    fn add_archive(&mut self, origin: &str, bytes: &Bytes, depth: usize) -> Result<(), Malformed> {
        for member in ArchiveFile::parse(&bytes[..])?.members() {
            let member = member?;
            let name = format!("{origin}({})", String::from_utf8_lossy(member.name()));
            self.add_nested(&name, &bytes.slice_ref(member.data(&bytes[..])?), depth + 1);
        }
        Ok(())
    }

    fn note_damage(&mut self, origin: &str, fault: &Malformed) {
        self.damaged.push(Error::damaged(origin, fault));
    }
}

/// The regular files under a folder, in a fixed order. Links are not followed.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.map_err(|cause| Error::reading(folder, &cause.into()))?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// Maps a regular file into memory.
pub fn map(path: &Path) -> Result<Bytes> {
    let unreadable = |cause| Error::reading(path, &cause);
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(Error::in_file(
            path.display(),
            "not a regular file; save its content to one and name that",
        ));
    }
    File::open(path).and_then(|file| map_open(&file)).map_err(unreadable)
}

fn map_open(file: &File) -> std::io::Result<Bytes> {
    // SAFETY: like every tool that maps its input, we rely on nobody rewriting the file meanwhile.
    unsafe { memmap2::Mmap::map(file) }.map(Bytes::from_owner)
}
