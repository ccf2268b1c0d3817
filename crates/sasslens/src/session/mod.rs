//! A set of inputs that can be asked questions.

mod assemble;
mod cache;
mod context;
mod filter;
mod frames;
mod inputs;
mod opened;
mod options;
mod plan;
mod recordings;
mod repair;
mod scan;
mod stale_names;

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytes::Bytes;
use cache::Cache;
use context::SessionContext;
pub use filter::{Filter, Heading, KernelPattern};
use inputs::Inputs;
use opened::Opened;
pub use options::{Fold, Options};
use plan::CubinSlot;
use rayon::prelude::*;
pub use recordings::Recorded;
use rustc_hash::FxHashMap;

use crate::container::Extent;
use crate::diagnostic::{Diagnostic, Problem};
use crate::error::{Error, Result};
use crate::model::{Caveat, CubinId, FunctionId, SassFunction};
use crate::source::Sources;
use crate::variants::KernelResults;

/// What the caches hold at most, beyond their newest entry.
const CACHED_CUBIN_BYTES: usize = 16 << 20;
const CACHED_INSTRUCTIONS: usize = 500_000;

/// Is told the bytes of cubin that a scan has analysed, and how many there are in all.
type Progress = Box<dyn Fn(u64, u64) + Send + Sync>;

/// Binaries and recordings, and the questions that can be asked of them.
///
/// Adding an input only finds its cubins. Ask for single functions with [`function`](Self::function), which keeps the
/// recent ones, or pass over all of them with [`scan`](Self::scan), which keeps none. Both run on rayon's current
/// pool, and neither depends on its number of threads.
pub struct Session {
    options: Options,
    inputs: Inputs,
    /// Made anew after each input, which may bring sources.
    context: OnceLock<Arc<SessionContext>>,
    /// Where each cubin that has been opened is stored.
    slots: Mutex<FxHashMap<CubinId, CubinSlot>>,
    cubins: Cache<CubinSlot, Opened>,
    functions: Cache<FunctionId, SassFunction>,
    progress: Progress,
}

impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}

impl Session {
    pub fn new() -> Self {
        Self::with_options(Options::default())
    }

    pub fn with_options(options: Options) -> Self {
        let mut inputs = Inputs::default();
        inputs.launch = options.launch;
        Self {
            options,
            inputs,
            context: OnceLock::new(),
            slots: Mutex::default(),
            cubins: Cache::new(CACHED_CUBIN_BYTES),
            functions: Cache::new(CACHED_INSTRUCTIONS),
            progress: Box::new(|_, _| {}),
        }
    }

