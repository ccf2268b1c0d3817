//! `check` on the cases and on everyday edits. Figures are those of `ptxas -v` for the test data.

mod causes;
mod hazards;
mod inputs;
mod pairing;
mod released;
mod updates;

use std::fs;

use sasslens::audit::Rule;
use sasslens_capture::records::{Entry, Kernel, Samples};
use serde_json::json;

use crate::auditing::*;
use crate::common::{list, ok, sasslens, testdata};

#[test]
fn a_helper_that_grows_is_one_finding_for_all_its_kernels_even_across_a_rename() {
    for (build, space) in [("taps40", "v1"), ("taps40_v2", "v2")] {
        let report =
            Project::with_baseline("audit/taps8.cubin").check(&format!("audit/{build}.cubin"), "", 1);
        assert_eq!(rules(&report), ["registers"]);
        let finding = &report["findings"][0];
        assert_eq!(finding["cause"]["name"], format!("{space}::window"));
        assert_eq!(finding["place"]["line"], 14);
        assert_eq!(kernels(finding), ["blur", "darken", "sharpen"].map(|name| format!("{space}::{name}")));
        for kernel in list(&finding["kernels"]) {
            let (old, new) = change(kernel, "registers");
            assert!(old == 20 && (new == 47 || new == 48), "{kernel}");
            assert_eq!(change(kernel, "occupancy"), (json!(100), json!(62)));
        }
        assert_eq!(report["pairing"]["paired"], 4);
        assert_eq!(list(&report["pairing"]["renamed"]).len(), if space == "v2" { 4 } else { 0 });
    }
}

#[test]
fn an_array_is_not_blamed_on_the_accessor_that_loads_it() {
    let report = Project::with_baseline("audit/accessor8.cubin").check("audit/accessor48.cubin", "", 1);
    assert_eq!(rules(&report), ["registers", "spills"]);
    for finding in list(&report["findings"]) {
        assert_eq!((&finding["cause"]["name"], &finding["place"]["line"]), (&json!("window"), &json!(6)));
    }
    assert_eq!(kernels(&report["findings"][0]), ["smooth", "tight"]);
}

#[test]
fn separately_compiled_functions_are_not_counted_as_kernels() {
    let run = Project::new().run_check("file_local.cubin", "");
    assert!(run.stdout.contains("in 1 kernel and 1 function (sm_90)"), "{}", run.stdout);
}

#[test]
fn without_line_tables_the_kernels_themselves_are_named() {
    let report = Project::with_baseline("audit/taps8.cubin").check("audit/taps40_no_lines.cubin", "", 1);
    let causes: Vec<_> = list(&report["findings"]).iter().map(|finding| &finding["cause"]["name"]).collect();
    assert_eq!(causes, ["v1::blur", "v1::darken", "v1::sharpen"]);
}

/// With 33 taps the kernels have 40 registers, with 35 they have 42, and with 40 they have 47 or 48.
#[test]
fn registers_count_in_allocation_steps() {
    Project::with_baseline("audit/taps33.cubin").check("audit/taps35.cubin", "", 1);
    let within_a_step = Project::with_baseline("audit/taps35.cubin");
    assert!(rules(&within_a_step.check("audit/taps40.cubin", "", 0)).is_empty());
    within_a_step.configure("[[budget]]\nregisters = 47");
    let report = within_a_step.check("audit/taps40.cubin", "", 1);
    assert_eq!(kernels(&report["findings"][0]), ["v1::darken", "v1::sharpen"]);
}

#[test]
fn spills_are_told_from_local_arrays_and_printf() {
    let project = Project::new();
    let report = project.check("memory.cubin", "", 1);
    assert_eq!(rules(&report), ["spills", "local-array"]);
    let spills = &report["findings"][0];
    assert_eq!(
        (&spills["cause"]["name"], kernels(spills)),
        (&json!("horner"), names(["capped", "capped_shared"]))
    );
    let figures = |at: usize| {
        ["spill_store_bytes", "spill_load_bytes"].map(|key| change(&spills["kernels"][at], key).1)
    };
    assert_eq!([figures(0), figures(1)], [[256, 332], [192, 196]]);
    assert_eq!(change(&spills["kernels"][1], "shared_spills").1, 19 + 38);
    assert_eq!(report["findings"][1]["kernels"][0]["detail"], "stack 256 B");

    assert!(rules(&project.check("memory.cubin", "-k roomy", 0)).is_empty());
    assert_eq!(rules(&project.check("memory.cubin", "-k indexed", 0)), ["local-array"]);
    project.check("memory.cubin", "-k indexed -D warnings", 1);
    assert_eq!(rules(&project.check("calls.cubin", "-k logs", 0)), ["debug-call"]);
    assert_eq!(rules(&project.check("calls.cubin", "-k asserts -D debug-call", 1)), ["debug-call"]);
    assert_eq!(rules(&project.check("calls.cubin", "-k recursive", 0)), ["stack"]);
    assert_eq!(rules(&project.check("calls.cubin", "-k quotient", 0)), ["call-spike"]);
}

