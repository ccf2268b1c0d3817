//! What a kernel's PTX asks of ptxas. The cubin's attributes tell only what ptxas made of it.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use sasslens_core::ptx::{Ptx, PtxFunction};

use crate::cubin::Cubin;
use crate::error::Malformed;
use crate::model::{CubinId, Module, SassFunction};

#[derive(Clone, Copy)]
pub struct Directives {
    /// The second number of the launch bounds.
    pub min_blocks: Option<u32>,
    pub has_maxnreg: bool,
    pub has_setmaxnreg: bool,
    /// Whether the source itself waits for each wgmma before it starts the next.
    pub waits_for_each_wgmma: bool,
}

type BySymbol = FxHashMap<String, Directives>;

/// Reads the PTX of each cubin once.
#[derive(Default)]
pub struct DirectiveCache(Mutex<FxHashMap<CubinId, Arc<OnceLock<BySymbol>>>>);

impl DirectiveCache {
    /// `None` unless its PTX is in the cubin, as after `-lineinfo`, or beside it in a fatbin.
    pub fn of(&self, function: &SassFunction) -> Option<Directives> {
        let module = &function.module;
        let cell =
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(module.id).or_default().clone();
        cell.get_or_init(|| read(module)).get(&function.name.symbol).copied()
    }
}

fn read(module: &Module) -> BySymbol {
    let units = units(module).unwrap_or_else(|fault| {
        log::debug!("{}: its PTX is not read: {fault}", module.origin);
        Vec::new()
    });
    let mut all = BySymbol::default();
    for ptx in &units {
        let has_wgmma = ptx.text().contains("wgmma.mma_async");
        for function in &ptx.functions {
            let directives = Directives {
                min_blocks: function.bounds.min_blocks,
                has_maxnreg: function.bounds.max_registers.is_some(),
                has_setmaxnreg: function.has_setmaxnreg,
                waits_for_each_wgmma: has_wgmma && waits_for_each_wgmma(ptx, function),
            };
            all.insert(function.symbol.clone(), directives);
        }
    }
    all
}

fn units(module: &Module) -> Result<Vec<Ptx>, Malformed> {
    let own = Cubin::parse(&module.bytes)?.ptx()?;
    if !own.is_empty() {
        return Ok(own);
    }
    // PTX for another architecture may have been compiled from other branches of the source.
    let target = module.arch.to_string();
    let is_for_it = |text: &&String| {
        let line = text.lines().find_map(|line| line.strip_prefix(".target "));
        line.is_some_and(|line| line.split(',').next() == Some(&target))
    };
    module.fatbin_ptx.as_ref().filter(is_for_it).map(|text| Ptx::parse(text.clone())).into_iter().collect()
}

fn waits_for_each_wgmma(ptx: &Ptx, function: &PtxFunction) -> bool {
    let Ok(body) = ptx.body(function) else { return false };
    let (mut has_any, mut is_running) = (false, false);
    for instruction in body.iter().filter_map(|statement| statement.instruction()) {
        if instruction.opcode.starts_with("wgmma.mma_async") {
            if is_running {
                return false;
            }
            (has_any, is_running) = (true, true);
        } else if instruction.opcode.starts_with("wgmma.wait_group") {
            if is_running && instruction.operands != ["0"] {
                return false;
            }
            is_running = false;
        }
    }
    has_any
}
