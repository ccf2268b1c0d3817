//! The configuration and the baseline, as users write, save and merge them.

use proptest::prelude::*;
use sasslens::audit::{Config, Snapshot};
use serde_json::{Value, json};

use crate::auditing::*;
use crate::common::{Run, command, list, ok, testdata};

const CONFIG: &str = include_str!("../testdata/audit/v1.toml");
const BASELINE: &str = include_str!("../testdata/audit/v1.baseline");

fn verdict(config: &str, baseline: &str) -> Value {
    let project = Project::new();
    project.configure(config);
    project.write("v1.baseline", baseline);
    let report = project.check("audit/edits_after.cubin", "", 1);
    json!([report["findings"], report["waived"], report["pairing"]])
}

#[test]
fn files_of_version_1_are_read() {
    let verdict = verdict(CONFIG, BASELINE);
    let summary = |findings| {
        json!(list(findings).iter().map(|it| json!([it["rule"], kernels(it)])).collect::<Vec<_>>())
    };
    let expected = json!([["registers", ["divides"]], ["occupancy", ["tiles"]], ["spills", ["iterates"]]]);
    assert_eq!(summary(&verdict[0]), expected);
    assert_eq!(summary(&verdict[1]), json!([["registers", ["prints"]], ["debug-call", ["prints"]]]));
    assert_eq!(verdict[0][0]["kernels"][0]["changes"][0]["budget"], 24);
    let migrated = BASELINE.replace("baseline 1", "baseline 2").replace("at_peak", "holds");
    assert_eq!(Snapshot::parse("v1", BASELINE).unwrap().to_string(), migrated);
    assert_eq!(self::verdict(CONFIG, &migrated), verdict);
}

#[test]
fn files_as_editors_save_them_give_the_same_verdict() {
    let savings: [fn(&str) -> String; 5] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', " \t\n\n"),
        |text| text.replace("\n  ", "\n\t").replace(" = ", "\t=\t"),
        |text| format!("# règles\n{}", text.trim_end()),
    ];
    let clean = verdict(CONFIG, BASELINE);
    savings.iter().for_each(|save| assert_eq!(verdict(&save(CONFIG), &save(BASELINE)), clean));
    let mut entries: Vec<&str> = BASELINE.split("\n\n").collect();
    entries[1..].reverse();
    assert_eq!(verdict(CONFIG, &entries.join("\n")), clean);
}

#[test]
fn mistakes_in_a_configuration_are_pointed_at() {
    let project = Project::new();
    for (text, line, advice) in [
        ("[[budget]]\n\nregistres = 64", 3, "did you mean `registers`?"),
        ("[[budget]]\nmax_registers = 64", 2, "did you mean `registers`?"),
        ("[[budgets]]", 1, "did you mean `budget`?"),
        ("[rules]\nlocal_array = 'deny'", 2, "did you mean `local-array`?"),
        ("[rules]\nspills = 'error'", 2, "allow, warn, deny"),
        ("[[budget]]\nregisters = '64'", 2, "a whole number"),
        ("[[budget]]\noccupancy = 150", 2, "from 0 to 100"),
        ("[[budget]]\nkernel = 'blur'", 1, "limits nothing"),
        ("[[budget]]\nkernel = '*blur'\nregisters = 8", 2, "not a regular expression"),
        ("[[budget]]\narch = 'hopper'\nregisters = 8", 2, "like sm_90"),
        ("\n[[waiver]]\nrule = 'spills'", 2, "gives no reason"),
        ("[[pair]]\nold = 'blur'", 1, "add `new"),
        ("version = 2\nnovel = 1", 1, "upgrade"),
        ("[rules\n", 1, "not valid TOML"),
    ] {
        project.configure(text);
        project.run_check("mesh.cubin", "").assert_refused(&[&format!("sasslens.toml:{line}: "), advice]);
    }
}

#[test]
fn mistakes_in_a_baseline_are_pointed_at() {
    let project = Project::new();
    for (from, to, advice) in [
        (
            "sasslens-baseline 1",
            "sasslens-baseline 3",
            "baseline:2: this sasslens reads only versions 1 to 2",
        ),
        ("sasslens-baseline 1", "", "not a baseline"),
        ("  peak_live", "  peak_life", "did you mean `peak_live`?"),
        ("  registers 8", "  registers 8.5", "not a whole number"),
        ("  registers 8", "", "`registers` is missing"),
        ("  registers 8", "  registers 8\n  registers 90", "twice"),
        ("  registers 8", "  registers 8\n  part : at_peak=2", "`part NAME: FIGURES`"),
        ("  registers 8", "<<<<<<< HEAD", "merge conflict"),
    ] {
        project.write("baseline", BASELINE.replacen(from, to, 1));
        project.run_check("mesh.cubin", "").assert_refused(&[advice]);
    }
    project.run_check("mesh.cubin", "--config absent.toml").assert_refused(&["cannot read absent.toml"]);
    project.write("baseline", BASELINE);
    project.run_check("mesh.cubin", "--also json=baseline").assert_refused(&["is an input"]);
}

