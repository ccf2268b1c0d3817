//! Finds the cubins in whatever a user points at. None is read or decompressed until it is asked for.

mod archive;
mod extent;
mod fatbin;
mod host;
mod offload;
mod stored;
mod triton;
mod wheel;

use std::io;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
pub(crate) use extent::Extent;
use object::{Pod, ReadRef};
pub use stored::StoredCubin;
pub use triton::triton_metadata;

use crate::diagnostic::Unanalysed;
use crate::error::Malformed;
use crate::limits;

/// The device code found in some files. Whatever may hold some is in one of the three lists.
#[derive(Default)]
pub struct Contents {
    pub cubins: Vec<StoredCubin>,
    /// Parts that hold no SASS, or none that can be reached, each with its file.
    pub left_out: Vec<(Arc<str>, Unanalysed)>,
    /// Parts that are damaged or over a limit. Each costs only itself.
    pub faults: Vec<(Arc<str>, Malformed)>,
}

#[derive(Clone, Copy, PartialEq)]
enum FileKind {
    Cubin,
    HostBinary,
    Fatbin,
    Archive,
    Zip,
    Ptx,
    Bitcode,
}

impl FileKind {
    /// Enough of a file's start to tell its kind.
    const HEADER_BYTES: usize = 64;

    fn of(name: &str, start: &[u8]) -> Option<Self> {
        Some(match start {
            _ if stored::is_cubin(start) => Self::Cubin,
            _ if start.starts_with(&object::elf::ELFMAG) => Self::HostBinary,
            _ if start.starts_with(&fatbin::MAGIC) => Self::Fatbin,
            _ if start.starts_with(&object::archive::MAGIC) => Self::Archive,
            _ if start.starts_with(&object::archive::THIN_MAGIC) => Self::Archive,
            _ if start.starts_with(b"PK\x03\x04") => Self::Zip,
            _ if start.starts_with(b"BC\xc0\xde") => Self::Bitcode,
            _ if name.trim_end_matches(')').ends_with(".ptx") => Self::Ptx,
            _ => return None,
        })
    }
}

/// Whether a file of this name is expected to hold code, so that one which does not is worth a word.
fn is_named_like_a_binary(origin: &str) -> bool {
    let name = origin.trim_end_matches(')');
    [".o", ".a", ".so", ".cubin", ".fatbin", ".whl"].iter().any(|extension| name.ends_with(extension))
}

impl Contents {
    /// The device code of one file.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut contents = Self::default();
        contents.add_member(&path.display().to_string().into(), &Extent::of_path(path)?, Some(path), 0);
        Ok(contents)
    }

    /// The device code of a file that is in memory.
    pub fn of_bytes(name: &str, bytes: Bytes) -> Self {
        let mut contents = Self::default();
        contents.add_member(&name.into(), &Extent::of_bytes(bytes), None, 0);
        contents
    }

    /// Adds a file that was found in a folder or an archive, and so need not hold code.
    pub(crate) fn add_member(
        &mut self,
        origin: &Arc<str>,
        extent: &Extent,
        path: Option<&Path>,
        depth: usize,
    ) {
        if !self.add_nested(origin, extent, path, depth) && is_named_like_a_binary(origin) {
            self.leave_out(
                origin,
                if extent.len() == 0 { Unanalysed::Empty } else { Unanalysed::Unrecognised },
            );
        }
    }

    /// Returns false if the file is of no kind that holds device code.
    pub(crate) fn add_nested(
        &mut self,
        origin: &Arc<str>,
        extent: &Extent,
        path: Option<&Path>,
        depth: usize,
    ) -> bool {
        let added = match extent.clipped(0, FileKind::HEADER_BYTES as u64).read() {
            Ok(start) => match FileKind::of(origin, &start) {
                Some(kind) => self.add_kind(kind, origin, extent, path, depth),
                None => return false,
            },
            Err(cause) => Err(cause.into()),
        };
        if let Err(fault) = added {
            self.note_fault(origin, fault);
        }
        true
    }

    fn add_kind(
        &mut self,
        kind: FileKind,
        origin: &Arc<str>,
        extent: &Extent,
        path: Option<&Path>,
        depth: usize,
    ) -> Result<(), Malformed> {
        if depth > limits::ARCHIVE_NESTING {
            return Err(Malformed::over_limit("the nesting of archives", limits::ARCHIVE_NESTING));
        }
        match kind {
            FileKind::Cubin => {
                let triton = path.and_then(triton_metadata);
                self.cubins
                    .push(StoredCubin { triton, ..StoredCubin::plain(origin.clone(), extent.clone()) });
            }
            FileKind::Ptx => self.leave_out(origin, Unanalysed::PtxOnly),
            FileKind::Bitcode => self.leave_out(origin, Unanalysed::LtoOnly),
            FileKind::Fatbin => fatbin::read_all(self, origin, extent)?,
            FileKind::HostBinary => host::read(self, origin, extent, depth)?,
            FileKind::Archive => archive::read(self, origin, extent, path, depth)?,
            FileKind::Zip => wheel::read(self, origin, extent, depth)?,
        }
        Ok(())
    }

    pub(crate) fn leave_out(&mut self, origin: &Arc<str>, why: Unanalysed) {
        self.left_out.push((origin.clone(), why));
    }

    pub(crate) fn note_fault(&mut self, origin: &Arc<str>, fault: Malformed) {
        self.faults.push((origin.clone(), fault));
    }
}

/// The structure at `offset`. `None` if it does not fit.
fn read_header<T: Pod>(extent: &Extent, offset: u64) -> io::Result<Option<T>> {
    let bytes = extent.clipped(offset, size_of::<T>() as u64).read()?;
    Ok(bytes[..].read_at(0).ok().copied())
}
