//! Whatever may hold device code is analysed, or named as left out.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use sasslens::diagnostic::{Problem, Unanalysed};
use sasslens::error::Malformed;
use sasslens::{Filter, Options, Session};

use crate::common::{ok, testdata};

fn names_and_problems(path: &Path) -> (Vec<String>, Vec<Problem>) {
    let session = Session::open([path], Options::default()).unwrap();
    let names =
        session.headings(&Filter::default()).unwrap().into_iter().map(|heading| heading.label).collect();
    (names, session.diagnostics().into_iter().map(|diagnostic| diagnostic.problem).collect())
}

/// A folder that holds one good cubin, whose only kernel is `lengths`.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(testdata("producers/sm_120.cubin"), folder.path().join("good.cubin")).unwrap();
    folder
}

fn left_out(why: Unanalysed) -> Problem {
    Problem::Unanalysed { why, is_named: false }
}

/// The architectures are those on nvcc's command line.
#[test]
fn concatenated_cubins_are_read() {
    let run = ok("summary testdata/containers/concat.fatbin --format json");
    let mut archs: Vec<_> =
        run.records().iter().map(|row| row["arch"].as_str().unwrap().to_owned()).collect();
    archs.sort();
    assert_eq!(
        (archs, &*run.stderr),
        (["sm_100f", "sm_120", "sm_80", "sm_90"].map(String::from).to_vec(), "")
    );
}

#[test]
fn an_openmp_target_region_is_named_after_its_function_and_line() {
    let records = ok("summary testdata/containers/openmp --format json").records();
    let kernels: Vec<_> =
        records.iter().filter(|row| row["kind"] == "kernel").map(|row| &row["name"]).collect();
    assert_eq!(kernels, ["target region in main at line 4"]);
}

#[test]
fn an_unknown_kind_of_fatbin_entry_is_named_even_beside_cubins() {
    let mut fatbin = fs::read(testdata("containers/lz4.fatbin")).unwrap();
    fatbin[16] = 0x40;
    let mut session = Session::new();
    session.add_bytes("new.fatbin", fatbin).unwrap();
    let unknown = Problem::Unanalysed { why: Unanalysed::UnknownFatbinEntry(0x40), is_named: true };
    assert_eq!(session.functions(&Filter::default()).unwrap().len(), 1);
    assert_eq!(session.diagnostics()[0].problem, unknown);
}

#[test]
fn links_are_followed_once_and_a_broken_one_is_named() {
    let folder = folder();
    symlink(testdata("audit/taps8.cubin"), folder.path().join("linked")).unwrap();
    symlink(folder.path(), folder.path().join("loop")).unwrap();
    symlink("gone", folder.path().join("broken")).unwrap();
    let (names, problems) = names_and_problems(folder.path());
    assert!(names.iter().any(|name| name.contains("blur")) && names.contains(&"lengths".into()), "{names:?}");
    assert_eq!(problems, [left_out(Unanalysed::MissingTarget)]);
}

#[test]
fn a_thin_archive_is_read_and_its_missing_member_is_named() {
    let (folder, objects) = (folder(), tempfile::tempdir().unwrap());
    let object = objects.path().join("taps8.o");
    fs::copy(testdata("audit/taps8.o"), &object).unwrap();
    assert!(
        Command::new("ar")
            .arg("rcT")
            .arg(folder.path().join("thin.a"))
            .arg(&object)
            .status()
            .unwrap()
            .success()
    );
    assert!(names_and_problems(folder.path()).0.iter().any(|name| name.contains("blur")));

    fs::remove_file(object).unwrap();
    assert_eq!(names_and_problems(folder.path()).1, [left_out(Unanalysed::MissingTarget)]);
}

#[test]
fn objects_without_sass_are_named_and_other_files_are_not() {
    let folder = folder();
    fs::write(folder.path().join("empty.o"), "").unwrap();
    fs::write(folder.path().join("garbage.o"), "not an object").unwrap();
    fs::write(folder.path().join("notes.txt"), "").unwrap();
    fs::write(folder.path().join("good.ptx"), ".version 9.0").unwrap();
    for file in ["lto_only.o", "ptx_only.fatbin"] {
        fs::copy(testdata("containers").join(file), folder.path().join(file)).unwrap();
    }
    let expected = [Unanalysed::LtoOnly, Unanalysed::PtxOnly, Unanalysed::Empty, Unanalysed::Unrecognised];
    assert_eq!(names_and_problems(folder.path()).1, expected.map(left_out));
}

#[test]
fn an_unrelated_zip_is_no_damage_and_a_broken_wheel_is() {
    let folder = folder();
    fs::write(folder.path().join("data.zip"), b"PK\x03\x04 cut short").unwrap();
    let (_, problems) = names_and_problems(folder.path());
    assert!(matches!(problems[..], [Problem::Unanalysed { why: Unanalysed::Zip(_), .. }]), "{problems:?}");

    fs::rename(folder.path().join("data.zip"), folder.path().join("data.whl")).unwrap();
    assert!(matches!(names_and_problems(folder.path()).1[..], [Problem::Malformed(Malformed::Damaged(_))]));
}

#[test]
fn a_cubin_past_the_limit_is_told_the_limit_and_not_called_damaged() {
    let folder = folder();
    let file = fs::File::options().write(true).open(folder.path().join("good.cubin")).unwrap();
    file.set_len(sasslens::limits::CUBIN_BYTES + 1).unwrap();
    let run = crate::common::sasslens([Path::new("summary"), folder.path()]);
    run.assert_refused(&["good.cubin", "over the limit of 1073741824"]);
    assert!(!run.stderr.contains("damaged"));
}

#[test]
fn a_file_that_shrinks_after_it_was_opened_gives_an_error() {
    let folder = folder();
    let session = Session::open([folder.path()], Options::default()).unwrap();
    fs::write(folder.path().join("good.cubin"), "").unwrap();
    let error = session.functions(&Filter::default()).unwrap_err().to_string();
    assert!(error.contains("good.cubin") && error.contains("changed while it was being read"), "{error}");
}

/// cuBLAS's nvjet kernels have no symbol index in the header of their section.
#[test]
fn a_section_header_that_names_no_symbol_still_gives_its_kernel() {
    use object::read::elf::{ElfFile64, FileHeader};
    use object::{LittleEndian as Le, Object, ObjectSection};

    let mut bytes = fs::read(testdata("producers/sm_120.cubin")).unwrap();
    let elf = ElfFile64::<Le>::parse(&*bytes).unwrap();
    let text = elf.sections().find(|section| section.name().unwrap().starts_with(".text.")).unwrap();
    let info = elf.elf_header().e_shoff(Le) as usize + 64 * text.index().0 + 44;
    bytes[info..info + 4].fill(0);

    let mut session = Session::new();
    session.add_bytes("nvjet.cubin", bytes).unwrap();
    let found = session
        .scan(&Filter::default(), |kernel| (kernel.label.clone(), kernel.resources.registers))
        .unwrap();
    let intact = ok("summary testdata/producers/sm_120.cubin --format json").record("lengths");
    assert_eq!(found, [("lengths".into(), intact["registers"].as_u64().map(|count| count as u16))]);
}
