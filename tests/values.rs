//! `explain`: the names of values, the reasons why they are held, and what fills local memory. Each expected answer
//! follows from the source in testdata/src/values.

use std::collections::BTreeSet;

use sasslens::explain::{ValueKind, Values};
use sasslens::model::{FunctionKind, LocalAccessKind, RegisterFile, RegisterSet, Role};
use sasslens::{Filter, Options, Session};
use serde_json::{Value, json};

use crate::common::{list, number, ok, testdata};

fn explained(file: &str, kernel: &str) -> Value {
    let mut records =
        ok(&format!("explain testdata/values/{file}.cubin -k {kernel} --format json")).records();
    assert_eq!(records.len(), 1, "kernels that match {kernel}");
    records.remove(0)
}

/// The registers of the values that have all the fields of `wanted`.
fn registers(record: &Value, wanted: Value) -> u64 {
    let has_all =
        |value: &&Value| wanted.as_object().unwrap().iter().all(|(field, content)| value[field] == *content);
    list(&record["values"]).iter().filter(has_all).map(|value| number(&value["count"])).sum()
}

const NAMES: [&str; 3] = ["names", "names_sm80", "names_sm120"];

#[test]
fn loads_that_do_not_change_are_hoisted_and_held_through_the_loop() {
    for file in NAMES {
        let wanted = json!({"name": "w", "relation": "element", "why": "hoisted", "bits": 64});
        assert_eq!(registers(&explained(file, "hoist"), wanted), 24, "{file}");
    }
    let run = ok("explain testdata/values/names.cubin -k hoist");
    let line = run.line_with("24 registers");
    assert!(line.ends_with(
        "loaded from w (names.cu:9), hoisted out of the loop at line 7 and held through all of it"
    ));
}

#[test]
fn a_variable_is_not_given_its_factors_or_its_offsets() {
    for file in NAMES {
        let fused = explained(file, "fused");
        assert_eq!(registers(&fused, json!({"variable": "t"})), 0, "{file}");
        assert_eq!(registers(&fused, json!({"name": "a", "relation": "element"})), 4, "{file}");
    }
}

#[test]
fn results_reach_the_callers_variables_by_return_and_by_reference() {
    for file in NAMES {
        let record = explained(file, "outparam");
        assert_eq!(["n", "area"].map(|name| registers(&record, json!({"name": name}))), [2, 2], "{file}");
    }
}

#[test]
fn a_shared_subexpression_is_kept_for_reuse() {
    for file in NAMES {
        let record = explained(file, "cse");
        let reused = |name| registers(&record, json!({"variable": name, "why": "reused"}));
        assert_eq!(["dx", "dy", "dz"].map(reused), [2, 2, 2], "{file}");
    }
    let run = ok("explain testdata/values/names.cubin -k cse");
    assert!(run.line_with("dx (").ends_with("kept for reuse in second at line 50"), "{}", run.stdout);
}

#[test]
fn sums_are_carried() {
    for file in NAMES {
        let record = explained(file, "accum");
        assert_eq!(
            ["sa", "sb"].map(|name| registers(&record, json!({"variable": name, "why": "carried"}))),
            [2, 2],
            "{file}"
        );
    }
}

#[test]
fn an_unrolled_counter_is_not_given_the_offsets_that_took_its_place() {
    let record = explained("loop_counter", "k");
    assert_eq!(registers(&record, json!({"name": "j"})), 0);
    assert!(registers(&record, json!({"name": "y", "relation": "address"})) >= 10);
    assert_eq!(registers(&record, json!({"variable": "sum"})), 8);
}

/// Eight accumulators of 8 floats, and four fragments of 8 halves.
#[test]
fn tensor_operands_are_known_with_and_without_source() {
    let record = explained("out_param", "k");
    assert_eq!(registers(&record, json!({"name": "acc", "relation": "accumulator", "why": "carried"})), 64);
    assert_eq!(registers(&record, json!({"name": "q", "relation": "fragment"})), 16);
    let bare = explained("out_param_no_lines", "k");
    assert_eq!(registers(&bare, json!({"name": null, "relation": "accumulator", "why": "carried"})), 64);
    assert!(registers(&bare, json!({"name": null, "relation": "fragment"})) >= 16);
}

