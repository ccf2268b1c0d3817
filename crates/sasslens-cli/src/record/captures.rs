//! Completes a capture once its program has ended, by adding the sources, and sums it up.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sasslens_capture::frames;
use sasslens_capture::records::{Entry, Source};

use sasslens::cubin::Cubin;
use sasslens::error::{Error, Result};
use sasslens::model::{Caveat, KernelRecording, Recording};
use sasslens::{capture, container, source};

pub struct Written {
    pub path: PathBuf,
    pub kernels: usize,
    pub launches: u64,
    pub samples: u64,
    /// Without those that the injected library has said in full.
    pub caveats: Vec<Caveat>,
}

pub(super) fn complete(path: PathBuf, with_sources: bool) -> Result<Written> {
    let bytes = container::map(&path)?;
    let mut recording = capture::read(&bytes).map_err(|fault| Error::in_file(path.display(), fault))?;
    // Readers stop at a torn frame, so nothing after one would be seen.
    if with_sources && capture::ends_with_whole_frame(&bytes) {
        add_sources(&path, &recording).map_err(|cause| Error::writing(&path, &cause))?;
    }
    recording.caveats.retain(|caveat| !matches!(caveat, Caveat::SamplerBusy | Caveat::Other(_)));
    let kernels = || recording.kernels.values();
    Ok(Written {
        path,
        kernels: kernels().filter(|kernel| kernel.launches > 0).count(),
        launches: kernels().map(|kernel| kernel.launches).sum(),
        samples: kernels().map(KernelRecording::total_samples).sum(),
        caveats: recording.caveats,
    })
}

/// A source that cannot be read is left out. The commands that would show it say so.
fn add_sources(capture: &Path, recording: &Recording) -> io::Result<()> {
    let tables = recording.cubins.values().filter_map(|cubin| Cubin::parse(cubin).ok()?.line_table().ok());
    let paths: BTreeSet<String> =
        tables.flat_map(|table| table.files).map(|file| file.path.clone()).collect();
    let mut file = File::options().append(true).open(capture)?;
    for path in paths {
        if let Ok(bytes) = source::read_code(Path::new(&path)) {
            file.write_all(&frames::encode([Entry::Source(Source { path, bytes })]))?;
        }
    }
    Ok(())
}
