//! `sasslens tune`, against a fake driver and on a GPU.
//!
//! The tests in modules named `gpu` want the GPU to themselves:
//! `cargo test --test all -- --ignored --test-threads 1 tune::gpu tune::unharmed::gpu`.

mod machine;
mod unharmed;

use std::fs;
use std::io::Write;
use std::process::Stdio;

use machine::{EXIT_CODE, Machine, built, variant};
use serde_json::json;

use crate::common::{Run, list, root, sasslens};

const PLAIN: &str = "device kernels.cubin";

fn a_crash_is_named_and_earlier_results_are_kept(machine: Machine, cubin: &str, what: &str) {
    let tuned = machine.tune(&format!("--change div-f64 --with {cubin} --timeout 1"), PLAIN);
    assert_eq!(tuned.run.code, Some(2));
    assert!(tuned.run.stderr.contains(&format!("step, your build in {cubin} (with={cubin}): {what}")));
    assert!(!tuned.run.stdout.contains("checksum"));
    assert!(variant(&tuned.kernels[0], &["div-f64"])["speedup"].is_number());
    assert_eq!(tuned.kernels[0]["failed"][0]["changes"], json!([format!("with={cubin}")]));
}

fn a_build_with_other_output_is_told_and_undone(machine: Machine) {
    let kernel = machine.tune_unharmed("--with WRONG.cubin --with kernels.cubin", PLAIN);
    assert_eq!(variant(&kernel, &["with=WRONG.cubin"])["output"], "differs");
    assert_eq!(variant(&kernel, &["with=kernels.cubin"])["output"], "equal");
    assert_eq!(variant(&kernel, &["with=kernels.cubin"])["is_gain"], false);
    assert!(kernel["recommended"].is_null());
}

fn the_namesake_that_the_program_keeps_is_replayed(machine: Machine) {
    let kernel = machine.tune_unharmed("--cap 32", "device capped.cubin kernels.cubin approximate.cubin");
    let kept = Run::of(&mut machine.sasslens("what-if capped.cubin -k ^step$ --cap 32 --format json"))
        .record("step");
    assert!(kernel["skipped"].is_null());
    assert_eq!((&kernel["cubin"], &kernel["launch"]), (&kept["cubin"], &json!(5)));
}

mod fake {
    use super::*;

    #[test]
    #[ignore = "needs the CUDA toolkit"]
    fn the_search_finds_the_gain_and_the_line_that_gives_it() {
        // The fake driver charges 100 µs, and 10 for each of the four divisions, of which three are on line 6.
        let tuned = Machine::Fake.tune("--budget 600", PLAIN);
        let kernel = &tuned.kernels[0];
        let best = &kernel["variants"][kernel["recommended"].as_u64().unwrap() as usize];
        assert_eq!((&best["changes"], &best["output"]), (&json!(["div-f64"]), &json!("equal")));
        let is_near =
            |value: &serde_json::Value, expected: f64| (value.as_f64().unwrap() - expected).abs() < 0.02;
        assert!(is_near(&best["speedup"], 1.4) && is_near(&kernel["program_speedup"], 1.4), "{best}");
        assert!(best["speedup_interval"][0].as_f64() <= best["speedup"].as_f64());
        let first = &kernel["gain_by_line"][0];
        assert_eq!(
            (&first["lines"][0]["function"], &first["lines"][0]["line"]),
            (&json!("three_divisions"), &json!(6))
        );
        assert!(is_near(&first["gain_up_to_here"], 0.75), "{first}");

        assert!(tuned.run.stderr.contains("runs twice"));
        assert_eq!(tuned.run.stdout.matches("checksum").count(), 1);
        assert!(tuned.run.line_with("of the gain").ends_with("three_divisions (kernels.cu:6)"));
        assert!(tuned.run.line_with("call-free double division").starts_with("1.40 ±0.0"));
    }

