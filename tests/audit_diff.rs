//! `diff`, and that it agrees with `check`.

use serde_json::json;

use crate::auditing::*;
use crate::common::{list, ok, sasslens};

#[test]
fn growth_and_its_reverse_are_owed_to_the_helper() {
    let (small, large) = ("testdata/audit/taps8.o", "testdata/audit/taps40.cubin");
    for (arguments, direction, other) in
        [(format!("{small} {large}"), "worse", "better"), (format!("{large} {small}"), "better", "worse")]
    {
        let diff = diff(&arguments);
        assert_eq!((list(&diff[direction]).len(), list(&diff[other]).len()), (1, 0));
        assert_eq!(diff[direction][0]["cause"]["name"], "v1::window");
        assert_eq!(kernels(&diff[direction][0]), ["v1::blur", "v1::darken", "v1::sharpen"]);
    }
    let text = ok(&format!("diff {small} {large}"));
    assert!(text.line_with("v1::window (regression.cu:14)").contains("20 → 48"));
    assert_eq!(
        ok(&format!("diff {small} {large} --all")).line_with("v1::blur").matches("20 → 47").count(),
        1
    );
}

#[test]
fn one_program_is_compared_across_architectures_and_strangers_are_refused() {
    let across = diff("testdata/producers/cuda12.cubin testdata/mesh.cubin");
    assert_eq!(across["pairing"]["paired"], 4);
    assert!(list(&across["notes"]).contains(&json!("the architecture changed from sm_80 to sm_90")));
    sasslens(["diff", "testdata/calls.cubin", "testdata/mesh.cubin"]).assert_refused(&["no kernel matches"]);
}

/// The same program was recorded twice on one GPU.
#[test]
fn recordings_are_compared_by_time_and_stalls() {
    let both = diff("testdata/recordings/mesh.capture testdata/recordings/mesh.ncu-repz");
    assert_eq!(list(&both["timed"]).len(), 4);
    for timed in list(&both["timed"]) {
        assert!((0.98..1.02).contains(&timed["ratio"].as_f64().unwrap()), "{timed}");
        let sum = |side: &str| {
            list(&timed["stalls"]).iter().map(|share| share[side].as_f64().unwrap()).sum::<f64>()
        };
        assert_eq!((sum("old").round(), sum("new").round()), (100.0, 100.0));
    }
    assert!(both["warnings"][0].as_str().unwrap().starts_with("different tools"));
    let one = diff("testdata/mesh.cubin testdata/recordings/mesh.capture");
    assert_eq!(one["warnings"], json!(["testdata/mesh.cubin is no recording, so times are not compared"]));
}

#[test]
fn a_kernel_is_worse_exactly_where_an_audit_has_a_finding_for_it() {
    let builds = [
        &["taps8.cubin", "taps33.cubin", "taps35.cubin", "taps40.cubin", "taps40_capped.cubin"][..],
        &["edits.cubin", "edits_after.cubin"],
        &["array.cubin", "array_local.cubin"],
        &["reloads1.cubin", "reloads3.cubin"],
        &["appended.fatbin", "appended_new.fatbin"],
        &["smem256.cubin", "smem3300.cubin"],
        &["roles.fatbin", "roles176.fatbin", "roles_off.fatbin"],
        &["wgmma.cubin", "wgmma_touch.cubin", "wgmma_rdc.cubin"],
    ];
    for alike in builds {
        for old in alike {
            let project = Project::with_baseline(&format!("audit/{old}"));
            for new in alike.iter().filter(|&new| new != old) {
                let report = project.run_check(&format!("audit/{new}"), "--format json").records().remove(0);
                let diff = diff(&format!("testdata/audit/{old} testdata/audit/{new}"));
                let named =
                    |groups| std::collections::BTreeSet::from_iter(list(groups).iter().flat_map(kernels));
                assert_eq!(named(&report["findings"]), named(&diff["worse"]), "{old} to {new}");
            }
        }
    }
}

#[test]
fn growth_that_an_audit_tolerates_is_shown_as_such() {
    let sides = "testdata/audit/taps35.cubin testdata/audit/taps40.cubin";
    assert_eq!(kernels(&diff(sides)["tolerated"][0]), ["v1::blur", "v1::darken", "v1::sharpen"]);
    ok(&format!("diff {sides}")).line_with("0 worse, 0 better, 3 within tolerance, 1 the same");
}

#[test]
fn whichever_figure_got_worse_is_shown() {
    let reloads = ok("diff testdata/audit/reloads1.cubin testdata/audit/reloads3.cubin");
    assert!(reloads.line_with("norm").contains("256 → 376 B"));

    let project = Project::new();
    project.write("old", baseline_of(&[("k", 32)]));
    project.write("new", baseline_of(&[("k", 32)]) + "shared_spills 57\n");
    let shared = project.run("diff old new");
    assert!(shared.line_with("worse  ").contains("shared spills") && shared.stdout.contains("0 → 57"));
}

#[test]
fn fewer_registers_bought_with_local_memory_are_a_trade() {
    let sides = "testdata/audit/array.cubin testdata/audit/array_local.cubin";
    let json = diff(sides);
    assert_eq!((&json["worse"][0]["is_trade"], list(&json["better"]).len()), (&json!(true), 0));
    let text = ok(&format!("diff {sides}"));
    assert!(text.line_with("traded").contains("local array"));
    assert!(text.line_with("47 → 16").contains("0 → 160 B"));
}
