//! The cubins that the program has loaded, and which of them each function handle belongs to.
//!
//! CUPTI names a launch by its symbol alone, and one symbol may stand for different code in several modules,
//! as in every autotuned Triton kernel. It also never says which module handle a cubin became, so that is
//! learnt by watching which driver call the cubin was loaded in.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::cupti::Cupti;
use crate::driver::{Context, Function, Library, Module};
use crate::subscription::LoadId;

/// Samples and timings arrive late, so an unloaded cubin is kept this long.
const AFTERLIFE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct CubinHash(u128);

pub(crate) struct LoadedCubin {
    pub hash: CubinHash,
    pub bytes: Vec<u8>,
    /// Hashes of the symbols that have code, and of the kernels among them.
    functions: HashSet<u64>,
    kernels: HashSet<u64>,
    crc: OnceLock<Option<u64>>,
}

impl LoadedCubin {
    pub fn new(bytes: &[u8]) -> Self {
        Self {
            hash: CubinHash(xxh3_128(bytes)),
            bytes: bytes.to_vec(),
            functions: names_after(b".text.", bytes),
            // Only kernels have a bank of parameters.
            kernels: names_after(b".nv.constant0.", bytes),
            crc: OnceLock::new(),
        }
    }

    pub fn defines(&self, symbol: &str) -> bool {
        self.functions.contains(&xxh3_64(symbol.as_bytes()))
    }

    pub fn defines_kernel(&self, symbol: &str) -> bool {
        self.kernels.contains(&xxh3_64(symbol.as_bytes()))
    }

    pub fn crc(&self, cupti: &Cupti) -> Option<u64> {
        *self.crc.get_or_init(|| cupti.cubin_crc(&self.bytes))
    }
}

/// The ends of the section names that start with `prefix`. A search spares the host an ELF parser.
fn names_after(prefix: &[u8], cubin: &[u8]) -> HashSet<u64> {
    let name_at = |at: usize| {
        let rest = &cubin[at + prefix.len()..];
        Some(xxh3_64(&rest[..memchr::memchr(0, rest)?]))
    };
    memchr::memmem::find_iter(cubin, prefix).filter_map(name_at).collect()
}

struct ModuleLoad {
    id: LoadId,
    context: Context,
    cubin: Arc<LoadedCubin>,
    module: Option<Module>,
}

/// Which cubin a launched function is in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub cubin: Option<CubinHash>,
    /// It is the one that [`Modules::usual_cubin`] gives, so its launches need no note.
    pub is_usual: bool,
}

#[derive(Default)]
pub(crate) struct Modules {
    loads: Vec<ModuleLoad>,
    unloaded: Vec<(Arc<LoadedCubin>, Instant)>,
    origins: HashMap<(Context, Function), Origin>,
    /// For the hash of each kernel's symbol, the first cubin that had it.
    usual: HashMap<u64, CubinHash>,
    has_namesakes: bool,
    /// Kernels whose launch may be what loads their library.
    awaited: HashMap<Function, Library>,
}

impl Modules {
    pub fn load(&mut self, id: LoadId, context: Context, cubin: LoadedCubin) {
        for &kernel in &cubin.kernels {
            self.has_namesakes |= *self.usual.entry(kernel).or_insert(cubin.hash) != cubin.hash;
        }
        let twin = self.held().find(|held| held.hash == cubin.hash).cloned();
        self.loads.push(ModuleLoad {
            id,
            context,
            cubin: twin.unwrap_or_else(|| Arc::new(cubin)),
            module: None,
        });
    }

    /// Unloads one module of a context, or all of them.
    pub fn unload(&mut self, context: Context, id: Option<LoadId>) {
        let is_meant = |load: &mut ModuleLoad| load.context == context && id.is_none_or(|id| id == load.id);
        self.unloaded.extend(self.loads.extract_if(.., is_meant).map(|load| (load.cubin, Instant::now())));
        // The driver reuses the handles of unloaded functions.
        self.origins.clear();
    }

    /// Notes the handle that a load became.
    pub fn bind(&mut self, id: LoadId, module: Module) {
        if let Some(load) = self.loads.iter_mut().rfind(|load| load.id == id) {
            load.module.get_or_insert(module);
        }
    }

