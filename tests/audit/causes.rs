//! Findings name what really changed. Figures are those of `ptxas -v` and of nvdisasm's line listing.

use serde_json::{Value, json};

use crate::auditing::*;
use crate::common::{list, ok};

fn detail(finding: &Value) -> &str {
    finding["cause"]["detail"].as_str().unwrap()
}

#[track_caller]
fn assert_limit_is_blamed(old: &str, new: &str, rule: &str, values: [&str; 2]) {
    let report = Project::with_baseline(&format!("audit/{old}")).check(&format!("audit/{new}"), "", 1);
    let finding = list(&report["findings"]).iter().find(|finding| finding["rule"] == rule).unwrap();
    assert_eq!(finding["cause"]["kind"], "register_cap", "{finding}");
    let text = ok(&format!("diff testdata/audit/{old} testdata/audit/{new}")).stdout;
    for value in values {
        assert!(detail(finding).contains(value), "no `{value}` in {finding}");
        assert!(text.contains(value), "no `{value}` in {text}");
    }
}

#[test]
fn a_changed_limit_is_named_with_both_values() {
    let bounds = ["__launch_bounds__(256, 2)", "__launch_bounds__(256, 8)"];
    assert_limit_is_blamed("bounds2.cubin", "bounds8.cubin", "spills", bounds);
    assert_limit_is_blamed("bounds8.cubin", "bounds2.cubin", "registers", bounds);
    let minimum = ["__launch_bounds__(256)", "__launch_bounds__(256, 1)"];
    assert_limit_is_blamed("min_blocks.cubin", "min_blocks1.cubin", "registers", minimum);
    assert_limit_is_blamed("roles.fatbin", "roles176.fatbin", "spills", ["24 and 240", "24 and 176"]);
    assert_limit_is_blamed("roles.fatbin", "roles_off.fatbin", "spills", ["24 and 240", "168"]);
    assert_limit_is_blamed(
        "taps40.cubin",
        "taps40_capped.cubin",
        "spills",
        ["-maxrregcount=32", "it was none"],
    );
}

#[test]
fn a_gain_from_a_limit_is_told_in_the_direction_that_it_went() {
    let diff = diff("testdata/audit/roles176.fatbin testdata/audit/roles.fatbin");
    let shift = list(&diff["worse"]).iter().chain(list(&diff["better"])).next().unwrap();
    assert_eq!(shift["cause"]["detail"], "setmaxnreg sets 24 and 240; it set 24 and 176");
    let diff = self::diff("testdata/audit/min_blocks1.cubin testdata/audit/min_blocks.cubin");
    assert!(detail(&diff["better"][0]).starts_with("it has __launch_bounds__(256); it had"));
}

#[test]
fn without_a_baseline_the_limit_that_binds_is_named() {
    let finding = &Project::new().check("audit/bounds8.cubin", "", 1)["findings"][0];
    assert_eq!(finding["cause"]["name"], "__launch_bounds__(256, 8)");
    assert!(detail(finding).contains("holds it to 32 registers"));
}

#[test]
fn a_waiver_for_the_code_still_holds_where_a_limit_is_now_blamed() {
    for project in [Project::new(), Project::with_baseline("audit/bounds2.cubin")] {
        project.configure(
            "[[waiver]]\nrule = ['spills', 'loop-spills', 'stack']\ncause = '^relax$'\nreason = 'known'",
        );
        project.check("audit/bounds8.cubin", "-D warnings", 0);
    }
}

#[test]
fn the_marked_line_is_given_its_own_share() {
    let finding = &Project::new().check("audit/caret_count.cubin", "", 1)["findings"][0];
    assert_eq!(finding["place"]["line"], 6);
    assert!(detail(finding).starts_with("has 31 of the spill stores and loads"), "{finding}");

    let report = Project::with_baseline("audit/reloads1.cubin").check("audit/reloads3.cubin", "", 1);
    let finding = &report["findings"][0];
    assert_eq!((&finding["place"]["line"], &finding["cause"]["name"]), (&json!(5), &json!("norm")));
    assert!(detail(finding).starts_with("has 12 of") && detail(finding).contains("has 147 (114 before)"));
    assert_eq!(report["notes"], json!([]), "the two builds only spell their options differently");
}

#[test]
fn the_values_that_a_cause_holds_or_spills_are_named() {
    let values = |input: &str, flags: &str| {
        let run = crate::common::sasslens(
            format!("check testdata/audit/{input} {flags} --format json").split_whitespace(),
        );
        run.records()[0]["findings"][0]["cause"]["values"].as_str().unwrap().to_owned()
    };
    assert!(values("launch_fail.cubin", "--block-size 1024").starts_with("registers: w"));
    assert!(values("reloads3.cubin", "").starts_with("spill traffic: v"));
}

#[test]
fn an_array_is_blamed_on_its_owner_by_name() {
    let cause = |input: &str| {
        let report = ok(&format!("check testdata/{input} --format json")).records().remove(0);
        list(&report["findings"]).iter().find(|finding| finding["rule"] == "local-array").unwrap().clone()
    };
    assert!(detail(&cause("audit/array_local.cubin")).ends_with(": t"));
}

#[test]
fn the_allocation_of_unrelated_kernels_is_not_one_cause() {
    let entries = |registers| ["a<1>", "a<2>", "b"].map(|name| (name, registers));
    let project = Project::new();
    project.write("old", baseline_of(&entries(16)));
    project.write("new", baseline_of(&entries(40)));
    let diff = project.run("diff old new --format json").records().remove(0);
    let groups: Vec<_> =
        list(&diff["worse"]).iter().map(|shift| json!([shift["cause"]["kind"], kernels(shift)])).collect();
    assert_eq!(json!(groups), json!([["allocation", ["a<1>", "a<2>"]], ["allocation", ["b"]]]));
}

#[test]
fn a_spike_far_below_the_peak_is_no_finding() {
    let calls = ok("calls testdata/audit/hazards.cubin -k early_peak --format json").stdout;
    assert!(calls.contains("spike\":true"), "{calls}");
    let project = Project::new();
    assert!(rules(&project.check("audit/hazards.cubin", "-k early_peak", 0)).is_empty());

    project.configure("[[waiver]]\nrule = 'call-spike'\nkernel = 'early_peak'\nreason = 'older'");
    let report = project.check("audit/hazards.cubin", "-A region-limit", 0);
    assert!(!rules(&report).contains(&"unused-waiver"));
}
