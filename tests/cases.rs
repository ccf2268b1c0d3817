//! Small kernels with known answers. The figures are those of `ptxas -v`, `cuobjdump` and `nvdisasm`.

use serde_json::{Value, json};

use crate::common::{list, number, ok};

fn summary(file: &str, kernel: &str) -> Value {
    ok(&format!("summary testdata/{file}.cubin --format json")).record(kernel)
}

fn own_calls(function: &Value) -> Vec<&Value> {
    list(&function["calls"]).iter().filter(|call| call["within"].is_null()).collect()
}

fn instruction_at(function: &Value, offset: u64) -> &Value {
    list(&function["instructions"]).iter().find(|instruction| instruction["offset"] == offset).unwrap()
}

fn stack(holder: &Value) -> Vec<String> {
    let frame = |frame: &Value| {
        let file = frame["file"].as_str().unwrap().rsplit('/').next().unwrap();
        format!("{} {file}:{}", frame["function"].as_str().unwrap(), frame["line"])
    };
    list(&holder["frames"]).iter().map(frame).collect()
}

#[test]
fn mesh_has_five_calls_at_known_places() {
    let flux = ok("calls testdata/mesh.cubin --format json").record("cell_flux<false>");
    let found: Vec<_> =
        own_calls(&flux).iter().map(|call| json!([call["offset"], call["cause"], stack(call)])).collect();
    let in_centroid =
        |offset: u32| json!([offset, "double division", ["centroid geom.cuh:29", "cell_flux mesh.cu:21"]]);
    let expected = [
        json!([0x4b0, "double division", ["volume geom.cuh:19", "cell_flux mesh.cu:18"]]),
        in_centroid(0x6a0),
        in_centroid(0x860),
        in_centroid(0x9e0),
        json!([0xa80, "noinline", ["cell_flux mesh.cu:22"]]),
    ];
    assert_eq!(found, expected);
    assert_eq!((&flux["registers"], &own_calls(&flux)[4]["callee"]), (&json!(56), &json!("limiter")));
}

/// Overwriting these registers on a GPU changed the output, though nvdisasm calls them dead.
#[test]
fn arguments_and_held_values_are_live_before_a_call() {
    let flux = ok("dump testdata/mesh.cubin").record("cell_flux<false>");
    let live = list(&instruction_at(&flux, 0x4a0)["live"]);
    (10..=15)
        .chain([40, 41, 48])
        .for_each(|register| assert!(live.contains(&json!(register)), "R{register}"));
    let shown = [0x470, 0x480, 0x490, 0x4a0, 0x4b0, 0x4c0]
        .map(|offset| number(&instruction_at(&flux, offset)["nvdisasm_count"]));
    assert_eq!(shown, [30, 21, 21, 21, 45, 28]);
    assert_eq!((&flux["calls"][0]["peak"], &flux["calls"][0]["spike"]), (&json!(44), &json!(true)));
}

#[test]
fn the_listing_marks_calls_and_leaves_comments_bare() {
    let run = ok("annotate testdata/mesh.cubin -k cell_flux<false>");
    assert_eq!(run.line_with("the centre of the cell").split_whitespace().next(), Some("20"));
    assert!(run.line_with("^ call: double division").ends_with("slow path, in volume (geom.cuh:19)"));
    assert!(run.line_with("held across").ends_with("nvdisasm shows 45"));
    assert!(run.line_with("limiter(g.x, g.y)").contains('◂'));
    assert!(run.line_with("minus, inlined at").ends_with("geom.cuh:17, geom.cuh:18"));
    assert_eq!(run.stderr, "");
}

#[test]
fn twins_stay_apart_and_printf_is_on_its_own_line() {
    let run = ok("calls testdata/mesh.cubin --format json");
    let printfs = |name| {
        let function = run.record(name);
        assert_eq!(function["registers"], 56);
        own_calls(&function)
            .into_iter()
            .filter(|call| call["callee"] == "printf")
            .map(stack)
            .collect::<Vec<_>>()
    };
    assert_eq!(printfs("cell_flux<true>"), [["cell_flux mesh.cu:19"]]);
    assert_eq!(printfs("cell_flux<false>").len(), 0);
}

