//! The formats of `check`, and the examples that use them.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::auditing::*;
use crate::common::{Run, list, ok, root, testdata};

/// A project with its own copy of the source, at a path that needs escaping.
fn regressed() -> Project {
    let project = Project::with_baseline("audit/taps8.cubin");
    project.write("my src,1/regression.cu", fs::read(testdata("src/regression.cu")).unwrap());
    project
}

fn sarif(run: &Run) -> Value {
    serde_json::from_str::<Value>(&run.stdout).unwrap()["runs"][0].take()
}

#[test]
fn every_format_has_the_finding_at_its_line_in_the_repository() {
    let project = regressed();
    let also =
        ["sarif", "github", "markdown", "junit"].map(|format| format!("--also {format}={format}")).join(" ");
    let text = project.run_check("audit/taps40.cubin", &also);
    assert_eq!(text.code, Some(1));
    assert!(text.stdout.starts_with(
        "error[registers]: v1::window raises the register count, in 3 kernels\n  --> my src,1/regression.cu:14\n"
    ));
    assert!(text.line_with("14 | ").ends_with("sum += tap[k] = in[k * 64];"));
    assert!(project.read("github").starts_with("::error file=my src%2C1/regression.cu,line=14,title="));
    assert!(project.read("github").lines().all(|line| line.starts_with("::")));
    assert!(project.read("markdown").contains("| `v1::blur` | registers 20 → 47"));
    assert!(project.read("junit").contains(r#"tests="5" failures="3" errors="0""#));
    let run = &serde_json::from_str::<Value>(&project.read("sarif")).unwrap()["runs"][0];
    let result = &run["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "my%20src%2C1/regression.cu"
    );
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "registers"
    );
}

#[test]
fn fingerprints_survive_moved_lines_renames_and_other_figures() {
    let fingerprints = |project: &Project, input: &str| -> Vec<String> {
        let run = sarif(&project.run_check(input, "--format sarif"));
        list(&run["results"]).iter().map(|result| result["partialFingerprints"].to_string()).collect()
    };
    let (grown, plain) = (regressed(), Project::new());
    assert_eq!(fingerprints(&grown, "audit/taps35.cubin"), fingerprints(&grown, "audit/taps40_v2.cubin"));
    assert_eq!(fingerprints(&plain, "lambdas.cubin"), fingerprints(&plain, "audit/lambdas_elsewhere.cubin"));
    let all = fingerprints(&plain, "causes.cubin");
    assert!(all.len() > 3 && all.iter().collect::<std::collections::BTreeSet<_>>().len() == all.len());
}

#[test]
fn names_stay_text_and_markdown_stays_short() {
    let project = Project::with_baseline("audit/taps8.cubin");
    let name = |number| format!("<b>&\u{1b}[2J|`@all {number}{}", "x".repeat(5000));
    let gone = (0..200).map(|number| format!("kernel sm_90 {}\nregisters 8\npeak_live 4\n", name(number)));
    project.write("baseline", project.read("baseline") + &gone.collect::<String>());
    let output = |format: &str| {
        project.run_check("audit/taps8.cubin", &format!("-D removed-kernel --format {format}")).stdout
    };
    assert!(["text", "github", "markdown", "junit"].iter().all(|format| !output(format).contains('\u{1b}')));
    assert!(output("junit").contains("&lt;b&gt;&amp;") && !output("junit").contains("<b>"));
    assert!(output("markdown").len() < 65_536 && output("markdown").contains("| `<b>& [2J\\|'@all"));
}

#[test]
fn sarif_suits_github() {
    let runs = varied_runs("sarif");
    let results: Vec<Value> = runs.iter().flat_map(|run| list(&sarif(run)["results"]).to_vec()).collect();
    assert!(results.len() > 20);
    for result in results {
        assert!(
            result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].is_string(),
            "{result}"
        );
        assert!(
            result["suppressions"].is_null()
                && result["partialFingerprints"]["primaryLocationLineHash"].is_null()
        );
    }

    let project = regressed();
    project.configure("[[waiver]]\nrule = ['registers', 'peak-live', 'occupancy']\nreason = 'planned'");
    let run = sarif(&project.run_check("audit/taps40.cubin", "--format sarif"));
    assert_eq!(list(&run["results"]).len(), 0, "a waived result would be an open alert");
    assert!(run["invocations"][0]["toolExecutionNotifications"].to_string().contains("planned"));
}

#[test]
fn a_result_has_a_file_even_with_no_lines_and_an_input_from_elsewhere() {
    let project = Project::new();

    let run = sarif(&project.run_check("producers/no_lines.cubin", "--format sarif"));
    let uri = &run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    assert!(uri.as_str().unwrap().ends_with("no_lines.cubin"), "{run}");
}

