//! Records the program once, quietly, to learn which kernels take its time.

use std::fs::File;
use std::io::{self, IsTerminal, PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::Error;
use crate::record::{self, RecordRequest};

/// Only timings are needed, so samples are taken as seldom as will do.
const LONG_PERIOD: u32 = 1 << 24;
const QUOTED_LINES: usize = 10;
/// The exit codes of a program that Ctrl-C or `kill` has ended.
const INTERRUPTED: [u8; 2] = [130, 143];

/// Writes captures into `folder` and names them. The program's output is dropped, since it runs again.
pub fn record(command: &mut Command, folder: &Path, cupti: Option<PathBuf>) -> Result<Vec<PathBuf>, Error> {
    let log = folder.join("stderr");
    command.stdout(Stdio::null()).stderr(File::create(&log).map_err(|cause| Error::writing(&log, cause))?);
    let request = RecordRequest {
        output: folder.join("first.capture"),
        period: Some(LONG_PERIOD),
        cupti,
        ..RecordRequest::default()
    };
    let outcome = record::run(&request, command)?;
    if INTERRUPTED.contains(&outcome.exit_code) {
        return Err(Error::new("the first run was interrupted"));
    }
    if outcome.captures.is_empty() {
        let said = String::from_utf8_lossy(&std::fs::read(&log).unwrap_or_default()).into_owned();
        let said: Vec<&str> = said.lines().collect();
        let mut lines = vec![outcome.why_none.unwrap_or_else(|| "nothing was recorded".into())];
        lines.push(format!("the program's exit code was {}", outcome.exit_code));
        lines.extend(said[said.len().saturating_sub(QUOTED_LINES)..].iter().map(|line| format!("  {line}")));
        return Err(Error::new(lines.join("\n")));
    }
    outcome.captures.into_iter().map(|written| Ok(written?.path)).collect()
}

/// Our standard input, such that each run of the program can read all of it.
pub enum RepeatedInput {
    /// A terminal, where the user types again, or no input at all.
    Inherited,
    File {
        file: File,
        start: u64,
    },
    Piped(Arc<Spool>),
}

/// What has come through a pipe so far.
#[derive(Default)]
pub struct Spool {
    bytes: Mutex<Vec<u8>>,
}

impl RepeatedInput {
    pub fn new() -> Self {
        let file = io::stdin().as_fd().try_clone_to_owned().map(File::from);
        match file.map(|mut file| (file.stream_position(), file)) {
            Ok((_, file)) if file.is_terminal() => Self::Inherited,
            Ok((Ok(start), file)) => Self::File { file, start },
            Ok((Err(_), _)) => Self::Piped(Arc::default()),
            Err(_) => Self::Inherited,
        }
    }

    /// The input of one run.
    pub fn open(&self) -> io::Result<Stdio> {
        match self {
            Self::Inherited => {}
            Self::File { file, start } => _ = (&*file).seek(SeekFrom::Start(*start))?,
            Self::Piped(spool) => {
                let ((reader, writer), spool) = (io::pipe()?, spool.clone());
                // The thread ends with the input or the run, or else with sasslens.
                std::thread::Builder::new().spawn(move || spool.feed(writer))?;
                return Ok(reader.into());
            }
        }
        Ok(Stdio::inherit())
    }
}

impl Spool {
    fn feed(&self, mut run: PipeWriter) -> io::Result<()> {
        let bytes = || self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut sent = 0;
        loop {
            let unsent = bytes()[sent..].to_vec();
            run.write_all(&unsent)?;
            sent += unsent.len();
            if !unsent.is_empty() {
                continue;
            }
            // An earlier run's thread may still be waiting for input. What it gets is then in the spool.
            let mut input = io::stdin().lock();
            if bytes().len() == sent {
                let mut buffer = [0; 1 << 16];
                match input.read(&mut buffer)? {
                    0 => return Ok(()),
                    length => bytes().extend(&buffer[..length]),
                }
            }
        }
    }
}
