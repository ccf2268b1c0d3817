//! Which kernel of the old build each new one is.

use serde_json::{Value, json};

use crate::auditing::*;
use crate::common::{list, testdata};

/// The registers of the pairs that changed, and the counts of the added, the removed and the ambiguous.
#[track_caller]
fn pairs_with(flags: &str, old: &[(&str, u32)], new: &[(&str, u32)]) -> Value {
    let project = Project::new();
    // With nothing paired there would be no answer.
    let with_anchor = |side: &[(&str, u32)]| baseline_of(&[side, &[("anchor", 8)]].concat());
    project.write("old", with_anchor(old));
    project.write("new", with_anchor(new));
    let diff = project.run(&format!("diff old new --format json {flags}")).records().remove(0);
    let shifts = ["worse", "better", "tolerated"].into_iter().flat_map(|trend| list(&diff[trend]));
    let mut changed: Vec<_> =
        shifts.flat_map(|shift| list(&shift["kernels"])).map(|each| change(each, "registers")).collect();
    changed.sort_by_key(|(old, _)| old.as_u64());
    let counts = ["added", "removed", "ambiguous"].map(|key| list(&diff["pairing"][key]).len());
    json!([changed, counts])
}

#[track_caller]
fn pairs(old: &[(&str, u32)], new: &[(&str, u32)]) -> Value {
    pairs_with("", old, new)
}

/// Both kernels must be paired with the one in the same position, and nothing else be left.
#[track_caller]
fn assert_paired_in_order(old: [&str; 2], new: [&str; 2]) {
    let found = pairs(&[(old[0], 10), (old[1], 20)], &[(new[0], 41), (new[1], 31)]);
    assert_eq!(found, json!([[[10, 41], [20, 31]], [0, 0, 0]]), "{old:?} to {new:?}");
}

#[test]
fn lambdas_and_namesakes_are_paired_only_on_evidence() {
    let [first, second, third] = ["run<f::{lambda()#1}>", "run<f::{lambda()#2}>", "run<f::{lambda()#3}>"];
    let old = [(first, 10), (second, 20)];
    assert_paired_in_order([first, second], [first, second]);
    assert_eq!(pairs(&old, &[(first, 50), (second, 10), (third, 30)]), json!([[[20, 30]], [1, 0, 0]]));
    assert_eq!(pairs(&old, &[(first, 20)]), json!([[], [0, 1, 0]]));
    assert_eq!(pairs(&old, &[(first, 11), (second, 21), (third, 31)]), json!([[], [0, 0, 1]]));
    assert_paired_in_order(["v1::a::run", "v1::b::run"], ["v2::a::run", "v2::b::run"]);
    assert_eq!(pairs(&[("copy", 10)], &[("copy", 10), ("copy", 40)]), json!([[[10, 40]], [0, 0, 0]]));
}

#[test]
fn instances_are_paired_across_ordinary_edits_of_their_template() {
    assert_paired_in_order(["k<int>", "k<float>"], ["k<int, 4>", "k<float, 4>"]);
    assert_paired_in_order(["k<1, 2>", "k<2, 1>"], ["k<1, true, 2>", "k<2, true, 1>"]);
    assert_paired_in_order(["k<int, 4>", "k<float, 4>"], ["k<int>", "k<float>"]);
    assert_paired_in_order(["k<int, 8>", "k<float, 8>"], ["k<int, 16>", "k<float, 16>"]);
    assert_paired_in_order(["k<8, 8>", "k<16, 16>"], ["k<32, 32>", "k<128, 128>"]);
    assert_paired_in_order(
        [
            "gemm<Loop<3, Tile<C<128>, C<64>>, MMA_64x64x16, half>>",
            "gemm<Loop<3, Tile<C<128>, C<64>>, MMA_64x64x16, bf16>>",
        ],
        [
            "gemm<Loop<4, Tile<C<256>, C<128>>, MMA_64x128x16, half>>",
            "gemm<Loop<4, Tile<C<256>, C<128>>, MMA_64x128x16, bf16>>",
        ],
    );
    assert_eq!(pairs(&[("k<Pingpong>", 10)], &[("k<Cooperative>", 20)]), json!([[[10, 20]], [0, 0, 0]]));
    assert_eq!(pairs(&[("k", 10)], &[("k<false>", 30), ("k<true>", 10)]), json!([[], [1, 0, 0]]));
    let one_more =
        pairs(&[("k<1, 8>", 10), ("k<2, 8>", 20)], &[("k<1, 4>", 11), ("k<2, 4>", 21), ("k<3, 4>", 31)]);
    assert_eq!(one_more, json!([[[10, 11], [20, 21]], [1, 0, 0]]));
}

#[test]
fn one_functor_of_a_framework_is_not_taken_for_another() {
    let found = pairs(&[("run<Copy>", 10), ("run<Fill>", 12)], &[("run<Copy>", 10), ("run<Solve>", 90)]);
    assert_eq!(found, json!([[], [0, 0, 1]]));
}

#[test]
fn the_hashes_of_warp_and_numba_do_not_count() {
    assert_paired_in_order(
        ["step_0a1b2c3d_cuda_kernel_forward", "step_0a1b2c3d_cuda_kernel_backward"],
        ["step_99ffee00_cuda_kernel_forward", "step_99ffee00_cuda_kernel_backward"],
    );
    assert_paired_in_order(
        ["app::a[abi:v1][abi:cw51cX]", "app::b[abi:v2][abi:cw51cX]"],
        ["app::a[abi:v2][abi:dx]", "app::b"],
    );
}

