//! From input paths to selected, analysed functions: in parallel, in bounded memory and in a fixed order.

mod frames;
mod inputs;
mod module;
mod notes;
mod options;
mod repair;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::container::PackedCubin;
use crate::cubin::Cubin;
use crate::demangle::Names;
use crate::error::{Error, Malformed, Result};
use crate::model::{Caveat, CubinId, Function, Module};
use crate::source::{Finder, Sources};
use inputs::Inputs;
pub use inputs::Recorded;
pub use module::Candidate;
use module::Reader;
use notes::{Note, Notes};
pub use options::{Detail, Options};

/// Cubins are analysed together up to this size, which bounds the memory in use.
const BATCH_BYTES: u64 = 32 << 20;
const DAMAGE_SHOWN: usize = 5;

type Progress = Box<dyn Fn(u64) + Send + Sync>;

pub struct Program {
    pub options: Options,
    pub sources: Sources,
    pub recordings: Vec<Recorded>,
    name: String,
    cubins: Vec<PackedCubin>,
    ptx_modules: usize,
    lto_modules: usize,
    names: Names,
    notes: Notes,
    progress: Progress,
}

impl Program {
    pub fn open(paths: &[PathBuf], options: Options) -> Result<Self> {
        let Inputs { contents, recordings, sources, archs, passed_over, .. } = Inputs::open(paths, &options)?;
        let beside =
            paths.iter().filter_map(|path| if path.is_dir() { Some(&**path) } else { path.parent() });
        let mut guessed: Vec<PathBuf> =
            [Path::new("")].into_iter().chain(beside).map(|folder| Path::new(".").join(folder)).collect();
        guessed.dedup();
        let notes = Notes::default();
        notes.saw_archs(archs);
        passed_over.iter().for_each(|path| notes.add(Note::PassedOver, &path.display().to_string()));
        contents.damaged.into_iter().for_each(|error| notes.damage(error));
        Ok(Self {
            sources: Sources::new(Finder::new(&options.remaps, &options.source_roots, &guessed), sources),
            name: paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", "),
            cubins: contents.cubins,
            ptx_modules: contents.ptx_modules,
            lto_modules: contents.lto_modules,
            names: Names::default(),
            progress: Box::new(|_| {}),
            options,
            recordings,
            notes,
        })
    }

    /// The bytes of cubin to analyse.
    pub fn size(&self) -> u64 {
        self.cubins.iter().map(PackedCubin::size).fold(0, u64::saturating_add)
    }

    /// `progress` is given the size of each cubin when that is done.
    pub fn report_progress(&mut self, progress: impl Fn(u64) + Send + Sync + 'static) {
        self.progress = Box::new(progress);
    }

    /// The selected functions, without analysing them. Like the methods below, it fails if there is none.
    pub fn candidates(&self) -> Result<Vec<Candidate>> {
        let mut all = Vec::new();
        self.each_cubin(|_| true, |cubin, reader| reader.candidates(cubin), keep_in(&mut all))?;
        Ok(all)
    }

    /// Analyses the selected functions in parallel, and keeps what `each` makes of them.
    pub fn map<T: Send>(&self, detail: Detail, each: impl Fn(Function) -> T + Sync) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.stream(detail, each, keep_in(&mut all))?;
        Ok(all)
    }

    /// Like [`Self::map`], but hands the results to `sink` as they come.
    pub fn stream<T: Send, E: From<Error>>(
        &self,
        detail: Detail,
        each: impl Fn(Function) -> T + Sync,
        sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_cubin(|_| true, |_, reader| reader.map(reader.headings(), detail, &each), sink)
    }

    /// Analyses only these functions.
    pub fn functions(&self, wanted: &[Candidate], detail: Detail) -> Result<Vec<Function>> {
        self.map_only(&wanted.iter().collect::<Vec<_>>(), detail, |function| function)
    }

    /// Like [`Self::map`], for these functions only. The results keep the program's order.
    pub fn map_only<T: Send>(
        &self,
        wanted: &[&Candidate],
        detail: Detail,
        each: impl Fn(Function) -> T + Sync,
    ) -> Result<Vec<T>> {
        let cubins: FxHashSet<_> = wanted.iter().map(|candidate| candidate.cubin).collect();
        let sections: FxHashSet<_> =
            wanted.iter().map(|candidate| (candidate.cubin, candidate.section)).collect();
        let analyse = |cubin, reader: &Reader| {
            let mut headings = reader.headings();
            headings.retain(|heading| sections.contains(&(cubin, heading.section)));
            reader.map(headings, detail, &each)
        };
        let mut all = Vec::new();
        self.each_cubin(|cubin| cubins.contains(&cubin), analyse, keep_in(&mut all))?;
        Ok(all)
    }

    /// Samples that the recordings say are in no function.
    pub fn lost_samples(&self) -> u64 {
        let caveats = self.recordings.iter().flat_map(|each| &each.recording.caveats);
        caveats
            .map(|caveat| if let Caveat::LostSamples(count) = caveat { *count } else { 0 })
            .fold(0, u64::saturating_add)
    }

    /// The parts of the input that could not be read, so far.
    pub fn damaged(&self) -> Vec<String> {
        self.notes.damaged()
    }

    /// Everything that users must be told about what was analysed so far.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.damaged();
        if warnings.len() > DAMAGE_SHOWN {
            let others = warnings.split_off(DAMAGE_SHOWN).len();
            warnings.push(format!("{others} more parts of the input are damaged"));
        }
        for Recorded { file, recording, .. } in &self.recordings {
            warnings.extend(recording.caveats.iter().map(|caveat| format!("{file}: {caveat}")));
        }
        warnings.into_iter().chain(self.notes.warnings()).chain(self.sources.warnings()).collect()
    }

    fn each_cubin<T: Send, E: From<Error>>(
        &self,
        is_wanted: impl Fn(usize) -> bool,
        work: impl Fn(usize, &Reader) -> Vec<T> + Sync,
        mut sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut seen, mut found_any, mut batch_bytes) = (FxHashSet::default(), false, 0u64);
        let same_batch = |(_, last): &(_, &PackedCubin), (_, next): &(_, &PackedCubin)| {
            batch_bytes = batch_bytes.saturating_add(last.size());
            let fits = batch_bytes.saturating_add(next.size()) <= BATCH_BYTES;
            batch_bytes *= u64::from(fits);
            fits
        };
        let wanted: Vec<_> = self.cubins.iter().enumerate().filter(|&(cubin, _)| is_wanted(cubin)).collect();
        for batch in wanted.chunk_by(same_batch) {
            let results: Vec<_> = batch
                .par_iter()
                .with_max_len(1)
                .map(|&(cubin, packed)| self.read(packed, &|reader| work(cubin, reader)))
                .collect();
            for ((_, packed), result) in batch.iter().zip(results) {
                match result {
                    // The same cubin can be stored compressed in one file and plain in another.
                    Ok((id, results)) if seen.insert(id) => {
                        found_any |= !results.is_empty();
                        results.into_iter().try_for_each(&mut sink)?;
                    }
                    Ok(_) => {}
                    Err(fault) => self.notes.damage(Error::damaged(&packed.origin, &fault)),
                }
            }
        }
        if found_any { Ok(()) } else { Err(self.nothing_found().into()) }
    }

    fn read<T>(
        &self,
        packed: &PackedCubin,
        work: &impl Fn(&Reader) -> Vec<T>,
    ) -> Result<(CubinId, Vec<T>), Malformed> {
        let bytes = packed.unpack()?;
        let (id, cubin) = (CubinId::of(&bytes), Cubin::parse(&bytes)?);
        let arch = packed
            .arch
            .filter(|entry| entry.number == cubin.arch.number)
            .map_or(cubin.arch, |entry| entry.max(cubin.arch));
        self.notes.saw_archs([arch]);
        let (origin, toolchain) = (packed.origin.clone(), cubin.toolchain.clone());
        let module = Module { id, origin, arch, linked: cubin.linked, toolchain, bytes: bytes.clone() };
        let results =
            if self.options.wants_arch(arch) { work(&Reader::new(self, &cubin, module)) } else { Vec::new() };
        (self.progress)(packed.size());
        Ok((id, results))
    }

    fn nothing_found(&self) -> Error {
        let archs = self.notes.archs();
        let listed =
            |archs: &[_]| archs.iter().map(crate::model::Arch::to_string).collect::<Vec<_>>().join(", ");
        let problem = match (self.damaged().first(), &self.options.kernels) {
            (Some(damage), _) => return Error::new(damage),
            _ if !archs.is_empty() && !archs.iter().any(|&arch| self.options.wants_arch(arch)) => {
                format!("no code for {}; it holds {}", listed(&self.options.archs), listed(&archs))
            }
            (_, Some(pattern)) if !archs.is_empty() => {
                format!("no kernel matches `{pattern}`; `sasslens summary` lists them")
            }
            _ if !self.recordings.is_empty() => {
                "no kernel was launched while it was recorded; record again".into()
            }
            _ if self.lto_modules > 0 => {
                "it holds LTO IR but no SASS; analyse the binary that `nvcc -dlto` links from it".into()
            }
            _ if self.ptx_modules > 0 => {
                "it holds PTX but no SASS; compile for a real architecture, such as -arch=sm_90, or use \
                 `sasslens record` to catch what the driver compiles"
                    .into()
            }
            _ => "no CUDA kernels found; name a file that nvcc or `sasslens record` wrote".into(),
        };
        Error::in_file(&self.name, problem)
    }
}

fn keep_in<T>(all: &mut Vec<T>) -> impl FnMut(T) -> Result<()> {
    |result| {
        all.push(result);
        Ok(())
    }
}

impl Recorded {
    /// Such as `rank 3 on node7`.
    pub fn process(&self) -> String {
        match (self.recording.rank, &self.recording.host) {
            (Some(rank), Some(host)) => format!("rank {rank} on {host}"),
            (Some(rank), None) => format!("rank {rank}"),
            (None, _) => self.file.clone(),
        }
    }
}
