//! Where output goes, and what it looks like there.

use std::fs;
use std::process::Stdio;

use crate::common::{Run, command, ok, sasslens, testdata};

const ANNOTATE: [&str; 4] = ["annotate", "testdata/mesh.cubin", "-k", "false"];

#[test]
fn output_is_the_same_for_any_number_of_threads() {
    for name in ["summary", "annotate --all", "calls", "explain --all", "inlines --bottom-up", "dump"] {
        let run = |jobs| {
            ok(&format!(
                "{name} testdata/mesh.cubin testdata/linked.cubin testdata/producers testdata/containers -j {jobs}"
            ))
        };
        let (one, many) = (run(1), run(7));
        assert_eq!((one.stdout, one.stderr), (many.stdout, many.stderr), "{name}");
    }
}

#[test]
fn colour_comes_only_when_asked_for() {
    let is_colored = |flags: &[&str], variables: &[(&str, &str)]| {
        Run::of(command().args(ANNOTATE).args(flags).envs(variables.iter().copied()))
            .stdout
            .contains('\u{1b}')
    };
    assert!(!is_colored(&[], &[]));
    assert!(is_colored(&[], &[("CLICOLOR_FORCE", "1")]));
    assert!(!is_colored(&[], &[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
    assert!(is_colored(&["--color", "always"], &[("NO_COLOR", "1")]));
}

#[test]
fn columns_sets_the_width() {
    let widest = |run: Run| run.stdout.lines().map(|line| line.chars().count()).max().unwrap();
    assert!(widest(sasslens(ANNOTATE)) > 80);
    assert!(widest(Run::of(command().args(ANNOTATE).env("COLUMNS", "80"))) <= 80);
    for name in ["annotate", "summary", "inlines", "calls", "explain"] {
        for input in ["testdata/recordings/mesh.capture", "testdata/memory.cubin"] {
            assert!(
                widest(Run::of(command().args([name, input]).env("COLUMNS", "80"))) <= 80,
                "{name} {input}"
            );
        }
    }
}

#[test]
fn a_closed_pipe_is_a_normal_end() {
    for format in [["dump", "json"], ["summary", "csv"], ["calls", "text"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(
            command().args([format[0], "testdata/calls.cubin", "--format", format[1]]).stdout(writer),
        );
        assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    }
}

#[test]
fn a_full_disk_is_an_error() {
    sasslens(ANNOTATE.into_iter().chain(["-o", "/dev/full"]))
        .assert_refused(&["cannot write /dev/full", "No space"]);
    let full = Stdio::from(fs::File::create("/dev/full").unwrap());
    Run::of(command().args(ANNOTATE).stdout(full)).assert_refused(&["cannot write stdout"]);
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let (file, input) = (folder.path().join("out.json"), folder.path().join("in.cubin"));
    fs::write(&file, "old").unwrap();
    fs::copy(testdata("mesh.cubin"), &input).unwrap();
    let dump = |kernel: &str, output| {
        Run::of(command().arg("dump").arg(&input).args(["-k", kernel, "-o"]).arg(output))
    };

    dump("nothing", &file).assert_refused(&["no kernel matches"]);
    dump("spec", &input).assert_refused(&["is an input"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), "old");
    assert_eq!(dump("spec", &file).code, Some(0));
    assert_eq!(fs::read_to_string(&file).unwrap().lines().count(), 2);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_name_is_neither_a_formula_nor_an_escape_sequence() {
    let mut cubin = fs::read(testdata("memory.cubin")).unwrap();
    for at in memchr::memmem::find_iter(&cubin.clone(), b"indexed") {
        cubin[at..at + 7].copy_from_slice(b"=A1\x1b[2J");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, cubin).unwrap();
    for command in [
        "summary --format csv",
        "inlines --format csv",
        "summary",
        "annotate",
        "inlines --format folded",
        "explain",
        "calls",
    ] {
        let run = ok(&format!("{command} {} -k A1", file.path().display()));
        assert!(
            run.stdout.contains("=A1") && !(run.stdout.clone() + &run.stderr).contains('\u{1b}'),
            "{command}"
        );
        assert!(
            !command.ends_with("csv")
                || run.stdout.matches("=A1").count() == run.stdout.matches("'=A1").count()
        );
    }
}

#[test]
fn summary_sorts_and_cuts() {
    let names = |flags: &str| {
        let csv = ok(&format!("summary testdata/memory.cubin --format csv {flags}")).stdout;
        csv.lines().skip(1).map(|row| row.split(',').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names("--top 1"), ["roomy"]);
    assert_eq!(names("--sort spills --top 2"), ["capped_shared", "capped"]);
    assert_eq!(names("--sort occupancy --top 1"), ["roomy"]);
}

#[test]
fn summary_is_dump_without_instructions() {
    let mut dumped = ok("dump testdata/calls.cubin").records();
    dumped
        .iter_mut()
        .for_each(|function| _ = function.as_object_mut().unwrap().remove("instructions").unwrap());
    assert_eq!(dumped, ok("summary testdata/calls.cubin --format json").records());
}

#[test]
fn sass_shows_each_instruction_once() {
    let run = sasslens(ANNOTATE.into_iter().chain(["--sass"]));
    let is_instruction = |line: &&str| {
        line.split_whitespace().nth(1).is_some_and(|word| word.len() == 4 && word.ends_with('0'))
    };
    let count =
        ok("summary testdata/mesh.cubin --format json").record("cell_flux<false>")["instruction_count"]
            .clone();
    assert_eq!(run.stdout.lines().filter(is_instruction).count(), count);
    assert!(run.line_with(" 04b0 ").contains("CALL"));
}

#[test]
#[ignore = "needs nvdisasm on PATH"]
fn sass_is_nvdisasms_text_where_there_is_one() {
    let run = Run::of(command().args(ANNOTATE).arg("--sass").env("PATH", std::env::var_os("PATH").unwrap()));
    assert!(run.line_with(" 0480 ").contains("IMAD.MOV.U32 R40, RZ, RZ, RZ"));
    assert_eq!(run.stderr, "");
}

#[test]
fn completions_and_the_man_page_know_every_command() {
    for generated in [ok("generate completions bash"), ok("generate completions zsh"), ok("generate man")] {
        ["annotate", "inlines", "record", "remap"]
            .iter()
            .for_each(|word| assert!(generated.stdout.contains(word), "{word}"));
    }
}