    /// A session with these paths added.
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>, options: Options) -> Result<Self> {
        let mut session = Self::with_options(options);
        for path in paths {
            session.add_path(path)?;
        }
        Ok(session)
    }

    /// Adds a cubin, fatbin, object, archive, executable, library, wheel, folder, capture or Nsight Compute report, or
    /// the saved results of `what-if` or `tune`.
    ///
    /// A damaged part of a binary or a folder is no error, but one of the [`diagnostics`](Self::diagnostics).
    pub fn add_path(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.forget_answers();
        self.inputs.add_path(path.as_ref())
    }

    /// Adds the content of a file. `name` stands for its path in results and errors.
    pub fn add_bytes(&mut self, name: &str, bytes: impl Into<Bytes>) -> Result<()> {
        self.forget_answers();
        self.inputs.add_file(name.into(), &Extent::of_bytes(bytes.into()), None)
    }

    /// Like [`add_bytes`](Self::add_bytes), for a cubin that Triton compiled.
    pub fn add_triton_cubin(
        &mut self,
        name: &str,
        bytes: impl Into<Bytes>,
        metadata: crate::model::TritonMetadata,
    ) -> Result<()> {
        let known = self.inputs.binaries.len();
        self.add_bytes(name, bytes)?;
        for cubin in &mut self.inputs.binaries[known..] {
            cubin.triton = Some(metadata);
        }
        Ok(())
    }

    /// A new input can bring samples or sources for a function that was analysed without them.
    fn forget_answers(&mut self) {
        self.context = OnceLock::new();
        self.cubins = Cache::new(CACHED_CUBIN_BYTES);
        self.functions = Cache::new(CACHED_INSTRUCTIONS);
    }

    /// `progress` is told the bytes of cubin that a scan has analysed, and how many there are in all.
    pub fn on_progress(&mut self, progress: impl Fn(u64, u64) + Send + Sync + 'static) {
        self.progress = Box::new(progress);
    }

    /// The selected functions, in a fixed order. Identical cubins count once.
    ///
    /// Like every method that takes a filter, it fails if that selects nothing.
    pub fn functions(&self, filter: &Filter) -> Result<Vec<FunctionId>> {
        Ok(self.headings(filter)?.iter().map(|heading| heading.id).collect())
    }

    /// The selected functions with their names, still without analysing them.
    pub fn headings(&self, filter: &Filter) -> Result<Vec<Heading>> {
        let mut all = Vec::new();
        self.each_selected(
            filter,
            |_, headings| headings.iter().map(|&heading| heading.clone()).collect(),
            keep_in(&mut all),
        )?;
        Ok(all)
    }

    /// One analysed function.
    pub fn function(&self, id: FunctionId) -> Result<Arc<SassFunction>> {
        if let Some(function) = self.functions.get(&id) {
            return Ok(function);
        }
        let function = Arc::new(self.scan_only(&[id], |function| function)?.remove(0));
        self.functions.insert(id, function.clone(), function.instructions.len());
        Ok(function)
    }

    /// Analyses the selected functions in parallel, and keeps what `each` makes of them.
    ///
    /// Only a few cubins are in memory at a time, so `each` should return something small.
    pub fn scan<T: Send>(&self, filter: &Filter, each: impl Fn(SassFunction) -> T + Sync) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.stream(filter, each, keep_in(&mut all))?;
        Ok(all)
    }

    /// Like [`scan`](Self::scan), but hands the results to `sink` in order as they come.
    pub fn stream<T: Send, E: From<Error>>(
        &self,
        filter: &Filter,
        each: impl Fn(SassFunction) -> T + Sync,
        sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_selected(filter, |opened, headings| self.analyse(opened, headings, &each), sink)
    }

    /// Like [`scan`](Self::scan), for these functions and in their order.
    pub fn scan_only<T: Send>(
        &self,
        ids: &[FunctionId],
        each: impl Fn(SassFunction) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut by_cubin: Vec<(usize, FunctionId)> = ids.iter().copied().enumerate().collect();
        by_cubin.sort_by_key(|&(_, id)| id);
        let mut results = Vec::with_capacity(ids.len());
        for together in
            by_cubin.chunk_by(|a, b| a.1.cubin == b.1.cubin && scan::has_code(a.1) == scan::has_code(b.1))
        {
            let found: Vec<_> = together.iter().map(|&(_, id)| self.find(id)).collect::<Result<_>>()?;
            let headings: Vec<&Heading> = found.iter().map(|(_, heading)| heading).collect();
            let analysed = self.analyse(found[0].0.as_ref(), &headings, &each);
            results.extend(together.iter().map(|&(position, _)| position).zip(analysed));
        }
        results.sort_by_key(|&(position, _)| position);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// What users must be told about all that was asked so far.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.inputs.diagnostics.list()
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The source files that line tables name.
    pub fn sources(&self) -> &Sources {
        &self.context().sources
    }

    pub fn recordings(&self) -> &[Recorded] {
        &self.inputs.recordings.all
    }

    /// What `what-if` or `tune` found for this very code, if their saved results are among the inputs. Of several, the
    /// last. Results for another build of the kernel are not used, and a diagnostic says so.
    pub fn results_of(&self, function: &SassFunction) -> Option<&KernelResults> {
        let (cubin, arch) = (function.id.cubin.to_string(), function.arch().to_string());
        let mut namesakes = self
            .inputs
            .results
            .iter()
            .filter(|(_, kernel)| kernel.symbol == function.name.symbol && kernel.arch == arch);
        let found = namesakes.clone().rfind(|(_, kernel)| kernel.cubin == cubin);
        if let (None, Some((file, _))) = (found, namesakes.next()) {
            self.inputs.diagnostics.add(Problem::ResultsOfOtherCode, file);
        }
        found.map(|(_, kernel)| kernel)
    }

    /// Whether any input other than a recording holds a cubin.
    pub fn has_binaries(&self) -> bool {
        !self.inputs.binaries.is_empty()
    }

    /// Samples that the recordings say were dropped, or fell in no known function.
    pub fn lost_samples(&self) -> u64 {
        let mut lost = 0u64;
        for caveat in self.recordings().iter().flat_map(|recorded| &recorded.recording.caveats) {
            if let Caveat::LostSamples(count) = caveat {
                lost = lost.saturating_add(*count);
            }
        }
        lost
    }

    fn context(&self) -> &Arc<SessionContext> {
        self.context.get_or_init(|| Arc::new(SessionContext::new(&self.options, &self.inputs)))
    }

    /// A function's cubin, unless it has no code, and its heading.
    fn find(&self, id: FunctionId) -> Result<(Option<Arc<Opened>>, Heading)> {
        if let Some(heading) = self.codeless_headings().find(|heading| heading.id == id) {
            return Ok((None, heading));
        }
        let slot_of = || self.slots.lock().unwrap_or_else(PoisonError::into_inner).get(&id.cubin).copied();
        if slot_of().is_none() {
            // The id may be from another session, and only opening a cubin tells which one it is.
            self.headings(&Filter { with_unrecorded: true, ..Filter::default() })?;
        }
        let slot = slot_of().ok_or(Error::UnknownFunction(id))?;
        let opened = self
            .open_slot(slot)
            .map_err(|fault| Error::malformed(&self.inputs.stored(slot).origin, fault))?;
        let heading = opened.headings.get(id.section as usize).ok_or(Error::UnknownFunction(id))?.clone();
        Ok((Some(opened), heading))
    }

    /// Analyses functions of one cubin, or functions with no code.
    fn analyse<T: Send>(
        &self,
        opened: Option<&Arc<Opened>>,
        headings: &[&Heading],
        each: &(impl Fn(SassFunction) -> T + Sync),
    ) -> Vec<T> {
        let recordings = &self.inputs.recordings;
        let Some(opened) = opened else {
            return headings
                .iter()
                .map(|heading| each(assemble::codeless(heading, recordings, self.context())))
                .collect();
        };
        if !headings.is_empty() {
            // Otherwise the first few functions would each link the cubin.
            opened.links(recordings);
        }
        headings
            .par_iter()
            .with_max_len(1)
            .map(|heading| each(assemble::function(opened, heading, recordings)))
            .collect()
    }
}

fn keep_in<T>(all: &mut Vec<T>) -> impl FnMut(T) -> Result<()> {
    |result| {
        all.push(result);
        Ok(())
    }
}
