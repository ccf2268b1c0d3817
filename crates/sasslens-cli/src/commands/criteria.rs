//! The configuration and the baseline that `check` and `report` judge a build by.

use std::env;
use std::path::{Path, PathBuf};

use sasslens::Error;
use sasslens::audit::{Audit, Config, Snapshot, repository_around};

pub struct Criteria {
    pub config: Config,
    baseline: Option<(Snapshot, PathBuf)>,
    pub repository: PathBuf,
}

impl Criteria {
    /// Without a file, takes the nearest configuration, and the baseline that it names.
    pub fn read(config: Option<&Path>, baseline: Option<&Path>) -> Result<Self, Error> {
        let file = config.map(PathBuf::from).or_else(|| Config::find(&here()));
        let config = file.map_or(Ok(Config::default()), |file| Config::read(&file))?;
        let baseline = baseline.or(config.baseline.as_deref());
        let baseline =
            baseline.map(|file| Snapshot::read(file).map(|read| (read, file.into()))).transpose()?;
        Ok(Self { config, baseline, repository: repository() })
    }

    /// What was read, which no output may replace.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.baseline.iter().map(|(_, file)| file.clone()).chain(self.config.file.iter().map(Into::into))
    }

    pub fn audit(&self) -> Audit<'_> {
        Audit {
            config: &self.config,
            baseline: self.baseline.as_ref().map(|(snapshot, file)| (snapshot, &**file)),
            repository: &self.repository,
        }
    }
}

/// Where the paths in findings start.
pub fn repository() -> PathBuf {
    repository_around(&here()).into()
}

fn here() -> PathBuf {
    env::current_dir().unwrap_or_else(|_| ".".into())
}
