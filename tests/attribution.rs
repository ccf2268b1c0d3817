//! `inlines` and `explain`: which function, and which value, has the registers.

use serde_json::{Value, json};

use crate::common::{list, number, ok, sasslens};

const EVERYTHING: &str = "testdata/mesh.cubin testdata/calls.cubin testdata/causes.cubin testdata/memory.cubin \
    testdata/lambdas.cubin testdata/linked.cubin testdata/regions.cubin testdata/producers";

fn child<'a>(node: &'a Value, name: &str) -> &'a Value {
    list(&node["children"]).iter().find(|child| child["name"] == name).unwrap()
}

fn samples(figures: &Value) -> u64 {
    figures["samples"].as_object().map_or(0, |stalls| stalls.values().map(number).sum())
}

fn assert_reconciles(node: &Value) {
    let children = list(&node["children"]);
    let sums: [&dyn Fn(&Value) -> u64; 4] =
        [&samples, &|each| number(&each["instructions"]), &|each| number(&each["calls"]), &|each| {
            each["at_peak"].as_u64().unwrap_or(0)
        }];
    for of in sums {
        assert_eq!(
            of(&node["total"]),
            of(&node["self"]) + children.iter().map(|child| of(&child["total"])).sum::<u64>()
        );
    }
    children.iter().for_each(assert_reconciles);
}

#[test]
fn minus_and_cross_are_under_volume() {
    let tree = ok("inlines testdata/mesh.cubin --format json").record("cell_flux<false>");
    let inlined = list(&child(&tree, "volume")["children"]).iter().filter(|child| child["kind"] == "inlined");
    let mut found: Vec<_> = inlined
        .map(|child| {
            (
                child["name"].as_str().unwrap(),
                number(&child["site"]["line"]),
                number(&child["total"]["instructions"]),
            )
        })
        .collect();
    found.sort_unstable();
    // A difference of two Vec3 takes three instructions, and a cross product six.
    assert_eq!(found, [("cross", 17, 6), ("minus", 17, 6), ("minus", 18, 3)]);

    let minus = ok("inlines testdata/mesh.cubin --bottom-up --format json").record("minus");
    assert_eq!(
        json!([minus["total"]["instructions"], minus["copies"], list(&minus["children"]).len()]),
        json!([18, 4, 2])
    );
}

#[test]
fn loops_are_levels_on_request() {
    let tree = ok("inlines testdata/mesh.cubin --loops --format json").record("cell_flux<false>");
    assert_eq!(child(child(&tree, "loop at mesh.cu:15"), "load_node")["total"]["at_peak"], 24);
}

#[test]
fn totals_reconcile_however_the_tree_is_cut() {
    for input in [EVERYTHING, "testdata/recordings/mesh.capture"] {
        let figures = |each: &Value| {
            (
                number(&each["instruction_count"]),
                each["recorded"]["samples"].as_u64().unwrap_or(0),
                each["peak_live"].as_u64(),
            )
        };
        let mut expected: Vec<_> =
            ok(&format!("summary {input} --format json")).records().iter().map(figures).collect();
        expected.sort_unstable();
        for flags in ["", "--loops --unfold", "--depth 1"] {
            let trees = ok(&format!("inlines {input} --format json {flags}")).records();
            trees.iter().for_each(assert_reconciles);
            let mut totals: Vec<_> = trees
                .iter()
                .map(|tree| &tree["total"])
                .map(|total| (number(&total["instructions"]), samples(total), total["at_peak"].as_u64()))
                .collect();
            totals.sort_unstable();
            assert_eq!(totals, expected, "{flags}");
        }
        let instructions: u64 = expected.iter().map(|each| each.0).sum();
        let folded = ok(&format!("inlines {input} --format folded --sort instructions --threshold 5")).stdout;
        assert_eq!(
            folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum::<u64>(),
            instructions
        );
        let inverted = ok(&format!("inlines {input} --bottom-up --format json")).records();
        assert_eq!(
            inverted.iter().map(|function| number(&function["self"]["instructions"])).sum::<u64>(),
            instructions
        );
    }
}

#[test]
fn a_listings_lines_add_up_to_the_kernels_samples() {
    let capture = "testdata/recordings/mesh.capture";
    let listing = ok(&format!("annotate {capture} --format json")).record("cell_flux<false>");
    let on_lines: u64 = list(&listing["bodies"][0]["lines"]).iter().map(samples).sum();
    let summary = ok(&format!("summary {capture} --format json")).record("cell_flux<false>");
    assert_eq!(on_lines + samples(&listing["no_line"]), number(&summary["recorded"]["samples"]));
}

#[test]
fn library_frames_fold_onto_the_users_line() {
    let names =
        |flags: &str| ok(&format!("inlines testdata/mesh.cubin -k false --format folded {flags}")).stdout;
    assert!(!names("--library geom").contains("volume"));
    assert!(names("--library geom --unfold").contains(";volume;cross "));
    assert!(names("--library geom --own geom").contains(";volume;cross "));
    assert!(!ok("inlines testdata/producers/triton.cubin").stdout.contains("standard.py"));
}