#[test]
fn github_gets_the_ten_gravest_of_each_level_and_a_count_of_the_rest() {
    let project = Project::new();
    let flags = format!(
        "{} {} -D warnings --format",
        testdata("audit/wgmma_touch.cubin").display(),
        testdata("calls.cubin").display()
    );
    let errors =
        list(&project.run_check("causes.cubin", &format!("{flags} json")).records()[0]["findings"]).len();
    let run = project.run_check("causes.cubin", &format!("{flags} github"));
    assert!(run.stdout.lines().next().unwrap().contains("serialised-wgmma"));
    assert_eq!(run.stdout.lines().filter(|line| line.starts_with("::error")).count(), 10);
    let warnings = run.stdout.lines().filter(|line| line.starts_with("::warning")).count();
    assert!(run.line_with("::notice").contains(&format!("{} more errors not shown", errors - warnings - 10)));
}

/// Everything that a report can hold.
fn varied_runs(format: &str) -> Vec<Run> {
    let (plain, configured) = (Project::new(), Project::new());
    configured.configure(include_str!("../testdata/audit/v1.toml"));
    configured.write("v1.baseline", include_str!("../testdata/audit/v1.baseline"));
    let flags = format!("--format {format} -D added-kernel,removed-kernel");
    let inputs =
        ["calls.cubin", "lambdas.cubin", "producers", "audit/taps8.cubin", "recordings/mesh.capture"];
    let mut runs = Vec::from(inputs.map(|input| plain.run_check(input, &flags)));
    runs.extend(["audit/edits_after.cubin", "memory.cubin"].map(|input| configured.run_check(input, &flags)));
    runs.push(regressed().run_check("audit/taps40_v2.cubin", &flags));
    runs
}

#[track_caller]
fn succeeds(command: &mut Command) -> Run {
    let run = Run::of(command);
    assert_eq!(run.code, Some(0), "{command:?}\n{}{}", run.stdout, run.stderr);
    run
}

fn validate(schema: &std::path::Path, runs: &[Run]) {
    let project = Project::new();
    let files =
        runs.iter().zip(0..).map(|(run, number)| project.write(&format!("{number}.json"), &run.stdout));
    // One pattern in SARIF's schema has a stray bracket, which only this dialect takes.
    let options = ["--regex-variant", "nonunicode", "--schemafile"];
    succeeds(Command::new("check-jsonschema").args(options).arg(schema).args(files));
}

#[test]
#[ignore = "needs check-jsonschema on PATH, and SARIF_SCHEMA to name OASIS's sarif-schema-2.1.0.json"]
fn sarif_fits_the_official_schema() {
    validate(std::env::var("SARIF_SCHEMA").expect("SARIF_SCHEMA is set").as_ref(), &varied_runs("sarif"));
}

#[test]
#[ignore = "needs check-jsonschema on PATH"]
fn json_fits_its_schemas() {
    let project = Project::new();
    let schema = |command| project.write(command, ok(&format!("generate schema {command}")).stdout);
    validate(&schema("check"), &varied_runs("json"));
    let sides = [
        "testdata/audit/edits.cubin testdata/audit/edits_after.cubin",
        "testdata/recordings/mesh.capture testdata/recordings/mesh.ncu-repz",
    ];
    validate(&schema("diff"), &sides.map(|sides| ok(&format!("diff {sides} --format json"))));
}

#[test]
#[ignore = "needs actionlint and check-jsonschema on PATH"]
fn the_ci_examples_are_valid() {
    succeeds(Command::new("actionlint").arg(root().join("examples/ci/github.yml")));
    let gitlab = root().join("examples/ci/gitlab.yml");
    succeeds(Command::new("check-jsonschema").args(["--builtin-schema", "vendor.gitlab-ci"]).arg(gitlab));
}

#[test]
#[ignore = "needs cmake and nvcc 13.0 on PATH"]
fn the_cmake_example_passes_and_fails_when_its_helper_grows() {
    let project = Project::new();
    let test_with = |taps: u32| {
        let options = [format!("-DTAPS={taps}"), format!("-DSASSLENS={}", env!("CARGO_BIN_EXE_sasslens"))];
        let (source, build) = (root().join("examples/cmake"), project.path("build"));
        succeeds(Command::new("cmake").arg("-S").arg(source).arg("-B").arg(&build).args(options));
        succeeds(Command::new("cmake").arg("--build").arg(&build));
        Run::of(Command::new("ctest").arg("--output-on-failure").current_dir(build))
    };
    assert!(test_with(8).stdout.contains("100% tests passed"));
    let grown = test_with(40);
    assert_ne!(grown.code, Some(0));
    assert!(grown.stdout.contains("window raises the register count, in 2 kernels"), "{}", grown.stdout);
}
