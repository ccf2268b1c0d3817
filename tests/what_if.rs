//! `what-if`, against real rebuilds by nvcc.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::common::{Run, command, list, number, root, sasslens, testdata};

const ALL_CALL_FREE: &str = "div-f64,rcp-f64,sqrt-f64,div-f32,rcp-f32,sqrt-f32";
const FIGURES: [&str; 4] = ["registers", "spill_store_bytes", "spill_load_bytes", "stack_bytes"];

/// A scratch folder, in which the toolkit and sasslens run.
struct Bench(tempfile::TempDir);

impl Bench {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    #[track_caller]
    fn shell(&self, line: &str) -> String {
        let run =
            Run::of(Command::new("sh").current_dir(&self.0).env("SRC", testdata("src")).args(["-c", line]));
        assert_eq!(run.code, Some(0), "{line}\n{}{}", run.stdout, run.stderr);
        run.stdout
    }

    fn run(&self, line: &str) -> Run {
        run_in(self.0.path(), line)
    }
}

fn run_in(folder: &Path, line: &str) -> Run {
    Run::of(command().current_dir(folder).env("PATH", env::var_os("PATH").unwrap()).args(line.split(' ')))
}

fn what_if(arguments: &str) -> Run {
    run_in(root(), &format!("what-if {arguments} --format json"))
}

#[track_caller]
fn variant(kernel: &Value, changes: &[&str]) -> Value {
    let found = list(&kernel["variants"]).iter().find(|variant| variant["changes"] == json!(changes));
    found.unwrap_or_else(|| panic!("no variant {changes:?} in {kernel}")).clone()
}

fn figures(record: &Value) -> [Value; 4] {
    FIGURES.map(|figure| record[figure].clone())
}

#[test]
fn bad_requests_are_refused_before_anything_is_built() {
    let refused = |line: &str, parts: &[&str]| sasslens(line.split(' ')).assert_refused(parts);
    refused("what-if testdata/mesh.cubin --ptxas /bin/true", &["/bin/true does not answer as ptxas does"]);
    refused("what-if testdata/mesh.cubin --ptxas testdata/none", &["cannot run testdata/none"]);
    refused("what-if testdata/mesh.cubin --change div", &["`div` is no change", "div-f64"]);
    refused("what-if testdata/mesh.cubin --change cap=32,cap=64", &["one cap"]);
    refused("what-if testdata/mesh.cubin --cap 256", &["256"]);
    refused("what-if testdata/mesh.cubin --patch unwritten.patch", &["--patch needs one variant"]);
}

#[test]
#[ignore = "needs nvcc 13.0 on PATH"]
fn the_usual_variants_have_the_prices_of_real_rebuilds() {
    let bench = Bench::new();
    bench.shell("nvcc -arch=sm_90 -lineinfo -cubin $SRC/gpu/tets.cu");
    let kernel = bench.run("what-if tets.cubin --format json").record("residual");
    assert_eq!((&kernel["reproduced"], &kernel["skipped"]), (&json!(true), &Value::Null));
    for (changes, registers, spills, calls, results) in [
        (&[][..], 166, 0, 23, "same"),
        (&["cap=128"], 128, 104, 23, "same"),
        (&["cap=96"], 96, 232, 23, "same"),
        (&["cap=255"], 182, 0, 23, "same"),
        (&["div-f64"], 168, 0, 3, "exact-or-nan"),
        (&["div-f64", "sqrt-f64"], 168, 0, 0, "exact-or-nan"),
    ] {
        let variant = variant(&kernel, changes);
        let price = ["registers", "spill_store_bytes", "calls"].map(|figure| number(&variant[figure]));
        assert_eq!(
            (price, &variant["results"]),
            ([registers, spills, calls], &json!(results)),
            "{changes:?}"
        );
    }
    assert!(number(&variant(&kernel, &["cap=128", "smem-spill"])["shared_spill_store_bytes"]) > 0);
    let divisions = variant(&kernel, &["div-f64"]);
    let lines: Vec<_> = list(&divisions["lines"]).iter().map(|line| number(&line["line"])).collect();
    assert_eq!(lines, [19, 25, 30, 33, 50, 74]);

    let tightest = number(&kernel["tightest_cap"]);
    for (cap, spills) in [(tightest, false), (tightest - 1, true)] {
        let log = bench.shell(&format!(
            "sed 's/void residual/void __maxnreg__({cap}) residual/' $SRC/gpu/tets.cu > capped.cu && \
             nvcc -arch=sm_90 -cubin -Xptxas -warn-spills capped.cu 2>&1"
        ));
        assert_eq!(log.contains("spilled"), spills, "{cap}: {log}");
    }
    assert!(!bench.run("what-if tets.cubin -k residual").stdout.contains("faster"));
}

