//! The configuration and the baseline that a build is judged by.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::{FlockOperation, flock};
use sasslens::Session;
use sasslens::audit::{Audit, AuditError, Config, Snapshot, StatedPair, repository_around};
use sasslens::diagnostic::{Diagnostic, Problem};

use crate::error::Error;

pub struct Criteria {
    pub config: Config,
    baseline: Option<(Snapshot, PathBuf)>,
    /// Where the paths in findings start.
    pub repository: PathBuf,
}

/// Keeps other runs from changing a baseline between the moment that it is read and its replacement.
pub struct BaselineLock {
    _file: File,
}

impl Criteria {
    /// Without a file, takes the nearest configuration, and the baseline that it names.
    pub fn read(config: Option<&Path>, baseline: Option<&Path>) -> Result<Self, Error> {
        let mut criteria = Self::without_baseline(config)?;
        criteria.read_baseline(baseline)?;
        Ok(criteria)
    }

    pub fn without_baseline(config: Option<&Path>) -> Result<Self, Error> {
        let here = env::current_dir().unwrap_or_else(|_| ".".into());
        let found = if config.is_none() { Config::find(&here) } else { None };
        // A tree without version control has its root where its configuration is.
        let repository = match (repository_around(&here), &found) {
            (Some(root), _) => root.into(),
            (None, Some(file)) => here.join(file).with_file_name(""),
            (None, None) => here,
        };
        let config = match config.or(found.as_deref()) {
            Some(file) => Config::read(file).map_err(refusal)?,
            None => Config::default(),
        };
        Ok(Self { config, baseline: None, repository })
    }

    /// Reads `given`, or else the baseline that the configuration names.
    pub fn read_baseline(&mut self, given: Option<&Path>) -> Result<(), Error> {
        if let Some(file) = given.or(self.config.baseline.as_deref()) {
            self.baseline = Some((Snapshot::read(file).map_err(refusal)?, file.into()));
        }
        Ok(())
    }

    /// What was read, which no output may replace.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.baseline.iter().map(|(_, file)| file.clone()).chain(self.config.file.iter().map(Into::into))
    }

    pub fn audit(&self) -> Audit<'_> {
        Audit {
            baseline: self.baseline.as_ref().map(|(snapshot, file)| (snapshot, &**file)),
            repository: &self.repository,
            ..Audit::new(&self.config)
        }
    }
}

impl BaselineLock {
    /// Waits until no other run holds the lock.
    pub fn take(baseline: &Path) -> Result<Self, Error> {
        Self::try_take(baseline).map_err(|cause| Error::writing(baseline, cause))
    }

    fn try_take(baseline: &Path) -> io::Result<Self> {
        let version = || fs::metadata(baseline).ok().map(|metadata| (metadata.dev(), metadata.ino()));
        loop {
            let expected = version();
            // NFS locks only a file that is open for writing. Until there is a file, its folder stands in.
            let file = match expected {
                Some(_) => {
                    File::options().read(true).write(true).open(baseline).or_else(|_| File::open(baseline))?
                }
                None => File::open(std::path::absolute(baseline)?.with_file_name(""))?,
            };
            let opened = file.metadata()?;
            flock(&file, FlockOperation::LockExclusive)?;
            // The run that held the lock has put a new file under this name, if it changed anything.
            if version() == expected.map(|_| (opened.dev(), opened.ino())) {
                return Ok(Self { _file: file });
            }
        }
    }
}

/// Input that may hold kernels which the session lacks. A stray file in a folder counts only if kernels are missing.
pub fn hidden_code(session: &Session, are_kernels_missing: bool) -> Option<Diagnostic> {
    session.diagnostics().into_iter().find(|diagnostic| match diagnostic.problem {
        Problem::Unanalysed { is_named, .. } => is_named || are_kernels_missing,
        ref problem => problem.hides_code(),
    })
}

/// Reads the value of `--pair`.
pub fn stated_pair(text: &str) -> Result<StatedPair, String> {
    // A label of Triton's holds `=` itself, but only between brackets.
    let mut depth = 0;
    let sign = text.find(|character| {
        depth += i32::from(character == '[') - i32::from(character == ']');
        character == '=' && depth == 0
    });
    match sign.map(|at| (&text[..at], &text[at + 1..])) {
        Some((old, new)) if !old.is_empty() && !new.is_empty() => Ok(StatedPair::new(old, new)),
        _ => Err("write it as OLD=NEW, such as blur=blur_tiled".into()),
    }
}

pub fn refusal(error: AuditError) -> Error {
    match error {
        AuditError::Input(error) => error.into(),
        AuditError::NothingPaired { .. } => Error::new(format!(
            "{error}; name two builds of one program, or state a pair with --pair OLD=NEW"
        )),
        _ => Error::new(error.to_string()),
    }
}
