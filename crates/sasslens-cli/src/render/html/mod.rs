//! One page that works offline: a fixed script and style, and the report as data.
//!
//! No text of the user's is ever written as markup. It travels as JSON, and the script makes text nodes of it.
//! `script/types.d.ts` is generated from the `Page…` types here.

mod assets;
mod details;
mod embed;
mod figure;
mod findings;
mod frames;
mod instructions;
mod notes;
mod overview;
mod redact;
mod rows;
mod sources;
mod stalls;
#[cfg(test)]
mod typescript;
mod values;

use std::io::{self, Write};
use std::path::PathBuf;

use redact::Redactor;
use sasslens::report::{KernelDetails, PageContent};
use sasslens::{Session, audit};

/// A function's details, compressed. The page unpacks them when they are first shown.
pub struct Stored {
    packed: String,
    has_nvdisasm_text: bool,
    has_all_values: bool,
}

pub fn store(kernel: &KernelDetails) -> Stored {
    let counted = kernel.function.code().filter_map(|index| kernel.function.count_at(index)).count();
    Stored {
        packed: embed::packed(&details::PageDetails::of(kernel)),
        has_nvdisasm_text: kernel.disassembly.is_some(),
        has_all_values: kernel.values.points.len() == counted,
    }
}

pub struct Document<'a> {
    pub inputs: &'a [PathBuf],
    /// The options that a page of one kernel must be made with to agree with this one, as they are typed.
    pub options: &'a [String],
    pub session: &'a Session,
    pub report: &'a PageContent<Stored>,
    pub audit: Option<&'a audit::Report>,
}

impl Document<'_> {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (script, style) = (assets::script(), assets::style());
        write!(
            out,
            include_str!("head.html"),
            script_hash = embed::hash(&script),
            style_hash = embed::hash(&style),
            version = env!("CARGO_PKG_VERSION"),
            style = style,
        )?;
        let mut data =
            |id: &str, text: &str| writeln!(out, r#"<script type="text/plain" id="{id}">{text}</script>"#);
        data("overview", &self.packed_overview()?)?;
        data("sources", &embed::readable(&sources::files(&self.report.excerpts)))?;
        for (row, summary) in self.report.summaries.iter().enumerate() {
            if let Some(details) = self.report.details.get(&summary.id) {
                data(&format!("details-{row}"), &details.packed)?;
            }
        }
        writeln!(out, r#"<script type="module">{script}</script>"#)?;
        writeln!(out, "</body>\n</html>")
    }

    fn packed_overview(&self) -> io::Result<String> {
        let overview = overview::PageOverview::of(self);
        if self.report.settings.has_sources {
            return Ok(embed::packed(&overview));
        }
        let mut paths: Vec<PathBuf> = self.inputs.to_vec();
        paths.extend(self.options.iter().flat_map(|option| option.split('=')).map(PathBuf::from));
        paths.extend(self.report.summaries.iter().map(|row| PathBuf::from(&row.file)));
        paths.extend(self.report.excerpts.0.keys().map(PathBuf::from));
        paths.push(std::env::current_dir()?.join("file"));
        let mut overview = serde_json::to_value(overview)?;
        Redactor::new(paths).redact_all(&mut overview);
        Ok(embed::packed(&overview))
    }
}
