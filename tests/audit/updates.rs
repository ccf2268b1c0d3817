//! Writing a baseline again, in whole or in part, never loses what it guards.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::auditing::*;
use crate::common::{Run, command, list, ok, testdata};

/// A project with copies of test data, and a baseline of them all.
fn project_of(inputs: &[&str]) -> Project {
    let project = Project::new();
    for input in inputs {
        project.write(&format!("build/{}", input.replace('/', "_")), fs::read(testdata(input)).unwrap());
    }
    assert_eq!(project.run("baseline build -o baseline").code, Some(0));
    project
}

fn write_baseline(project: &Project, input: &str, flags: &str) -> Run {
    let run = project.run(&format!("baseline {} {flags} -o baseline", testdata(input).display()));
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    run
}

#[test]
fn a_filter_updates_only_the_kernels_that_it_selects() {
    let project = project_of(&["audit/taps8.cubin", "mesh.cubin", "audit/min_blocks.cubin"]);
    let full = project.read("baseline");
    write_baseline(&project, "mesh.cubin", "-k cell_flux");
    write_baseline(&project, "audit/min_blocks.cubin", "--arch sm_80");
    write_baseline(&project, "recordings/mesh.capture", "");
    assert_eq!(project.read("baseline").matches("\nkernel ").count(), full.matches("\nkernel ").count());

    write_baseline(&project, "audit/taps40.cubin", "-k blur");
    assert_eq!(
        kernels(&project.check("audit/taps40.cubin", "", 1)["findings"][0]),
        ["v1::darken", "v1::sharpen"]
    );
    write_baseline(&project, "audit/min_blocks1.cubin", "--arch sm_80");
    project.check("audit/min_blocks1.cubin", "", 0);
    project.check("audit/taps40.cubin", "", 1);
}

#[test]
fn writing_it_in_full_says_which_kernels_are_gone() {
    let project = project_of(&["audit/taps8.cubin", "audit/array.cubin"]);
    assert!(write_baseline(&project, "audit/taps8.cubin", "").stderr.contains("no longer has 1 kernel"));
    assert_eq!(project.read("baseline"), ok("baseline testdata/audit/taps8.cubin").stdout);
}

#[test]
fn a_part_is_not_written_over_a_baseline_that_cannot_be_read() {
    let project = project_of(&["audit/taps8.cubin"]);
    let conflicted = project.read("baseline") + "<<<<<<< HEAD\n";
    project.write("baseline", &conflicted);
    project.run("baseline build -k blur -o baseline").assert_refused(&["merge conflict"]);
    assert_eq!(project.read("baseline"), conflicted);
    write_baseline(&project, "audit/taps8.cubin", "");
}

#[test]
fn the_ratchet_does_not_lock_in_a_trade() {
    let project = Project::with_baseline("audit/array.cubin");
    let before = project.read("baseline");
    for flags in ["--ratchet", "--ratchet -A local-array,stack"] {
        assert_eq!(project.check("audit/array_local.cubin", flags, 0)["improved"], 0);
        assert_eq!(project.read("baseline"), before);
    }
    project.check("audit/array.cubin", "-D warnings", 0);
}

#[test]
fn ratchets_that_run_at_once_lose_no_update() {
    let project = project_of(&["audit/taps40.cubin"]);
    let loose = project.read("baseline");
    for _ in 0..5 {
        project.write("baseline", &loose);
        let start = |kernel| {
            let mut ratchet = command();
            ratchet.arg("check").arg(testdata("audit/taps8.cubin")).args([
                "--ratchet",
                "-k",
                kernel,
                "--baseline",
            ]);
            ratchet.arg(project.path("baseline")).stdout(Stdio::null()).spawn().unwrap()
        };
        for mut ratchet in ["blur", "darken", "sharpen"].map(start) {
            assert!(ratchet.wait().unwrap().success());
        }
        assert_eq!(project.read("baseline"), ok("baseline testdata/audit/taps8.cubin").stdout);
    }
}

#[test]
fn a_stale_copy_in_the_baseline_excuses_no_regression() {
    let project = project_of(&["audit/taps8.cubin", "audit/taps40.cubin"]);
    assert!(project.run("baseline build").stderr.contains("differing copies of v1::blur"));
    assert_eq!(project.run("check build --baseline baseline").code, Some(0));
    project.check("audit/taps8.cubin", "", 0);
    for regressed in ["audit/taps40.cubin", "audit/taps33.cubin"] {
        assert_eq!(change(&project.check(regressed, "", 1)["findings"][0]["kernels"][0], "registers").0, 20);
    }
}

/// With 32 threads a block, 13 KB of shared memory halve the occupancy. With 128 they cost nothing.
#[test]
fn a_given_block_size_is_remembered_and_an_assumed_one_is_said() {
    let project = Project::with_baseline("audit/smem256.cubin");
    assert_eq!(
        project.check("audit/smem3300.cubin", "", 0)["assumed_block"],
        json!({"threads": 128, "kernels": 1})
    );
    project.run_check("audit/smem3300.cubin", "").line_with("a block size of 128 is assumed");
    ok("diff testdata/audit/smem256.cubin testdata/audit/smem3300.cubin").line_with("128 is assumed");

    write_baseline(&project, "audit/smem256.cubin", "--block-size 32");
    write_baseline(&project, "audit/smem256.cubin", "");
    project.check("audit/smem256.cubin", "--ratchet", 0);
    let report = project.check("audit/smem3300.cubin", "", 1);
    assert_eq!(change(&report["findings"][0]["kernels"][0], "occupancy"), (json!(50), json!(25)));
    assert!(report["assumed_block"].is_null());
    let diff = diff(&format!("{} testdata/audit/smem3300.cubin", project.path("baseline").display()));
    assert_eq!(list(&diff["worse"]).len(), 1);
    project.check("audit/smem3300.cubin", "--block-size 256", 0);
}

#[test]
fn the_configuration_is_found_from_a_build_folder_without_version_control() {
    let project = Project::with_baseline("audit/taps8.cubin");
    fs::remove_dir(project.path(".git")).unwrap();
    project.configure("baseline = 'baseline'");
    project.write("src/regression.cu", fs::read(testdata("src/regression.cu")).unwrap());
    let cubin = project.write("build/cuda/k.cubin", fs::read(testdata("audit/taps40.cubin")).unwrap());
    let run = Run::of(command().current_dir(cubin.parent().unwrap()).args(["check", "."]));
    assert_eq!(run.code, Some(1));
    run.line_with("--> src/regression.cu:14");
}
