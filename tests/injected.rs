//! The injected library, run against the fake driver and CUPTI. tests/fake_cuda/program.c lists the steps.
//!
//! `launch N` makes N launches, of 1 to N blocks. Each block takes 1 µs and gets 10 samples.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use sasslens::model::{Caveat, Recording};
use tempfile::TempDir;

use crate::common::{Run, testdata};
use crate::fake_cuda;

const FLUX: &str = "_Z9cell_fluxILb0EEvPKdPKiPdi";
const OTHER_FLUX: &str = "_Z9cell_fluxILb1EEvPKdPKiPdi";
const START: &str = "gpu 0 load mesh.cubin kernel FLUX";

/// A folder to record in.
struct Scene(TempDir);

impl Scene {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut cubin = fs::read(testdata("mesh.cubin")).unwrap();
        fs::write(folder.path().join("mesh.cubin"), &cubin).unwrap();
        // The same symbols in another cubin: the padding of the ELF header differs.
        cubin[15] ^= 1;
        fs::write(folder.path().join("twin.cubin"), &cubin).unwrap();
        Self(folder)
    }

    fn command(&self, options: &[&str], steps: &str) -> Command {
        let framework = fake_cuda::built().join("framework/libframework.so");
        let steps = steps.replace("START", START).replace("OTHER", OTHER_FLUX).replace("FLUX", FLUX);
        let mut command = fake_cuda::sasslens();
        command.current_dir(&self.0).args(["record", "-o", "run.capture"]).args(options);
        command.arg(fake_cuda::built().join("program"));
        for step in steps.split_whitespace() {
            command.arg(if step == "FRAMEWORK" { framework.as_os_str() } else { step.as_ref() });
        }
        command
    }

    fn record(&self, options: &[&str], steps: &str) -> Run {
        Run::of(&mut self.command(options, steps))
    }

    fn names(&self) -> Vec<String> {
        let names =
            fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| name.ends_with(".capture")).collect();
        names.sort();
        names
    }

    fn read(&self, name: &str) -> Recording {
        sasslens::capture::read(&fs::read(self.0.path().join(name)).unwrap()).unwrap()
    }

    fn capture(&self) -> Recording {
        assert_eq!(self.names(), ["run.capture"]);
        self.read("run.capture")
    }
}

/// Each kernel's launches and samples, the least launched first.
fn figures(recording: &Recording) -> Vec<(u64, u64)> {
    let mut all: Vec<_> =
        recording.kernels.values().map(|kernel| (kernel.launches, kernel.total_samples())).collect();
    all.sort();
    all
}

/// The capture of a run that ends with this code, and has nothing to warn of.
#[track_caller]
fn recorded(options: &[&str], steps: &str, code: i32) -> Recording {
    let scene = Scene::new();
    let ran = scene.record(options, steps);
    assert_eq!(ran.code, Some(code), "{}{}", ran.stdout, ran.stderr);
    let recording = scene.capture();
    assert_eq!(recording.caveats, [], "{}", ran.stderr);
    recording
}

#[test]
fn launches_times_samples_and_the_device_are_recorded() {
    let recording = recorded(&[], "START launch 3 sleep 250 kernel OTHER launch 4", 0);
    assert_eq!(figures(&recording), [(3, 60), (4, 100)]);
    let kernels: Vec<_> = recording.kernels.values().collect();
    assert_eq!([kernels[0].durations.total(), kernels[1].durations.total()], [Some(6000), Some(10_000)]);
    assert!(kernels[0].last_start_ns < kernels[1].last_start_ns);
    assert_eq!(recording.cubins.values().collect::<Vec<_>>(), [&fs::read(testdata("mesh.cubin")).unwrap()]);
    assert_eq!(
        (&*recording.devices[0].name, recording.devices[0].sm_clock_mhz),
        ("Fake GPU", Some((1500, 1500)))
    );
}

#[test]
fn one_symbol_in_two_cubins_is_two_kernels() {
    for between in ["", "unload", "reset gpu 0"] {
        let recording =
            recorded(&[], &format!("START launch 2 {between} load twin.cubin kernel FLUX launch 3"), 0);
        assert_eq!(figures(&recording), [(2, 30), (3, 60)], "{between}");
    }
}

