//! Finding source files, and showing them however they were saved.

use std::fs;
use std::path::Path;

use crate::common::{Run, command, testdata};

/// Annotates the mesh with its sources in `folder`, and with no other copy of them in reach.
fn annotate(folder: &Path, flags: &[&str]) -> Run {
    let mut cubin = fs::read(testdata("mesh.cubin")).unwrap();
    let (built_in, nowhere) = (b"/tmp/sasslens-testdata", b"/no/such/folder/at/all");
    for at in memchr::memmem::find_iter(&cubin.clone(), built_in) {
        cubin[at..at + nowhere.len()].copy_from_slice(nowhere);
    }
    let apart = tempfile::tempdir().unwrap();
    fs::write(apart.path().join("mesh.cubin"), cubin).unwrap();
    let flags = flags.iter().map(|flag| flag.replace("FOLDER", folder.to_str().unwrap()));
    let run =
        Run::of(command().current_dir(&apart).args(["annotate", "mesh.cubin", "-k", "false"]).args(flags));
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    run
}

fn saved_as(edit: impl Fn(&str, String) -> Option<Vec<u8>>) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("my é sources ").tempdir().unwrap();
    for name in ["mesh.cu", "geom.cuh"] {
        let text = fs::read_to_string(testdata("src").join(name)).unwrap();
        edit(name, text).into_iter().for_each(|bytes| fs::write(folder.path().join(name), bytes).unwrap());
    }
    folder
}

fn with_root(edit: impl Fn(&str, String) -> Option<Vec<u8>>) -> Run {
    annotate(saved_as(edit).path(), &["--source-root", "FOLDER"])
}

fn clean() -> Run {
    with_root(|_, text| Some(text.into()))
}

#[test]
fn sources_are_found_by_root_or_remap_and_are_otherwise_asked_for() {
    let folder = saved_as(|_, text| Some(text.into()));
    let remapped = annotate(folder.path(), &["--remap", "/no/such/folder/at/all=FOLDER"]);
    remapped.line_with("double v = volume(p);");
    assert_eq!((remapped.stdout, remapped.stderr), (clean().stdout, String::new()));
    let lost = annotate(folder.path(), &[]);
    assert_eq!(lost.stderr.lines().count(), 1);
    assert!(lost.stderr.contains("geom.cuh") && lost.stderr.contains("--source-root"));
}

#[test]
fn a_missing_header_moves_no_other_figure() {
    let kernel_body = |run: Run| run.stdout.split("\n\n").nth(1).unwrap().to_owned();
    assert_eq!(
        kernel_body(with_root(|name, text| (name == "mesh.cu").then(|| text.into()))),
        kernel_body(clean())
    );
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let windows = with_root(|_, text| Some(format!("\u{feff}{}", text.replace('\n', "\r\n")).into()));
    assert_eq!((windows.stdout, windows.stderr), (clean().stdout, String::new()));
}

#[test]
fn tabs_accents_and_wide_characters_line_up() {
    let column_of_code = |run: &Run| run.line_with("double v =").find("double");
    let tabbed = with_root(|_, text| Some(text.replace("\n  ", "\n\t").into()));
    assert_eq!(column_of_code(&tabbed), column_of_code(&clean()).map(|column| column + 2));
    assert_eq!(
        tabbed.line_with("^ call: double").chars().position(|c| c == '^'),
        tabbed.line_with("double v =").chars().position(|c| c == 'd')
    );

    let latin_1 = with_root(|_, text| {
        Some(
            text.replace("centre", "c\u{1}ntre")
                .bytes()
                .map(|byte| if byte == 1 { 0xe9 } else { byte })
                .collect(),
        )
    });
    let wide = with_root(|_, text| Some(text.replace("centre", "中心").into()));
    for (run, word) in [(latin_1, "c\u{fffd}ntre"), (wide, "中心")] {
        assert_eq!((run.stdout.replace(word, "centre"), run.stderr), (clean().stdout, String::new()));
    }
}

#[test]
fn a_changed_source_is_said_and_its_comments_still_get_no_figure() {
    let longer = with_root(|_, text| Some(format!("// one\n{text}").into()));
    assert!(longer.stderr.contains("mesh.cu has changed since the build"));
    assert_eq!(longer.line_with("the centre of the cell").split_whitespace().next(), Some("21"));

    let (comment, code) = ("  // the centre of the cell\n", "  Vec3 g = centroid(p, 4.0 + v);\n");
    let same_size =
        with_root(|_, text| Some(text.replace(&[comment, code].concat(), &[code, comment].concat()).into()));
    assert!(same_size.stderr.contains("line 21 has instructions but no code"));
}

#[test]
fn control_characters_in_a_source_do_not_reach_the_terminal() {
    let run = with_root(|_, text| Some(text.replace("centre", "\u{1b}[2J\u{7}\u{9b}").into()));
    run.line_with("[2J");
    assert!(!run.stdout.contains(|c: char| c.is_control() && c != '\n'));
}

#[test]
fn a_device_or_a_file_that_is_no_code_is_never_read_as_source() {
    let folder = saved_as(|_, _| None);
    fs::write(folder.path().join("keys.pem"), "secret\n".repeat(40)).unwrap();
    std::os::unix::fs::symlink("/dev/zero", folder.path().join("mesh.cu")).unwrap();
    std::os::unix::fs::symlink("keys.pem", folder.path().join("geom.cuh")).unwrap();
    let run = annotate(folder.path(), &["--remap", "/no/such/folder/at/all=FOLDER"]);
    let refusal = run.stderr.lines().find(|line| line.contains("it is not a source file")).unwrap();
    assert!(refusal.contains("mesh.cu") && refusal.contains("geom.cuh"), "{refusal}");
    assert!(!run.stdout.contains("secret"));
}

#[test]
fn a_source_past_the_limit_is_refused() {
    let huge = with_root(|_, text| Some((text + &" ".repeat(16 << 20)).into()));
    assert!(huge.stderr.contains("over the limit of 16777216 bytes"));
}
