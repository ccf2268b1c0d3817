//! A stretch of a file or of memory, read only when it is needed.
//!
//! Files are read and never mapped. A library then takes no more memory than the cubins being analysed, and a
//! file that a build rewrites meanwhile gives an error in place of SIGBUS.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use xxhash_rust::xxh3::Xxh3;

#[derive(Clone)]
pub(crate) struct Extent {
    store: Arc<Store>,
    start: u64,
    len: u64,
}

enum Store {
    Memory(Bytes),
    /// Opened anew for each read, since a build tree has more files than a process may hold open.
    Named {
        path: PathBuf,
        stamp: Stamp,
    },
    Temporary(Arc<File>),
}

/// What changes when a file is rewritten or replaced.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    len: u64,
    modified: (i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            len: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        }
    }
}

impl Extent {
    pub fn of_bytes(bytes: Bytes) -> Self {
        Self { len: bytes.len() as u64, start: 0, store: Arc::new(Store::Memory(bytes)) }
    }

    pub fn of_path(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let store = Store::Named { path: std::path::absolute(path)?, stamp: Stamp::of(&metadata) };
        Ok(Self { store: Arc::new(store), start: 0, len: metadata.len() })
    }

    pub fn of_temporary(file: File) -> io::Result<Self> {
        Ok(Self { len: file.metadata()?.len(), start: 0, store: Arc::new(Store::Temporary(Arc::new(file))) })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// `None` if that is not all inside.
    pub fn part(&self, offset: u64, len: u64) -> Option<Self> {
        let fits = offset.checked_add(len)? <= self.len;
        fits.then(|| self.clipped(offset, len))
    }

    /// At most `most` bytes from `offset` on.
    pub fn clipped(&self, offset: u64, most: u64) -> Self {
        let offset = offset.min(self.len);
        Self { store: self.store.clone(), start: self.start + offset, len: most.min(self.len - offset) }
    }

    pub fn read(&self) -> io::Result<Bytes> {
        if let Store::Memory(bytes) = &*self.store {
            return Ok(bytes.slice(self.start as usize..(self.start + self.len) as usize));
        }
        let mut bytes = vec![0; self.len as usize];
        self.reader()?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }

    pub fn reader(&self) -> io::Result<ExtentReader> {
        let backing = match &*self.store {
            Store::Memory(bytes) => Backing::Memory(bytes.clone()),
            Store::Temporary(file) => Backing::File(file.clone()),
            Store::Named { path, stamp } => {
                let file = File::open(path)?;
                if Stamp::of(&file.metadata()?) != *stamp {
                    return Err(changed());
                }
                Backing::File(Arc::new(file))
            }
        };
        Ok(ExtentReader { backing, start: self.start, len: self.len, position: 0 })
    }

    pub fn hash(&self) -> io::Result<u128> {
        const CHUNK_BYTES: u64 = 1 << 20;
        let mut hasher = Xxh3::new();
        for offset in (0..self.len).step_by(CHUNK_BYTES as usize) {
            hasher.update(&self.clipped(offset, CHUNK_BYTES).read()?);
        }
        Ok(hasher.digest128())
    }
}

fn changed() -> io::Error {
    io::Error::other("it changed while it was being read; try again when the build has finished")
}

pub(crate) struct ExtentReader {
    backing: Backing,
    start: u64,
    len: u64,
    position: u64,
}

enum Backing {
    Memory(Bytes),
    File(Arc<File>),
}

impl Read for ExtentReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.len.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let (buffer, at) = (&mut buffer[..wanted], self.start + self.position);
        let count = match &self.backing {
            Backing::Memory(bytes) => (&bytes[at as usize..]).read(buffer)?,
            Backing::File(file) => file.read_at(buffer, at)?,
        };
        if count == 0 {
            return Err(changed());
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for ExtentReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