#[test]
fn launches_from_a_graph_go_to_the_captured_cubin() {
    let steps = "START launch 1 load twin.cubin kernel FLUX begin-capture launch 1 end-capture launch-graph launch-graph";
    let recording = recorded(&[], steps, 0);
    assert_eq!(figures(&recording), [(1, 10), (2, 20)]);
    assert_eq!(recording.kernels.values().map(|kernel| kernel.launches_in_graphs).sum::<u64>(), 2);
}

#[test]
fn a_launch_of_an_unseen_cubin_is_kept() {
    let recording = recorded(&[], "gpu 0 load-unseen mesh.cubin kernel FLUX launch 3", 0);
    assert_eq!((figures(&recording), recording.cubins.len()), (vec![(3, 60)], 0));
}

#[test]
fn every_way_of_leaving_keeps_the_last_launches_and_the_exit_code() {
    for (steps, code) in [
        ("fork START launch 3 _exit 5", 5),
        ("START launch 3 raise 15", 143),
        ("START launch 3 import FRAMEWORK sleep 1500 call leave", 6),
        ("START launch 3 fork _exit 4", 4),
        ("START vfork launch 3", 0),
    ] {
        assert_eq!(figures(&recorded(&[], steps, code)), [(3, 60)], "{steps}");
    }
}

#[test]
fn a_program_keeps_its_own_handler_of_sigterm() {
    for steps in ["handle-sigterm START raise 15 launch 3", "START handle-sigterm raise 15 launch 3"] {
        assert_eq!(figures(&recorded(&[], steps, 0)), [(3, 60)], "{steps}");
    }
}

#[test]
fn launches_are_picked_by_number() {
    let options = ["--launch-skip", "2", "--launch-count", "2"];
    assert_eq!(figures(&recorded(&options, "START launch 6 kernel OTHER launch 3", 0)), [(1, 30), (2, 70)]);
}

#[test]
fn picking_leaves_a_graph_capture_alone() {
    let steps = "START begin-capture launch 2 end-capture launch 3";
    assert_eq!(figures(&recorded(&["--launch-count", "1"], steps, 0)), [(1, 10)]);
}

/// The first GPU's kernel ends only once the second's is launched, as with NCCL in one thread.
#[test]
fn picking_does_not_hold_up_a_collective() {
    let steps = "START launch 1 block gpu 1 load mesh.cubin kernel OTHER launch 1 gpu 0 unblock";
    assert_eq!(figures(&recorded(&["--launch-count", "1"], steps, 0)), [(1, 10), (1, 10)]);
}

#[test]
fn a_kernel_that_waits_for_the_next_launch_is_not_waited_for_for_ever() {
    let scene = Scene::new();
    let ran = scene.record(&["--launch-count", "1"], "START launch 1 block launch 50 unblock");
    assert_eq!(ran.code, Some(0));
    assert_eq!(ran.stderr.matches("still running").count(), 1, "{}", ran.stderr);
}

#[test]
fn a_pattern_keeps_its_kernels_and_their_cubins_only() {
    let steps = "gpu 0 load twin.cubin kernel OTHER launch 2 sleep 250 load mesh.cubin kernel FLUX launch 3";
    let recording = recorded(&["-k", "cell_flux<false>"], steps, 0);
    assert_eq!((figures(&recording), recording.cubins.len()), (vec![(3, 60)], 1));
    let picked = recorded(&["-k", "cell_flux<true>", "--launch-skip", "1"], steps, 0);
    assert_eq!(figures(&picked), [(1, 20)]);

    let scene = Scene::new();
    assert!(scene.record(&["-k", "absent"], steps).stderr.contains("no launch matched"));
    assert_eq!(scene.capture().kernels.len(), 2);
}

/// The names in the last column of `summary`.
fn printed_names(scene: &Scene) -> Vec<String> {
    let summary = Run::of(crate::common::command().current_dir(&scene.0).args(["summary", "run.capture"]));
    let table = summary.stdout.lines().skip_while(|line| !line.contains("regs")).skip(1);
    let rows = table.take_while(|line| !line.is_empty());
    rows.map(|row| row.trim().rsplit("  ").next().unwrap().to_owned()).collect()
}

