//! Takes a file through every analysis and every answer.

use std::sync::LazyLock;

use sasslens::calls::{Grouping, explain_calls};
use sasslens::disassembly::Disassembly;
use sasslens::explain::Explanation;
use sasslens::listing::Listing;
use sasslens::model::SassFunction;
use sasslens::source::Sources;
use sasslens::summary::Function;
use sasslens::{Filter, Session, inlining};
use sasslens_cli::render::page::Page;
use sasslens_cli::render::{self, CallsSection, ListingView, json};

static ONE_THREAD: LazyLock<rayon::ThreadPool> =
    LazyLock::new(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().unwrap());

/// `KEEP` names a place to save the file, for a regression test.
pub fn answer_everything(bytes: Vec<u8>) {
    if let Some(path) = std::env::var_os("KEEP") {
        std::fs::write(path, &bytes).unwrap();
    }
    ONE_THREAD.install(|| {
        let mut session = Session::new();
        let Ok(()) = session.add_bytes("input", bytes) else { return };
        let Ok(rows) = session.scan(&Filter::default(), |function| answer(&function, session.sources()))
        else {
            return;
        };
        let (mut page, names) = (Page::new(Some(80), true), vec![String::new(); rows.len()]);
        render::summary(
            &mut page,
            &rows,
            &names,
            sasslens::summary::Totals::of(&rows),
            session.lost_samples(),
        );
        render::timings(&mut page, &rows, &names, session.recordings());
        render::ranks(&mut page, &rows, &names);
    });
}

fn answer(function: &SassFunction, sources: &Sources) -> Function {
    let mut page = Page::new(None, false);
    json::line(&json::Dump::of(function));
    let (listing, sass) = (Listing::new(function, sources, usize::MAX), Disassembly::default());
    render::listing(
        &mut page,
        &ListingView { function, name: "", listing: &listing, results: None, sass: Some(&sass) },
    );
    CallsSection::new(
        Page::new(None, false),
        function,
        &explain_calls(function, sources, Grouping::Alike),
        None,
    );
    let index = function.liveness.as_ref().map_or(0, |liveness| liveness.peak_index);
    render::explain(&mut page, function, "", &Explanation::new(function, sources, index), true);
    render::inlines(&mut page, &inlining::invert(&inlining::top_down(function, Some(sources)), 2), 1, false);
    Function::of(function)
}
