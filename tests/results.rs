//! Saved results of `tune` beside their kernel. testdata/tuning holds a real run, in version 1 of the format.

use std::fs;

use serde_json::{Value, json};

use crate::common::{list, number, ok, root, sasslens, testdata};

const TUNED: &str = "testdata/tuning/tets.capture testdata/tuning/tets.json -k residual";

fn saved() -> Value {
    serde_json::from_slice(&fs::read(testdata("tuning/tets.json")).unwrap()).unwrap()
}

#[test]
fn a_listing_has_the_recommendation_and_each_calls_result() {
    let results = saved();
    let best = &results["variants"][number(&results["recommended"]) as usize];
    let speedup = format!("{:.2} times as fast, equal output", best["speedup"].as_f64().unwrap());
    let listing = ok(&format!("annotate {TUNED}"));
    assert!(listing.line_with("(recommended)").contains(&speedup), "{}", listing.stdout);
    assert!(listing.line_with("tuned: at most 128 registers").contains("104 bytes of spill stores"));
    let lines: Vec<&str> = listing.stdout.lines().collect();
    let call = lines.iter().position(|line| line.contains("slow path, in hll (tets.cu:50)")).unwrap();
    assert!(lines[call + 2].contains(&speedup), "{}", lines[call + 2]);
}

#[test]
fn each_call_has_a_variant_that_removes_its_kind() {
    let record = ok(&format!("calls {TUNED} --format json")).record("residual");
    assert_eq!(list(&record["calls"]).len(), 23);
    for call in list(&record["calls"]) {
        let change = if call["cause"] == "double division" { "div-f64" } else { "sqrt-f64" };
        assert!(list(&call["tried"]["changes"]).contains(&json!(change)), "{call}");
    }
}

/// No slow path ran in this program, yet removing the calls saves about a fifth of its time.
#[test]
fn a_division_costs_its_whole_sequence() {
    let summary = ok("summary testdata/tuning/tets.capture --format json").record("residual");
    let sum = |field: &str| list(&summary["calls"]).iter().map(|call| number(&call[field])).sum::<u64>();
    let share = sum("operation_samples") as f64 / number(&summary["recorded"]["samples"]) as f64;
    assert!(sum("samples") == 0 && (0.2..0.6).contains(&share), "{share}");
}

#[test]
fn results_of_another_build_or_a_later_version_are_not_shown() {
    let folder = tempfile::tempdir().unwrap();
    let annotate_with = |field: &str, value: Value| {
        let (mut results, file) = (saved(), folder.path().join("results.json"));
        results[field] = value;
        fs::write(&file, format!("\u{feff}{results}\r\n")).unwrap();
        sasslens(["annotate", "testdata/tuning/tets.capture", "-k", "residual", file.to_str().unwrap()])
    };
    assert!(annotate_with("schema", json!(1)).stdout.contains("(recommended)"));
    annotate_with("schema", json!(2)).assert_refused(&["results.json", "upgrade sasslens"]);
    annotate_with("noise", json!("low")).assert_refused(&["results.json", "line 1"]);
    let stale = annotate_with("cubin", json!("0".repeat(32)));
    assert!(stale.stderr.contains("another build") && !stale.stdout.contains("tuned"), "{}", stale.stderr);
}

#[test]
fn the_manual_quotes_the_real_run() {
    let printed = fs::read_to_string(testdata("tuning/tets.txt")).unwrap();
    for page in ["README.md", "docs/tuning.md"] {
        let text = fs::read_to_string(root().join(page)).unwrap();
        let quoted = text.split_once("$ sasslens tune -k residual -- ./tets\n").unwrap().1;
        for line in quoted.lines().take_while(|line| *line != "```").filter(|line| *line != "...") {
            assert!(printed.lines().any(|real| real == line), "{page}: {line}");
        }
    }
}
