//! Lets recorded processes agree on which of them samples a GPU.
//!
//! A GPU has one sampler. CUPTI lets a second user in, and then stops working in that process altogether,
//! timings included. So the second must know beforehand that it is second.

use std::io::{self, ErrorKind};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

/// Holds a name in the kernel's abstract socket space, which needs no file and is freed however a process ends.
/// Nothing is ever sent or received.
pub(crate) struct Reservation {
    _name: Option<UnixDatagram>,
}

impl Reservation {
    /// `None` if another context has this GPU. Where that cannot be told, it is worth a try.
    pub fn take(gpu: Option<u128>) -> Option<Self> {
        match gpu.map(bind).transpose() {
            Err(error) if error.kind() == ErrorKind::AddrInUse => None,
            bound => Some(Self { _name: bound.ok().flatten() }),
        }
    }
}

fn bind(gpu: u128) -> io::Result<UnixDatagram> {
    UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!("sasslens-sampler-{gpu:032x}"))?)
}
