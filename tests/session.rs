//! The library's session, and the patterns that select its kernels.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use sasslens::model::{KernelRecording, Recording};
use sasslens::summary::Function;
use sasslens::{Error, Filter, KernelPattern, Options, Session, capture, ncu};

use crate::common::{ok, sasslens, testdata};

fn open(files: &[&str]) -> Session {
    Session::open(files.iter().map(|file| testdata(file)), Options::default()).unwrap()
}

#[test]
fn an_id_gives_the_same_function_in_any_session_that_holds_its_cubin() {
    let session = open(&["calls.cubin", "mesh.cubin"]);
    let [id] = session.functions(&Filter::named("cell_flux<false>")).unwrap()[..] else {
        panic!("one kernel")
    };
    assert!(Arc::ptr_eq(&session.function(id).unwrap(), &session.function(id).unwrap()));

    let mut other = Session::new();
    other.add_bytes("in memory", fs::read(testdata("mesh.cubin")).unwrap()).unwrap();
    let function = other.function(id).unwrap();
    drop(other);
    assert_eq!((&*function.label, function.resources.registers), ("cell_flux<false>", Some(56)));
    assert_eq!(function.frames.all[0].at.to_string(), "mesh.cu:11");
    assert!(matches!(open(&["calls.cubin"]).function(id), Err(Error::UnknownFunction(_))));
}

#[test]
fn a_separately_compiled_function_is_the_same_alone_as_in_a_scan() {
    let session = open(&["linked.cubin", "file_local.cubin"]);
    let figures =
        |function: &sasslens::model::SassFunction| serde_json::to_string(&Function::of(function)).unwrap();
    for (id, scanned) in
        session.scan(&Filter::default(), |function| (function.id, figures(&function))).unwrap()
    {
        assert_eq!(figures(&open(&["linked.cubin", "file_local.cubin"]).function(id).unwrap()), scanned);
    }
}

#[test]
fn every_name_that_summary_prints_selects_its_kernel() {
    let inputs = "testdata/mesh.cubin testdata/lambdas.cubin testdata/wrapped.cubin testdata/linked.cubin \
                  testdata/audit/taps8.cubin testdata/audit/taps40.cubin testdata/audit/edits.cubin";
    let text = ok(&format!("summary {inputs} --sort name")).stdout;
    let rows = ok(&format!("summary {inputs} --sort name --format json")).records();
    let column = text.lines().next().unwrap().find("kernel").unwrap();
    for (line, row) in text.lines().skip(1).zip(&rows) {
        let printed: String = line.chars().skip(column).collect();
        let arguments =
            ["summary", "--format", "json", "-k", &printed].into_iter().chain(inputs.split_whitespace());
        let selected = sasslens(arguments).records();
        assert!(selected.contains(row), "{printed} does not select {}", row["name"]);
        assert!(!printed.ends_with(']') || selected.len() == 1, "{printed} selects its namesakes too");
    }
}

#[test]
fn a_shortened_name_selects_what_it_was_shortened_from() {
    let full = "cub::detail::Sort<cub::Policy<int, 4>, cub::Less, float*, 128>";
    for printed in [
        "cub::detail::Sort",
        "Sort<Policy<…, 4>, …, 128>",
        "Sort<Policy<int, 4>, Less, float*, 128>",
        "Sort<.*128",
    ] {
        assert!(KernelPattern::new(printed).matches(full), "{printed}");
    }
    assert!(!KernelPattern::new("Sort<Policy<…, 8>, …>").matches(full));
}

/// Launches and samples by symbol, as the file has them and as the rows do.
fn recorded_and_shown(recording: &Recording, session: &Session) -> [BTreeMap<String, (u64, u64)>; 2] {
    let figures = |kernel: &KernelRecording| (kernel.launches, kernel.total_samples());
    let rows = session.scan(&Filter::default(), |function| Function::of(&function)).unwrap();
    let shown = |row: &Function| (row.recorded.as_ref().unwrap().launches, row.own_samples().unwrap());
    [
        recording.kernels.iter().map(|(key, kernel)| (key.symbol.clone(), figures(kernel))).collect(),
        rows.iter().map(|row| (row.symbol.clone(), shown(row))).collect(),
    ]
}