#[test]
fn every_printed_name_selects_its_kernel() {
    let scene = Scene::new();
    let mut steps = "gpu 0".to_owned();
    let mut add = |file: &str, cubin: &[u8], launches: &mut std::ops::RangeFrom<u64>| {
        fs::write(scene.0.path().join(file), cubin).unwrap();
        steps += &format!(" load {file}");
        for kernel in sasslens::Analysis::of([scene.0.path().join(file)]).unwrap().functions() {
            steps += &format!(" kernel {} launch {}", kernel.symbol, launches.next().unwrap());
        }
    };
    let mut launches = 1..;
    add("lambdas.cubin", &fs::read(testdata("lambdas.cubin")).unwrap(), &mut launches);
    let mut triton = fs::read(testdata("producers/triton36.cubin")).unwrap();
    let symbol =
        sasslens::Analysis::of([testdata("producers/triton36.cubin")]).unwrap().functions()[0].symbol.clone();
    for stages in [2, 3] {
        let folder = scene.0.path().join(format!("cache/{stages}"));
        fs::create_dir_all(&folder).unwrap();
        let json = format!(r#"{{"name": "{symbol}", "num_warps": 4, "num_stages": {stages}, "shared": 0}}"#);
        fs::write(folder.join(format!("{symbol}.json")), json).unwrap();
        triton[15] = stages;
        add(&format!("cache/{stages}/{symbol}.cubin"), &triton, &mut launches);
    }
    let record = |options: &[&str]| Run::of(scene.command(options, &steps).env("TRITON_CACHE_DIR", "cache"));

    record(&[]);
    let names = printed_names(&scene);
    assert_eq!(names.len() as u64, launches.start - 1, "{names:?}");
    record(&["-k", &format!("{symbol} [num_warps=4 num_stages=3]")]);
    let stages: Vec<_> = scene.capture().triton.values().map(|metadata| metadata.num_stages).collect();
    assert_eq!(stages, [3]);
    // The summary puts the longest total time first, and so the most launched kernel.
    for (name, launches) in names.iter().rev().zip(1..) {
        record(&["-k", name]);
        let kept: Vec<_> = scene.capture().kernels.values().map(|kernel| kernel.launches).collect();
        assert_eq!(kept, [launches], "{name}");
    }
}

#[test]
fn denied_counters_cost_only_the_samples() {
    let scene = Scene::new();
    Run::of(scene.command(&[], "START launch 3").env("FAKE_DENIED", "1"));
    let recording = scene.capture();
    assert_eq!((figures(&recording), recording.caveats), (vec![(3, 0)], vec![Caveat::SamplerDenied]));
}

#[test]
fn parallel_runs_each_keep_a_capture() {
    for rank in [None, Some(("PMIX_RANK", "0"))] {
        let scene = Scene::new();
        Run::of(scene.command(&[], "START launch 9").envs(rank));
        let start = |launches| {
            let steps = format!("START launch {launches} await go");
            scene.command(&[], &steps).envs(rank).stderr(Stdio::piped()).spawn().unwrap()
        };
        let mut runs = [1, 2, 3].map(start);
        while scene.names().len() < 3 && runs.iter_mut().all(|run| run.try_wait().unwrap().is_none()) {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        fs::write(scene.0.path().join("go"), "").unwrap();
        for (run, launches) in runs.into_iter().zip(1..) {
            let said = String::from_utf8(run.wait_with_output().unwrap().stderr).unwrap();
            let name = said.strip_prefix("sasslens: wrote ").expect(&said).split(' ').next().unwrap();
            assert_eq!(figures(&scene.read(name))[0].0, launches);
        }
        assert_eq!(scene.names().len(), 3);
    }
}

#[test]
fn a_later_run_replaces_a_capture_and_keeps_its_mode() {
    let scene = Scene::new();
    let path = scene.0.path().join("run.capture");
    scene.record(&[], "START launch 1");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    scene.record(&["-k", "flux"], "START launch 2");
    assert_eq!(
        (figures(&scene.capture()), path.metadata().unwrap().permissions().mode() & 0o777),
        (vec![(2, 30)], 0o640)
    );
    fs::set_permissions(&path, Permissions::from_mode(0o440)).unwrap();
    scene.record(&[], "START launch 3").assert_refused(&["read-only"]);
}

#[test]
fn another_file_under_a_ranks_name_is_spared() {
    let scene = Scene::new();
    let record = || Run::of(scene.command(&[], "START launch 1").env("PMI_RANK", "3"));
    record();
    let path = scene.0.path().join(&scene.names()[0]);
    fs::write(&path, "precious notes").unwrap();
    record();
    assert_eq!((fs::read_to_string(path).unwrap().as_str(), scene.names().len()), ("precious notes", 2));
}

#[test]
fn only_one_of_several_tasks_gets_a_rank_in_its_name() {
    for (variables, rank) in [
        ("SLURM_PROCID=0", None),
        ("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1", None),
        ("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0 PMI_RANK=0 PMI_SIZE=1", None),
        ("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2", Some(0)),
        ("SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 PMI_RANK=0 PMI_SIZE=4", Some(0)),
        ("ALPS_APP_PE=5", Some(5)),
        ("RANK=2", None),
        ("RANK=2 LOCAL_RANK=0 OMPI_COMM_WORLD_RANK=1", Some(2)),
    ] {
        let scene = Scene::new();
        let pairs = variables.split(' ').map(|pair| pair.split_once('=').unwrap());
        Run::of(scene.command(&[], "START launch 1").envs(pairs));
        let name = &scene.names()[0];
        assert_eq!((scene.read(name).rank, name == "run.capture"), (rank, rank.is_none()), "{variables}");
    }
}

#[test]
fn a_gpu_is_sampled_by_one_process_at_a_time() {
    let (first, second, gpu) = (Scene::new(), Scene::new(), std::process::id().to_string());
    let mut holder = first.command(&[], "START launch 2 await go");
    let mut holder = holder.env("FAKE_GPU", &gpu).stderr(Stdio::null()).spawn().unwrap();
    while first.names().is_empty() && holder.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    Run::of(second.command(&[], "START launch 2").env("FAKE_GPU", &gpu));
    fs::write(first.0.path().join("go"), "").unwrap();
    holder.wait().unwrap();
    assert_eq!((figures(&first.capture()), figures(&second.capture())), (vec![(2, 30)], vec![(2, 0)]));
    assert_eq!(second.capture().caveats, [Caveat::SamplerBusy]);
}

/// The fake machine also has a stub named libcuda.so, which would answer with an error.
#[test]
fn the_cupti_that_supports_the_gpu_is_chosen() {
    let doctor = |sm| Run::of(fake_cuda::sasslens().arg("doctor").env("FAKE_SM", sm));
    assert!(doctor("90").line_with("CUPTI").ends_with("toolkit/lib/libcupti.so.13"));
    assert!(doctor("90").line_with("recording").ends_with(" ready"));
    assert!(doctor("70").line_with("CUPTI").ends_with("toolkit/lib/libcupti.so.12"));
    assert!(doctor("35").line_with("CUPTI").contains("does not support this GPU (sm_35)"));
}

#[test]
fn a_later_import_gets_its_own_cupti() {
    assert_eq!(figures(&recorded(&[], "START launch 1 import FRAMEWORK launch 2", 0)), [(3, 40)]);
}

#[test]
fn a_profiler_in_the_program_is_told_of() {
    for steps in [
        "import FRAMEWORK START call profile launch 2",
        "START import FRAMEWORK sleep 1500 call profile launch 2",
    ] {
        let scene = Scene::new();
        let ran = scene.record(&[], steps);
        assert!(ran.stderr.contains("torch.profiler, gets no GPU events"), "{}", ran.stderr);
        assert_eq!((&*ran.stdout, figures(&scene.capture())), ("subscribed: 39\n", vec![(2, 30)]));
    }
    let ran = Scene::new().record(&[], "import FRAMEWORK call profile START launch 2");
    assert!(ran.stdout == "subscribed: 0\n" && ran.stderr.contains("runs on unrecorded"), "{}", ran.stderr);
}
