//! The frame tree, and the wait notes on its lines.

use sasslens::frame_tree::{Awaited, FrameTree, WaitEnd, wait_notes};
use sasslens::model::{SassFunction, Wait};
use sasslens::{Filter, Fold, Options, Session};

use crate::common::{number, ok, testdata};

fn functions(input: &str) -> Vec<SassFunction> {
    Session::open([testdata(input)], Options::default())
        .unwrap()
        .scan(&Filter::default(), |each| each)
        .unwrap()
}

#[test]
fn each_line_has_the_instructions_whose_stack_has_it() {
    for function in ["mesh.cubin", "calls.cubin", "wrapped.cubin"].into_iter().flat_map(functions) {
        for fold in [Fold::Libraries, Fold::Nothing] {
            let tree = FrameTree::of(&function, fold);
            for index in function.code() {
                let places = tree.stack(index).map(|line| &tree.lines[line].at);
                assert!(places.eq(tree.frames.stack(index).map(|frame| &frame.at)), "{}", function.label);
            }
            for (id, line) in tree.lines.iter_enumerated() {
                let under = || function.code().filter(|&index| tree.stack(index).any(|each| each == id));
                assert_eq!(line.tally.total.instructions as usize, under().count());
                assert_eq!(line.tally.total.peak, under().filter_map(|index| function.count_at(index)).max());
            }
            let outermost = tree.lines.iter().filter(|line| tree.copies[line.copy].site.is_none());
            let tallies: Vec<_> = outermost.map(|line| &line.tally).chain(&tree.unplaced).collect();
            assert_eq!(Some(tallies.iter().map(|tally| tally.total.at_peak).sum()), function.peak());
            assert_eq!(Some(tallies.iter().map(|tally| tally.total.holds).sum()), function.peak());
        }
    }
}

#[test]
fn a_wait_note_has_one_kind_of_producer_and_points_to_the_most_awaited() {
    let function = functions("mesh.cubin").into_iter().find(|each| each.label == "cell_flux<false>").unwrap();
    let on_line = |line: u32, mnemonic: &str| -> Vec<usize> {
        let is_there = |index| function.frames.stack(index).next().is_some_and(|frame| frame.at.line == line);
        function
            .code()
            .filter(|&index| is_there(index) && function.instructions[index].mnemonic().starts_with(mnemonic))
            .collect()
    };
    let notes = |producers: &[(usize, u64)]| {
        let waits: Vec<Wait> = producers
            .iter()
            .map(|&(producer, samples)| Wait { waiter: 0, producer, samples, is_long: false })
            .collect();
        let notes = wait_notes(&function, &waits, WaitEnd::Waiter);
        notes.iter().map(|note| (note.awaited, note.other, note.samples)).collect::<Vec<_>>()
    };
    let loads = on_line(5, "LDG");
    assert_eq!(notes(&[(loads[0], 10), (loads[3], 8), (loads[3], 8)]), [(Awaited::Load, loads[3], 26)]);

    let constant = on_line(5, "LDC")[0];
    assert_eq!(
        notes(&[(loads[0], 1), (constant, 9)]),
        [(Awaited::Constant, constant, 9), (Awaited::Load, loads[0], 1)]
    );
}

#[test]
fn a_separate_callees_samples_stand_under_its_calls_and_count_once_in_a_profile() {
    let input = "testdata/recordings/linked.ncu-repz";
    let total = |stalls: &serde_json::Value| stalls.as_object().unwrap().values().map(number).sum::<u64>();
    let rows = ok(&format!("summary {input} --format json"));
    for tree in ok(&format!("inlines {input} --format json")).records() {
        let row = rows.record(tree["name"].as_str().unwrap());
        assert_eq!(total(&tree["total"]["samples"]), number(&row["recorded"]["samples"]));
    }
    let kernels = rows.records().into_iter().filter(|row| row["kind"] == "kernel");
    let launched: u64 = kernels.map(|row| number(&row["recorded"]["samples"])).sum();
    let folded = ok(&format!("inlines {input} --format folded")).stdout;
    let weights = folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap());
    assert_eq!(weights.sum::<u64>(), launched);
}