    pub fn await_library_of(&mut self, kernel: Function, library: Library) {
        self.awaited.insert(kernel, library);
    }

    /// Notes that a kernel's library is loaded.
    pub fn settle_library_of(&mut self, kernel: Function) {
        if let Some(&library) = self.awaited.get(&kernel) {
            self.awaited.retain(|_, other| *other != library);
        }
    }

    /// Whether a launch that goes unseen could be given to the wrong cubin, or leave a later one in doubt.
    pub fn may_be_confused(&self) -> bool {
        let is_unbound = |load: &ModuleLoad| load.module.is_none() && !load.cubin.kernels.is_empty();
        self.has_namesakes || !self.awaited.is_empty() || self.loads.iter().any(is_unbound)
    }

    /// What [`Self::learn`] found for this function, if it has been asked.
    pub fn recall(&self, context: Context, function: Function) -> Option<Origin> {
        self.origins.get(&(context, function)).copied()
    }

    pub fn learn(
        &mut self,
        context: Context,
        function: Function,
        module: Option<Module>,
        symbol: &str,
    ) -> Origin {
        let cubin = module.and_then(|module| self.cubin_of(context, module, symbol));
        let is_usual = cubin.is_some() && cubin == self.usual_cubin(symbol);
        self.settle_library_of(function);
        *self.origins.entry((context, function)).insert_entry(Origin { cubin, is_usual }).get()
    }

    /// Where a direct launch of this symbol came from, unless a note on the launch says otherwise.
    pub fn usual_cubin(&self, symbol: &str) -> Option<CubinHash> {
        self.usual.get(&xxh3_64(symbol.as_bytes())).copied()
    }

    /// The cubin that is bound to this module, else the only unbound one that could be.
    fn cubin_of(&mut self, context: Context, module: Module, symbol: &str) -> Option<CubinHash> {
        let possible =
            self.loads.iter_mut().filter(|load| load.context == context && load.cubin.defines(symbol));
        let mut possible: Vec<_> =
            possible.filter(|load| load.module.is_none_or(|bound| bound == module)).collect();
        if let [only] = possible.as_mut_slice() {
            only.module = Some(module);
        }
        possible.iter().find(|load| load.module.is_some()).map(|load| load.cubin.hash)
    }

    pub fn cubin(&self, hash: CubinHash) -> Option<Arc<LoadedCubin>> {
        self.held().find(|cubin| cubin.hash == hash).cloned()
    }

    fn held(&self) -> impl Iterator<Item = &Arc<LoadedCubin>> {
        self.loads.iter().map(|load| &load.cubin).chain(self.unloaded.iter().map(|(cubin, _)| cubin))
    }

    /// Every distinct cubin that data may still refer to. Those long unloaded are listed for the last time.
    pub fn cubins(&mut self) -> Vec<Arc<LoadedCubin>> {
        let mut cubins: Vec<_> = self.held().cloned().collect();
        cubins.sort_by_key(|cubin| cubin.hash);
        cubins.dedup_by_key(|cubin| cubin.hash);
        self.unloaded.retain(|(_, since)| since.elapsed() < AFTERLIFE);
        cubins
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONTEXT: Context = Context(1);

    /// Loads a cubin with the kernel `work`, as the first launch from library `number` does.
    fn launch_first(modules: &mut Modules, number: usize) -> Origin {
        let cubin = LoadedCubin::new(format!(".text.work\0.nv.constant0.work\0{number}").as_bytes());
        modules.load(LoadId(number as u32), CONTEXT, cubin);
        modules.learn(CONTEXT, Function(number), Some(Module(number)), "work")
    }

    #[test]
    fn launches_may_go_unseen_only_while_a_symbol_tells_its_cubin() {
        let mut modules = Modules::default();
        modules.await_library_of(Function(1), Library(1));
        modules.await_library_of(Function(11), Library(1));
        assert!(modules.may_be_confused());
        let first = launch_first(&mut modules, 1);
        assert!(first.is_usual && !modules.may_be_confused());

        modules.await_library_of(Function(2), Library(2));
        assert!(modules.may_be_confused());
        let second = launch_first(&mut modules, 2);
        assert!(!second.is_usual && second.cubin.is_some() && modules.may_be_confused());
        assert_eq!(modules.usual_cubin("work"), first.cubin);
    }
}
