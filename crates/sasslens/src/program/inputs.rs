//! Opens the files that a user names: binaries, recordings and folders of either.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_128;

use super::Options;
use crate::container::{self, Contents, PackedCubin};
use crate::cubin::Cubin;
use crate::error::{Error, Result};
use crate::model::{Arch, CubinId, Recorder, Recording};
use crate::{capture, ncu};

/// A recording, without the cubins and sources that have been taken out of it.
pub struct Recorded {
    pub file: String,
    pub recording: Recording,
    pub has_samples: bool,
}

#[derive(Default)]
pub(super) struct Inputs {
    pub contents: Contents,
    pub recordings: Vec<Recorded>,
    pub sources: BTreeMap<String, Vec<u8>>,
    /// Those that fatbin entries name, wanted or not.
    pub archs: BTreeSet<Arch>,
    /// Recordings in folders that also hold binaries.
    pub passed_over: Vec<PathBuf>,
    recorded_cubins: BTreeMap<CubinId, PackedCubin>,
    /// A file that is named twice must not count twice.
    recording_hashes: FxHashSet<u128>,
}

impl Inputs {
    pub fn open(paths: &[PathBuf], options: &Options) -> Result<Self> {
        let mut inputs = Self::default();
        for path in paths {
            if path.is_dir() {
                inputs.add_folder(path, options)?;
            } else if !inputs.add(path, options)? {
                let kinds = "cubin, fatbin, object, archive, executable, library, wheel, capture or .ncu-rep";
                return Err(Error::in_file(
                    path.display(),
                    format!("not a {kinds}; name a file that nvcc or `sasslens record` wrote"),
                ));
            }
        }
        let has_report =
            inputs.recordings.iter().any(|each| each.recording.recorder == Recorder::NsightCompute);
        if options.launch.is_some() && !has_report {
            return Err(Error::new(
                "--launch picks from an Nsight Compute report, and no input is one; leave it out",
            ));
        }
        if !inputs.recordings.is_empty() {
            inputs.refuse_other_builds()?;
            inputs.contents.cubins = std::mem::take(&mut inputs.recorded_cubins).into_values().collect();
        }
        inputs.keep_wanted(options);
        Ok(inputs)
    }

    /// A recording narrows the answer to what ran, so one that happens to lie in a build tree is left out.
    fn add_folder(&mut self, folder: &Path, options: &Options) -> Result<()> {
        let (cubins_before, mut recordings) = (self.contents.cubins.len(), Vec::new());
        for path in container::files_under(folder)? {
            match container::map(&path) {
                Ok(bytes) if capture::is_capture(&bytes) || ncu::is_report(&bytes) => recordings.push(path),
                Ok(bytes) => _ = self.contents.add(&path.display().to_string(), &bytes),
                Err(error) => self.contents.damaged.push(error),
            }
        }
        if self.contents.cubins.len() > cubins_before {
            self.passed_over.append(&mut recordings);
        }
        let failures: Vec<Error> =
            recordings.iter().filter_map(|path| self.add(path, options).err()).collect();
        self.contents.damaged.extend(failures);
        Ok(())
    }

    /// Returns false if the file is of no kind that we read.
    fn add(&mut self, path: &Path, options: &Options) -> Result<bool> {
        let (file, bytes) = (path.display().to_string(), container::map(path)?);
        let read = if capture::is_capture(&bytes) {
            capture::read(&bytes)
        } else if ncu::is_report(&bytes) {
            ncu::read(&bytes, options.launch)
        } else {
            return Ok(self.contents.add(&file, &bytes));
        };
        let mut recording = read.map_err(|fault| Error::in_file(&file, fault))?;
        if !self.recording_hashes.insert(xxh3_128(&bytes)) {
            return Ok(true);
        }
        for (id, cubin) in std::mem::take(&mut recording.cubins) {
            self.recorded_cubins.entry(id).or_insert_with(|| PackedCubin::plain(&file, Bytes::from(cubin)));
        }
        self.sources.append(&mut recording.sources);
        let has_samples = recording.kernels.values().any(|kernel| !kernel.samples.is_empty());
        self.recordings.push(Recorded { file, recording, has_samples });
        Ok(true)
    }

    /// A recording holds the code that ran. A binary beside it must be that same code.
    fn refuse_other_builds(&self) -> Result<()> {
        let Some(binary) = self.contents.cubins.first() else { return Ok(()) };
        let kernels_of = |packed: &PackedCubin| {
            let bytes = packed.unpack().ok()?;
            let symbols: Vec<String> =
                Cubin::parse(&bytes).ok()?.sections.iter().map(|each| each.symbol.into()).collect();
            Some((CubinId::of(&bytes), symbols))
        };
        let built: BTreeMap<CubinId, Vec<String>> =
            self.contents.cubins.par_iter().filter_map(kernels_of).collect();
        let symbols: BTreeSet<&String> = built.values().flatten().collect();
        for Recorded { file, recording, .. } in &self.recordings {
            let (same, other): (Vec<_>, Vec<_>) =
                recording.kernels.keys().partition(|key| built.contains_key(&key.cubin));
            let is_rebuilt =
                |symbol: &String| symbols.contains(symbol) && same.iter().all(|key| key.symbol != *symbol);
            if same.is_empty() || other.iter().any(|key| is_rebuilt(&key.symbol)) {
                let binary = &binary.origin;
                let advice = "name the recording alone, since it holds the code that ran, or record again";
                return Err(Error::in_file(
                    file,
                    format!("recorded from a different build than {binary}; {advice}"),
                ));
            }
        }
        Ok(())
    }

    /// Drops other architectures and repeated payloads before anything is decompressed.
    fn keep_wanted(&mut self, options: &Options) {
        let cubins = &mut self.contents.cubins;
        self.archs = cubins.iter().filter_map(|cubin| cubin.arch).collect();
        cubins.retain(|cubin| cubin.arch.is_none_or(|arch| options.wants_arch(arch)));
        let hashes: Vec<u128> = cubins.par_iter().map(|cubin| xxh3_128(&cubin.payload)).collect();
        let (mut seen, mut hashes) = (FxHashSet::default(), hashes.into_iter());
        cubins.retain(|_| seen.insert(hashes.next()));
    }
}
