//! Reads real captures of `mesh.cu`: 100 steps in one process, and 5 and 10 steps in two ranks.

use std::fs;
use std::path::PathBuf;

use proptest::prelude::*;
use sasslens::analysis::occupancy::{Launch, occupancy};
use sasslens::model::{
    Arch, BlockSource, Caveat, CubinId, KernelRecording, Recording, Resources, SassFunction, StallReason,
};
use sasslens::{Filter, Options, Session, capture};
use sasslens_capture::frames::{self, CaptureFrame};
use sasslens_capture::records::{Entry, Kernel, Launches, Loss, Samples};

use crate::common::testdata;

const MESH: &[u8] = include_bytes!("../testdata/recordings/mesh.capture");

fn analysed(paths: &[PathBuf], label: &str) -> SassFunction {
    let session = Session::open(paths, Options::default()).unwrap();
    let functions = session.scan(&Filter::default(), |function| function).unwrap();
    functions.into_iter().find(|function| function.label == label).unwrap()
}

fn total_samples(recording: &Recording) -> u64 {
    recording.kernels.values().map(KernelRecording::total_samples).sum()
}

fn with_records(entries: impl IntoIterator<Item = Entry>) -> Vec<u8> {
    [MESH, &frames::encode(entries)].concat()
}

#[test]
fn a_capture_of_format_1_holds_all_that_analysis_needs() {
    let recording = capture::read(MESH).unwrap();
    assert_eq!(&MESH[..16], b"SASSLENS\0CAP\x01\0\0\0");
    assert_eq!((&recording.caveats[..], recording.sampling_period), (&[][..], Some(65536)));
    assert_eq!((recording.cubins.len(), recording.kernels.len()), (1, 4));
    let device = &recording.devices[0];
    assert_eq!((device.arch, device.multiprocessors), (Some(Arch::sm(90)), Some(132)));
    let source = &recording.sources["/tmp/sasslens-testdata/geom.cuh"];
    assert_eq!(*source, fs::read(testdata("src/geom.cuh")).unwrap());
    for kernel in recording.kernels.values() {
        let shape = kernel.usual_shape().unwrap();
        assert_eq!((kernel.launches, kernel.durations.count()), (100, 100));
        assert_eq!((shape.block, shape.grid), ([256, 1, 1], Some([(1 << 22) / 256, 1, 1])));
        assert_eq!(kernel.overhead.as_ref().unwrap().call.count(), 100);
    }
}

/// Each multiprocessor gives one sample per period while it is busy, which ties samples, times and clock together.
#[test]
fn the_samples_fit_the_durations_and_the_clock() {
    let recording = capture::read(MESH).unwrap();
    let (_, megahertz) = recording.devices[0].sm_clock_mhz.unwrap();
    for kernel in recording.kernels.values() {
        let cycles = kernel.durations.total().unwrap() as f64 * f64::from(megahertz) / 1e3;
        let share = kernel.total_samples() as f64 / (132.0 * cycles / 65536.0);
        assert!((0.95..1.02).contains(&share), "{share}");
    }
}

#[test]
fn a_capture_cut_anywhere_is_read_up_to_the_cut_and_marked_partial() {
    let whole = capture::read(MESH).unwrap();
    let mut totals = vec![0];
    for length in (16..MESH.len()).step_by(97) {
        let cut = capture::read(&MESH[..length]).unwrap();
        let ends_between_sources = cut.kernels == whole.kernels && ends_with_a_frame(&MESH[..length]);
        assert!(cut.caveats == [Caveat::Partial] || ends_between_sources, "cut at {length}");
        totals.push(total_samples(&cut));
    }
    totals.dedup();
    assert!(
        totals.is_sorted() && totals.len() > 2 && totals.ends_with(&[total_samples(&whole)]),
        "{totals:?}"
    );
}

fn ends_with_a_frame(capture: &[u8]) -> bool {
    let mut rest = &capture[frames::header().len()..];
    while CaptureFrame::take(&mut rest).is_some() {}
    rest.is_empty()
}