#[test]
fn unlinked_figures_are_warned_of_and_keep_no_budget() {
    let project = Project::new();
    let report = project.check("unlinked.cubin", "-A call-spike", 0);
    assert_eq!(rules(&report), ["unlinked"]);
    assert_eq!(report["findings"][0]["kernels"][0]["detail"], "24 registers or more");

    project.configure("[[budget]]\nkernel = 'filter'\nregisters = 64");
    assert_eq!(project.check("unlinked.cubin", "", 2)["unjudged"][0]["rules"], json!(["unlinked"]));
    project.check("unlinked.cubin", "-A unlinked", 0);
    for project in [project, Project::with_baseline("unlinked.cubin")] {
        let finding = &project.check("linked.cubin", "", 1)["findings"][0];
        assert_eq!(finding["cause"]["name"], "smooth (separate compilation)");
        assert_eq!(change(&finding["kernels"][0], "registers").1, 253);
    }
    Project::with_baseline("linked.cubin").check("unlinked.cubin", "", 2);
}

#[test]
fn of_a_build_folder_only_the_linked_kernel_counts() {
    let project = Project::new();
    let report = project.check("unlinked.cubin", testdata("linked.cubin").to_str().unwrap(), 0);
    assert!(!rules(&report).contains(&"unlinked"));
}

#[test]
fn lambdas_are_shown_by_their_place_and_match_from_another_folder() {
    let project = Project::new();
    let report = project.check("lambdas.cubin", "", 0);
    let shown: Vec<_> = list(&report["kernels"]).iter().map(|kernel| &kernel["name"]).collect();
    assert_eq!(shown, ["launch<lambda at lambdas.cu:23 in step>", "launch<lambda at lambdas.cu:24 in step>"]);
    let division = &report["findings"][0]["cause"];
    assert_eq!((&division["within"], &division["inlined_at"][0]["line"]), (&json!("pressure"), &json!(26)));

    let moved =
        Project::with_baseline("lambdas.cubin").check("audit/lambdas_elsewhere.cubin", "-D warnings", 0);
    assert_ne!(moved["kernels"][0]["symbol"], report["kernels"][0]["symbol"]);
    assert_eq!(
        moved["pairing"],
        json!({"paired": 2, "added": [], "removed": [], "renamed": [], "ambiguous": []})
    );
}

#[test]
fn a_new_lambda_renumbers_the_others_and_hides_nothing() {
    let project = Project::with_baseline("audit/steps.cubin");
    let report = project.check("audit/steps_inserted.cubin", "-D warnings", 0);
    assert_eq!(report["pairing"]["added"][0]["name"], "launch<lambda at steps.cu:24 in step>");
    let report = project.check("audit/steps_grown.cubin", "", 1);
    assert_eq!(rules(&report), ["registers"]);
    assert_eq!(report["findings"][0]["cause"]["name"], "series");
    assert_eq!(kernels(&report["findings"][0]), ["launch<lambda at steps.cu:27 in step>"]);
}

#[test]
fn each_edit_is_named_as_its_cause() {
    let project = Project::with_baseline("audit/edits.cubin");
    let report = project.check("audit/edits_after.cubin", "", 1);
    let found: Vec<_> = list(&report["findings"])
        .iter()
        .map(|each| json!([each["rule"], each["cause"]["name"], each["place"]["line"], kernels(each)]))
        .collect();
    let expected = json!([
        ["registers", "double division, slow path", 10, ["divides"]],
        ["registers", "printf", 15, ["prints"]],
        ["occupancy", "shared memory", 19, ["tiles"]],
        ["spills", "the register cap", 26, ["iterates"]],
        ["debug-call", "printf", 15, ["prints"]],
    ]);
    assert_eq!(json!(found), expected);
    let pairing = &report["pairing"];
    let moves = [
        &pairing["added"][0],
        &pairing["removed"][0],
        &pairing["renamed"][0]["old"],
        &pairing["renamed"][0]["new"],
    ];
    assert_eq!(moves.map(|kernel| &kernel["name"]), ["fresh", "stale", "doubled", "twice"]);

    let others = "-A registers,occupancy,spills,debug-call -D added-kernel,removed-kernel";
    let report = project.check("audit/edits_after.cubin", others, 1);
    let mut found = rules(&report);
    found.dedup();
    assert_eq!(found, ["loop-spills", "added-kernel", "removed-kernel", "peak-live", "new-call", "stack"]);
}

#[test]
fn old_debts_pass_and_a_changed_compiler_is_noted() {
    let report = Project::with_baseline("memory.cubin").check("memory.cubin", "-D warnings", 0);
    assert_eq!(report["debts"], 3);
    let report = Project::with_baseline("audit/taps8.cubin").check("audit/taps40_capped.cubin", "", 1);
    assert_eq!(report["notes"], json!(["the compiler changed from 13.0.88 to 12.9"]));
    let report = Project::with_baseline("audit/taps8.cubin").check("audit/taps8_flags.cubin", "", 0);
    assert_eq!(report["notes"], json!(["the options of ptxas changed: now -maxrregcount 64"]));
}

