//! Every producer of cubins and every container of them, and input that is neither.

use std::fs;

use serde_json::{Value, json};

use crate::common::{list, number, ok, sasslens, testdata};

/// The stacks in a file, outermost frame first.
fn stacks(file: &str) -> Vec<String> {
    let frame = |frame: &Value| format!("{}:{}", frame["function"].as_str().unwrap(), frame["line"]);
    let stack = |instruction: &Value| {
        list(&instruction["frames"]).iter().rev().map(frame).collect::<Vec<_>>().join(" ")
    };
    let functions = ok(&format!("dump testdata/producers/{file}.cubin")).records();
    functions.iter().flat_map(|function| list(&function["instructions"]).iter().map(stack)).collect()
}

fn found_in(path: &str) -> Vec<String> {
    let functions = ok(&format!("summary --format json {path}")).records();
    let mut found: Vec<_> =
        functions.iter().map(|each| format!("{} {}", each["name"], each["arch"]).replace('"', "")).collect();
    found.sort();
    found
}

#[test]
fn each_producer_gives_the_stacks_of_its_source() {
    for (file, stack) in [
        ("cuda12", "cell_flux:18 volume:17 cross:9"),
        ("cuda11", "capped:14 horner:5"),
        ("sm_120", "lengths:16 length:12 square:8"),
        ("sm_61", "lengths:16 length:12 square:8"),
        ("nvrtc", "lengths:16 length:12 square:8"),
        ("debug", "lengths:11 length:7 square:3"),
        ("called", "scaled:11 fourfold:7 twice:3"),
        // Two line programs, each with its own names, and the rows of a dropped function.
        ("nvlink", "lengths:11 length:7 square:3"),
        ("nvlink", "scaled:11 fourfold:7 twice:3"),
        ("lto", "filter:4 smooth:6"),
        // The cubin has no name for these, or the kernel's.
        ("clang", "square:8"),
        ("triton", "softmax:26 normalised:18 shifted:13"),
    ] {
        assert!(stacks(file).iter().any(|found| found == stack), "{file} lacks {stack}");
        assert!(
            !ok(&format!("annotate testdata/producers/{file}.cubin")).stderr.contains("has changed"),
            "{file}"
        );
    }
}

#[test]
fn a_library_helper_with_no_recorded_caller_is_not_taken_for_a_launcher() {
    let run = ok("annotate testdata/producers/triton36.cubin");
    assert!(run.line_with("nested.py  ").ends_with("softmax"));
    run.line_with("nested.py  normalised");
    run.line_with("library code whose caller was not recorded");
    assert!(!run.stdout.contains("launches it"));
}

/// cuBLASLt's kernels for sm_50 to sm_61 are like this.
#[test]
fn an_old_kernel_may_start_after_its_first_control_word() {
    use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
    let mut cubin = std::fs::read(testdata("producers/sm_61.cubin")).unwrap();
    let elf = object::File::parse(&cubin[..]).unwrap();
    let (table, _) = elf.section_by_name(".symtab").unwrap().file_range().unwrap();
    let kernel =
        elf.symbols().find(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_global()).unwrap();
    let value = table as usize + 24 * kernel.index().0 + 8;
    cubin[value] = 8;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, cubin).unwrap();

    let figures = |input: &str| ok(&format!("summary {input}")).stdout;
    assert_eq!(figures(&file.path().display().to_string()), figures("testdata/producers/sm_61.cubin"));
}

#[test]
fn no_peak_exceeds_the_registers_that_the_compiler_gave() {
    let functions = ok("summary testdata/producers testdata/containers --format json").records();
    let (decoded, others): (Vec<_>, Vec<_>) =
        functions.iter().partition(|function| function["decoded"] == true);
    assert!(decoded.iter().all(|function| number(&function["peak_live"]) <= number(&function["registers"])));
    assert_eq!(others.iter().map(|function| &function["arch"]).collect::<Vec<_>>(), ["sm_61"]);
}

#[test]
fn what_is_unknown_is_null_and_is_said() {
    let old = ok("summary testdata/producers/cuda11.cubin --format json");
    assert_eq!(
        json!([old.record("capped")["spill_store_bytes"], old.record("roomy")["spill_store_bytes"]]),
        json!([null, 0])
    );
    assert!(old.stderr.contains("did not mark spills"));

    let pascal = ok("dump testdata/producers/sm_61.cubin");
    let lengths = pascal.record("lengths");
    assert_eq!(
        json!([lengths["registers"], lengths["peak_live"], lengths["instructions"][0]["live"]]),
        json!([7, null, null])
    );
    assert!(pascal.stderr.contains("sm_61 is not decoded"));
}