#[test]
fn a_users_line_never_bears_a_librarys_name() {
    let tree = ok("inlines testdata/wrapped.cubin --library framework").stdout;
    assert!(tree.contains("lambda at wrapped.cu:5 in damp") && !tree.contains("operator()"), "{tree}");
}

/// nested.py calls `normalised` once.
#[test]
fn a_helper_named_from_its_source_is_one_copy() {
    for file in ["triton", "triton36"] {
        let tree = ok(&format!("inlines testdata/producers/{file}.cubin --format json")).record("softmax");
        assert_eq!(child(&tree, "normalised")["copies"], 1, "{file}");
    }
}

#[test]
fn namesakes_get_their_files() {
    let tree = ok("inlines testdata/unlinked.cubin testdata/linked.cubin --depth 0").stdout;
    assert!(tree.contains("[testdata/unlinked.cubin]") && tree.contains("[testdata/linked.cubin]"), "{tree}");
}

/// The kernel has 24 registers. After nvlink, cuobjdump shows the 165 of `spread`.
#[test]
fn an_unlinked_kernel_accounts_for_its_static_callee() {
    let explained = ok("explain testdata/file_local.cubin --format json").record("caller");
    let shares = list(&explained["allocation"]).iter().map(|share| number(&share["registers"]));
    assert_eq!(shares.sum::<u64>(), 168);
    assert!(ok("calls testdata/file_local.cubin").stdout.contains("spread (noinline)"));
}

#[test]
fn a_launchers_listing_opens_on_the_lambda() {
    let listing =
        ok("annotate testdata/lambdas.cubin --format json").record("launch<lambda at lambdas.cu:24 in step>");
    assert_eq!(listing["bodies"][0]["function"], "lambda at lambdas.cu:24 in step");
}

#[test]
fn p_comes_first_in_the_mesh() {
    let run = ok("explain testdata/mesh.cubin -k false");
    let first = run.line_with("registers:").split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(first, "24 registers: p (mesh.cu:16, through load_node), needed until line 23");
    // Three doubles.
    assert!(run.line_with("g (mesh.cu:21").trim_start().starts_with("6 registers"));
    assert!(ok("calls testdata/mesh.cubin -k false").line_with("    held").contains("24 p (mesh.cu:16"));
}

#[test]
fn every_register_of_a_known_kernel_is_named() {
    let explained = ok("explain testdata/known.cubin --at known.cu:7 --format json").record("known");
    let line = |point: &Value| point["frames"][0]["line"].as_u64();
    let values = list(&explained["values"]).iter();
    let found: Vec<_> = values
        .clone()
        .filter_map(|each| {
            Some((
                each["variable"].as_str()?,
                number(&each["count"]),
                line(&each["made"])?,
                line(&each["last_use"])?,
            ))
        })
        .collect();
    assert_eq!(found, [("counts", 5, 6, 10), ("weight", 2, 3, 8), ("speed", 1, 4, 9)]);
    let count_of = |kind: &str| {
        values.clone().filter(|each| each["kind"] == kind).map(|each| number(&each["count"])).sum::<u64>()
    };
    // The three pointers, and R1.
    assert_eq!((count_of("address"), count_of("stack_pointer"), number(&explained["live"])), (6, 1, 15));
}

#[test]
fn a_spilled_array_keeps_its_name() {
    let explained = ok("explain testdata/memory.cubin --at memory.cu:7 --format json").record("capped");
    assert_eq!(explained["values"][0]["variable"], "term");
}

#[test]
fn values_add_up_to_the_live_count_and_shares_to_the_allocation() {
    let explained = ok(&format!("explain {EVERYTHING} --format json")).records();
    for function in explained.iter().filter(|function| !function["live"].is_null()) {
        let sum = |parts: &str, field: &str| {
            list(&function[parts]).iter().map(|part| number(&part[field])).sum::<u64>()
        };
        assert_eq!(sum("values", "count"), number(&function["peak_live"]), "{}", function["name"]);
        let given = if function["name"] == "traded" {
            232
        } else {
            number(&function["registers"]).next_multiple_of(8)
        };
        assert_eq!(sum("allocation", "registers"), given, "{}", function["name"]);
    }
}

#[test]
fn without_lines_no_name_is_guessed() {
    let explained = ok("explain testdata/producers/no_lines.cubin --format json").records();
    assert!(
        explained
            .iter()
            .flat_map(|function| list(&function["values"]))
            .all(|value| value["variable"].is_null() && value["kind"] != "temporary")
    );
    sasslens(["explain", "testdata/mesh.cubin", "--at", "mesh.cu:20"])
        .assert_refused(&["no instruction comes from mesh.cu:20"]);
}
