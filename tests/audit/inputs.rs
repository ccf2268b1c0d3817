//! An audit never passes because the regressed code was not looked at. `taps40` is a regression from `taps8`.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::auditing::*;
use crate::common::testdata;

/// The baseline has the kernels of two files, and `build/` holds only the one that did not regress.
fn project() -> Project {
    let project = Project::new();
    project.write("build/array.cubin", fs::read(testdata("audit/array.cubin")).unwrap());
    project.write("taps40.cubin", fs::read(testdata("audit/taps40.cubin")).unwrap());
    let written =
        project.run(&format!("baseline build {} -o baseline", testdata("audit/taps8.cubin").display()));
    assert_eq!(written.code, Some(0));
    project
}

#[track_caller]
fn assert_check(project: &Project, inputs: &str, code: i32, text: &str) {
    let run = project.run(&format!("check {inputs} --baseline baseline"));
    assert_eq!(run.code, Some(code), "{}{}", run.stdout, run.stderr);
    assert!(run.stdout.contains(text), "no `{text}` in {}", run.stdout);
}

#[test]
fn code_behind_a_link_or_in_a_thin_archive_is_judged() {
    let project = project();
    symlink("../taps40.cubin", project.path("build/link")).unwrap();
    assert_check(&project, "build", 1, "v1::window");
    fs::remove_file(project.path("build/link")).unwrap();

    let archive = Command::new("ar")
        .current_dir(project.path(""))
        .args(["rcT", "build/thin.a", "taps40.cubin"])
        .status();
    assert!(archive.unwrap().success());
    assert_check(&project, "build", 1, "v1::window");
    fs::remove_file(project.path("taps40.cubin")).unwrap();
    assert_check(&project, "build", 2, "taps40.cubin");
}

#[test]
fn a_stray_file_that_was_not_analysed_counts_only_if_a_kernel_is_missing_too() {
    let read = |name| fs::read(testdata(name)).unwrap();
    for contents in [Vec::new(), read("containers/lto_only.o"), read("containers/ptx_only.fatbin")] {
        let project = project();
        project.write("build/stray.o", contents);
        assert_check(&project, "build", 2, "stray.o: not analysed");
        project.run("diff baseline build").assert_refused(&["incomplete", "stray.o"]);
        let before = project.read("baseline");
        project.run("baseline build -o baseline").assert_refused(&["no baseline was written"]);
        assert_eq!(project.read("baseline"), before);

        project.write("build/taps8.cubin", read("audit/taps8.cubin"));
        assert_check(&project, "build", 0, "passed");
        assert!(project.run("check build").stderr.contains("stray.o: not analysed"));
    }
}

#[test]
fn a_named_file_that_was_not_analysed_always_counts() {
    let (project, named) = (Project::new(), testdata("containers/lto_only.o").display().to_string());
    let report = project.check("audit/taps8.cubin", &named, 2);
    assert!(report["unjudged"][0]["reason"].as_str().unwrap().contains("LTO"));
    let inputs = format!("{named} {}", testdata("audit/taps8.cubin").display());
    project.run(&format!("baseline {inputs}")).assert_refused(&["no baseline was written"]);
}

#[test]
fn an_unrelated_zip_is_no_damage() {
    let project = project();
    project.write("build/taps8.cubin", fs::read(testdata("audit/taps8.cubin")).unwrap());
    project.write("build/notes.zip", b"PK\x03\x04 cut short");
    assert_check(&project, "build", 0, "passed");
}

#[test]
fn a_capture_beside_the_binaries_hides_none_of_their_kernels() {
    let project = project();
    project.write("run.capture", super::recording("audit/array.cubin", "_Z1kPf", 0, |_| 1));
    assert_check(&project, "build taps40.cubin run.capture", 1, "v1::window");
    // This one is of another program, so nothing can be said.
    let unrelated = format!(
        "check build taps40.cubin {} --baseline baseline",
        testdata("recordings/mesh.capture").display()
    );
    project.run(&unrelated).assert_refused(&["different build"]);
}
