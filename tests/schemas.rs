//! Each JSON output against the schema that `sasslens generate schema` gives for it.

use std::fs;
use std::process::Command;

use crate::common::{Run, ok, root};

const INPUTS: [&str; 2] = [
    "testdata/calls.cubin testdata/memory.cubin testdata/unlinked.cubin testdata/regions.cubin testdata/producers/sm_61.cubin",
    "testdata/recordings/mesh.capture testdata/recordings/mesh.ncu-repz",
];

/// Scripts rely on each field's name, so a change to a schema must show in a review.
#[test]
fn the_committed_schemas_are_current() {
    for command in ["summary", "annotate", "calls", "explain", "inlines", "check", "diff", "dump", "what-if"]
    {
        let file = root().join(format!("docs/schemas/{command}.json"));
        let committed = fs::read_to_string(file).unwrap().replace("\r\n", "\n");
        let renew = format!("sasslens generate schema {command} > docs/schemas/{command}.json");
        assert!(
            committed == ok(&format!("generate schema {command}")).stdout,
            "if the change is meant: {renew}"
        );
    }
}

#[test]
#[ignore = "needs check-jsonschema on PATH"]
fn outputs_fit_their_schemas() {
    for command in ["summary", "annotate", "calls", "explain", "inlines", "dump"] {
        let folder = tempfile::tempdir().unwrap();
        let save = |name: String, text: &str| {
            fs::write(folder.path().join(&name), text).unwrap();
            name
        };
        let schema = save("schema.json".into(), &ok(&format!("generate schema {command}")).stdout);
        let output = INPUTS.map(|inputs| ok(&format!("{command} {inputs} --format json")).stdout).concat();
        let records = output.lines().zip(0..).map(|(record, number)| save(format!("{number}.json"), record));
        let run = Run::of(
            Command::new("check-jsonschema")
                .current_dir(&folder)
                .args(["--schemafile", &schema])
                .args(records),
        );
        assert_eq!(run.code, Some(0), "{command}: {}{}", run.stdout, run.stderr);
    }
}
