//! Whatever the program does, it is either replayed and restored, or declined with the reason.

use super::machine::{Machine, variant};

const ONE_CHANGE: &str = "--change div-f64 --budget 0.2";

fn is_replayed(machine: Machine, case: &str, output: &str) {
    let kernel = machine.tune_unharmed(ONE_CHANGE, case);
    assert!(kernel["skipped"].is_null(), "{}", kernel["skipped"]);
    for changes in [&[][..], &["div-f64"]] {
        assert_eq!(variant(&kernel, changes)["output"], output);
    }
}

fn is_declined(machine: Machine, case: &str, reason: &str) {
    let kernel = machine.tune_unharmed(&format!("{ONE_CHANGE} --timeout 1"), case);
    assert!(kernel["skipped"].as_str().is_some_and(|skipped| skipped.contains(reason)), "{kernel}");
}

/// Makes each case a test in `fake` and in `gpu`.
macro_rules! cases {
    ($($name:ident: $check:ident($case:literal, $expected:literal);)*) => {
        mod fake {
            $(#[test]
            #[ignore = "needs the CUDA toolkit"]
            fn $name() {
                super::$check(super::Machine::Fake, $case, $expected);
            })*
        }
        mod gpu {
            $(#[test]
            #[ignore = "needs an sm_90 GPU"]
            fn $name() {
                super::$check(super::Machine::Gpu, $case, $expected);
            })*
        }
    };
}

cases! {
    device_memory: is_replayed("device kernels.cubin", "equal");
    managed_memory: is_replayed("managed kernels.cubin", "equal");
    pooled_memory: is_replayed("pooled kernels.cubin", "equal");
    mapped_memory: is_replayed("mapped kernels.cubin", "equal");
    pinned_memory: is_replayed("pinned kernels.cubin", "equal");
    registered_memory: is_replayed("registered kernels.cubin", "equal");
    pinned_memory_behind_a_pointer: is_replayed("behind_pointer kernels.cubin", "equal");
    module_variables: is_replayed("variables kernels.cubin", "equal");
    a_cooperative_launch: is_replayed("cooperative kernels.cubin", "equal");
    clusters_with_much_shared_memory: is_replayed("cluster kernels.cubin", "equal");
    packed_arguments: is_replayed("packed kernels.cubin", "equal");
    separately_compiled_code: is_replayed("device linked.cubin", "equal");
    atomics: is_replayed("atomics kernels.cubin", "unknown");
    a_printf_that_does_not_run: is_replayed("silent_printf kernels.cubin", "equal");
    another_thread_that_launches: is_replayed("launching_thread kernels.cubin", "equal");
    a_thread_that_writes_out_of_reach: is_replayed("thread_writing_elsewhere kernels.cubin", "equal");
    ipc_memory_out_of_reach: is_replayed("ipc_elsewhere kernels.cubin", "equal");
    a_variable_behind_a_pointer: is_replayed("variable_pointer kernels.cubin", "equal");

    a_thread_that_writes_within_reach: is_declined("writing_thread kernels.cubin", "other host threads");
    a_printf_that_runs: is_declined("printf kernels.cubin", "it prints");
    a_graph: is_declined("graph kernels.cubin", "CUDA graph");
    ipc_memory: is_declined("ipc kernels.cubin", "peer or IPC");
    ipc_memory_behind_a_pointer: is_declined("ipc_behind_pointer kernels.cubin", "peer or IPC");
    malloc_in_the_kernel: is_declined("malloc HEAP.cubin", "it calls malloc");
    malloc_in_another_kernel: is_declined("device HEAP.cubin", "device code that calls malloc");
    waiting_for_the_host: is_declined("polling kernels.cubin", "wait for the host");
    earlier_work_that_waits_for_the_host: is_declined("blocked kernels.cubin", "earlier work");
    a_surface: is_declined("surface kernels.cubin", "surface");
    an_indirect_call: is_declined("indirect_call kernels.cubin", "function pointer");
    no_ptx: is_declined("device without_ptx.cubin", "no PTX");
    too_little_memory: is_declined("full kernels.cubin", "too little free memory");
}

/// These need a second GPU, and one that can use pageable memory.
#[test]
#[ignore = "needs the CUDA toolkit"]
fn peer_and_pageable_memory_are_declined() {
    is_declined(Machine::Fake, "peer kernels.cubin", "peer or IPC");
    is_declined(Machine::Fake, "pageable kernels.cubin", "ordinary host memory");
}