#[test]
fn compiled_edits_are_paired() {
    let report = Project::with_baseline("audit/tile8.cubin").check("audit/tile40.cubin", "", 1);
    assert_eq!(change(&report["findings"][0]["kernels"][0], "registers"), (json!(22), json!(48)));
    for (old, new, count) in [("appended", "appended_new", 4), ("many", "many_extra", 513)] {
        let report = Project::with_baseline(&format!("audit/{old}.fatbin")).check(
            &format!("audit/{new}.fatbin"),
            "",
            0,
        );
        assert_eq!(report["pairing"]["paired"], count);
        for pair in list(&report["pairing"]["renamed"]) {
            let [old, new] = ["old", "new"].map(|side| pair[side]["name"].as_str().unwrap());
            assert!(new.starts_with(&old.replace('>', ",")), "{old} to {new}");
        }
    }
}

#[test]
fn tritons_configurations_are_paired_and_labelled_by_their_metadata() {
    let project = Project::new();
    for cache in ["matmul", "matmul_edit"] {
        let zip = std::fs::File::open(testdata(&format!("audit/{cache}.zip"))).unwrap();
        zip::ZipArchive::new(zip).unwrap().extract(project.path(cache)).unwrap();
    }
    let baseline = project.run("baseline matmul").stdout;
    project.write("with_metadata", &baseline);
    let without = baseline.lines().filter(|line| !line.starts_with("  triton"));
    project.write("without", without.collect::<Vec<_>>().join("\n"));

    for old in ["matmul", "with_metadata", "without"] {
        let diff = project.run(&format!("diff {old} matmul_edit --format json")).records().remove(0);
        assert_eq!((&diff["pairing"]["paired"], list(&diff["worse"]).len()), (&json!(3), 1), "{old}");
        assert_eq!(kernels(&diff["worse"][0]), ["mm [num_warps=4 num_stages=4 shared=131072]"]);
        assert_eq!(change(&diff["worse"][0]["kernels"][0], "registers"), (json!(203), json!(255)));
    }
    let summary = project.run("summary matmul --format json").records();
    let smallest = &summary.iter().find(|row| row["registers"] == 64).unwrap()["occupancy"];
    assert_eq!((&smallest["shared_bytes"], &smallest["percent"]), (&json!(98304), &json!(12.5)));
    project.run("summary matmul").line_with("mm [num_warps=4 num_stages=6 shared=98304]");
    let annotated =
        project.run(&format!("annotate matmul --all --source-root {}", testdata("src").display()));
    assert!(
        !annotated.stderr.contains("has changed") && annotated.stdout.contains("tl.dot"),
        "{}",
        annotated.stderr
    );

    project.configure("[[budget]]\nkernel = 'mm [num_warps=4 num_stages=6]'\nregisters = 32");
    let report = project.run("check matmul --format json").records().remove(0);
    assert_eq!(kernels(&report["findings"][0]), ["mm [num_warps=4 num_stages=6 shared=98304]"]);
}

#[test]
fn a_kernel_that_may_be_a_better_old_one_is_not_judged_until_its_pair_is_stated() {
    let project = Project::with_baseline("audit/taps8.cubin");
    project.write("baseline", project.read("baseline").replace("v1::blur", "v1::soften"));
    assert_eq!(
        project.check("audit/taps8.cubin", "", 0)["pairing"]["renamed"][0]["old"]["name"],
        "v1::soften"
    );
    let report = project.check("audit/taps40.cubin", "", 2);
    assert_eq!(report["pairing"]["ambiguous"][0]["old"][0]["name"], "v1::soften");
    assert_eq!(kernels(&report["unjudged"][0]), ["v1::blur"]);

    assert_eq!(project.check("audit/taps40.cubin", "--pair soften=blur", 1)["pairing"]["paired"], 4);
    project.configure("[[pair]]\nold = 'v1::soften'\nnew = 'v1::blur'");
    assert_eq!(project.check("audit/taps40.cubin", "", 1)["pairing"]["paired"], 4);
    project.run("diff baseline baseline").line_with("4 kernels paired");
}

#[test]
fn a_stated_pair_covers_the_instances_of_a_template_and_no_longer_name() {
    let old = [("blur<1>", 10), ("blur<2>", 20), ("blur_rows", 30)];
    let new = [("soft<2>", 21), ("soft<1>", 11), ("blur_rows", 31)];
    assert_eq!(
        pairs_with("--pair blur=soft", &old, &new),
        json!([[[10, 11], [20, 21], [30, 31]], [0, 0, 0]])
    );
}

#[test]
fn a_diff_that_pairs_nothing_is_refused() {
    let project = Project::new();
    project.write("old", baseline_of(&[("a", 10), ("b", 20)]));
    project.write("new", baseline_of(&[("c", 30), ("d", 40)]));
    project.run("diff old new").assert_refused(&["no kernel matches", "--pair"]);
    project.run("diff old new --pair a=c --pair b=x").assert_refused(&["--pair b=x pairs no kernels"]);
    project.run("diff old new --pair a").assert_refused(&["OLD=NEW"]);
    project.run("diff old new --pair a=c").line_with("1 kernel paired: 1 worse");
}