#[test]
fn every_launch_and_sample_of_a_recording_stands_in_a_row() {
    for file in ["mesh.capture", "mesh.ncu-repz", "linked.ncu-repz"].map(|name| format!("recordings/{name}"))
    {
        let bytes = fs::read(testdata(&file)).unwrap();
        let recording =
            if capture::is_capture(&bytes) { capture::read(&bytes) } else { ncu::read(&bytes, None) };
        let [recorded, shown] = recorded_and_shown(&recording.unwrap(), &open(&[&file]));
        assert_eq!(shown, recorded, "{file}");
    }
}

#[test]
fn a_kernel_whose_code_is_missing_or_damaged_keeps_its_row() {
    use sasslens_capture::frames;
    use sasslens_capture::records::{Entry, Kernel, Launches, Samples};

    let mesh = fs::read(testdata("mesh.cubin")).unwrap();
    let mut entries = vec![Entry::Reason("smsp__pcsamp_warps_issue_stalled_wait".into())];
    let kernels = [(Vec::new(), "untraced"), (mesh[..999].to_vec(), "damaged"), (mesh, "not_in_its_cubin")];
    for ((cubin, symbol), number) in kernels.into_iter().zip(0..) {
        entries.extend([
            Entry::Cubin(cubin),
            Entry::Kernel(Kernel { cubin: number, symbol: symbol.into() }),
            Entry::Samples(Samples {
                kernel: number,
                offsets: vec![0x40],
                reasons: vec![0],
                counts: vec![7],
            }),
            Entry::Launches(Box::new(Launches {
                kernel: number,
                block: vec![32, 1, 1],
                untimed: 3,
                ..Default::default()
            })),
        ]);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, [frames::header(), frames::encode(entries)].concat()).unwrap();

    let recording = capture::read(&fs::read(&file).unwrap()).unwrap();
    let [recorded, shown] =
        recorded_and_shown(&recording, &Session::open([&file], Options::default()).unwrap());
    assert_eq!((shown.len(), shown), (3, recorded));
    for command in ["summary", "annotate", "calls", "explain", "inlines", "dump", "report"] {
        let run = ok(&format!("{command} {}", file.path().display()));
        assert!(run.stderr.contains("does not hold its code"), "{command}: {}", run.stderr);
    }
}

#[test]
fn a_separately_compiled_callee_is_charged_to_the_kernel_and_its_calls() {
    let rows = ok("summary testdata/recordings/linked.ncu-repz --format json").records();
    let samples = |value: &serde_json::Value| value["samples"].as_u64().unwrap();
    let (kernels, callees): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["kind"] == "kernel");
    let mut charged = 0;
    for kernel in kernels {
        let in_callees = kernel["recorded"]["samples_in_callees"].as_u64().unwrap();
        assert!(
            in_callees > 0
                && kernel["calls"].as_array().unwrap().iter().map(samples).sum::<u64>() >= in_callees
        );
        charged += in_callees;
    }
    assert_eq!(charged, callees.iter().map(|callee| samples(&callee["recorded"])).sum::<u64>());
}

#[test]
fn a_recording_narrows_a_binary_to_what_ran_unless_the_filter_keeps_the_rest() {
    let mut recording = capture::read(&fs::read(testdata("recordings/mesh.capture")).unwrap()).unwrap();
    let mut session = open(&["recordings/mesh.capture", "audit/taps8.cubin"]);
    session.add_bytes("app", recording.cubins.pop_first().unwrap().1).unwrap();
    let has_blur =
        |with_unrecorded| session.functions(&Filter { with_unrecorded, ..Filter::named("blur") }).is_ok();
    assert_eq!((has_blur(false), has_blur(true)), (false, true));
}
