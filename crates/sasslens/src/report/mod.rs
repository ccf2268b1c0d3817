//! Everything that one page says about a program: a row for each function, and the code of those that matter most.

mod choice;
mod excerpts;
mod kernel;
mod sass_text;
mod source_tree;
mod values;

pub use choice::{Choice, USUAL_FUNCTIONS, USUAL_INSTRUCTIONS};
pub use excerpts::{Excerpt, Excerpts};
pub use kernel::KernelDetails;
use kernel::Room;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sass_text::SassText;
pub use source_tree::{CopyText, SourceTree};
pub use values::{LiveValue, LiveValues};

use crate::error::Result;
use crate::model::{FunctionId, SassFunction};
use crate::summary::Function;
use crate::{Session, audit};

/// What a page is to hold.
#[derive(Clone, Copy)]
pub struct PageSettings {
    pub choice: Choice,
    /// Whether the page may hold source text, which includes the names of variables.
    pub has_sources: bool,
}

/// `T` is a function's details in the form in which the page stores them.
pub struct PageContent<T> {
    pub settings: PageSettings,
    /// The worst first.
    pub summaries: Vec<Function>,
    /// A function that was left out to keep the page small has none.
    pub details: FxHashMap<FunctionId, T>,
    pub excerpts: Excerpts,
}

impl<T: Send> PageContent<T> {
    /// Chooses among functions that were summarised in one pass over the session, and reads the chosen again.
    ///
    /// Functions that the audit finds fault with are chosen first. `store` is given one function at a time, so that a
    /// whole library is never held in analysed form.
    pub fn new(
        session: &Session,
        mut summaries: Vec<Function>,
        settings: PageSettings,
        audit: Option<&audit::Report>,
        store: impl Fn(&KernelDetails) -> T + Sync,
    ) -> Result<Self> {
        summaries.sort_by_cached_key(Function::rank);
        let levels = gravest_levels(audit);
        let chosen = settings.choice.among(&summaries, |row| levels.get(&row.id).copied());
        let chosen: Vec<&Function> = chosen.into_iter().map(|row| &summaries[row]).collect();
        let sass_text = SassText::for_functions(chosen.iter().copied());
        let page_instructions = chosen.iter().map(|row| row.instructions).sum();
        let room = Room { has_sources: settings.has_sources, page_instructions };
        let detail = |function: SassFunction| {
            let kernel = KernelDetails::new(&function, session, room, sass_text.of(&function));
            (function.id, store(&kernel), Excerpts::of(&kernel))
        };

        let mut ids: Vec<FunctionId> = chosen.iter().map(|row| row.id).collect();
        ids.sort();
        let by_cubin = ids.par_chunk_by(|one, next| one.cubin == next.cubin);
        let detailed: Vec<_> = by_cubin.map(|ids| session.scan_only(ids, detail)).collect::<Result<_>>()?;
        let (mut details, mut excerpts) = (FxHashMap::default(), Excerpts::default());
        for (id, stored, shown) in detailed.into_iter().flatten() {
            details.insert(id, stored);
            excerpts.merge(shown);
        }
        Ok(Self { settings, summaries, details, excerpts })
    }
}

/// The level of each function's gravest finding.
fn gravest_levels(audit: Option<&audit::Report>) -> FxHashMap<FunctionId, audit::Level> {
    let mut levels = FxHashMap::default();
    for finding in audit.iter().flat_map(|audit| &audit.findings) {
        for id in finding.kernels.iter().filter_map(|affected| affected.kernel.id) {
            let level = levels.entry(id).or_insert(finding.level);
            *level = finding.level.max(*level);
        }
    }
    levels
}