/// A tile's floats, divided among the threads of the block.
#[test]
fn a_triton_accumulator_has_exactly_its_share_of_the_tile() {
    for (tile, expected) in
        [("64x64", 64 * 64 / 128), ("128x128", 128 * 128 / 128), ("128x256", 128 * 256 / 256)]
    {
        assert_eq!(
            registers(&explained(&format!("tile_{tile}"), "mm"), json!({"name": "acc"})),
            expected,
            "{tile}"
        );
    }
}

#[test]
fn wide_integers_are_said_to_be_so() {
    let record = explained("wide_index", "mark");
    // Every integer of the kernel is a size_t or a uint64_t.
    assert_eq!(registers(&record, json!({"bits": 32})), 0);
    assert!(registers(&record, json!({"bits": 64})) >= 18, "{record}");
    assert!(ok("explain testdata/values/wide_index.cubin").stdout.contains("64 bits wide"));
}

/// For its own cell a thread loads 5 values of U and 15 of grad, and as many for the neighbour.
#[test]
fn loads_from_views_that_share_a_line_get_their_own_views() {
    let record = explained("fv", "residual");
    let loaded = |name, why| registers(&record, json!({"name": name, "relation": "element", "why": why}));
    assert_eq!([loaded("U", "hoisted"), loaded("grad", "hoisted")], [10, 30]);
    assert_eq!([loaded("U", "early"), loaded("grad", "early"), loaded("centre", "early")], [10, 30, 6]);
    assert_eq!(registers(&record, json!({"variable": "xc", "loaded_from": "centre", "why": "written"})), 6);
    assert!(registers(&record, json!({"name": null})) <= 8, "{record}");
}

#[test]
fn the_first_screen_is_short_and_a_flag_gives_the_rest() {
    let counts = |flags: &str| -> Vec<u64> {
        let text = ok(&format!("explain testdata/values/fv.cubin {flags}")).stdout;
        let rows = text.lines().filter(|line| line.contains(" register:") || line.contains(" registers:"));
        rows.map(|row| row.split_whitespace().next().unwrap().parse().unwrap()).collect()
    };
    let (first, every) = (counts(""), counts("--every-value"));
    assert!(first.len() == 9 && first[..8].is_sorted_by(|one, next| one >= next), "{first:?}");
    assert!(every.len() > 15);
    let peak = number(&explained("fv", "residual")["live"]);
    assert_eq!([first.iter().sum::<u64>(), every.iter().sum()], [peak, peak]);
}

/// edits.cu has each kernel as it is and with the edit that `explain` advises for it.
#[test]
fn each_advised_edit_lowers_the_peak() {
    for (kernel, reason, advice) in [
        ("hoisted", "hoisted", "volatile pointer"),
        ("reused", "reused", "volatile pointer"),
        ("early", "early", "#pragma unroll 1"),
        ("written", "written", "read it again"),
        ("carried", "carried", "split the loop"),
        ("addresses", "hoisted", "#pragma unroll 1"),
    ] {
        let text = ok(&format!("explain testdata/values/edits.cubin -k {kernel}<false>")).stdout;
        let edits: Vec<&str> =
            text.lines().skip_while(|line| !line.starts_with("To lower")).skip(1).take(2).collect();
        assert!(edits[0].contains(&format!(" {reason} (")) && edits.join(" ").contains(advice), "{text}");
        let [before, after] = ["false", "true"]
            .map(|edited| number(&explained("edits", &format!("{kernel}<{edited}>"))["live"]));
        assert!(after + 6 <= before, "{kernel}: {before} became {after}");
    }
}

fn stack(file: &str, kernel: &str) -> Value {
    let record = explained(file, kernel);
    list(&record["stack"]).iter().map(|part| json!([part["kind"], part["name"], part["bytes"]])).collect()
}

#[test]
fn a_frame_is_told_by_its_bytes_and_not_by_its_accesses() {
    assert_eq!(stack("big_stack", "walk"), json!([["array", "path", 4096 * 4]]));
    assert_eq!(explained("big_stack", "walk")["stack"][0]["frames"][0]["function"], "trace");
    assert_eq!(stack("big_stack", "tree")[0][0], "saves");
    assert_eq!(stack("fv", "residual"), json!([["array", "p", 4 * 3 * 8]]));
}

