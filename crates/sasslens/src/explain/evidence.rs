//! All that is known about the values of one routine, gathered when first needed.

use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::arrays::{Accesses, Array};
use super::naming::NamedDef;
use super::sites::Site;
use super::tensor::Matrix;
use crate::analysis::def_use::DefUse;
use crate::analysis::pointers::Pointers;
use crate::model::{Chains, DefId, FrameId, Instruction, SassFunction};
use crate::source::Sources;

pub(super) struct Evidence<'a> {
    pub function: &'a SassFunction,
    pub sources: &'a Sources,
    pub def_use: DefUse<'a>,
    pub pointers: Pointers,
    /// Whether any of the function's code is the user's.
    pub has_own_code: bool,
    pub sites: Memo<FrameId, Option<Site>>,
    pub names: Memo<DefId, Rc<NamedDef>>,
    /// By load or store.
    pub arrays: Memo<usize, Option<Array>>,
    /// By tensor-core instruction and operand.
    pub tensor_names: Memo<(usize, Matrix), Option<(Site, String)>>,
    pub accesses: OnceCell<Accesses>,
    /// The bytes of each kernel parameter in constant bank 0, with its name if that is known.
    pub parameters: OnceCell<Vec<(Range<u32>, Option<String>)>>,
}

impl<'a> Evidence<'a> {
    /// `None` if the function is not decoded.
    pub fn new(function: &'a SassFunction, sources: &'a Sources, routine: usize) -> Option<Self> {
        let def_use = DefUse::new(function, routine)?;
        Some(Self {
            function,
            sources,
            pointers: Pointers::new(def_use.chains(), &function.instructions),
            def_use,
            has_own_code: function.frames.all.iter().any(|frame| !frame.is_library),
            sites: Memo::new(),
            names: Memo::new(),
            arrays: Memo::new(),
            tensor_names: Memo::new(),
            accesses: OnceCell::new(),
            parameters: OnceCell::new(),
        })
    }

    pub fn chains(&self) -> &Chains {
        self.def_use.chains()
    }

    pub fn instruction(&self, index: usize) -> &'a Instruction {
        &self.function.instructions[index]
    }
}

/// Answers that are each worked out once. Working one out may ask for others.
pub(super) struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    pub fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        let answer = work_out();
        self.0.borrow_mut().insert(key, answer.clone());
        answer
    }
}
