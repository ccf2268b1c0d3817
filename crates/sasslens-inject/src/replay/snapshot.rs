//! The copy of the program's memory: what is restored after each launch, and what outputs are compared with.
//!
//! Only what a launch was seen to change is ever written. In memory that host threads can write too, a change
//! is undone only if the reference launch made it, or if no other thread has run since the last look.

use std::ops::Range;
use std::time::Duration;

use cudarc::driver::sys::CUresult;
use sasslens_capture::replay::{Obstacle, ObstacleKind};

use super::halt::Halt;
use super::kernel::ModuleVariable;
use super::regions::{MemoryRegion, Sharing};
use super::threads::OtherThreads;
use super::tools::{Buffer, Difference, Pair, Tools};
use crate::driver::DriverError;

/// How long other threads must stand still before a kernel may use memory that they can write.
const QUIET_TIME: Duration = Duration::from_millis(30);
const COPY_ALIGNMENT: u64 = 256;

struct SavedRegion {
    region: MemoryRegion,
    /// The address of its copy.
    copy: u64,
    /// The offsets outside which no launch has changed it.
    written: Option<Range<u64>>,
    /// The offsets that the reference launch changed, and the address of what it left there.
    reference: Option<(Range<u64>, u64)>,
}

impl SavedRegion {
    fn pair(&self, offsets: Range<u64>) -> Pair {
        let size = offsets.end - offsets.start;
        Pair { live: self.region.span.start + offsets.start, copy: self.copy + offsets.start, size }
    }

    fn whole(&self) -> Pair {
        self.pair(0..self.region.size())
    }

    fn is_private(&self) -> bool {
        self.region.sharing == Sharing::Private
    }

    /// Copies back everything at these offsets.
    fn put_back(&self, tools: &Tools, offsets: Range<u64>) -> Result<(), DriverError> {
        let pair = self.pair(offsets);
        tools.copy(pair.live, pair.copy, pair.size)
    }
}

pub(super) struct MemorySnapshot {
    regions: Vec<SavedRegion>,
    threads: OtherThreads,
    _copies: Buffer,
    references: Option<Buffer>,
}

impl MemorySnapshot {
    pub fn take(
        tools: &Tools,
        regions: Vec<MemoryRegion>,
        launching_thread: libc::pid_t,
    ) -> Result<Self, Halt> {
        let mut threads = OtherThreads::watch(launching_thread);
        let copies = allocate(regions.iter().map(MemoryRegion::size))?;
        let mut saved = Vec::new();
        let mut copy = copies.address;
        for region in regions {
            let size = region.size();
            tools.copy(copy, region.span.start, size)?;
            saved.push(SavedRegion { region, copy, written: None, reference: None });
            copy += size.next_multiple_of(COPY_ALIGNMENT);
        }
        tools.synchronize()?;
        if saved.iter().any(|saved| !saved.is_private() && saved.region.is_reachable) {
            std::thread::sleep(QUIET_TIME);
            if threads.have_run() {
                return Err(ObstacleKind::HostThreads.into());
            }
        }
        Ok(Self { regions: saved, threads, _copies: copies, references: None })
    }

    /// Keeps the output of the launch that has just ended as the reference, and restores the memory.
    pub fn keep_as_reference(&mut self, tools: &Tools) -> Result<(), Halt> {
        self.references = None;
        let mut changes = self.changes(tools)?;
        if self.have_threads_run() {
            // What has changed out of the kernel's reach is theirs.
            let regions = self.regions.drain(..).zip(changes);
            (self.regions, changes) =
                regions.filter(|(saved, _)| saved.is_private() || saved.region.is_reachable).unzip();
        }
        let extents = changes.iter().filter_map(|change| change.extent.clone());
        let references = allocate(extents.map(|extent| extent.end - extent.start));
        let mut next = references.as_ref().ok().map(|buffer| buffer.address);
        for (saved, change) in self.regions.iter_mut().zip(changes) {
            saved.reference = None;
            let Some(extent) = change.extent else { continue };
            saved.written = Some(union(saved.written.take(), extent.clone()));
            if let Some(address) = &mut next {
                let pair = saved.pair(extent.clone());
                tools.copy(*address, pair.live, pair.size)?;
                saved.reference = Some((extent, *address));
                *address += pair.size.next_multiple_of(COPY_ALIGNMENT);
            } else {
                saved.put_back(tools, extent)?;
            }
        }
        self.restore_known_changes(tools)?;
        tools.synchronize()?;
        self.references = Some(references?);
        Ok(())
    }