#[test]
fn a_newer_format_is_refused_and_an_unknown_record_is_skipped() {
    let newer = [&MESH[..12], &2u32.to_le_bytes(), &MESH[16..]].concat();
    assert!(capture::read(&newer).unwrap_err().to_string().contains("use a newer sasslens"));

    let record_with_tag_15 = [3, 15 << 3 | 2, 1, 0];
    let extended = capture::read(&[MESH, &frames::pack(&record_with_tag_15)].concat()).unwrap();
    assert_eq!((extended.kernels, extended.caveats), (capture::read(MESH).unwrap().kernels, vec![]));
}

#[test]
fn losses_are_said_and_untimed_launches_still_count() {
    let untimed = Launches { block: vec![256, 1, 1], untimed: 2, ..Launches::default() };
    let entries = [
        Entry::Loss(Loss { samples: 7, launches: 3, in_driver: 50, taken: 200 }),
        Entry::Launches(Box::new(untimed)),
    ];
    let recording = capture::read(&with_records(entries)).unwrap();
    assert_eq!(
        recording.caveats,
        [
            Caveat::LostSamples(7),
            Caveat::SamplesInDriver(25),
            Caveat::LostLaunches(3),
            Caveat::UntimedLaunches(2)
        ]
    );
    assert!(
        recording.kernels.values().any(|kernel| (kernel.launches, kernel.durations.count()) == (102, 100))
    );
}

#[test]
fn records_that_refer_to_nothing_are_damage() {
    let kernel = Entry::Kernel(Kernel { cubin: 9, symbol: "lost".into() });
    let ragged = Entry::Samples(Samples { offsets: vec![0], ..Samples::default() });
    for entry in [kernel, ragged, Entry::Samples(Samples { kernel: 9, ..Samples::default() })] {
        assert!(capture::read(&with_records([entry])).unwrap_err().to_string().contains("damaged"));
    }
}

#[test]
fn one_symbol_in_two_cubins_stays_two_kernels() {
    let other = Entry::Cubin(fs::read(testdata("producers/cuda12.cubin")).unwrap());
    let kernel = Entry::Kernel(Kernel { cubin: 1, symbol: "_Z8spec_optPfi".into() });
    let samples = Entry::Samples(Samples { kernel: 4, offsets: vec![0], reasons: vec![0], counts: vec![5] });
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, with_records([other, kernel, samples])).unwrap();

    let session = Session::open(&[file.path().to_owned()], Options::default()).unwrap();
    let figures = |function: SassFunction| {
        (function.label.clone(), function.arch().number, function.samples.unwrap().count())
    };
    let mut found = session.scan(&Filter::default(), figures).unwrap();
    found.retain(|(label, ..)| label == "spec_opt");
    found.sort();
    let alone = analysed(&[testdata("recordings/mesh.capture")], "spec_opt").samples.unwrap().count();
    assert_eq!(found, [("spec_opt".into(), 80, 5), ("spec_opt".into(), 90, alone)]);
}

#[test]
fn namesakes_are_called_the_same_in_every_command() {
    let other = fs::read(testdata("mesh.cubin")).unwrap();
    let name = format!("spec_opt [{}]", &CubinId::of(&other).to_string()[..6]);
    let kernel = Entry::Kernel(Kernel { cubin: 1, symbol: "_Z8spec_optPfi".into() });
    let samples = Entry::Samples(Samples { kernel: 4, offsets: vec![0], reasons: vec![0], counts: vec![5] });
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, with_records([Entry::Cubin(other), kernel, samples])).unwrap();

    let run = |command| crate::common::ok(&format!("{command} {} -k spec_opt", file.path().display()));
    assert!(run("summary").line_with(&name).contains("<1%"));
    let listing = run("annotate").stdout;
    assert!(listing.split_once(&name).unwrap().1.lines().take(3).any(|line| line.contains(" 5 samples")));
}

#[test]
fn a_capture_is_refused_beside_another_build_and_accepted_beside_its_own() {
    let open = |binary: PathBuf| sasslens::Analysis::of([testdata("recordings/mesh.capture"), binary]);
    assert!(open(testdata("producers/cuda12.cubin")).err().unwrap().to_string().contains("different build"));

    let own = tempfile::NamedTempFile::new().unwrap();
    fs::write(&own, capture::read(MESH).unwrap().cubins.first_key_value().unwrap().1).unwrap();
    assert!(open(own.path().to_owned()).is_ok());
}

