//! Maintainers' jobs. Run them with `cargo xtask`.

mod bench;
mod call_free;
mod compare;
mod damage;
mod names;
mod poison;
mod record;
mod resources;
mod testdata;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Job {
    /// Compare the decoder with nvdisasm.
    CompareNvdisasm(compare::Options),
    /// Compare registers and stack with cuobjdump's.
    CompareResources(resources::Options),
    /// Compare the function names from tree-sitter with the compiler's.
    CompareNames(names::Options),
    /// Time sasslens beside NVIDIA's tools.
    Bench(bench::Options),
    /// Check that damaged inputs end in an answer or an error.
    Damage(damage::Options),
    /// Overwrite dead registers on a GPU, and check that no output changes.
    Poison(poison::Options),
    /// Check the call-free division and square root against the hardware's, on a GPU.
    CallFree(call_free::Options),
    /// Compare the reading of an Nsight Compute report with NVIDIA's.
    CompareNcu(record::compare_ncu::Options),
    /// Measure the cost and the accuracy of recording, on a GPU.
    BenchRecord(record::bench::Options),
    /// Record testdata/recordings/ again, on a Hopper GPU.
    Recordings(record::Binary),
    /// Record and tune testdata/tuning/ again, on a Hopper GPU.
    Tunings(record::Binary),
    /// Compile testdata/ again from its sources.
    Testdata(testdata::Options),
}

fn main() -> anyhow::Result<()> {
    match Job::parse() {
        Job::CompareNvdisasm(options) => compare::run(&options),
        Job::CompareResources(options) => resources::run(&options),
        Job::CompareNames(options) => names::run(&options),
        Job::Bench(options) => bench::run(&options),
        Job::Damage(options) => damage::run(&options),
        Job::Poison(options) => poison::run(&options),
        Job::CallFree(options) => call_free::run(&options),
        Job::CompareNcu(options) => record::compare_ncu::run(&options),
        Job::BenchRecord(options) => record::bench::run(&options),
        Job::Recordings(binary) => record::fixtures::run(&binary),
        Job::Tunings(binary) => record::fixtures::tunings(&binary),
        Job::Testdata(options) => testdata::run(&options),
    }
}