#[test]
#[ignore = "needs nvcc 13.0 on PATH"]
fn caps_equal_rebuilds_with_maxnreg_on_every_test_kernel() {
    let sources = [
        "called",
        "calls",
        "causes",
        "early_exit",
        "file_local",
        "gpu/tets",
        "inlined",
        "known",
        "lambdas",
        "memory",
        "mesh",
        "plain",
        "wrapped",
    ];
    let (bench, mut compared) = (Bench::new(), 0);
    for source in sources {
        // Each kernel gets the cap in place of its bounds.
        let wrapper = format!(
            "#ifdef CAP\n#undef __launch_bounds__\n#define __launch_bounds__(...)\n#undef __global__\n\
             #define __global__ __attribute__((global)) __maxnreg__(CAP)\n#endif\n#include \"{source}.cu\"\n"
        );
        fs::write(bench.path("k.cu"), wrapper).unwrap();
        let nvcc = "nvcc -arch=sm_90 -lineinfo --extended-lambda -I$SRC -cubin k.cu";
        bench.shell(&format!("{nvcc} -o shipped.cubin"));
        let kernels = bench.run("what-if shipped.cubin --cap 24,40,64 --format json").records();
        for cap in [24, 40, 64] {
            bench.shell(&format!("{nvcc} -DCAP={cap}"));
            let rebuilt = bench.run("summary k.cubin --format json").records();
            for kernel in &kernels {
                assert_eq!(kernel["reproduced"], true, "{}", kernel["name"]);
                let real = rebuilt.iter().find(|real| real["symbol"] == kernel["symbol"]).unwrap();
                let predicted = variant(kernel, &[&format!("cap={cap}")]);
                assert_eq!(figures(&predicted), figures(real), "{} at {cap}", kernel["name"]);
                compared += 1;
            }
        }
    }
    assert!(compared > 90, "{compared}");
}

#[test]
#[ignore = "needs nvcc 13.0 on PATH"]
fn calls_are_removed_as_a_rebuild_removes_them() {
    let run = what_if("testdata/calls.cubin");
    let bench = Bench::new();
    bench.shell(
        "sed 's/__noinline__/__forceinline__/' $SRC/calls.cu > k.cu && nvcc -arch=sm_90 -DNDEBUG -cubin k.cu",
    );
    let rebuilt = bench.run("summary k.cubin --format json");

    let unchecked = variant(&run.record("asserts"), &["no-assert"]);
    assert_eq!(figures(&unchecked), figures(&rebuilt.record("asserts")));
    let quiet = variant(&run.record("logs"), &["no-printf"]);
    for variant in [unchecked, quiet] {
        assert_eq!((&variant["calls"], &variant["results"]), (&json!(0), &json!("drops-checks")));
    }
    let direct = what_if("testdata/calls.cubin -k ^direct --change inline=wide").record("direct");
    assert_eq!(direct["variants"][1]["calls"], 0);
    assert_eq!(direct["variants"][1]["stack_bytes"], rebuilt.record("direct")["stack_bytes"]);

    // What alters results in silence is built only on request.
    assert!(!run.stdout.contains("approximate"));
    let asked = what_if("testdata/calls.cubin -k angle --change approx-f32").record("angle");
    assert_eq!(
        (&asked["variants"][1]["calls"], &asked["variants"][1]["results"]),
        (&json!(0), &json!("approximate"))
    );
}

#[test]
#[ignore = "needs nvcc 13.0 on PATH"]
fn every_producer_is_rebuilt_or_skipped_with_its_reason() {
    for file in ["linked", "unlinked", "regions", "producers/clang", "producers/nvrtc", "producers/sm_120"] {
        for kernel in what_if(&format!("testdata/{file}.cubin --change no-unroll")).records() {
            assert_eq!(kernel["reproduced"], true, "{file}");
        }
    }
    assert_eq!(
        what_if("testdata/producers/cuda11.cubin -k roomy --cap 32").record("roomy")["reproduced"],
        false
    );
    for (file, reason) in [("no_lines", "compile with -lineinfo"), ("debug", "compiled with -G")] {
        let run = what_if(&format!("testdata/producers/{file}.cubin"));
        run.assert_refused(&[reason]);
        assert!(run.records()[0]["skipped"].as_str().unwrap().contains(reason));
    }
    // Without -lineinfo, the PTX is the fatbin's.
    let bench = Bench::new();
    bench.shell("nvcc -arch=sm_90 -c $SRC/gpu/tets.cu");
    let kernel =
        bench.run("what-if tets.o -k residual --cap 128 --change div-f64 --format json").record("residual");
    assert_eq!(
        (&kernel["reproduced"], &variant(&kernel, &["cap=128"])["spill_store_bytes"]),
        (&json!(true), &json!(104))
    );
    assert_eq!(variant(&kernel, &["div-f64"])["calls"], 3);

    what_if("testdata/memory.cubin -k ^capped$ --cap 72").assert_refused(&["1024 threads", "at most 64"]);
    what_if("testdata/mesh.cubin -k spec_opt --cap 128 --block-size 1024").assert_refused(&["at most 64"]);
    what_if("testdata/mesh.cubin -k spec_opt --cap 8").assert_refused(&["at least 24"]);
    what_if("testdata/regions.cubin --cap 64").assert_refused(&["setmaxnreg"]);
}

