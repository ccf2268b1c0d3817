//! The socket to the launcher.

use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use sasslens_capture::replay::{self, Answer, Offer, Reply, Request, Step};

/// The launcher is silent while ptxas runs, and while it serves another process. If it dies, the socket closes.
const LONGEST_SILENCE: Duration = Duration::from_secs(900);

pub(super) struct Connection(UnixStream);

impl Connection {
    pub fn offer(folder: &Path, offer: &Offer) -> io::Result<Self> {
        let stream = replay::at_socket(folder, UnixStream::connect)?;
        stream.set_read_timeout(Some(LONGEST_SILENCE))?;
        stream.set_write_timeout(Some(LONGEST_SILENCE))?;
        let mut connection = Self(stream);
        replay::send(&mut connection, offer)?;
        Ok(connection)
    }

    /// `None` once the launcher has hung up.
    pub fn next_step(&mut self) -> Option<Step> {
        replay::receive::<Request>(&self.0).ok()?.step
    }

    /// A failure shows at the next step.
    pub fn answer(&mut self, answer: Answer) {
        let _ = replay::send(self, &Reply { answer: Some(answer) });
    }
}

/// A plain write to a closed socket would end the program with SIGPIPE.
impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the pointer and length are those of a slice.
        let sent =
            unsafe { libc::send(self.0.as_raw_fd(), bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
        usize::try_from(sent).map_err(|_| io::Error::last_os_error())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