    #[test]
    #[ignore = "needs the CUDA toolkit"]
    fn the_patch_builds_into_a_kernel_that_is_as_fast_as_promised() {
        let folder = tempfile::tempdir().unwrap();
        let shell = |script: &str| {
            let ran = Run::of(std::process::Command::new("sh").args(["-ec", script]).current_dir(&folder));
            assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
        };
        let source = fs::read(root().join("tests/tune/kernels.cu")).unwrap();
        let path = |name: &str| folder.path().join(name).display().to_string();
        fs::write(path("kernels.cu"), &source).unwrap();
        shell("nvcc -arch=sm_90 -lineinfo -cubin kernels.cu -o before.cubin");
        let case = format!("device {}", path("before.cubin"));
        Machine::Fake.tune(&format!("--change div-f64 --patch {}", path("edit.diff")), &case);
        assert_eq!(fs::read(path("kernels.cu")).unwrap(), source);

        shell("patch -p1 < edit.diff && nvcc -arch=sm_90 -lineinfo -cubin kernels.cu -o after.cubin");
        let kernel = Machine::Fake.tune_unharmed(&format!("--with {}", path("after.cubin")), &case);
        let edited = &kernel["variants"][kernel["recommended"].as_u64().unwrap() as usize];
        assert!((edited["speedup"].as_f64().unwrap() - 1.4).abs() < 0.02, "{edited}");
    }

    #[test]
    #[ignore = "needs the CUDA toolkit"]
    fn nothing_helped_is_an_answer() {
        let run = Machine::Fake.tune("--cap 24", PLAIN).run;
        assert_eq!(run.code, Some(EXIT_CODE));
        assert!(run.stdout.contains("Nothing helped") && !run.stdout.contains("as fast"));
    }

    #[test]
    #[ignore = "needs the CUDA toolkit"]
    fn a_capture_spares_the_first_run_unless_it_is_of_other_code() {
        let folder = tempfile::tempdir().unwrap();
        let capture = folder.path().join("run.capture").display().to_string();
        Run::of(&mut Machine::Fake.sasslens(&format!("record -o {capture} -- ./program {PLAIN}")));
        let options = format!("--capture {capture} --cap 32 --launch-skip");

        let tuned = Machine::Fake.tune(&format!("{options} 9"), PLAIN);
        assert!(!tuned.run.stderr.contains("runs twice"));
        assert_eq!(tuned.kernels[0]["launch"], 9);
        for (skip, case, reason) in [(10, PLAIN, "launch 11"), (0, "device WRONG.cubin", "record it again")] {
            let kernel = Machine::Fake.tune_unharmed(&format!("{options} {skip}"), case);
            assert!(kernel["skipped"].as_str().unwrap().contains(reason), "{kernel}");
        }
    }

    #[test]
    #[ignore = "needs the CUDA toolkit"]
    fn the_second_run_gets_the_input_that_the_first_has_read() {
        let command = || Machine::Fake.sasslens(&format!("tune --cap 32 -- ./program {PLAIN}"));
        let mut piped = command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        piped.stdin.take().unwrap().write_all(b"one\ntwo\n").unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "one\ntwo\n").unwrap();
        let from_file = command().stdin(file.reopen().unwrap()).output();
        for output in [piped.wait_with_output(), from_file] {
            assert!(String::from_utf8(output.unwrap().stdout).unwrap().contains("read one\nread two\n"));
        }
    }

    #[test]
    #[ignore = "needs the CUDA toolkit"]
    fn bad_requests_are_refused_with_the_reason() {
        let refused = |options: &str, command: &str, reason: &str| {
            Run::of(&mut Machine::Fake.sasslens(&format!("tune {options} -- {command}")))
                .assert_refused(&[reason]);
        };
        let program = format!("./program {PLAIN}");
        refused("--capture kernels.cubin", &program, "is no capture");
        refused("-o no/such/folder.json", &program, "folder.json");
        refused("-o program", &program, "program");
        refused("-k no_such_kernel", &program, "no_such_kernel");
        refused("", "true", "never started CUDA");
        refused("", "./no_such_program", "cannot run");
        assert!(built().join("program").metadata().unwrap().len() > 0);
    }

    #[test]
    #[ignore = "needs the CUDA toolkit"]
    fn crashes() {
        a_crash_is_named_and_earlier_results_are_kept(
            Machine::Fake,
            "FAULT.cubin",
            "it faulted with CUDA_ERROR",
        );
        a_crash_is_named_and_earlier_results_are_kept(Machine::Fake, "HANG.cubin", "it hung");
    }

    #[test]
    #[ignore = "needs the CUDA toolkit"]
    fn given_builds() {
        a_build_with_other_output_is_told_and_undone(Machine::Fake);
    }

    #[test]
    #[ignore = "needs the CUDA toolkit"]
    fn namesakes() {
        the_namesake_that_the_program_keeps_is_replayed(Machine::Fake);
    }

    #[test]
    #[ignore = "needs the CUDA toolkit"]
    fn the_replays_own_ptx_is_made_from_its_source() {
        let folder = root().join("crates/sasslens-inject/src/replay");
        let source = fs::read_to_string(folder.join("tools.cu")).unwrap();
        let recipe = source.lines().find_map(|line| line.strip_prefix("//   ")).unwrap();
        let made = Run::of(std::process::Command::new("sh").args(["-c", recipe]).current_dir(&folder));
        assert_eq!(made.stdout, fs::read_to_string(folder.join("tools.ptx")).unwrap());
    }
}

