//! `--patch FILE`, which `what-if` and `tune` share.

use std::env;
use std::path::Path;

use sasslens::variants::Patch;

use super::output;
use crate::error::Error;
use crate::render::page::{Line, Page, style};
use crate::render::what_if::manual_steps;

/// Writes the diff, and says on `page` how to apply it and what is left to do by hand.
pub fn write(patch: &Patch, path: &Path, page: &mut Page) -> Result<(), Error> {
    let here = env::current_dir().map_err(|cause| Error::reading(Path::new("."), cause))?;
    let diff = patch.diff(&here);
    output::write_to(Some(path), |out| out.write_all(&diff))?;

    page.gap();
    if diff.is_empty() {
        page.line(Line::plain(format_args!("{} is empty: no source could be edited.", path.display())));
    } else {
        let folder = patch.folder(&here);
        let elsewhere = if folder == here { String::new() } else { format!(" -d {}", quoted(&folder)) };
        let command = format!("patch -p1{elsewhere} --binary < {}", quoted(path));
        page.line(Line::plain("To apply the edit: ").with(command, style::STRONG));
        page.line(Line::plain(
            "Edited source can compile differently, so time the new build with `sasslens tune --with`.",
        ));
    }
    let steps = manual_steps(patch.manual_steps());
    if !steps.is_empty() {
        page.line(Line::styled("Left to you:", style::NOTABLE));
    }
    for step in steps {
        page.line(Line::spaces(2).then(step));
    }
    Ok(())
}

/// A path as one word for a shell.
fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
