//! Damaged input, and input past a limit.

use std::fs;
use std::io::Write;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::{Run, command, testdata};

const FILES: [&str; 10] = [
    "mesh.cubin",
    "calls.cubin",
    "linked.cubin",
    "lambdas.cubin",
    "producers/debug.cubin",
    "producers/triton.cubin",
    "containers/lz4.fatbin",
    "containers/libplain.a",
    "recordings/mesh.capture",
    "recordings/mesh.ncu-repz",
];
const COMMANDS: [&str; 5] = ["dump", "annotate --all", "calls", "explain --all", "inlines --loops"];
/// In a fatbin whose first entry starts at byte 16.
const FIRST_ENTRY_UNPACKED_SIZE: usize = 16 + 56;

fn run_on(bytes: &[u8], args: &str) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Run::of(command().args(args.split(' ')).arg(file.path()))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..Default::default() })]

    #[test]
    fn damage_ends_in_an_answer_or_an_error(
        file in prop::sample::select(&FILES[..]),
        args in prop::sample::select(&COMMANDS[..]),
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..20),
        cut in prop::option::weighted(0.1, any::<prop::sample::Index>()),
    ) {
        let mut bytes = fs::read(testdata(file)).unwrap();
        changes.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        let run = run_on(&bytes, args);
        prop_assert!(run.code == Some(0) || run.code == Some(2) && run.stderr.starts_with("error: "), "{}", run.stderr);
    }
}

/// Each of these once made sasslens panic or hang.
#[test]
fn inputs_that_fuzzing_found_are_survived() {
    for entry in fs::read_dir(testdata("damaged")).unwrap() {
        let path = entry.unwrap().path();
        for args in COMMANDS {
            let run = run_on(&zstd::decode_all(fs::File::open(&path).unwrap()).unwrap(), args);
            assert!(matches!(run.code, Some(0 | 2)), "{args} {}: {}", path.display(), run.stderr);
        }
    }
}

#[test]
fn a_damaged_cubin_costs_only_itself() {
    let mut fatbin = fs::read(testdata("containers/lz4.fatbin")).unwrap();
    fatbin[200..400].fill(0xff);
    let run = run_on(&fatbin, "summary --format json");
    assert_eq!((run.code, run.records().len()), (Some(0), 1));
    assert!(run.stderr.starts_with("warning: ") && run.stderr.contains("damaged"));
}

#[test]
fn a_cubin_past_the_limit_is_not_unpacked() {
    let mut fatbin = fs::read(testdata("containers/lz4.fatbin")).unwrap();
    fatbin[FIRST_ENTRY_UNPACKED_SIZE..][..8].copy_from_slice(&(1u64 << 40).to_le_bytes());
    assert!(run_on(&fatbin, "summary").stderr.contains("over the limit of 1073741824"));
}

#[test]
fn archives_nest_only_so_deep() {
    let wrap = |inner: Vec<u8>, _| {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        zip.start_file("inner.whl", zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&inner).unwrap();
        zip.finish().unwrap().into_inner()
    };
    let nested = |depth| (0..depth).fold(fs::read(testdata("known.cubin")).unwrap(), wrap);
    assert_eq!(run_on(&nested(4), "summary").code, Some(0));
    run_on(&nested(5), "summary").assert_refused(&["nesting of archives is over the limit of 4"]);
}

#[test]
fn a_damaged_file_in_a_folder_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, bytes: &[u8]| fs::write(Path::join(folder.path(), name), bytes).unwrap();
    let whole = fs::read(testdata("known.cubin")).unwrap();
    save("whole.cubin", &whole);
    save("cut.cubin", &whole[..whole.len() / 2]);
    let run = Run::of(command().arg("summary").arg(folder.path()));
    run.line_with("known");
    assert!(run.stderr.contains("cut.cubin: damaged"));
}
