//! Completes a capture once its program has ended: keeps the wanted kernels, adds their sources, and sums it up.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};
use sasslens::cubin::Cubin;
use sasslens::model::{Caveat, CubinId, KernelKey, KernelRecording, Recording};
use sasslens::{Filter, Heading, KernelPattern, Options, Session, capture, source};
use sasslens_capture::frames::{self, CaptureFrame};
use sasslens_capture::records::{Entry, Source, TritonMetadata};

use super::{narrow, triton};
use crate::error::{Error, Result};

pub struct WrittenCapture {
    pub path: PathBuf,
    pub kernels: usize,
    pub launches: u64,
    pub samples: u64,
    /// Without those that the injected library has said in full.
    pub caveats: Vec<Caveat>,
    /// The pattern matched no kernel, so all were kept.
    pub is_unmatched: bool,
}

/// What is done to each capture of one run.
pub(super) struct Completion {
    pub run: u64,
    pub pattern: Option<KernelPattern>,
    pub with_sources: bool,
    pub triton_caches: BTreeSet<PathBuf>,
}

impl Completion {
    pub fn apply(&self, path: PathBuf) -> Result<WrittenCapture> {
        let unwritable = |cause| Error::writing(&path, cause);
        let mut file = File::options().append(true).open(&path).map_err(unwritable)?;
        // The lock keeps other runs from replacing it. A process that outlives the program still holds it.
        let is_in_use =
            flock(&file, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::WOULDBLOCK);
        let mut bytes = std::fs::read(&path).map_err(|cause| Error::reading(&path, cause))?;
        let mut recording = capture::read(&bytes).map_err(|fault| Error::in_file(path.display(), fault))?;
        if run_of(&bytes).is_some_and(|run| run != self.run) {
            let problem =
                "another `sasslens record` has replaced this run's capture; give each run its own -o";
            return Err(Error::in_file(path.display(), problem));
        }
        // Readers stop at a torn frame, so nothing after one would be seen.
        let mut can_append = capture::ends_with_whole_frame(&bytes);

        let metadata = triton::metadata(&self.triton_caches, &recording);
        if can_append && !metadata.is_empty() {
            add_triton_metadata(&mut file, &bytes, metadata).map_err(unwritable)?;
            bytes = std::fs::read(&path).map_err(|cause| Error::reading(&path, cause))?;
        }

        let chosen = self.pattern.as_ref().map(|pattern| matching(pattern, &path));
        let is_unmatched = chosen.as_ref().is_some_and(BTreeSet::is_empty);
        let is_still_written = is_in_use && recording.caveats.contains(&Caveat::Partial);
        if let Some(chosen) = chosen.filter(|_| !is_unmatched && !is_still_written) {
            let kept = narrow::with_callees(chosen, &recording);
            file = replace(&path, |out| narrow::copy(&bytes, &kept, out)).map_err(unwritable)?;
            let cubins: BTreeSet<_> = kept.iter().map(|key| key.cubin).collect();
            recording.kernels.retain(|key, _| kept.contains(key));
            recording.cubins.retain(|id, _| cubins.contains(id));
            can_append = true;
        }
        if self.with_sources && can_append {
            add_sources(&mut file, &recording).map_err(unwritable)?;
        }

        recording.caveats.retain(|caveat| !matches!(caveat, Caveat::SamplerBusy | Caveat::Other(_)));
        let kernels = || recording.kernels.values();
        Ok(WrittenCapture {
            kernels: kernels().filter(|kernel| kernel.launches > 0).count(),
            launches: kernels().map(|kernel| kernel.launches).sum(),
            samples: kernels().map(KernelRecording::total_samples).sum(),
            caveats: recording.caveats,
            is_unmatched,
            path,
        })
    }
}

/// What the pattern would select in any other command. Nothing, if that command would fail.
fn matching(pattern: &KernelPattern, capture: &Path) -> BTreeSet<KernelKey> {
    let filter = Filter { kernels: Some(pattern.clone()), ..Filter::default() };
    let headings = Session::open([capture], Options::default()).and_then(|session| session.headings(&filter));
    let key = |heading: Heading| KernelKey { cubin: heading.id.cubin, symbol: heading.name.symbol.clone() };
    headings.unwrap_or_default().into_iter().map(key).collect()
}

/// The run that wrote a capture, as its first record tells.
fn run_of(capture: &[u8]) -> Option<u64> {
    let records = CaptureFrame::take(&mut capture.get(frames::header().len()..)?)?.unpack().ok()?;
    match frames::entries(&records).next()? {
        Ok(Entry::Process(process)) => process.run,
        _ => None,
    }
}

/// Swaps in new content in one step, and returns the new file.
fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<File> {
    let path = std::path::absolute(path)?;
    let mut new =
        tempfile::Builder::new().prefix(".sasslens-").tempfile_in(path.parent().unwrap_or(&path))?;
    let _ = flock(new.as_file(), FlockOperation::NonBlockingLockExclusive);
    new.as_file().set_permissions(path.metadata()?.permissions())?;
    write(new.as_file_mut())?;
    Ok(new.persist(path)?)
}

fn add_triton_metadata(
    file: &mut File,
    capture: &[u8],
    mut metadata: BTreeMap<CubinId, Vec<u8>>,
) -> io::Result<()> {
    let (mut rest, mut cubin, mut records) = (&capture[frames::header().len()..], 0, Vec::new());
    while let Some(frame) = CaptureFrame::take(&mut rest) {
        for entry in frames::entries(&frame.unpack().map_err(io::Error::other)?) {
            let Entry::Cubin(bytes) = entry? else { continue };
            if let Some(json) = metadata.remove(&CubinId::of(&bytes)) {
                records.push(Entry::TritonMetadata(TritonMetadata { cubin, json }));
            }
            cubin += 1;
        }
    }
    file.write_all(&frames::encode(records))
}

/// A source that cannot be read is left out. The commands that would show it say so.
fn add_sources(capture: &mut File, recording: &Recording) -> io::Result<()> {
    let tables = recording.cubins.values().filter_map(|cubin| Cubin::parse(cubin).ok()?.line_table().ok());
    let paths: BTreeSet<String> =
        tables.flat_map(|table| table.files).map(|file| file.path.clone()).collect();
    for path in paths {
        if let Ok(bytes) = source::read_code(Path::new(&path)) {
            capture.write_all(&frames::encode([Entry::Source(Source { path, bytes })]))?;
        }
    }
    Ok(())
}
