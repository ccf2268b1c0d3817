//! Records real programs. Needs a GPU, nvcc, mpirun and a python3 with PyTorch and Triton, so run it with
//! `cargo test --release --test all record_gpu:: -- --ignored`. The captures stay in target/tmp/record_gpu.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use sasslens::model::{Caveat, KernelRecording, Recording, Samples};

const TWIN: &str = "_Z4twinPfi";
const TWIN_2: &str = "_Z6twin_2Pfi";
const BUILD_SCENARIOS: &str =
    "[ ../scenarios -nt $SOURCES/scenarios.cu ] || $NVCC $SOURCES/scenarios.cu -o ../scenarios";

/// What a shell script printed and left behind.
struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
    /// In order of name.
    paths: Vec<PathBuf>,
    /// A GPU has one sampler, so tests take turns.
    _turn: MutexGuard<'static, ()>,
}

/// Runs a script in an empty folder. In it, `$RECORD` records to run.capture.
fn run(name: &str, script: &str) -> Run {
    static GPU: Mutex<()> = Mutex::new(());
    let _turn = GPU.lock().unwrap_or_else(PoisonError::into_inner);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("record_gpu").join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let output = Command::new("timeout")
        .args(["60", "bash", "-ec", &format!("{BUILD_SCENARIOS}\n{script}")])
        .env("SASSLENS", env!("CARGO_BIN_EXE_sasslens"))
        .env("RECORD", concat!(env!("CARGO_BIN_EXE_sasslens"), " record -o run.capture"))
        .env("SOURCES", concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/src/gpu"))
        .env("NVCC", "nvcc -arch=native -lineinfo")
        .current_dir(&folder)
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    println!("{stdout}{stderr}");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "capture"));
    paths.sort();
    Run { code: output.status.code(), stdout, stderr, paths, _turn }
}

fn scenario(name: &str) -> Run {
    run(name, &format!("$RECORD -- ../scenarios {name}"))
}

impl Run {
    /// Also checks that they annotate.
    fn captures<const N: usize>(&self) -> [Recording; N] {
        let read = |path: &PathBuf| sasslens::capture::read(&fs::read(path).unwrap()).unwrap();
        assert_eq!(self.paths.len(), N, "{:?}", self.paths);
        let annotated =
            crate::common::Run::of(crate::common::command().args(["annotate", "--all"]).args(&self.paths));
        assert!(annotated.code == Some(0) && annotated.stdout.contains("registers"), "{}", annotated.stderr);
        self.paths.iter().map(read).collect::<Vec<_>>().try_into().unwrap()
    }

    /// The only capture of a run that went well.
    fn flawless(&self) -> Recording {
        let [recording] = self.captures();
        assert_eq!((self.code, &recording.caveats[..]), (Some(0), &[][..]));
        recording
    }
}

/// Every kernel with this symbol, the least launched first.
fn namesakes<'a, const N: usize>(recording: &'a Recording, symbol: &str) -> [&'a KernelRecording; N] {
    let named = recording.kernels.iter().filter(|(key, _)| key.symbol == symbol);
    let mut kernels: Vec<_> = named.map(|(_, kernel)| kernel).collect();
    kernels.sort_by_key(|kernel| kernel.launches);
    kernels.try_into().unwrap_or_else(|found: Vec<_>| panic!("{} kernels are named {symbol}", found.len()))
}

fn kernel<'a>(recording: &'a Recording, symbol: &str) -> &'a KernelRecording {
    namesakes::<1>(recording, symbol)[0]
}

/// Kernels that fill the GPU alike are sampled in proportion to their time.
#[track_caller]
fn assert_samples_follow_time(kernels: [&KernelRecording; 2]) {
    let [first, second] =
        kernels.map(|kernel| kernel.total_samples() as f64 / kernel.durations.total().unwrap() as f64);
    assert!((0.85..1.15).contains(&(first / second)), "{first} and {second} samples per nanosecond");
}

#[track_caller]
fn assert_twins(recording: &Recording, launches: [u64; 2]) {
    let twins = [TWIN, TWIN_2].map(|symbol| kernel(recording, symbol));
    assert_eq!(twins.map(|twin| twin.launches), launches);
    assert_samples_follow_time(twins);
}

#[test]
#[ignore = "needs a GPU"]
fn twins_keep_their_own_figures() {
    let recording = scenario("twins").flawless();
    assert_twins(&recording, [30, 10]);
    let shape = kernel(&recording, TWIN_2).usual_shape().unwrap();
    assert_eq!(
        (shape.block, shape.grid, shape.dynamic_shared_bytes),
        ([256, 1, 1], Some([1024, 1, 1]), 1024)
    );
    assert!(recording.sources.keys().any(|path| path.ends_with("scenarios.cu")));
    assert!(recording.devices[0].sm_clock_mhz.is_some());
}