#[test]
fn a_copied_parameter_is_named_and_the_advised_edit_removes_it() {
    assert_eq!(stack("param_copy", "^bin$"), json!([["parameter_copy", "t", 128 * 4]]));
    assert_eq!(stack("param_copy", "bin_in_place"), json!([]));
    assert!(!ok("annotate testdata/values/param_copy.cubin").stdout.contains("call arguments"));
}

/// 64 floats in stores of four, and one integer for the printf.
#[test]
fn an_arrays_stores_are_not_the_arguments_of_a_printf_that_follows() {
    let listing = ok("annotate testdata/values/array_printf.cubin --format json").record("k");
    let stores = |class: &str| -> u64 {
        list(&listing["bodies"][0]["lines"])
            .iter()
            .filter_map(|line| line["traffic"][class]["stores"].as_u64())
            .sum()
    };
    assert_eq!([stores("local_array"), stores("call_arguments")], [16, 1]);
    assert_eq!(stack("array_printf", "k")[0], json!(["array", "t", 256]));
}

/// The kernel makes the frame, and its callee only stores the one argument there.
#[test]
fn a_printf_in_a_copied_callee_has_arguments_and_no_array() {
    let traffic = &ok("summary testdata/audit/hazards.cubin --format json").record("logs<24>")["traffic"];
    assert_eq!((&traffic["call_arguments"]["stores"], &traffic["local_array"]), (&json!(1), &Value::Null));
}

/// The convention saves every other group of four from R32, and `track` stays clear of them all.
#[test]
fn skipped_callee_saved_registers_are_not_called_alignment() {
    let record = explained("track", "track");
    let skipped =
        list(&record["allocation"]).iter().find(|share| share["kind"] == "skipped_callee_saved").unwrap();
    assert!(number(&skipped["registers"]) >= 110, "{skipped}");
    assert!(!ok("explain testdata/values/track.cubin").stdout.contains("aligned"));
}

#[test]
fn spills_are_named_and_add_up_to_the_functions() {
    let record = ok("explain testdata/memory.cubin -k ^capped$ --format json").record("capped");
    assert_eq!(record["spills"][0]["name"], "term");
    let record = explained("spills", "roles");
    let in_loop = list(&record["spills"]).iter().find(|spill| !spill["loop"].is_null()).unwrap();
    assert_eq!(
        json!([in_loop["name"], in_loop["loop"]["at"]["line"], in_loop["register_limit"]]),
        json!(["sums", 8, 24])
    );
}

#[test]
fn a_frameworks_grid_stride_loop_is_no_loop_of_the_users() {
    let record = ok("calls testdata/values/fv.cubin --format json").records().remove(0);
    let depths_at = |line: u64| -> BTreeSet<u64> {
        let is_there =
            |call: &&Value| list(&call["frames"]).last().is_some_and(|frame| frame["line"] == line);
        list(&record["calls"]).iter().filter(is_there).map(|call| number(&call["loop_depth"])).collect()
    };
    // `hll` is called in the loop over faces, and the division by `vol` comes after it.
    assert_eq!([depths_at(28), depths_at(31)], [[1].into(), [0].into()]);
}

#[test]
fn a_team_kernel_is_its_outer_lambda() {
    assert!(
        explained("policies", "team")["name"].as_str().unwrap().contains("lambda at kokkos_policies.cpp:17")
    );
}

#[test]
fn each_policy_opens_on_the_users_code_and_its_shares_add_up() {
    let listings = ok("annotate testdata/values/policies.cubin --all --format json").records();
    assert!(listings.len() >= 3);
    for listing in listings {
        assert!(listing["bodies"][0]["file"].as_str().unwrap().ends_with("kokkos_policies.cpp"), "{listing}");
        let tree = ok(&format!(
            "inlines testdata/values/policies.cubin -k ^{}$ --format json",
            listing["symbol"].as_str().unwrap()
        ))
        .records()
        .remove(0);
        fn shares(node: &Value) -> u64 {
            number(&node["self"]["at_peak"]) + list(&node["children"]).iter().map(shares).sum::<u64>()
        }
        assert_eq!(shares(&tree), number(&listing["peak_live"]), "{}", listing["name"]);
    }
}

