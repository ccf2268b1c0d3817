//! Everything that one page says about a program: a row for each function, and the code of those that matter most.

mod choice;
mod excerpts;
mod kernel;
mod sass_text;
mod source_tree;
mod values;

use crate::audit;
use crate::error::Result;
use crate::model::Function;
use crate::program::{Candidate, Detail, Program};
use crate::summary::Summary;
pub use choice::{Choice, USUAL_FUNCTIONS, USUAL_INSTRUCTIONS};
pub use excerpts::{Excerpt, Excerpts};
pub use kernel::KernelDetails;
use kernel::Room;
pub use source_tree::{CopyText, SourceTree};
pub use values::{LiveValue, LiveValues};

#[derive(Clone, Copy)]
pub struct Settings {
    pub choice: Choice,
    /// Whether the page may hold source text, which includes the names of variables.
    pub has_sources: bool,
}

/// `T` is a function's details in the form in which the page stores them.
pub struct Report<T> {
    pub settings: Settings,
    /// The worst first.
    pub summaries: Vec<Summary>,
    /// For each summary. `None` for a function that was left out to keep the page small.
    pub details: Vec<Option<T>>,
    pub excerpts: Excerpts,
}

impl<T: Send> Report<T> {
    /// Functions that the audit finds fault with get their details first. `store` is given one function at a time, so
    /// that a whole library is never held in analysed form.
    pub fn new(
        program: &Program,
        settings: Settings,
        audit: Option<&audit::Report>,
        store: impl Fn(&KernelDetails) -> T + Sync,
    ) -> Result<Self> {
        let candidates = program.candidates()?;
        let summaries = program.map(Detail::FIGURES, |function| Summary::of(&function))?;
        let mut ranked: Vec<(usize, Summary)> = summaries.into_iter().enumerate().collect();
        ranked.sort_by_cached_key(|(_, summary)| summary.rank());
        let (positions, summaries): (Vec<usize>, Vec<Summary>) = ranked.into_iter().unzip();

        let mut levels = rustc_hash::FxHashMap::default();
        for finding in audit.iter().flat_map(|audit| &audit.findings) {
            for affected in &finding.kernels {
                levels
                    .entry((affected.kernel.symbol.as_deref(), affected.kernel.arch))
                    .or_insert(finding.level);
            }
        }
        let mut chosen =
            settings.choice.among(&summaries, |row| levels.get(&(Some(&*row.symbol), row.arch)).copied());
        let disassembled = sass_text::SassText::for_functions(chosen.iter().map(|&row| &summaries[row]));
        let page_instructions = chosen.iter().map(|&row| summaries[row].instruction_count).sum();
        let detail = |function: Function| {
            let room = Room { has_sources: settings.has_sources, page_instructions };
            let kernel = KernelDetails::new(&function, &program.sources, room, disassembled.of(&function));
            let mut excerpts = Excerpts::default();
            excerpts.add(&kernel.folded);
            if let Some(unfolded) = &kernel.unfolded {
                excerpts.add(unfolded);
            }
            (store(&kernel), excerpts)
        };
        chosen.sort_by_key(|&row| positions[row]);
        let wanted: Vec<&Candidate> = chosen.iter().map(|&row| &candidates[positions[row]]).collect();
        let detailed =
            if wanted.is_empty() { Vec::new() } else { program.map_only(&wanted, Detail::ALL, detail)? };

        let details = summaries.iter().map(|_| None).collect();
        let mut report = Self { settings, summaries, details, excerpts: Excerpts::default() };
        for (row, (details, excerpts)) in chosen.into_iter().zip(detailed) {
            report.details[row] = Some(details);
            report.excerpts.merge(excerpts);
        }
        Ok(report)
    }
}