#[test]
fn without_lines_calls_are_still_explained() {
    let run = ok("annotate testdata/producers/no_lines.cubin -k root");
    run.line_with("^ call: double sqrt");
    assert_eq!(run.stderr.matches("compile with -lineinfo").count(), 1);
}

#[test]
fn an_unknown_word_costs_only_its_functions_live_counts() {
    let mut bytes = fs::read(testdata("memory.cubin")).unwrap();
    let cubin = sasslens::cubin::Cubin::parse(&bytes).unwrap();
    let code = cubin.sections.iter().find(|section| section.symbol == "roomy").unwrap().code;
    let start = code.as_ptr().addr() - bytes.as_ptr().addr();
    bytes[start + 32..start + 48].fill(0);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();

    let run = ok(&format!("summary --format json {}", file.path().display()));
    let roomy = run.record("roomy");
    assert_eq!(json!([roomy["decoded"], roomy["peak_live"], roomy["registers"]]), json!([false, null, 55]));
    assert_eq!(run.record("capped")["decoded"], true);
    assert!(run.stderr.contains("the instruction at 0x20 is not understood"));
}

#[test]
fn containers_give_each_cubin_once() {
    let (old, new) = (["lengths sm_80", "lengths sm_90"], ["lengths sm_100f", "lengths sm_90a"]);
    for (file, expected) in [
        ("lz4.fatbin", old),
        ("in_data.o", old),
        ("zstd.o", new),
        ("libplain.a", new),
        ("librdc.so", ["filter sm_90", "smooth sm_90"]),
    ] {
        assert_eq!(found_in(&format!("testdata/containers/{file}")), expected, "{file}");
    }
    assert_eq!(found_in("testdata/containers/plain.whl").len(), 4);
    // The six above, four from concat.fatbin, and OpenMP's kernel and its helper.
    assert_eq!(found_in("testdata/containers").len(), 12);
    assert_eq!(found_in("testdata/containers/plain.whl --arch sm_90"), ["lengths sm_90", "lengths sm_90a"]);
}

#[test]
fn input_with_nothing_to_analyse_says_what_to_do() {
    for (args, parts) in [
        ("testdata/containers/ptx_only.fatbin", ["ptx_only.fatbin", "holds PTX", "-arch=sm_90"]),
        ("testdata/containers/lto_only.o", ["lto_only.o", "LTO IR", "-dlto"]),
        ("testdata/src/mesh.cu", ["mesh.cu", "not a cubin", "name a file"]),
        ("testdata/absent", ["testdata/absent", "No such file", "check the path"]),
        ("/dev/null", ["/dev/null", "not a regular file", "name that"]),
        ("testdata/mesh.cubin --arch sm_80", ["mesh.cubin", "no code for sm_80", "holds sm_90"]),
        ("testdata/mesh.cubin -k nothing", ["mesh.cubin", "no kernel matches `nothing`", "sasslens summary"]),
    ] {
        sasslens(["summary"].into_iter().chain(args.split(' '))).assert_refused(&parts);
    }
}

#[test]
fn many_kernels_are_listed_to_pick_from() {
    let listed = ok("annotate testdata/calls.cubin");
    let number = listed.line_with("quotient").split_whitespace().next().unwrap();
    assert!(
        ok(&format!("annotate testdata/calls.cubin --pick {number}")).stdout.starts_with("quotient  sm_90")
    );
    assert_eq!(ok("explain testdata/calls.cubin --all").stdout.matches("the peak,").count(), 9);
    sasslens(["annotate", "testdata/calls.cubin", "--pick", "10"]).assert_refused(&["1 to 9"]);
}

#[test]
fn a_stray_capture_does_not_hide_a_folders_binaries() {
    let folder = tempfile::tempdir().unwrap();
    let add = |file: &str, name: &str| fs::copy(testdata(file), folder.path().join(name)).unwrap();
    let summary = || ok(&format!("summary --format json {}", folder.path().display()));
    add("recordings/mesh.capture", "run.capture");
    add("recordings/mesh.capture", "copy.capture");
    assert_eq!(summary().record("spec_base")["recorded"]["launches"], 100);
    add("known.cubin", "known.cubin");
    assert_eq!(summary().records().len(), 1);
    assert!(
        summary().stderr.contains("copy.capture, ") && summary().stderr.contains("name a recording itself")
    );
}

/// ptxas writes the first row of this callee twice, and counts it once when it numbers call sites.
#[test]
fn a_repeated_row_shifts_no_later_caller() {
    let in_twice: Vec<_> = stacks("called").into_iter().filter(|stack| stack.contains("twice")).collect();
    assert_eq!(in_twice, ["scaled:11 fourfold:7 twice:3"; 2]);
}