mod gpu {
    use super::*;

    #[test]
    #[ignore = "needs an sm_90 GPU"]
    fn crashes() {
        a_crash_is_named_and_earlier_results_are_kept(
            Machine::Gpu,
            "FAULT.cubin",
            "it faulted with CUDA_ERROR",
        );
        a_crash_is_named_and_earlier_results_are_kept(Machine::Gpu, "HANG.cubin", "it hung");
    }

    #[test]
    #[ignore = "needs an sm_90 GPU"]
    fn given_builds() {
        a_build_with_other_output_is_told_and_undone(Machine::Gpu);
    }

    #[test]
    #[ignore = "needs an sm_90 GPU"]
    fn namesakes() {
        the_namesake_that_the_program_keeps_is_replayed(Machine::Gpu);
    }

    /// Builds a program with nvcc, and tunes it. Gives its output and the results.
    fn tune_program(source: &str, options: &str) -> (String, Vec<serde_json::Value>) {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("program").display().to_string();
        let mut nvcc = std::process::Command::new("nvcc");
        let compiled =
            Run::of(nvcc.args(["-arch=native", "-lineinfo", "-o", &program]).arg(root().join(source)));
        assert_eq!(compiled.code, Some(0), "{}", compiled.stderr);
        let tuned = Machine::Gpu.tune_command(&options.replace("PROGRAM", &program), &[&program]);
        assert_eq!(tuned.run.code, Some(0));
        (tuned.run.stdout, tuned.kernels)
    }

    #[test]
    #[ignore = "needs an H100 or H200"]
    fn tetrahedra_gain_by_call_free_division_and_lose_by_a_cap() {
        let (printed, kernels) = tune_program("testdata/src/gpu/tets.cu", "-k residual");
        assert!(printed.starts_with("checksum 8ad3902ee815c933"));
        let best = &kernels[0]["variants"][kernels[0]["recommended"].as_u64().unwrap() as usize];
        assert!(best["speedup"].as_f64().unwrap() >= 1.15 && best["output"] == "equal", "{best}");
        assert!(variant(&kernels[0], &["cap=128"])["speedup_interval"][1].as_f64().unwrap() < 1.0);
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_hundred_kernels_gain_nothing_over_themselves() {
        let (_, kernels) = tune_program("tests/tune/hundred.cu", "-k relax --top 100 --with PROGRAM");
        assert_eq!(kernels.len(), 100);
        for kernel in kernels {
            assert_eq!(list(&kernel["variants"]).len(), 2, "{kernel}");
            assert!(list(&kernel["variants"]).iter().all(|variant| variant["is_gain"] == false), "{kernel}");
        }
    }

    #[test]
    #[ignore = "needs a GPU, PyTorch and Triton"]
    fn the_autotuners_winner_is_tuned() {
        let script = root().join("tests/tune/autotuned.py").display().to_string();
        let tuned = Machine::Gpu.tune_command("-k ratio", &["python3", &script]);
        assert_eq!((tuned.run.code, tuned.kernels.len()), (Some(0), 1));
        assert!(tuned.run.stdout.starts_with(&format!("threads {}\n", tuned.kernels[0]["block_threads"])));
        assert_eq!(variant(&tuned.kernels[0], &["div-f64"])["output"], "equal");
    }

    #[test]
    #[ignore = "needs an sm_90 GPU"]
    fn every_warp_reaches_each_division_and_none_takes_its_slow_path() {
        let kernel = Machine::Gpu.tune_unharmed("--cap 32", PLAIN);
        let counts: Vec<_> =
            list(&kernel["slow_paths"]).iter().map(|path| json!([path["reached"], path["taken"]])).collect();
        assert_eq!(counts, vec![json!([(1 << 14) / 32, 0]); 4]);
    }
}

#[test]
fn times_must_be_sensible() {
    for time in ["0", "-1", "nan", "1e30", "soon"] {
        sasslens(["tune", &format!("--budget={time}"), "--", "true"]).assert_refused(&["number of seconds"]);
    }
}
