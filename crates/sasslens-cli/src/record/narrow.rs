//! Copies a capture with only some of its kernels.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use sasslens::model::{CubinId, KernelKey, Recording};
use sasslens_capture::frames::{self, CaptureFrame};
use sasslens_capture::records::Entry;

/// Adds the separately compiled functions of the chosen kernels' cubins, which those kernels may have called.
pub(super) fn with_callees(mut chosen: BTreeSet<KernelKey>, recording: &Recording) -> BTreeSet<KernelKey> {
    let cubins: BTreeSet<CubinId> = chosen.iter().map(|key| key.cubin).collect();
    for (key, function) in &recording.kernels {
        if function.launches == 0 && cubins.contains(&key.cubin) {
            chosen.insert(key.clone());
        }
    }
    chosen
}

/// The capture must have been read without an error. Cubins and kernels are numbered anew.
pub(super) fn copy(capture: &[u8], kept: &BTreeSet<KernelKey>, out: &mut impl Write) -> io::Result<()> {
    let (header, mut rest) = capture.split_at(frames::header().len());
    out.write_all(header)?;
    let mut numbers = Renumbering::of(kept);
    while let Some(frame) = CaptureFrame::take(&mut rest) {
        let mut entries = Vec::new();
        for entry in frames::entries(&frame.unpack().map_err(io::Error::other)?) {
            entries.extend(numbers.translate(entry?));
        }
        if !entries.is_empty() {
            out.write_all(&frames::encode(entries))?;
        }
    }
    Ok(())
}

struct Renumbering<'a> {
    kept: &'a BTreeSet<KernelKey>,
    kept_cubins: BTreeSet<CubinId>,
    cubin_ids: Vec<CubinId>,
    kernels_seen: u32,
    /// From old numbers to new ones, for what is kept.
    cubins: HashMap<u32, u32>,
    kernels: HashMap<u32, u32>,
}

impl<'a> Renumbering<'a> {
    fn of(kept: &'a BTreeSet<KernelKey>) -> Self {
        let kept_cubins = kept.iter().map(|key| key.cubin).collect();
        let (cubin_ids, kernels_seen, cubins, kernels) = Default::default();
        Self { kept, kept_cubins, cubin_ids, kernels_seen, cubins, kernels }
    }

    /// `None` for an entry that is left out.
    fn translate(&mut self, mut entry: Entry) -> Option<Entry> {
        match &mut entry {
            Entry::Cubin(bytes) => {
                let (old, id) = (self.cubin_ids.len() as u32, CubinId::of(bytes));
                self.cubin_ids.push(id);
                if !self.kept_cubins.contains(&id) {
                    return None;
                }
                self.cubins.insert(old, self.cubins.len() as u32);
            }
            Entry::Kernel(kernel) => {
                let old = self.kernels_seen;
                self.kernels_seen += 1;
                let cubin = *self.cubin_ids.get(kernel.cubin as usize)?;
                if !self.kept.contains(&KernelKey { cubin, symbol: kernel.symbol.clone() }) {
                    return None;
                }
                kernel.cubin = *self.cubins.get(&kernel.cubin)?;
                self.kernels.insert(old, self.kernels.len() as u32);
            }
            Entry::Samples(samples) => samples.kernel = *self.kernels.get(&samples.kernel)?,
            Entry::Launches(launches) => launches.kernel = *self.kernels.get(&launches.kernel)?,
            Entry::TritonMetadata(metadata) => metadata.cubin = *self.cubins.get(&metadata.cubin)?,
            _ => {}
        }
        Some(entry)
    }
}