    /// How the output of the launch that has just ended differs from the reference, in each stretch of memory.
    pub fn compare_with_reference(&self, tools: &Tools) -> Result<Vec<Difference>, DriverError> {
        let mut pairs = Vec::new();
        for saved in &self.regions {
            if let Some((extent, reference)) = &saved.reference {
                pairs.push(saved.pair(0..extent.start));
                pairs.push(Pair { copy: *reference, ..saved.pair(extent.clone()) });
                pairs.push(saved.pair(extent.end..saved.region.size()));
            } else if saved.is_private() || saved.region.is_reachable {
                pairs.push(saved.whole());
            }
        }
        pairs.retain(|pair| pair.size > 0);
        tools.compare(&pairs)
    }

    /// Moves what a variant has written to its own copy of a variable into the program's copy.
    ///
    /// The other words stay, since the variant may have written to the program's copy through a pointer.
    pub fn adopt_writes(&self, tools: &Tools, variable: &ModuleVariable) -> Result<(), DriverError> {
        let after = self.regions.partition_point(|saved| saved.region.span.start <= variable.original);
        match self.regions[..after].last().filter(|saved| saved.region.span.contains(&variable.original)) {
            Some(saved) => {
                let before = saved.copy + (variable.original - saved.region.span.start);
                tools.copy_where_unlike(
                    Pair { live: variable.original, copy: variable.address, size: variable.size },
                    before,
                )
            }
            None => Ok(()),
        }
    }

    /// Undoes what earlier launches were seen to change. It reads little, so the caches stay much as they were.
    pub fn restore_known_changes(&self, tools: &Tools) -> Result<(), DriverError> {
        for saved in &self.regions {
            match (&saved.written, &saved.reference) {
                (Some(written), _) if saved.is_private() => saved.put_back(tools, written.clone())?,
                (_, Some((extent, reference))) => {
                    tools.copy_where_unlike(saved.pair(extent.clone()), *reference)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Undoes every change, having looked at all memory.
    pub fn restore(&mut self, tools: &Tools) -> Result<(), Halt> {
        self.restore_known_changes(tools)?;
        let changes = self.changes(tools)?;
        let have_threads_run = self.have_threads_run();
        let mut is_disturbed = false;
        let mut kept = Vec::new();
        for (mut saved, change) in self.regions.drain(..).zip(changes) {
            if let Some(extent) = change.extent {
                if have_threads_run && !saved.is_private() {
                    // The region is left to the thread that wrote it.
                    is_disturbed |= saved.region.is_reachable || saved.reference.is_some();
                    continue;
                }
                saved.put_back(tools, extent.clone())?;
                saved.written = Some(union(saved.written.take(), extent));
            }
            kept.push(saved);
        }
        self.regions = kept;
        tools.synchronize()?;
        if is_disturbed { Err(ObstacleKind::HostThreads.into()) } else { Ok(()) }
    }

    fn changes(&self, tools: &Tools) -> Result<Vec<Difference>, DriverError> {
        tools.compare(&self.regions.iter().map(SavedRegion::whole).collect::<Vec<_>>())
    }

    fn have_threads_run(&mut self) -> bool {
        !self.regions.iter().all(SavedRegion::is_private) && self.threads.have_run()
    }
}

/// One buffer for copies of these sizes.
fn allocate(sizes: impl Iterator<Item = u64>) -> Result<Buffer, Halt> {
    let total: u64 = sizes.map(|size| size.next_multiple_of(COPY_ALIGNMENT)).sum();
    Buffer::new(total).map_err(|error| {
        if error.is(CUresult::CUDA_ERROR_OUT_OF_MEMORY) {
            Halt::Declined(Obstacle::with(
                ObstacleKind::OutOfMemory,
                format!("{} MiB", total.div_ceil(1 << 20)),
            ))
        } else {
            error.into()
        }
    })
}

fn union(known: Option<Range<u64>>, new: Range<u64>) -> Range<u64> {
    match known {
        Some(known) => known.start.min(new.start)..known.end.max(new.end),
        None => new,
    }
}