/// Builds and records a program that runs `work` 15 times from a short cubin, and 30 times from a long one.
fn assert_namesakes(program: &str, mode: &str) {
    let script = format!(
        "$NVCC -cubin -DROUNDS=2000 $SOURCES/namesakes.cu -o short.cubin &
         $NVCC -cubin -DROUNDS=8000 $SOURCES/namesakes.cu -o long.cubin &
         $NVCC $SOURCES/{program}.cu -lcuda -o program; wait
         $RECORD -- ./program short.cubin long.cubin {mode}"
    );
    let recording = run(&format!("{program}{mode}"), &script).flawless();
    let [short, long] = namesakes(&recording, "work");
    assert_eq!([short.launches, long.launches], [15, 30]);
    assert!(long.durations.min().unwrap() > 2 * short.durations.max().unwrap());
    assert_samples_follow_time([short, long]);
}

#[test]
#[ignore = "needs a GPU"]
fn one_symbol_in_two_modules_is_two_kernels() {
    assert_namesakes("namesakes", "");
}

#[test]
#[ignore = "needs a GPU"]
fn a_namesake_that_its_first_launch_loads_is_another_kernel() {
    assert_namesakes("libraries", "early");
    assert_namesakes("libraries", "late");
}

/// `limiter` waits for the kernel's loads, so it has about an eighth of all samples.
#[test]
#[ignore = "needs a GPU"]
fn a_separately_compiled_function_gets_its_samples() {
    let recording =
        run("linked", "$NVCC -rdc=true $SOURCES/../mesh.cu -o mesh; $RECORD -- ./mesh").flawless();
    let all: u64 = recording.kernels.values().map(KernelRecording::total_samples).sum();
    assert!(kernel(&recording, "_Z7limiterdd").total_samples() > all / 20);
}

