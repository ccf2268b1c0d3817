//! What the targets share. Each reads its input as changes to a real file, so none needs a corpus to start from.

use std::ops::Range;
use std::sync::LazyLock;

use object::{Object, ObjectSection};
use sasslens::calls::{Grouping, explain_calls};
use sasslens::explain::{Values, allocation};
use sasslens::listing::Listing;
use sasslens::model::Function;
use sasslens::program::{Detail, Options, Program};
use sasslens::summary::Summary;
use sasslens::{disassembly, inlining};
use sasslens_cli::render::page::Page;
use sasslens_cli::render::{self, CallsSection, ListingView, json};

static ONE_THREAD: LazyLock<rayon::ThreadPool> =
    LazyLock::new(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build().unwrap());

pub fn testdata(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../testdata/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The first byte of `input` chooses one of `files`, and the rest are changes to the parts that `open` names.
pub fn changed(
    input: &[u8],
    files: &[&str],
    open: impl Fn(Vec<u8>) -> (Vec<u8>, Vec<Range<usize>>),
) -> Vec<u8> {
    let (choice, changes) = input.split_first().unwrap_or((&0, &[]));
    let (mut bytes, mut parts) = open(testdata(files[usize::from(*choice) % files.len()]));
    parts.retain(|part| !part.is_empty());
    for &[part, low, middle, high, value] in changes.as_chunks().0 {
        let part = &parts[usize::from(part) % parts.len()];
        bytes[part.start + u32::from_le_bytes([low, middle, high, 0]) as usize % part.len()] = value;
    }
    bytes
}

pub fn whole(bytes: Vec<u8>) -> (Vec<u8>, Vec<Range<usize>>) {
    let all = 0..bytes.len();
    (bytes, vec![all])
}

/// The sections of a cubin whose names start with one of `prefixes`.
pub fn sections(prefixes: &[&str]) -> impl Fn(Vec<u8>) -> (Vec<u8>, Vec<Range<usize>>) {
    |bytes| {
        let file = object::File::parse(&bytes[..]).unwrap();
        let named = file
            .sections()
            .filter(|section| prefixes.iter().any(|prefix| section.name().unwrap().starts_with(prefix)));
        let parts = named
            .filter_map(|section| section.file_range())
            .map(|(start, size)| start as usize..(start + size) as usize)
            .collect();
        (bytes, parts)
    }
}

/// Takes a file through every analysis and every answer. `KEEP` names a place to save it, for a regression test.
pub fn answer_everything(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::env::var_os("KEEP")
        .into_iter()
        .chain([file.path().into()])
        .for_each(|path| std::fs::write(path, bytes).unwrap());
    ONE_THREAD.install(|| {
        let Ok(program) = Program::open(&[file.path().into()], Options::default()) else { return };
        let Ok(rows) = program.map(Detail::ALL, |function| answer(&program, &function)) else { return };
        let (mut page, names) = (Page::new(Some(80), true), vec![String::new(); rows.len()]);
        render::summary(&mut page, &rows, &names, program.lost_samples());
        render::timings(&mut page, &rows, &names, &program.recordings);
        render::ranks(&mut page, &rows, &names);
    });
}

fn answer(program: &Program, function: &Function) -> Summary {
    let (sources, mut page) = (&program.sources, Page::new(None, false));
    json::line(&json::Dump::of(function));
    let (listing, sass) = (Listing::new(function, sources, usize::MAX), disassembly::Disassembly::default());
    render::listing(&mut page, &ListingView { function, name: "", listing: &listing, sass: Some(&sass) });
    CallsSection::new(Page::new(None, false), function, &explain_calls(function, sources, Grouping::Alike));
    let index = function.liveness.as_ref().map_or(0, |liveness| liveness.peak_index);
    render::explain(
        &mut page,
        function,
        "",
        index,
        &Values::new(function, sources).at(index),
        &allocation(function, index),
    );
    render::inlines(&mut page, &inlining::invert(&inlining::top_down(function, Some(sources)), 2), 1, false);
    Summary::of(function)
}