#[test]
fn ranks_merge_and_keep_their_shares() {
    let paths = [0, 1].map(|rank| testdata(&format!("recordings/mesh.node1.rank{rank}.capture")));
    let samples = analysed(&paths, "spec_opt").samples.unwrap();
    let [first, second] = &samples.processes[..] else { panic!("two ranks were given") };
    assert_eq!([&*first.process, &*second.process], ["rank 0 on node1", "rank 1 on node1"]);
    assert_eq!([first.durations.count(), second.durations.count(), samples.recorded.launches], [5, 10, 15]);
    let [first, second] = [first, second].map(|rank| rank.samples.unwrap());
    assert_eq!(samples.count(), first + second);
    assert!((1.9..2.1).contains(&(second as f64 / first as f64)));
}

/// The share of a kernel's long-scoreboard samples that is traced to loads on one line.
fn share_waiting_for(label: &str, place: &str) -> f64 {
    let function = analysed(&[testdata("recordings/mesh.capture")], label);
    let samples = function.samples.as_ref().unwrap();
    let is_meant = |index: usize| {
        let is_there = function.frames.stack(index).next().is_some_and(|frame| frame.at.to_string() == place);
        is_there && function.instructions[index].mnemonic().starts_with("LDG")
    };
    let waits = samples.waits.iter().filter(|wait| wait.is_long && is_meant(wait.producer));
    waits.map(|wait| wait.samples).sum::<u64>() as f64
        / samples.total.of(&StallReason::LONG_SCOREBOARD) as f64
}

#[test]
fn memory_stalls_are_traced_to_the_loads() {
    let shares =
        [share_waiting_for("spec_base", "mesh.cu:30"), share_waiting_for("cell_flux<false>", "geom.cuh:5")];
    println!("{shares:?}");
    assert!(shares[0] >= 0.9 && shares[1] > 0.5);
}

/// `limiter` stores nothing, but its first instruction follows the kernel's `EXIT`.
#[test]
fn waiting_for_the_last_stores_is_not_blamed_on_the_code_after_the_exit() {
    let function = analysed(&[testdata("recordings/mesh.capture")], "cell_flux<false>");
    let (samples, limiter) = (function.samples.as_ref().unwrap(), function.routines[1].instructions.start);
    let drains = samples.recorded.samples[&function.offset(limiter)].of(&StallReason::DRAIN);
    assert!(drains > samples.count() / 10 && function.instructions[limiter - 1].mnemonic() == "EXIT");
    assert_eq!(
        [limiter - 1, limiter].map(|index| samples.stalls[index].of(&StallReason::DRAIN)),
        [drains, 0]
    );
    assert_eq!(samples.stalls.iter().map(|stalls| stalls.total()).sum::<u64>(), samples.count());
}

#[test]
fn occupancy_uses_the_recorded_block() {
    let found = analysed(&[testdata("recordings/mesh.capture")], "cell_flux<false>").occupancy.unwrap();
    assert_eq!((found.block_threads, found.block_source, found.blocks), (256, BlockSource::Recorded, 4));
}

#[test]
fn occupancy_equals_the_drivers() {
    let mut table = csv::Reader::from_path(testdata("recordings/occupancy-sm_90.csv")).unwrap();
    let rows: Vec<(u16, u32, u32, u32, u32)> = table.deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 960);
    for row @ (registers, threads, shared_bytes, dynamic_shared_bytes, blocks) in rows {
        let resources = Resources { registers: Some(registers), shared_bytes, ..Resources::default() };
        let launch = Launch { block: Some((threads, BlockSource::Given)), dynamic_shared_bytes };
        assert_eq!(occupancy(Arch::sm(90), &resources, launch).unwrap().blocks, blocks, "{row:?}");
    }
}

proptest! {
    #[test]
    fn a_changed_byte_never_passes_for_a_whole_capture(at in 0..MESH.len(), change in 1..=u8::MAX) {
        let mut changed = MESH.to_vec();
        changed[at] ^= change;
        prop_assert!(capture::read(&changed).map_or(true, |recording| recording.caveats == [Caveat::Partial]));
    }
}
