//! Figures and names that the cubin states in a roundabout way, or wrongly.

use std::fs;
use std::path::Path;

use sasslens::source::Libraries;
use sasslens_capture::frames;
use sasslens_capture::records::{Device, Entry, Kernel, Launches};
use serde_json::{Value, json};

use crate::common::{Run, command, list, ok, root, testdata};

fn divisions_by_function(run: &Run) -> Vec<Value> {
    list(&run.record("k")["calls"]).iter().map(|call| call["frames"][0]["function"].clone()).collect()
}

/// Only `over` has a division in the source.
#[test]
fn functions_that_are_inlined_on_one_line_keep_their_own_instructions() {
    let run = ok("calls testdata/faults/one_line.cubin --format json");
    assert_eq!(divisions_by_function(&run), vec![json!("over"); 10]);

    for instruction in list(&ok("dump testdata/faults/one_line.cubin").record("k")["instructions"]) {
        let frame = &instruction["frames"][0];
        match frame["line"].as_u64() {
            Some(3..=5) => assert_eq!(frame["function"], "plus"),
            Some(6..=8) => assert_eq!(frame["function"], "times"),
            Some(9..=12) => assert_eq!(frame["function"], "over"),
            _ => {}
        }
    }
}

#[test]
fn a_helper_that_was_copied_across_setmaxnreg_is_followed() {
    let kernel = ok("summary testdata/faults/two_regions_div.cubin --format json").record("k");
    let causes: Vec<&Value> = list(&kernel["calls"]).iter().map(|call| &call["cause"]).collect();
    assert_eq!((&kernel["decoded"], causes), (&json!(true), vec![&json!("64-bit integer division"); 2]));
    for region in list(&kernel["regions"]) {
        assert!(region["peak_live"].as_u64() <= region["limit"].as_u64(), "{region}");
    }
}

/// 64 barriers for 16 a block, and one block with tensor memory, as in `cuda_occupancy.h`.
#[test]
fn barriers_of_cuda_12_and_tensor_memory_limit_the_blocks() {
    let limit = |file: &str, kernel: &str| {
        let row = ok(&format!("summary testdata/faults/{file} --block-size 32 --format json")).record(kernel);
        json!([row["occupancy"]["blocks"], row["occupancy"]["limiter"]])
    };
    assert_eq!(limit("barriers_cuda12.cubin", "last_barrier"), json!([4, "barriers"]));
    assert_eq!(limit("tensor_memory.cubin", "allocates"), json!([1, "tensor_memory"]));
    assert_eq!(limit("tensor_memory.cubin", "plain"), json!([32, "blocks"]));
}

/// The occupancy of an sm_80 kernel with 10 registers that ran once on this chip, in blocks of this shape.
fn recorded_occupancy(compute_capability: u32, block: [u32; 3]) -> Value {
    let cubin = sasslens::container::Contents::of_file(&testdata("containers/lz4.fatbin")).unwrap().cubins[0]
        .unpack()
        .unwrap();
    let symbol = sasslens::cubin::Cubin::parse(&cubin).unwrap().sections[0].symbol.to_owned();
    let entries = [
        Entry::Device(Device { compute_capability: Some(compute_capability), ..Device::default() }),
        Entry::Cubin(cubin.to_vec()),
        Entry::Kernel(Kernel { cubin: 0, symbol }),
        Entry::Launches(Box::new(Launches { block: block.into(), untimed: 1, ..Launches::default() })),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, [frames::header(), frames::encode(entries)].concat()).unwrap();
    let row = ok(&format!("summary {} --format json", file.path().display())).record("lengths");
    assert_eq!(row["arch"], "sm_80");
    row["occupancy"].clone()
}

/// sm_80 holds 2,048 threads, and sm_89 1,536.
#[test]
fn occupancy_is_that_of_the_recorded_chip_and_unknown_without_a_shape() {
    assert_eq!(recorded_occupancy(80, [1024, 1, 1])["blocks"], 2);
    let on_ada = recorded_occupancy(89, [1024, 1, 1]);
    assert_eq!((&on_ada["blocks"], &on_ada["chip"]), (&json!(1), &json!("sm_89")));
    assert_eq!(recorded_occupancy(80, [0, 0, 0]), Value::Null);
}

