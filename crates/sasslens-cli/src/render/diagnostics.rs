//! The library's diagnostics, with advice that names the command's flags.

use sasslens::diagnostic::{Diagnostic, Problem};
use sasslens::model::Caveat;

/// One line: what is wrong, and what to do.
pub fn diagnostic(diagnostic: &Diagnostic) -> String {
    let advice = match diagnostic.problem {
        Problem::SourceMissing | Problem::SourceGuessed => {
            "say where with --source-root DIR or --remap OLD=NEW"
        }
        Problem::SourceRefused { .. } => "--remap can name another file",
        Problem::FewSamples => "record a longer run, or a shorter --period",
        Problem::Caveat(Caveat::BufferFull) => "--period sets it",
        _ => return diagnostic.to_string(),
    };
    format!("{}; {advice}", diagnostic.statement())
}