#[test]
#[ignore = "needs a GPU"]
fn kernels_in_graphs_are_recorded() {
    assert_twins(&scenario("graph").flawless(), [200, 100]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_second_context_is_recorded_too() {
    assert_twins(&scenario("reset").flawless(), [60, 20]);
}

#[test]
#[ignore = "needs a GPU"]
fn pytorch_and_triton_are_recorded() {
    let run = run("torch", "$RECORD -- python3 $SOURCES/torch_triton.py");
    let recording = run.flawless();
    assert_eq!(run.stdout, "4096\n");
    let variants: [_; 2] = namesakes(&recording, "softmax");
    let shapes =
        variants.map(|variant| (variant.launches, variant.usual_shape().unwrap().threads_per_block()));
    assert_eq!(shapes, [(10, 256), (20, 128)]);
    assert!(variants.iter().all(|variant| variant.total_samples() > 0));
    let warps: std::collections::BTreeSet<_> =
        recording.triton.values().map(|metadata| metadata.num_warps).collect();
    assert_eq!(warps, [4, 8].into());
    assert!(
        recording.kernels.iter().any(|(key, kernel)| key.symbol.contains("gemm") && kernel.launches == 30)
    );
    assert!(recording.sources.keys().any(|path| path.ends_with("torch_triton.py")));
}

#[test]
#[ignore = "needs a GPU"]
fn what_ran_before_a_trap_is_kept() {
    let run = scenario("trap");
    let [recording] = run.captures();
    assert_eq!(run.code, Some(3));
    // A failed context never tells the times of its last kernels.
    assert!(matches!(recording.caveats[..], [Caveat::UntimedLaunches(_)]));
    let kernels = [TWIN, TWIN_2, "_Z4trapv"].map(|symbol| kernel(&recording, symbol));
    assert_eq!(kernels.map(|kernel| kernel.launches), [30, 10, 1]);
    assert!((2.7..3.3).contains(&(kernels[0].total_samples() as f64 / kernels[1].total_samples() as f64)));
}

#[test]
#[ignore = "needs a GPU"]
fn a_killed_program_leaves_a_partial_capture() {
    let run = scenario("killed");
    let [recording] = run.captures();
    assert_eq!((run.code, &recording.caveats[..]), (Some(137), &[Caveat::Partial][..]));
    let twin = kernel(&recording, TWIN);
    assert!(twin.launches > 0 && twin.total_samples() > 0 && !recording.sources.is_empty());
}

#[test]
#[ignore = "needs a GPU"]
fn an_interrupted_program_leaves_a_partial_capture() {
    let run = run("interrupted", "timeout --preserve-status -s INT 3 $RECORD -- ../scenarios long");
    let [recording] = run.captures();
    assert_eq!((run.code, &recording.caveats[..]), (Some(130), &[Caveat::Partial][..]));
    assert!(kernel(&recording, TWIN).total_samples() > 0 && !recording.sources.is_empty());
}

#[test]
#[ignore = "needs a GPU"]
fn one_launch_of_each_matching_kernel_is_picked() {
    let script = "$RECORD -k twin_2 --launch-skip 599 --launch-count 1 -- ../scenarios numbered";
    let recording = run("picked", script).flawless();
    let picked = kernel(&recording, TWIN_2);
    assert_eq!((recording.kernels.len(), picked.launches), (1, 1));
    assert_eq!(picked.usual_shape().unwrap().grid, Some([1024 + 600, 1, 1]));
    assert!(picked.total_samples() > Samples::ENOUGH);
}

#[test]
#[ignore = "needs a GPU"]
fn a_pattern_alone_keeps_every_launch_that_matches() {
    let recording = run("pattern", "$RECORD -k '^twin$' --no-sources -- ../scenarios graph").flawless();
    assert_eq!((recording.kernels.len(), kernel(&recording, TWIN).launches), (1, 200));
    assert!(recording.sources.is_empty());
}

#[test]
#[ignore = "needs a GPU"]
fn waiting_behind_earlier_work_is_told_from_launch_cost() {
    let recording = run("queued", "$RECORD --launch-overhead -- ../scenarios queued").flawless();
    let execution = kernel(&recording, TWIN).durations.median().unwrap();
    let [queued, alone] = [TWIN, TWIN_2].map(|symbol| kernel(&recording, symbol).overhead.as_ref().unwrap());
    assert!(queued.waiting.median().unwrap() > 10 * execution);
    assert_eq!((alone.waiting.median(), alone.call.count()), (Some(0), 50));
    assert!((1..execution).contains(&alone.latency.median().unwrap()));
}

#[test]
#[ignore = "needs a GPU"]
fn each_child_process_writes_its_own_capture() {
    let run = run("children", "$RECORD -- sh -c '../scenarios twins; ../scenarios graph'");
    let mut captures: [_; 2] = run.captures();
    captures.sort_by_key(|recording| kernel(recording, TWIN).launches);
    assert_twins(&captures[0], [30, 10]);
    assert_twins(&captures[1], [200, 100]);
}

/// Both ranks use the first GPU, so one of them finds the sampler taken.
fn assert_two_ranks(run: &Run) {
    let ranks: [_; 2] = run.captures();
    assert_eq!((run.code, ranks.each_ref().map(|recording| recording.rank)), (Some(0), [Some(0), Some(1)]));
    assert_eq!(run.stderr.matches("holds this GPU's sampler").count(), 1);
    for recording in &ranks {
        let twin = kernel(recording, TWIN);
        assert!(twin.launches > 100);
        assert_eq!(twin.samples.is_empty(), recording.caveats.contains(&Caveat::SamplerBusy));
    }
}

#[test]
#[ignore = "needs a GPU and mpirun"]
fn ranks_are_recorded_inside_mpirun() {
    assert_two_ranks(&run("mpirun_outside", "mpirun -n 2 $RECORD -- ../scenarios busy"));
}

#[test]
#[ignore = "needs a GPU and mpirun"]
fn ranks_are_recorded_around_mpirun() {
    assert_two_ranks(&run("mpirun_inside", "$RECORD -- mpirun -n 2 ../scenarios busy"));
}

#[test]
#[ignore = "needs a GPU"]
fn a_long_run_loses_nothing_and_its_memory_stays_flat() {
    let run = scenario("long");
    run.flawless();
    let kilobytes: Vec<u64> =
        run.stdout.lines().map(|line| line.trim_end_matches(" kB").parse().unwrap()).collect();
    assert!(kilobytes[3] < kilobytes[1] + 16 * 1024, "{kilobytes:?}");
}

#[test]
#[ignore = "needs a GPU"]
fn a_full_buffer_is_said() {
    let [recording] = run("full", "$RECORD --period 32 -- ../scenarios graph").captures();
    assert!(recording.caveats.contains(&Caveat::BufferFull));
}

/// The real CUPTI, behind a library that answers one call as a guarded machine does.
#[test]
#[ignore = "needs a GPU"]
fn denied_counters_cost_the_samples_but_not_the_timings() {
    let script = r#"real=$($SASSLENS doctor | sed -n 's/^CUPTI *//p')
                    echo 'int cuptiPCSamplingEnable(void* p) { return 35; }' > denied.c
                    cc -shared -fPIC denied.c -Wl,--no-as-needed,-rpath,$(dirname $real) $real -o denied.so
                    $SASSLENS doctor --cupti denied.so
                    $RECORD --cupti denied.so -- ../scenarios twins"#;
    let run = run("denied", script);
    let [recording] = run.captures();
    assert_eq!((run.code, &recording.caveats[..]), (Some(0), &[Caveat::SamplerDenied][..]));
    assert_eq!(
        (kernel(&recording, TWIN).durations.count(), kernel(&recording, TWIN).total_samples()),
        (30, 0)
    );
    assert!(
        [run.stdout, run.stderr].iter().all(|said| said.contains("NVreg_RestrictProfilingToAdminUsers=0"))
    );
}

#[test]
#[ignore = "needs a GPU"]
fn a_program_that_launches_nothing_is_told_so() {
    let run = scenario("idle");
    assert!(run.code == Some(0) && run.paths.is_empty() && run.stderr.contains("launched no kernel"));
}

#[test]
#[ignore = "needs a GPU"]
fn doctor_finds_everything() {
    let run = run("doctor", "$SASSLENS doctor");
    assert!(run.stdout.contains("can be sampled") && run.stdout.contains("recording  ready"));
}

#[test]
#[ignore = "needs a GPU"]
fn parallel_runs_with_no_rank_each_keep_a_capture() {
    let run = run("parallel", "$RECORD -- ../scenarios busy & $RECORD -- ../scenarios busy; wait");
    let captures: [_; 2] = run.captures();
    assert!(captures.iter().all(|recording| kernel(recording, TWIN).launches > 100));
    assert_eq!(run.stderr.matches("holds this GPU's sampler").count(), 1);
}

/// Records a scenario of torch_hosts.py, each of which runs 40 matrix products.
fn assert_products(scenario: &str, stdout: &str) -> Run {
    // A copy of CUPTI, so that PyTorch cannot share it.
    let copy =
        r#"cupti=$($SASSLENS doctor | sed -n 's/^CUPTI *//p'); cp -L $cupti ${cupti%/*}/libnvperf_host.so ."#;
    let record =
        if scenario == "late" { format!("{copy}; $RECORD --cupti libcupti.so.*") } else { "$RECORD".into() };
    let run = run(scenario, &format!("{record} -- python3 $SOURCES/torch_hosts.py {scenario}"));
    let recording = run.flawless();
    let busiest = recording.kernels.values().max_by_key(|kernel| kernel.durations.total()).unwrap();
    assert_eq!((&*run.stdout, busiest.launches), (stdout, 40));
    assert!(busiest.total_samples() > Samples::ENOUGH);
    run
}

#[test]
#[ignore = "needs a GPU"]
fn torch_matmul_tops_the_summary() {
    let run = assert_products("matmul", "4096\n");
    let summary = crate::common::Run::of(
        crate::common::command().args(["summary", "--format=json", "--top=1"]).args(&run.paths),
    );
    assert!(summary.records()[0]["symbol"].as_str().unwrap().contains("nvjet"), "{}", summary.stdout);
}

#[test]
#[ignore = "needs a GPU"]
fn torch_in_a_forked_worker_is_recorded_to_its_end() {
    assert_products("fork", "0\n");
}

#[test]
#[ignore = "needs a GPU"]
fn torch_in_a_terminated_worker_is_recorded_to_its_end() {
    assert_products("terminate", "-15\n");
}

#[test]
#[ignore = "needs a GPU"]
fn torch_is_imported_after_cuda_has_started() {
    assert_products("late", "4096\n");
}

#[test]
#[ignore = "needs a GPU"]
fn torch_profiler_is_told_that_it_gets_no_events() {
    assert!(assert_products("profiler", "4096\n").stderr.contains("gets no GPU events"));
}

#[test]
#[ignore = "needs a GPU"]
fn picking_leaves_a_graph_capture_intact() {
    let run =
        run("picked_graph", "$RECORD --launch-skip 9 --launch-count 30 -- ../scenarios twins_then_graph");
    let [recording] = run.captures();
    assert_eq!((run.code, kernel(&recording, TWIN).launches), (Some(0), 21));
}

#[test]
#[ignore = "needs a GPU"]
fn picking_does_not_hang_a_kernel_that_waits_for_the_next() {
    let run = run("handshake", "$RECORD --launch-count 1 -- ../scenarios handshake");
    assert!(run.code == Some(0) && run.stderr.contains("still running"));
}