/// sm_90 has 228 KB, of which each block leaves 1 KB to the system.
#[test]
fn dynamic_shared_memory_can_be_given_or_come_from_tritons_cache() {
    let blocks =
        |line: &str| ok(&format!("summary {line} --format json")).records()[0]["occupancy"]["blocks"].clone();
    assert_eq!(blocks("testdata/producers/triton.cubin --dynamic-shared 65536"), 3);

    let cache = tempfile::tempdir().unwrap();
    fs::copy(testdata("producers/triton.cubin"), cache.path().join("softmax.cubin")).unwrap();
    let metadata = json!({ "name": "softmax", "num_warps": 4, "num_stages": 6, "shared": 98304 });
    fs::write(cache.path().join("softmax.json"), metadata.to_string()).unwrap();
    assert_eq!(blocks(&cache.path().display().to_string()), 2);
}

fn annotate_in(folder: &Path, cubin: &str, flags: &[&str]) -> Run {
    // Sources are also looked for beside the input, so it is copied away from them.
    fs::copy(testdata(cubin), folder.join("k.cubin")).unwrap();
    Run::of(command().current_dir(folder).args(["annotate", "k.cubin"]).args(flags))
}

fn folder_with(file: &str, text: impl AsRef<[u8]>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    folder
}

fn plain_source() -> Vec<u8> {
    fs::read(root().join("testdata/src/plain.cu")).unwrap()
}

#[test]
fn a_path_with_accents_is_found() {
    let run = annotate_in(
        folder_with("café/größe.cu", plain_source()).path(),
        "faults/accents.cubin",
        &["--source-root", "."],
    );
    run.line_with("größe.cu  lengths");
    assert_eq!(run.stderr, "");
}

#[test]
fn a_file_of_the_same_name_and_another_size_is_not_shown() {
    let folder = folder_with("other/plain.cu", "int unrelated;\n".repeat(60));
    let run = annotate_in(folder.path(), "producers/sm_120.cubin", &[]);
    assert!(!run.stdout.contains("unrelated") && run.stderr.contains("source not found"), "{}", run.stdout);
}

/// CUDA 13.5 records no sizes, so there nothing confirms a guess.
#[test]
fn a_file_that_was_guessed_is_named() {
    let folder = folder_with("moved/plain.cu", plain_source());
    annotate_in(folder.path(), "producers/sm_120.cubin", &[]).line_with("moved/plain.cu  lengths");
    let unconfirmed = annotate_in(folder.path(), "faults/sizeless.cubin", &[]);
    assert!(
        unconfirmed.stderr.contains("guessed by its name alone: moved/plain.cu"),
        "{}",
        unconfirmed.stderr
    );
}

#[test]
fn one_file_can_be_remapped_to_another_name() {
    let folder = folder_with("saved.cu", plain_source());
    for old in ["/tmp/sasslens-testdata/plain.cu", "plain.cu"] {
        let run =
            annotate_in(folder.path(), "producers/sm_120.cubin", &["--remap", &format!("{old}=saved.cu")]);
        assert!(run.stdout.contains("__global__") && run.stderr.is_empty(), "{old}: {}", run.stderr);
    }
}

#[test]
fn libraries_are_known_wherever_they_are_installed_and_a_users_folder_named_cuda_is_not_one() {
    let libraries = [
        "/opt/spack/linux-rhel8/gcc-12/cuda-12.4.0-5xk2abc/include/sm_30_intrinsics.hpp",
        "/home/u/miniforge3/envs/gpu/include/cuda_fp16.hpp",
        "/home/u/.venv/lib/python3.12/site-packages/nvidia/cu13/include/crt/mma.hpp",
        "/apps/software/CUDA/12.1.1/include/cuda/std/detail/libcxx/include/atomic",
        "/opt/nvidia/hpc_sdk/Linux_x86_64/24.7/cuda/12.5/include/cooperative_groups/details/reduce.h",
        "/usr/local/cuda/bin/../targets/x86_64-linux/include/cuda/barrier",
        "/home/u/kokkos/core/src/impl/KokkosExp_IterateTileGPU.hpp",
        "/home/u/.venv/lib/python3.12/site-packages/warp/native/vec.h",
        "/home/u/.venv/lib/python3.12/site-packages/torch/include/c10/util/Half-inl.h",
        "/home/u/.julia/packages/CUDA/1kIOw/src/device/array.jl",
        "float.jl",
    ];
    let own = [
        "/home/u/solver/include/cuda/stencil.cuh",
        "/home/u/solver/src/cuda/include/flux.h",
        "/home/u/solver/include/cuda_utils.h",
        "/home/u/solver/numba/kernels.py",
        "/home/u/solver/src/model.jl",
    ];
    for path in libraries.iter().chain(&own) {
        assert_eq!(Libraries::default().contain(path), libraries.contains(path), "{path}");
    }
}