#[test]
fn entries_that_match_nothing_are_findings_unless_only_a_part_was_audited() {
    let project = Project::new();
    project.configure(
        "[[budget]]\nkernel = 'blurr'\nregisters = 8\n[[budget]]\narch = 'sm_80'\nregisters = 8\n\
         [[waiver]]\nrule = 'spills'\nkernel = 'blur'\nreason = 'once'",
    );
    let report = project.check("audit/taps8.cubin", "", 1);
    assert_eq!(rules(&report), ["unused-budget", "unused-budget", "unused-waiver"]);
    assert_eq!(
        list(&report["findings"]).iter().map(|each| &each["place"]["line"]).collect::<Vec<_>>(),
        [2, 5, 9]
    );
    assert!(rules(&project.check("audit/taps8.cubin", "-k clear", 0)).is_empty());
}

#[test]
fn a_waiver_is_in_use_while_its_problem_is_there_even_as_an_old_debt() {
    let project = Project::with_baseline("memory.cubin");
    project.configure("[[waiver]]\nrule = 'spills'\ncause = 'horner'\nreason = 'rare'");
    project.check("memory.cubin", "-D warnings", 0);
}

#[test]
fn the_configuration_is_found_from_a_subfolder_and_later_budgets_win() {
    let project = Project::new();
    project.configure("[[budget]]\nregisters = 16\n[[budget]]\nkernel = 'blur|darken'\nregisters = 20");
    let folder = project.write("build/stamp", "").with_file_name("");
    let run = Run::of(
        command().current_dir(folder).args(["check", "--format=json"]).arg(testdata("audit/taps8.cubin")),
    );
    assert_eq!(kernels(&run.records()[0]["findings"][0]), ["v1::sharpen"]);
}

#[test]
fn a_baseline_is_the_same_for_any_threads_folder_or_container() {
    let baseline = |arguments: &str| ok(&format!("baseline {arguments}")).stdout;
    assert_eq!(baseline("testdata/lambdas.cubin"), baseline("testdata/audit/lambdas_elsewhere.cubin"));
    assert_eq!(baseline("testdata/audit/taps8.cubin"), baseline("testdata/audit/taps8.o"));
    let inputs = ["testdata/audit", "testdata/calls.cubin", "testdata/linked.cubin", "testdata/producers"];
    let all = baseline(&format!("{} -j 1", inputs.join(" ")));
    assert_eq!(all, baseline(&format!("{} -j 8", inputs.into_iter().rev().collect::<Vec<_>>().join(" "))));
    assert_eq!(Snapshot::parse("all", &all).unwrap().to_string(), all);
    let unstable = regex::Regex::new(r"0x|\.cuh?:\d|/tmp|_GLOBAL__|_INTERNAL_|[0-9a-f]{8}").unwrap();
    assert_eq!(unstable.find(&all), None);
}

#[test]
fn the_ratchet_only_tightens() {
    let project = Project::with_baseline("audit/taps35.cubin");
    let at_35 = project.read("baseline");
    project.check("audit/taps40.cubin", "--ratchet", 0);
    assert_eq!(project.read("baseline"), at_35, "growth within a step must not creep in");

    assert_eq!(project.check("audit/taps8.cubin", "", 0)["improved"], 3);
    project.check("audit/taps8.cubin", "--ratchet -k blur", 0);
    assert_eq!(kernels(&project.check("audit/taps35.cubin", "", 1)["findings"][0]), ["v1::blur"]);
    project.check("audit/taps8.cubin", "--ratchet", 0);
    let at_8 = project.read("baseline");
    assert_eq!(at_8, ok("baseline testdata/audit/taps8.cubin").stdout);
    project.check("audit/taps40.cubin", "--ratchet", 1);
    assert_eq!(project.read("baseline"), at_8);
}

#[test]
fn the_ratchet_turns_no_warning_into_a_debt() {
    let project = Project::with_baseline("audit/edits.cubin");
    let lenient = format!("{} -W registers,occupancy,spills,loop-spills", testdata("calls.cubin").display());
    let before = project.check("audit/edits_after.cubin", &format!("{lenient} --ratchet"), 0);
    let after = project.check("audit/edits_after.cubin", &lenient, 0);
    assert_eq!(rules(&after), rules(&before));
    assert!(project.read("baseline").contains("kernel sm_90 plain\n"), "a clean new kernel is taken in");
}

#[test]
fn tolerances_allow_growth() {
    let project = Project::with_baseline("audit/taps33.cubin");
    project.configure("[tolerance]\nregisters = '10%'");
    assert_eq!(rules(&project.check("audit/taps40.cubin", "", 1)), ["occupancy"]);
    project.configure("[tolerance]\nregisters = 8\noccupancy = 13");
    project.check("audit/taps40.cubin", "", 0);
}

proptest! {
    #[test]
    fn no_edit_makes_a_reader_panic(at in 0usize..2000, removed in 0usize..20, added in "[ -~\n\u{e9}]{0,12}") {
        let edited = |text: &str| -> String {
            text.chars().take(at).chain(added.chars()).chain(text.chars().skip(at + removed)).collect()
        };
        _ = Config::parse("config", &edited(CONFIG));
        for baseline in [BASELINE, include_str!("../testdata/audit/v2.baseline")] {
            if let Ok(snapshot) = Snapshot::parse("baseline", &edited(baseline)) {
                let text = snapshot.to_string();
                prop_assert_eq!(Snapshot::parse("again", &text).unwrap().to_string(), text);
            }
        }
    }
}
