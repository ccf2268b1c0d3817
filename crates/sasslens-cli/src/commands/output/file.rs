//! Writes a named output: a stream or a device in place, and a file whole or not at all.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::interrupt;

/// Linux follows this many symbolic links in one path.
const MOST_LINKS: usize = 40;

/// What the name of an output stands for.
pub enum OutputKind {
    /// Our own stdout or stderr, as `/dev/stdout` is. Sharing its position keeps a redirected log in order.
    Stream(File),
    /// A device, a pipe or another open descriptor, which can only be appended to.
    Device,
    /// A regular file, which need not exist yet, with all symbolic links followed.
    File(PathBuf),
}

impl OutputKind {
    pub fn of(path: &Path) -> io::Result<Self> {
        if path.as_os_str().as_encoded_bytes().ends_with(b"/") || path.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let mut target = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let folder = target.parent().unwrap_or(&target).canonicalize()?;
            let name = target.file_name().unwrap_or_default();
            if folder.starts_with("/proc") && folder.ends_with("fd") {
                return Ok(match name.to_str() {
                    Some("1") => Self::Stream(io::stdout().as_fd().try_clone_to_owned()?.into()),
                    Some("2") => Self::Stream(io::stderr().as_fd().try_clone_to_owned()?.into()),
                    _ => Self::Device,
                });
            }
            target = folder.join(name);
            match fs::symlink_metadata(&target) {
                Ok(found) if found.is_symlink() => target = folder.join(fs::read_link(&target)?),
                Ok(found) if !found.is_file() => return Ok(Self::Device),
                _ => return Ok(Self::File(target)),
            }
        }
        Err(rustix::io::Errno::LOOP.into())
    }
}

/// Whether two names lead to one existing file.
pub fn is_same(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| fs::metadata(path).map(|found| (found.dev(), found.ino())).ok();
    identity(one).is_some() && identity(one) == identity(other)
}

/// A new file beside its target, which stays as it is until [`Self::commit`].
pub struct Replacement {
    new: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    pub fn begin(target: PathBuf) -> io::Result<Self> {
        let old = fs::metadata(&target).ok();
        let mode = if old.is_some() { 0o600 } else { 0o666 };
        let new = interrupt::removing_on_signal(|| {
            tempfile::Builder::new()
                .prefix(".sasslens-")
                .permissions(Permissions::from_mode(mode))
                .tempfile_in(target.parent().unwrap_or(&target))
        })?;
        if let Some(old) = old {
            copy_owner_and_mode(&old, new.as_file())?;
        }
        Ok(Self { new, target })
    }

    pub fn file(&mut self) -> &mut File {
        self.new.as_file_mut()
    }

    /// Where the new content is until it is committed.
    pub fn path(&self) -> &Path {
        self.new.path()
    }

    pub fn commit(self) -> io::Result<()> {
        self.new.as_file().sync_all()?;
        self.new.persist(self.target)?;
        Ok(())
    }
}

fn copy_owner_and_mode(old: &Metadata, new: &File) -> io::Result<()> {
    // Only root may give a file away, and only a member may give it to a group. Otherwise it stays ours.
    _ = fchown(new, None, Some(old.gid()));
    _ = fchown(new, Some(old.uid()), None);
    // The mode that a file is created with is cut down by the umask. This one is not.
    new.set_permissions(old.permissions())
}