#[test]
#[ignore = "needs nvcc 13.0, c++ and patch on PATH"]
fn a_patch_removes_the_calls_and_keeps_the_hosts_results() {
    let plain = fs::read_to_string(testdata("src/call_free/spellings.cu")).unwrap();
    let windows = format!("\u{feff}{}", plain.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
    let latin1: Vec<u8> = plain.chars().map(|c| c as u8).collect();
    for text in [plain.into_bytes(), windows.into_bytes(), latin1] {
        let bench = Bench::new();
        fs::create_dir(bench.path("my src")).unwrap();
        fs::write(bench.path("my src/k.cu"), &text).unwrap();
        let build = "nvcc -arch=sm_90 -lineinfo -cubin 'my src/k.cu' && c++ -std=c++11 -Wall -Werror -x c++ my*/k.cu && ./a.out";
        let before = bench.shell(build);

        let run = bench.run(&format!("what-if k.cubin -k written --change {ALL_CALL_FREE},cap=40 --patch p"));
        assert!(!run.stdout.contains("Left to you"), "{}", run.stdout);
        assert_eq!(fs::read(bench.path("my src/k.cu")).unwrap(), text);
        bench.shell(run.line_with("To apply the edit: ").split_once(": ").unwrap().1);
        assert_eq!(bench.shell(build), before);
        let patched = bench.run("summary k.cubin --format json").record("written");
        assert_eq!((list(&patched["calls"]).len(), &patched["register_cap"]), (0, &json!(40)));
    }
}

/// The compiler computes `r / h` once for both functions, so editing only the line that it kept would remove no call.
#[test]
#[ignore = "needs nvcc 13.0 and patch on PATH"]
fn a_patch_edits_every_spelling_of_a_division_that_the_compiler_shared() {
    let bench = Bench::new();
    let source = "__device__ double weight(double r, double h) { return r / h + 1; }
__device__ double slope(double r, double h) { return r / h * 3; }
__global__ void k(double* p) { p[0] = weight(p[1], p[2]) * slope(p[1], p[2]); }
";
    fs::write(bench.path("k.cu"), source).unwrap();
    bench.shell("nvcc -arch=sm_90 -lineinfo -cubin k.cu");
    assert_eq!(list(&bench.run("summary k.cubin --format json").record("k")["calls"]).len(), 1);
    bench.run("what-if k.cubin --change div-f64 --patch p");
    bench.shell("patch -p1 < p && nvcc -arch=sm_90 -lineinfo -cubin k.cu");
    assert_eq!(bench.run("summary k.cubin --format json").record("k")["calls"], json!([]));
}

#[test]
#[ignore = "needs nvcc 13.0 on PATH"]
fn what_a_patch_cannot_edit_is_named() {
    let bench = Bench::new();
    bench.shell("cp $SRC/call_free/spellings.cu k.cu && nvcc -arch=sm_90 -lineinfo -cubin k.cu");
    let run = bench.run("what-if k.cubin -k hidden --change div-f64 --patch p");
    assert!(run.line_with("k.cu:35").contains("inside a macro"));
    // The parser may take `(x) - d[3]` for a cast, and the patch must then keep off.
    let diff = fs::read_to_string(bench.path("p")).unwrap();
    assert!(diff.contains("(x) - sasslens::div<double>(d[3], d[4])") || run.stdout.contains("k.cu:36"));

    bench.shell("echo '// edited' >> k.cu");
    let run = bench.run("what-if k.cubin -k written --cap 40 --patch p");
    assert!(run.line_with("has changed since the build").contains("__maxnreg__(40)"));
    assert_eq!(fs::read(bench.path("p")).unwrap(), b"");

    let triton =
        bench.run(&format!("what-if {} --cap 32 --patch p", testdata("producers/triton36.cubin").display()));
    assert!(triton.stdout.contains("maxnreg=32"));
    fs::write(
        bench.path("kokkos.cu"),
        "namespace Kokkos { namespace Impl { __global__ void cuda_parallel_launch(float* p) { *p += 1; } } }",
    )
    .unwrap();
    bench.shell("nvcc -arch=sm_90 -lineinfo -cubin kokkos.cu");
    let kokkos = bench.run("what-if kokkos.cubin --cap 128 --block-size 256 --patch p");
    assert!(kokkos.stdout.contains("Kokkos::LaunchBounds<256, 2>"));
}
