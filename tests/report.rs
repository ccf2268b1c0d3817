//! What the HTML report holds. tests/browser drives it.

use std::fs;

use base64::prelude::*;
use sasslens::explain::{self, Values};
use sasslens::model::SassFunction;
use sasslens::{Filter, Options, Session};
use serde_json::Value;

use crate::common::{Run, command, list, number, ok, sasslens, testdata};

const CAPTURE: &str = "testdata/recordings/mesh.capture";

struct Page(String);

impl Page {
    fn of(arguments: &str) -> Self {
        Self(ok(&format!("report {arguments}")).stdout)
    }

    fn element(&self, id: &str) -> Option<&str> {
        Some(self.0.split_once(&format!(r#" id="{id}">"#))?.1.split_once("</script>")?.0)
    }

    fn unpack(&self, id: &str) -> Option<Value> {
        let bytes = BASE64_STANDARD.decode(self.element(id)?).unwrap();
        Some(serde_json::from_reader(flate2::read::ZlibDecoder::new(&bytes[..])).unwrap())
    }

    fn overview(&self) -> Value {
        self.unpack("overview").unwrap()
    }

    /// The names of the rows that have details, with these.
    fn details(&self) -> Vec<(String, Value)> {
        let names = list(&self.overview()["rows"])
            .iter()
            .map(|row| text(&row["fullName"]).to_owned())
            .collect::<Vec<_>>();
        names
            .into_iter()
            .zip(0..)
            .filter_map(|(name, row)| Some((name, self.unpack(&format!("details-{row}"))?)))
            .collect()
    }

    /// All that it holds, unpacked.
    fn everything(&self) -> String {
        format!(
            "{}{}{}",
            self.0,
            self.overview(),
            Value::from_iter(self.details().into_iter().map(|(_, details)| details))
        )
    }
}

#[test]
fn saved_results_and_borrowed_peaks_stand_at_their_lines() {
    let tuned = Page::of("testdata/tuning/tets.capture testdata/tuning/tets.json -k residual").everything();
    assert!(tuned.contains("tuned: call-free double division") && tuned.contains("(recommended)"));
    assert!(Page::of("testdata/values/fv.cubin").everything().contains("typically 97 live"));
}

fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

fn samples(stalls: &Value) -> u64 {
    stalls["samples"].as_u64().unwrap_or(0)
}

#[test]
fn each_instruction_has_the_line_count_and_samples_that_dump_gives() {
    // The other kernel's printf is moved to its own line everywhere but in a dump.
    let arguments = format!("{CAPTURE} -k <false>|spec_");
    let (page, dump) = (Page::of(&arguments), ok(&format!("dump {arguments}")));
    assert_eq!(page.details().len(), dump.records().len());
    for (name, details) in page.details() {
        let (code, frames, record) = (&details["instructions"], &details["frames"], dump.record(&name));
        let mut offset = 0;
        for (at, (stride, dumped)) in
            list(&code["stride"]).iter().zip(list(&record["instructions"])).enumerate()
        {
            offset += number(stride);
            assert_eq!(dumped["offset"], offset);
            assert_eq!(code["nvdisasm"][at], dumped["nvdisasm_count"]);
            let reasons = code["stalls"][at]["reasons"].as_array().into_iter().flatten();
            let by_reason: Value =
                reasons.map(|each| (text(&each["name"]), each["samples"].clone())).collect();
            assert_eq!(by_reason["long_scoreboard"], dumped["samples"]["long_scoreboard"]);
            let line = |id: &Value| id.as_u64().map(|id| &frames["lines"][id as usize]);
            let caller = |inner: &&Value| line(&frames["bodies"][number(&inner["body"]) as usize]["site"]);
            let stack =
                std::iter::successors(line(&frames["lineAt"][at]), caller).map(|line| &line["number"]);
            if !code["live"][at].is_null() {
                assert!(stack.eq(list(&dumped["frames"]).iter().map(|frame| &frame["line"])), "{dumped}");
            }
        }
        assert_eq!(list(&code["live"]).iter().filter_map(Value::as_u64).max(), record["peak_live"].as_u64());
        assert_eq!(
            list(&code["stalls"]).iter().map(samples).sum::<u64>(),
            number(&record["recorded"]["samples"])
        );
        let root = &frames["nodes"][0]["total"];
        assert_eq!(root["instructions"], record["instruction_count"]);
        assert_eq!(samples(&root["stalls"]), number(&record["recorded"]["samples"]));
    }
}

#[test]
fn the_values_at_every_point_add_up_to_its_count() {
    for (name, details) in Page::of("testdata/memory.cubin testdata/mesh.cubin").details() {
        let mut sums = vec![0; list(&details["points"]).len()];
        for value in list(&details["values"]) {
            let points = list(&value["runs"]).iter().flat_map(|run| number(&run[0])..number(&run[1]));
            points.for_each(|point| sums[point as usize] += number(&value["count"]));
        }
        let live = list(&details["instructions"]["live"]).iter().filter_map(Value::as_u64);
        assert_eq!(sums, live.collect::<Vec<_>>(), "{name}");
    }
}

#[test]
fn only_the_functions_that_have_instructions_are_embedded() {
    let page = Page::of(&format!("{CAPTURE} -k cell_flux")).everything();
    assert!(page.contains("the centre of the cell") && page.contains("c.x / weight"));
    ["cudaMalloc", "at = next[at]", "#include"]
        .iter()
        .for_each(|text| assert!(!page.contains(text), "{text}"));
}

#[test]
fn no_sources_leaves_out_every_line_and_variable() {
    let lines =
        ["src/mesh.cu", "src/geom.cuh"].map(|file| fs::read_to_string(testdata(file)).unwrap()).concat();
    let telling: Vec<&str> = lines.lines().map(str::trim).filter(|line| line.len() > 12).collect();
    let found = |page: &str| telling.iter().filter(|line| page.contains(**line)).count();
    let (with, without) =
        (Page::of(CAPTURE).everything(), Page::of(&format!("{CAPTURE} --no-sources")).everything());
    assert!(found(&with) > 20 && with.contains(r#""name":"flux""#) && with.contains("24 p (mesh.cu"));
    assert_eq!(found(&without), 0);
    assert!(!without.contains(r#""name":"flux""#) && !without.contains("24 p (mesh.cu"));
    assert!(without.contains("(--no-sources)"));
}

#[test]
fn what_is_left_out_is_stated_and_the_worst_stay() {
    let page = Page::of("testdata/mesh.cubin --details 2");
    let mut names: Vec<String> = page.details().into_iter().map(|(name, _)| name).collect();
    names.sort();
    assert_eq!(names, ["cell_flux<false>", "cell_flux<true>"]);
    assert_eq!(list(&page.overview()["rows"]).len(), 4);
    assert!(text(&page.overview()["omissions"][0]).starts_with("2 functions: figures only"));
}

#[test]
fn the_warnings_of_the_run_are_on_the_page() {
    let run = ok("report testdata/producers/no_lines.cubin testdata/producers/sm_61.cubin");
    let told: Vec<&str> = run.stderr.lines().filter_map(|line| line.strip_prefix("warning: ")).collect();
    assert!(told.len() >= 2);
    assert_eq!(Page(run.stdout).overview()["warnings"], Value::from(told));
}

#[test]
fn the_page_is_the_same_for_any_number_of_threads() {
    let page =
        |threads| Page::of(&format!("testdata/producers testdata/calls.cubin --details 12 -j {threads}")).0;
    assert!(page(1) == page(5));
}

#[test]
fn a_failed_run_keeps_the_old_page_and_an_input_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mesh.cubin");
    fs::copy(testdata("mesh.cubin"), &file).unwrap();
    let file = file.to_str().unwrap();
    sasslens(["report", file, "-o", file]).assert_refused(&["is an input"]);
    let page = folder.path().join("page.html");
    fs::write(&page, "old").unwrap();
    sasslens(["report", CAPTURE, "-k", "nothing", "-o", page.to_str().unwrap()])
        .assert_refused(&["no kernel matches"]);
    assert_eq!(fs::read_to_string(page).unwrap(), "old");
    assert_eq!(fs::read(file).unwrap(), fs::read(testdata("mesh.cubin")).unwrap());
}

/// Neighbouring instructions share what they trace, which must not show.
#[test]
fn values_found_along_a_function_are_those_found_at_each_instruction_alone() {
    let inputs = ["mesh.cubin", "calls.cubin", "causes.cubin", "producers/triton.cubin"].map(testdata);
    let session = Session::open(&inputs, Options::default()).unwrap();
    let compare = |function: SassFunction| {
        let told = |values: Vec<explain::Value>| format!("{values:?}");
        let alone: Vec<String> = (0..function.instructions.len())
            .map(|index| told(Values::new(&function, session.sources()).at(index)))
            .collect();
        for stride in [1, 7, 40] {
            let along = Values::new(&function, session.sources());
            for (index, expected) in alone.iter().enumerate().step_by(stride) {
                assert_eq!(&told(along.at(index)), expected, "{} at {index}", function.label);
            }
        }
    };
    session.scan(&Filter::default(), compare).unwrap();
}

#[test]
fn an_audit_gives_the_findings_of_check_and_their_kernels_get_the_details() {
    let folder = tempfile::tempdir().unwrap();
    let baseline = folder.path().join("old.baseline").display().to_string();
    ok(&format!("baseline testdata/audit/taps8.cubin testdata/mesh.cubin -o {baseline}"));
    let arguments = format!("testdata/audit/taps33.cubin testdata/mesh.cubin --baseline {baseline}");
    let checked = sasslens(format!("check {arguments} --format json").split(' ')).records().remove(0);
    let page = Page::of(&format!("{arguments} --details 1"));
    let audit = &page.overview()["audit"];
    let rules =
        |findings: &Value| Value::from_iter(list(findings).iter().map(|finding| finding["rule"].clone()));
    assert_eq!((text(&audit["verdict"]), rules(&audit["findings"])), ("failed", rules(&checked["findings"])));
    assert!(
        list(&checked["findings"][0]["kernels"]).iter().any(|kernel| kernel["name"] == *page.details()[0].0)
    );

    let line = text(&checked["findings"][0]["place"]["text"]).trim();
    assert!(page.everything().contains(line));
    assert!(!Page::of(&format!("{arguments} --no-sources")).everything().contains(line));
    assert!(Page::of("testdata/mesh.cubin").overview()["audit"].is_null());
    sasslens(["report", CAPTURE, "--baseline", &baseline, "-o", &baseline]).assert_refused(&["is an input"]);
}

#[test]
fn no_sources_leaves_out_the_folders_of_every_absolute_path() {
    let folder = tempfile::Builder::new().prefix("secret project ").tempdir().unwrap();
    let [input, baseline] = ["k.cubin", "old.baseline"].map(|name| folder.path().join(name));
    fs::copy(testdata("audit/taps33.cubin"), &input).unwrap();
    Run::of(command().args(["baseline", "testdata/audit/taps8.cubin", "-o"]).arg(&baseline));
    let page = |flags: &[&str]| {
        let mut report = command();
        report.current_dir(&folder).arg("report").args([&input, &testdata("producers/no_lines.cubin")]);
        report.arg("--baseline").arg(&baseline).arg("--source-root").arg(folder.path()).args(flags);
        Page(Run::of(&mut report).stdout).everything()
    };
    let (with, without) = (page(&[]), page(&["--no-sources"]));
    let checkout = testdata("").display().to_string();
    for private in ["/secret project ", "/tmp/", "sasslens-testdata", &checkout] {
        assert!(with.contains(private) && !without.contains(private), "{private}");
    }
    assert!(without.contains("k.cubin") && without.contains("regression.cu"));
}

#[test]
#[ignore = "needs nvdisasm on PATH"]
fn symbol_operands_are_shown_unless_sources_are_left_out() {
    for input in ["testdata/page/private_names.cubin", "testdata/page/private_names_debug.cubin"] {
        let page = |flags: &[&str]| {
            let path = std::env::var_os("PATH").unwrap();
            Page(Run::of(command().args(["report", input]).args(flags).env("PATH", path)).stdout).everything()
        };
        let (with, without) = (page(&[]), page(&["--no-sources"]));
        for operand in ["32@lo(secret_table)", "`(secret_scale)", "11secret_tile"] {
            assert!(with.contains(operand), "{input}: {operand}");
        }
        assert!(without.contains("32@lo(…)") && !without.contains("secret"), "{input}");
    }
}

#[test]
fn the_command_offered_for_a_row_keeps_the_options() {
    let page =
        Page::of("testdata/mesh.cubin --details 1 --no-sources --block-size 64 --own a --own=b -k cell");
    let options = ["--no-sources", "--own=a", "--own=b", "--block-size=64"];
    assert_eq!(page.overview()["options"], Value::from(options.to_vec()));
}

#[test]
fn the_worst_spiller_has_its_code_though_others_have_more_registers() {
    let inputs = "testdata/memory.cubin testdata/mesh.cubin";
    let worst =
        |order: &str| ok(&format!("summary {inputs} --sort {order} --format json")).records().remove(0);
    let shown = Page::of(&format!("{inputs} --details 2")).details();
    let shown: Vec<&str> = shown.iter().map(|(name, _)| &**name).collect();
    assert_eq!(shown, [text(&worst("registers")["name"]), text(&worst("spills")["name"])]);
}

#[test]
fn no_sources_leaves_out_the_names_of_values_spills_and_stack_contents() {
    let input = "testdata/memory.cubin testdata/mesh.cubin";
    let words = |flags: &str| {
        let mut words = std::collections::BTreeSet::new();
        for (_, details) in Page::of(&format!("{input} {flags}")).details() {
            for part in ["values", "spilled", "stack"].into_iter().flat_map(|key| list(&details[key])) {
                words.extend(text(&part["name"]).split([' ', '[']).map(str::to_owned));
            }
        }
        words
    };
    let (with, without) = (words(""), words("--no-sources"));
    let explained = ok(&format!("explain {input} --all --format json")).records();
    let values = explained.iter().flat_map(|kernel| list(&kernel["values"]));
    let variables = values.filter(|value| value["relation"] == "variable" || value["relation"] == "element");
    let names: Vec<&str> =
        variables.filter_map(|value| value["name"].as_str()).filter(|name| name.len() > 2).collect();
    assert!(!names.is_empty());
    for name in names {
        assert!(with.contains(name) && !without.contains(name), "{name}");
    }
}
