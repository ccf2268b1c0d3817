//! Reads a real Nsight Compute report: two steps of `mesh.cu`, so eight launches.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use proptest::prelude::*;
use sasslens::model::{Caveat, ClockControl, KernelRecording, Recorder, Recording};
use sasslens::{capture, ncu};

const COMPRESSED: &[u8] = include_bytes!("../testdata/recordings/mesh.ncu-repz");
static PLAIN: LazyLock<Vec<u8>> = LazyLock::new(|| zstd::decode_all(COMPRESSED).unwrap());

fn read(launch: Option<usize>) -> Recording {
    ncu::read(&PLAIN, launch).unwrap()
}

/// The report with one run of bytes replaced by another of the same length.
fn edited(old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut report = PLAIN.clone();
    memchr::memmem::find_iter(&PLAIN, old).for_each(|at| report[at..at + old.len()].copy_from_slice(new));
    assert_ne!(report, *PLAIN);
    report
}

#[test]
fn every_total_equals_that_of_nvidias_own_reader() {
    let theirs =
        zstd::decode_all(&include_bytes!("../testdata/recordings/mesh-ncu-totals.csv.zst")[..]).unwrap();
    let theirs: BTreeSet<String> = String::from_utf8(theirs).unwrap().lines().map(str::to_owned).collect();
    let mut ours = BTreeSet::new();
    for (key, kernel) in read(None).kernels {
        for (offset, stalls) in kernel.samples {
            ours.extend(
                stalls.iter().map(|(reason, count)| format!("{},{offset},{reason},{count}", key.symbol)),
            );
        }
        let executed = kernel.executed.unwrap().into_iter();
        ours.extend(executed.map(|(offset, count)| format!("{},{offset},executed,{count}", key.symbol)));
    }
    assert_eq!(ours, theirs);
}

#[test]
fn a_report_holds_code_sources_shapes_and_clocks() {
    let recording = read(None);
    assert_eq!((recording.recorder, &recording.caveats[..]), (Recorder::NsightCompute, &[][..]));
    assert_eq!((recording.cubins.len(), recording.devices[0].clock_control), (1, ClockControl::Untouched));
    assert_eq!(
        recording.sources["/tmp/sasslens-testdata/geom.cuh"],
        include_bytes!("../testdata/src/geom.cuh")
    );
    for kernel in recording.kernels.values() {
        assert_eq!((kernel.launches, kernel.usual_shape().unwrap().block), (2, [256, 1, 1]));
        assert_eq!(kernel.executed.as_ref().unwrap()[&0], 2 * (1 << 22) / 32);
    }
}

#[test]
fn a_compressed_report_reads_as_a_plain_one() {
    assert!(ncu::is_report(COMPRESSED) && ncu::is_report(&PLAIN[..]));
    assert!(!ncu::is_report(&zstd::encode_all(&b"anything else"[..], 1).unwrap()[..]));
    assert_eq!(ncu::read(COMPRESSED, None).unwrap().kernels, read(None).kernels);
}

#[test]
fn a_decompression_bomb_is_refused() {
    let bomb = [&b"NVR\0\0\0\0\0\x06\0\0\0\x28\xff\xff\xff\xff\x0f"[..], &vec![0; 16 << 20]].concat();
    let refusal = ncu::read(&zstd::encode_all(&*bomb, 1).unwrap(), None).unwrap_err();
    assert!(refusal.to_string().contains("over 5000 times its size"), "{refusal}");
}

#[test]
fn single_launches_add_up_to_the_merged_kernel() {
    let (key, mut kernel) = read(Some(2)).kernels.pop_first().unwrap();
    assert_eq!((&*key.symbol, kernel.launches), ("_Z9spec_basePKiPii", 1));
    kernel.merge(&read(Some(6)).kernels[&key]);
    assert_eq!(kernel, read(None).kernels[&key]);
    assert!(ncu::read(&PLAIN, Some(8)).unwrap_err().to_string().contains("are 0 to 7"));
}