#[test]
fn what_cannot_be_judged_never_passes() {
    let project = Project::new();
    let reason = |report: serde_json::Value| report["unjudged"][0]["reason"].as_str().unwrap().to_owned();
    assert!(reason(project.check("producers/sm_61.cubin", "", 2)).contains("sm_61 is not decoded"));
    assert!(reason(project.check("producers/cuda11.cubin", "", 2)).contains("did not mark"));
    assert!(reason(project.check("mesh.cubin", "-D hot-call", 2)).contains("no recording"));
    let other_program = Project::with_baseline("calls.cubin").check("audit/taps8.cubin", "", 2);
    assert!(reason(other_program).contains("no kernel matches"));
    let other_arch = Project::with_baseline("mesh.cubin").check("producers/cuda12.cubin", "", 2);
    assert!(reason(other_arch).contains("for sm_90 and not sm_80"));

    let whole = fs::read(testdata("memory.cubin")).unwrap();
    project.write("cut.cubin", &whole[..whole.len() / 2]);
    assert!(reason(project.check("audit/taps8.cubin", "cut.cubin", 2)).contains("cut.cubin: damaged"));
    let good = testdata("audit/taps8.cubin");
    project
        .run(&format!("baseline cut.cubin {} -o new", good.display()))
        .assert_refused(&["no baseline was written"]);
    assert!(!project.path("new").exists());
    sasslens(["check", "testdata/mesh.cubin", "-k", "nothing"]).assert_refused(&["no kernel matches"]);
}

/// ptxas makes the call fit, so the limit in `USETMAXREG` is lowered afterwards, from 24 to 16.
#[test]
fn a_call_must_fit_its_setmaxnreg_region() {
    let project = Project::new();
    let others = "-A spills,call-spike,shared-spills,loop-spills";
    assert!(rules(&project.check("audit/crowded.cubin", others, 0)).is_empty());
    let mut cubin = fs::read(testdata("audit/crowded.cubin")).unwrap();
    let lowers_to_24 = cubin.windows(8).position(|word| word == [0xc8, 0x79, 0, 0, 24, 0, 0, 0]).unwrap();
    cubin[lowers_to_24 + 4] = 16;
    let report = project.check(project.write("lowered.cubin", cubin).to_str().unwrap(), others, 1);
    assert_eq!(rules(&report), ["region-limit"]);
    assert_eq!(report["findings"][0]["cause"]["name"], "wide (noinline)");
}

/// A made-up recording: of 1000 samples, `hot` are at the first instruction that `is_wanted` picks.
fn recording(
    cubin: &str,
    symbol: &str,
    hot: u64,
    is_wanted: fn(&sasslens::model::SassFunction) -> usize,
) -> Vec<u8> {
    let session = sasslens::Session::open([testdata(cubin)], Default::default()).unwrap();
    let functions = session.scan(&Default::default(), |function| function).unwrap();
    let function = functions.iter().find(|function| function.name.symbol == symbol).unwrap();
    let offsets = vec![0, function.offset(is_wanted(function))];
    let entries = [
        Entry::Cubin(fs::read(testdata(cubin)).unwrap()),
        Entry::Kernel(Kernel { cubin: 0, symbol: symbol.into() }),
        Entry::Reason("smsp__pcsamp_warps_issue_stalled_lg_throttle".into()),
        Entry::Samples(Samples { kernel: 0, offsets, reasons: vec![0, 0], counts: vec![1000 - hot, hot] }),
        Entry::End(()),
    ];
    [&sasslens_capture::frames::header()[..], &sasslens_capture::frames::encode(entries)].concat()
}

#[test]
fn a_recording_tells_hot_spills_and_calls_from_cold_ones() {
    let project = Project::new();
    let check = |capture, rule: &str, code| {
        let flags = format!("-A spills,loop-spills,call-spike -D {rule}");
        project.check(project.write("run.capture", capture).to_str().unwrap(), &flags, code)
    };
    let spilling =
        |hot| recording("memory.cubin", "capped", hot, |function| function.local_accesses[0].index);
    check(spilling(50), "hot-spill", 0);
    let report = check(spilling(200), "hot-spill", 1);
    assert_eq!(change(&report["findings"][0]["kernels"][0], "spill_samples").1, 20);

    let dividing = |hot| {
        recording("calls.cubin", "quotient", hot, |function| function.routines[1].instructions.start + 2)
    };
    check(dividing(100), "hot-call", 0);
    assert_eq!(
        check(dividing(300), "hot-call", 1)["findings"][0]["cause"]["name"],
        "64-bit integer division"
    );
    project.check("recordings/mesh.capture", "-D hot-call,hot-spill", 0);
}

#[test]
fn every_rule_has_a_section_in_the_manual_with_its_level() {
    let (manual, help) = (include_str!("../docs/audits.md"), ok("check --help").stdout);
    for rule in Rule::ALL {
        assert!(manual.contains(&format!("\n### {rule}\n\nDefault: {}.", rule.level().word())), "{rule}");
        assert!(help.contains(rule.code()));
        assert_eq!(json!(rule), rule.code());
    }
}