#[test]
fn lines_equal_nvdisasms_except_that_helpers_have_none() {
    let dumped = ok("dump testdata/mesh.cubin").records();
    let oracle = std::fs::read_to_string(crate::common::testdata("oracles/mesh-lines.txt")).unwrap();
    let (mut function, mut place, mut compared) = (&Value::Null, None, 0);
    for line in oracle.lines() {
        match u64::from_str_radix(line, 16) {
            Ok(offset) => {
                let innermost = stack(instruction_at(function, offset)).into_iter().next();
                assert_eq!(
                    innermost.as_ref().and_then(|frame| frame.split(' ').next_back()),
                    place,
                    "at {offset:#x}"
                );
                compared += 1;
            }
            Err(_) if line.starts_with("_Z") => {
                function = dumped.iter().find(|each| each["symbol"] == line).unwrap()
            }
            Err(_) => place = Some(line).filter(|&line| line != "helper"),
        }
    }
    assert_eq!(compared, dumped.iter().map(|function| list(&function["instructions"]).len()).sum::<usize>());
}

#[test]
fn registers_and_stack_equal_cuobjdumps() {
    let files = ["mesh", "calls", "causes", "memory", "linked", "regions"]
        .map(|name| format!("testdata/{name}.cubin"));
    let ours = ok(&format!("summary --format json {}", files.join(" "))).records();
    let oracle = std::fs::read_to_string(crate::common::testdata("oracles/resources.txt")).unwrap();
    let words: Vec<&str> = oracle.split_whitespace().collect();
    assert_eq!(words.len(), 5 * ours.len());
    for [_, symbol, registers, stack, _] in words.as_chunks().0 {
        let function =
            ours.iter().find(|function| function["symbol"] == symbol.trim_end_matches(':')).unwrap();
        // cuobjdump gives 0 for a function that is no kernel.
        let expected = if function["kind"] == "kernel" { number(&function["registers"]) } else { 0 };
        assert_eq!(format!("REG:{expected}"), *registers, "{symbol}");
        assert!(
            function["stack_unbounded"] == true || format!("STACK:{}", function["stack_bytes"]) == *stack,
            "{symbol}"
        );
    }
}

#[test]
fn each_call_has_its_callee_and_cause() {
    let expected = [
        ("calls", "logs", Some("printf"), "printf"),
        ("calls", "asserts", Some("assert"), "assert"),
        ("calls", "angle", None, "float division"),
        ("calls", "quotient", None, "64-bit integer division"),
        ("calls", "sine", None, "range reduction in sin, cos or tan"),
        ("calls", "direct", Some("wide"), "noinline"),
        ("calls", "indirect", Some("wide or narrow"), "function pointer"),
        ("calls", "recursive", Some("fibonacci"), "recursion"),
        ("causes", "measure", Some("Circle::area or Square::area"), "virtual call"),
        ("causes", "root", None, "double sqrt"),
        ("causes", "wrap", None, "64-bit modulo"),
        ("linked", "filter", Some("smooth"), "separate compilation"),
    ];
    for (file, kernel, callee, cause) in expected {
        let function = summary(file, kernel);
        let [call] = own_calls(&function)[..] else { panic!("{kernel} has one call") };
        assert_eq!(call["cause"], cause, "{kernel}");
        assert!(callee.is_none_or(|callee| call["callee"] == callee), "{kernel} calls {}", call["callee"]);
        assert_eq!(call["estimated"], matches!(cause, "printf" | "assert"), "{kernel}");
    }
    assert_eq!(summary("causes", "build")["calls"][0]["callee"], "malloc");
    assert_eq!(summary("calls", "plain")["calls"], json!([]));
}

