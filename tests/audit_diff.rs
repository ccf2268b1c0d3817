//! `diff`, and how it pairs kernels. Baselines stand in for builds whose names would be hard to compile.

use crate::auditing::*;
use crate::common::{list, ok, sasslens};
use serde_json::{Value, json};

fn diff(arguments: &str) -> Value {
    ok(&format!("diff {arguments} --format json")).records().remove(0)
}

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

/// Each kernel is a name and its registers.
fn baseline(kernels: &[(&str, u32)]) -> String {
    let entry = |(name, registers): &(&str, u32)| {
        format!("kernel sm_90 {name}\nregisters {registers}\npeak_live 4\n")
    };
    format!("sasslens-baseline 1\n{}", kernels.iter().map(entry).collect::<String>())
}

/// The registers of the pairs that changed, and the counts of the added, the removed and the ambiguous.
fn pairs(old: &[(&str, u32)], new: &[(&str, u32)]) -> Value {
    let project = Project::new();
    project.write("old", baseline(old));
    project.write("new", baseline(new));
    let diff = project.run("diff old new --format json").records().remove(0);
    let changed =
        list(&diff["worse"]).iter().chain(list(&diff["better"])).flat_map(|shift| list(&shift["kernels"]));
    let mut changed: Vec<_> = changed.map(|kernel| change(kernel, "registers")).collect();
    changed.sort_by_key(|(old, _)| old.as_u64());
    let counts = ["added", "removed", "ambiguous"].map(|key| list(&diff["pairing"][key]).len());
    json!([changed, counts])
}

#[test]
fn names_are_paired_only_on_evidence() {
    let [first, second, third] = ["run<f::{lambda()#1}>", "run<f::{lambda()#2}>", "run<f::{lambda()#3}>"];
    let old = [(first, 10), (second, 20)];
    assert_eq!(pairs(&old, &[(first, 11), (second, 21)]), json!([[[10, 11], [20, 21]], [0, 0, 0]]));
    assert_eq!(pairs(&old, &[(first, 50), (second, 10), (third, 30)]), json!([[[20, 30]], [1, 0, 0]]));
    assert_eq!(pairs(&old, &[(first, 20)]), json!([[], [0, 1, 0]]));
    assert_eq!(pairs(&old, &[(first, 11), (second, 21), (third, 31)]), json!([[], [0, 0, 1]]));

    let namespaces =
        pairs(&[("v1::a::run", 10), ("v1::b::run", 20)], &[("v2::a::run", 20), ("v2::b::run", 10)]);
    assert_eq!(namespaces, json!([[[10, 20], [20, 10]], [0, 0, 0]]));
    let argument = pairs(&[("k<int>", 10), ("k<float>", 20)], &[("k<int, 4>", 11), ("k<float, 4>", 21)]);
    assert_eq!(argument, json!([[[10, 11], [20, 21]], [0, 0, 0]]));
    assert_eq!(pairs(&[("k<128>", 10)], &[("k<256>", 20)]), json!([[], [0, 0, 1]]));
    assert_eq!(pairs(&[("copy", 10)], &[("copy", 10), ("copy", 40)]), json!([[[10, 40]], [0, 0, 0]]));
}

#[test]
fn a_kernel_that_may_be_a_worse_old_one_is_not_judged() {
    let project = Project::with_baseline("audit/taps8.cubin");
    project.write("baseline", project.read("baseline").replace("v1::blur", "v1::soften"));
    assert_eq!(
        project.check("audit/taps8.cubin", "", 0)["pairing"]["renamed"][0]["old"]["name"],
        "v1::soften"
    );
    let report = project.check("audit/taps40.cubin", "", 2);
    assert_eq!(report["pairing"]["ambiguous"][0]["old"][0]["name"], "v1::soften");
    assert_eq!(kernels(&report["unjudged"][0]), ["v1::blur"]);
}