/// The scheduler put three of line 18's instructions among the loads of the neighbour's cell.
#[test]
fn a_jump_that_is_another_lines_is_said_to_be_so() {
    let listing = ok("annotate testdata/values/fv.cubin -k residual --format json").records().remove(0);
    let line = |number: u64| {
        list(&listing["bodies"][0]["lines"]).iter().find(|line| line["line"] == number).unwrap()
    };
    assert!(number(&line(18)["typical_live"]) + 30 < number(&line(18)["peak_live"]), "{}", line(18));
    assert!(line(25)["typical_live"].is_null(), "the loads that raise the count are this line's own");
    assert!(
        ok("annotate testdata/values/fv.cubin -k residual")
            .stdout
            .contains("typically 97 live: only 3 of 98 instructions")
    );
}

#[test]
fn a_librarys_matrix_kernel_opens_on_its_main_loop() {
    let has_main_loop = |flags: &str| {
        ok(&format!("annotate testdata/values/out_param.cubin {flags}")).stdout.contains("main loop")
    };
    assert_eq!([has_main_loop(""), has_main_loop("--library .")], [false, true]);
}

#[test]
fn what_the_compiler_merged_or_split_is_not_given_one_variables_name() {
    let weights = explained("merged", "weights");
    assert!(
        ["w0", "w1", "w2", "w3"].iter().all(|name| registers(&weights, json!({"name": name})) <= 2),
        "{weights}"
    );
    let stencil = explained("merged", "stencil");
    assert_eq!(registers(&stencil, json!({"variable": "east"})), 0, "{stencil}");
    assert_eq!(registers(&stencil, json!({"name": "count", "relation": "address"})), 0, "{stencil}");
}

/// The registers are held against liveness, which knows nothing of values. A kernel has no caller to book a lost one to.
#[test]
fn at_every_instruction_each_live_register_is_in_exactly_one_value() {
    let inputs = [
        "values",
        "mesh.cubin",
        "calls.cubin",
        "causes.cubin",
        "memory.cubin",
        "linked.cubin",
        "regions.cubin",
    ];
    let session = Session::open(inputs.map(testdata), Options::default()).unwrap();
    let checked = session.scan(&Filter::default(), |function| {
        let (values, liveness) =
            (Values::new(&function, session.sources()), function.liveness.as_ref().unwrap());
        for index in function.code().step_by(function.instructions.len() / 500 + 1) {
            let (here, place) = (values.at(index), format!("{} at {index}", function.label));
            assert_eq!(Some(here.iter().map(|value| value.count).sum()), function.count_at(index), "{place}");
            let pressure = function.call_at(index).and_then(|call| function.calls[call].pressure);
            let live = pressure.map_or(liveness.live[index], |pressure| pressure.held);
            let mut seen = RegisterSet::EMPTY;
            for value in here
                .iter()
                .filter(|value| !matches!(value.identity.kind, ValueKind::Callee | ValueKind::Callers))
            {
                assert!(value.count == value.registers.len() && !seen.intersects(value.registers), "{place}");
                seen |= value.registers;
            }
            assert!((seen - live).is_empty(), "{place}");
            if function.kind == FunctionKind::Kernel && function.routine_of(index) == 0 {
                assert_eq!(seen, live, "{place}");
            } else {
                // What a callee itself reads is not its caller's to hold.
                let is_save = function
                    .local_access_at(index)
                    .is_some_and(|each| each.class == LocalAccessKind::CalleeSave);
                let read = function.instructions[index].reads(RegisterFile::General) & live;
                let is_copy = function.instructions[index].role() == Role::Copy;
                assert!(is_save || is_copy || (read - seen).is_empty(), "{place}");
            }
        }
        let spilled: u32 = values.spills().iter().map(|spill| spill.store_bytes + spill.load_bytes).sum();
        let spills = function.local_accesses.iter().filter(|access| access.class.is_spill());
        assert_eq!(spilled, spills.map(|access| u32::from(access.bytes)).sum::<u32>(), "{}", function.label);
        if let Some(bytes) = function
            .resources
            .stack
            .bytes()
            .filter(|_| function.routines.len() == 1 && function.calls.is_empty())
        {
            assert_eq!(
                values.stack().iter().map(|part| part.bytes).sum::<u32>(),
                bytes,
                "{}",
                function.label
            );
        }
    });
    assert!(checked.unwrap().len() > 60);
}
