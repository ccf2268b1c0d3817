//! Where results go: a file that is replaced whole, a pager or stdout. Warnings and errors go to stderr.

mod file;
mod interrupt;
mod protected;

use std::env;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use file::{OutputKind, Replacement};

use crate::error::Error;
use crate::render::page::{Page, printable, style};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Write to this file, and not to stdout
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// When to use colour; `auto` heeds NO_COLOR
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
    /// Do not pass long output through a pager
    #[arg(long)]
    no_pager: bool,
}

/// The formats of a command that has no others.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

/// Why writing stopped.
pub enum Stop {
    Writing(io::Error),
    Answering(Error),
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        Self::Writing(cause)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Answering(error)
    }
}

impl From<sasslens::Error> for Stop {
    fn from(error: sasslens::Error) -> Self {
        Self::Answering(error.into())
    }
}

impl Output {
    pub fn spare(&self, inputs: &[PathBuf]) -> Result<(), Error> {
        self.output.as_ref().map_or(Ok(()), |output| spare(output, inputs))
    }

    pub fn is_terminal(&self) -> bool {
        self.output.is_none() && io::stdout().is_terminal()
    }

    pub fn is_colored(&self) -> bool {
        let (choice, is_colored) = match self.color {
            clap::ColorChoice::Always => (ColorChoice::Always, true),
            clap::ColorChoice::Never => (ColorChoice::Never, false),
            clap::ColorChoice::Auto => (
                ColorChoice::Auto,
                self.output.is_none() && AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            ),
        };
        choice.write_global();
        is_colored
    }

    /// An empty page, as wide as COLUMNS or the terminal. Text for a file or a pipe is not wrapped otherwise.
    pub fn page(&self) -> Page {
        let terminal =
            || terminal_size::terminal_size().filter(|_| self.is_terminal()).map(|(width, _)| width.0.into());
        Page::new(
            env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok()).or_else(terminal),
            self.is_colored(),
        )
    }

    /// Text for a person, which goes through a pager on a terminal.
    pub fn show(&self, text: &str) -> Result<(), Error> {
        let pager =
            env::var("SASSLENS_PAGER").or_else(|_| env::var("PAGER")).unwrap_or_else(|_| "less".into());
        let wants_pager = self.is_terminal() && !self.no_pager && !pager.is_empty();
        if wants_pager && page_through(&pager, text) {
            Ok(())
        } else {
            self.write(|out| out.write_all(text.as_bytes()))
        }
    }

    pub fn write<E: Into<Stop>>(
        &self,
        write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
    ) -> Result<(), Error> {
        write_to(self.output.as_deref(), write)
    }

    pub fn write_all(&self, pieces: impl IntoIterator<Item = Vec<u8>>) -> Result<(), Error> {
        self.write(|out| pieces.into_iter().try_for_each(|piece| out.write_all(&piece)))
    }
}

/// Refuses, before any work is done, an output that is being read or that no output may replace.
pub fn spare(output: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    if let Some(input) = inputs.iter().find(|input| file::is_same(input, output)) {
        return Err(Error::new(format!("{} is an input; name another file for the output", input.display())));
    }
    match OutputKind::of(output) {
        Ok(OutputKind::File(_)) => protected::refuse_early(output),
        Ok(OutputKind::Stream(_) | OutputKind::Device) => Ok(()),
        Err(cause) => Err(Error::writing(output, cause)),
    }
}

/// Refuses outputs of one command of which one would replace another.
pub fn refuse_repeats<'a>(outputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
    let mut files = Vec::new();
    for output in outputs {
        let Ok(OutputKind::File(file)) = OutputKind::of(output) else { continue };
        if files.contains(&file) {
            let output = output.display();
            return Err(Error::new(format!("{output} is named for two outputs; give each its own file")));
        }
        files.push(file);
    }
    Ok(())
}

/// Writes to a file, or to stdout. A reader that has seen enough is no error.
pub fn write_to<E: Into<Stop>>(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), Error> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        write(&mut out).map_err(E::into)?;
        Ok(out.flush()?)
    };
    let written = match path {
        Some(path) => write_file(path, buffered),
        None => buffered(&mut io::stdout().lock()),
    };
    match written {
        Err(Stop::Answering(error)) => Err(error),
        Err(Stop::Writing(cause)) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::writing(path.unwrap_or(Path::new("stdout")), cause))
        }
        _ => Ok(()),
    }
}

fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<(), Stop>) -> Result<(), Stop> {
    match OutputKind::of(path)? {
        OutputKind::Stream(mut stream) => write(&mut stream),
        OutputKind::Device => write(&mut std::fs::File::options().append(true).open(path)?),
        OutputKind::File(target) => {
            let mut replacement = Replacement::begin(target)?;
            write(replacement.file())?;
            protected::refuse_another_kind(path, replacement.path())?;
            Ok(replacement.commit()?)
        }
    }
}

/// Returns false if there is no such pager.
fn page_through(pager: &str, text: &str) -> bool {
    const NOT_FOUND: i32 = 127;
    let mut command = Command::new("sh");
    let script = format!(
        "command -v {} >/dev/null || exit {NOT_FOUND}; {pager}",
        pager.split(' ').next().unwrap_or(pager)
    );
    command
        .args(["-c", &script])
        .stdin(Stdio::piped())
        .env("LESS", env::var_os("LESS").unwrap_or("FRX".into()));
    let Ok(mut child) = command.spawn() else { return false };
    // Quitting the pager early closes the pipe.
    _ = child.stdin.take().map(|mut pipe| pipe.write_all(text.as_bytes()));
    child.wait().is_ok_and(|status| status.code() != Some(NOT_FOUND))
}

pub fn note(text: impl Display) {
    say("note", style::STRONG, text);
}

pub fn warning(text: impl Display) {
    say("warning", style::NOTABLE.bold(), text);
}

pub fn error(text: impl Display) {
    say("error", style::BAD.bold(), text);
}

fn say(level: &str, style: Style, text: impl Display) {
    let lines: Vec<String> = text.to_string().lines().map(printable).collect();
    _ = writeln!(anstream::stderr(), "{style}{level}:{style:#} {}", lines.join("\n"));
}