#[test]
fn stack_that_is_no_spill_is_not_called_one() {
    for (file, kernel, stack, class) in [
        ("calls", "logs", 8, "call_arguments"),
        ("calls", "sine", 40, "local_array"),
        ("calls", "direct", 104, "callee_save"),
        ("memory", "indexed", 256, "local_array"),
    ] {
        let function = summary(file, kernel);
        assert_eq!(
            json!([function["stack_bytes"], function["spill_store_bytes"], function["spill_load_bytes"]]),
            json!([stack, 0, 0])
        );
        assert_eq!(function["traffic"].as_object().unwrap().keys().collect::<Vec<_>>(), [class], "{kernel}");
    }
    assert_eq!(summary("calls", "direct")["traffic"]["callee_save"]["store_bytes"], 100);
    assert_eq!(summary("memory", "indexed")["traffic"]["local_array"]["loop_depth"], 1);
}

#[test]
fn a_callee_that_sets_the_peak_is_said_to() {
    for kernel in ["direct", "indirect"] {
        let function = ok("calls testdata/calls.cubin --format json").record(kernel);
        let call = own_calls(&function)[0];
        assert_eq!(json!([function["registers"], call["sets_peak"], call["spike"]]), json!([56, true, true]));
        // `wide` holds an array of 48 floats.
        assert!(number(&call["peak"]) > 48 && number(&call["peak_outside"]) < 16);
    }
}

#[test]
fn recursion_has_no_bound_on_its_stack() {
    let recursive = summary("calls", "recursive");
    assert_eq!(
        json!([recursive["decoded"], recursive["stack_bytes"], recursive["stack_unbounded"]]),
        json!([true, null, true])
    );
    assert!(
        ok("annotate testdata/calls.cubin -k recursive")
            .line_with("24 registers")
            .contains("unbounded stack")
    );
}

#[test]
fn spills_equal_those_of_ptxas() {
    let figures = |kernel| {
        ["registers", "spill_store_bytes", "spill_load_bytes"]
            .map(|field| number(&summary("memory", kernel)[field]))
    };
    assert_eq!(
        [figures("roomy"), figures("capped"), figures("capped_shared")],
        [[55, 0, 0], [32, 256, 332], [32, 192, 196]]
    );
    let shared = &summary("memory", "capped_shared")["traffic"]["shared_spill"];
    assert_eq!(json!([shared["stores"], shared["loads"]]), json!([19, 38]));
    ok("annotate testdata/memory.cubin -k capped_shared")
        .line_with("^ spill to shared memory: 19 stores and 38 loads");
}

#[test]
fn linking_raises_a_figure_that_was_not_final() {
    let before = ok("summary testdata/unlinked.cubin --format json");
    assert_eq!(
        json!([before.record("filter")["registers"], before.record("filter")["peak_estimated"]]),
        json!([24, true])
    );
    assert!(before.stderr.contains("not final"));
    let after = ok("explain testdata/linked.cubin -k filter");
    assert!(after.line_with("filter").contains("253 registers"));
    after.line_with("more that smooth is compiled for");
    assert_eq!(after.stderr, "");
}

#[test]
fn each_setmaxnreg_region_is_judged_by_its_own_limit() {
    let traded = summary("regions", "traded");
    let regions: Vec<_> = list(&traded["regions"])
        .iter()
        .map(|region| (number(&region["limit"]), number(&region["peak_live"])))
        .collect();
    assert_eq!(regions.iter().map(|&(limit, _)| limit).collect::<Vec<_>>(), [24, 128, 232]);
    assert!(regions.iter().all(|(limit, peak)| peak <= limit) && regions[2].1 > 150);
}

#[test]
fn lambdas_are_shown_by_their_places() {
    let names: Vec<Value> = ok("summary testdata/lambdas.cubin --format json")
        .records()
        .iter()
        .map(|each| each["name"].clone())
        .collect();
    assert_eq!(names, ["launch<lambda at lambdas.cu:23 in step>", "launch<lambda at lambdas.cu:24 in step>"]);
    let run = ok("annotate testdata/lambdas.cubin -k lambdas.cu:24");
    assert!(run.line_with("at peak").ends_with("lambda at lambdas.cu:24 in step"));
    assert_eq!(run.line_with("ideal gas").split_whitespace().next(), Some("25"));
    let under_line_26 = run.stdout.lines().skip_while(|line| !line.contains("= pressure(")).nth(1).unwrap();
    assert!(under_line_26.ends_with("double division, slow path, in pressure (lambdas.cu:20)"));
}