/// Both `cell_flux` kernels, built with `-rdc`. The second is loaded only after the first has run.
#[test]
fn functions_that_are_linked_or_loaded_late_get_their_own_counts() {
    let recording = ncu::read(include_bytes!("../testdata/recordings/linked.ncu-repz"), None).unwrap();
    let entered = |part| {
        let (_, kernel) = recording.kernels.iter().find(|(key, _)| key.symbol.contains(part)).unwrap();
        assert!(kernel.total_samples() > 0);
        kernel.executed.as_ref().unwrap()[&0]
    };
    let warps = (1 << 22) / 32;
    assert_eq!(["ILb0E", "ILb1E", "limiter"].map(entered), [warps, warps, 2 * warps]);
    assert_eq!(recording.caveats, []);
}

#[test]
fn our_own_recording_agrees_with_nsight_computes() {
    let ours = capture::read(include_bytes!("../testdata/recordings/mesh.capture")).unwrap();
    let share = |kernel: &KernelRecording, offset| {
        kernel
            .samples
            .get(&offset)
            .map_or(0.0, |stalls| stalls.total() as f64 / kernel.total_samples() as f64)
    };
    for (key, theirs) in &read(None).kernels {
        let ours = &ours.kernels[key];
        let overlap: f64 = ours.samples.keys().map(|&at| share(ours, at).min(share(theirs, at))).sum();
        let ratio = ours.durations.mean().unwrap() / theirs.durations.mean().unwrap();
        assert!(overlap >= 0.95 && (0.98..=1.02).contains(&ratio), "{}: {overlap}, {ratio}", key.symbol);
    }
}

#[test]
fn locked_clocks_are_said() {
    // Field 25 of a launch: whether a lock was asked for, and whether it held.
    let locked = edited(b"\xca\x01\x04\x08\x00\x10\x00", b"\xca\x01\x04\x08\x01\x10\x01");
    assert_eq!(ncu::read(&locked, None).unwrap().caveats, [Caveat::ClocksLocked]);
}

#[test]
fn a_report_without_samples_names_the_option_that_adds_them() {
    let recording = ncu::read(&edited(b"smsp__pcsamp_warps", b"smsp__unread_warps"), None).unwrap();
    assert!(recording.caveats[0].to_string().contains("--section SourceCounters"));
}

#[test]
fn a_report_without_a_cubin_names_the_option_that_adds_it() {
    let cubin = read(None).cubins.pop_first().unwrap().1;
    let field = |tag: u8| {
        let mut start = vec![tag << 3 | 2];
        prost::encode_length_delimiter(cubin.len(), &mut start).unwrap();
        [&start, &cubin[..4]].concat()
    };
    assert!(
        ncu::read(&edited(&field(4), &field(15)), None).unwrap_err().to_string().contains("--import-sass")
    );
}

#[test]
fn a_report_that_is_cut_short_keeps_its_whole_launches() {
    let recording = ncu::read(&PLAIN[..PLAIN.len() * 3 / 4], None).unwrap();
    let launches: u64 = recording.kernels.values().map(|kernel| kernel.launches).sum();
    assert!(recording.caveats == [Caveat::Partial] && (4..8).contains(&launches));
    assert!(ncu::read(&PLAIN[..100], None).unwrap_err().to_string().contains("cut short"));
}

#[test]
fn the_committed_report_names_no_machine() {
    for private in ["Linux", "127.0.0.1", "PATH=", "HOME="] {
        assert_eq!(memchr::memmem::find(&PLAIN, private.as_bytes()), None, "{private}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]
    #[test]
    fn damage_invents_no_launch(changes in prop::collection::vec((0..PLAIN.len(), any::<u8>()), 1..20)) {
        let mut changed = PLAIN.clone();
        changes.into_iter().for_each(|(at, byte)| changed[at] = byte);
        let kernels = ncu::read(&changed, None).unwrap_or_default().kernels;
        prop_assert!(kernels.values().map(|kernel| kernel.launches).sum::<u64>() <= 8);
    }
}
