//! Reads the captures that `sasslens record` writes. docs/capture-format.md describes them.

mod reader;

use reader::Reader;
pub use reader::{caveat, device};
use sasslens_capture::frames::{self, CaptureFrame};

use crate::error::Malformed;
use crate::limits;
use crate::model::Recording;

pub fn is_capture(bytes: &[u8]) -> bool {
    bytes.starts_with(frames::MAGIC)
}

/// Reads up to the last whole frame. A capture that ends early is marked as partial.
pub fn read(bytes: &[u8]) -> Result<Recording, Malformed> {
    let (mut reader, mut rest) = (Reader::default(), after_header(bytes)?);
    while let Some(frame) = CaptureFrame::take(&mut rest) {
        if frame.unpacked_bytes as u64 > limits::RECORDING_PART_BYTES {
            return Err(Malformed::over_limit(
                format_args!("a frame of {} bytes", frame.unpacked_bytes),
                limits::RECORDING_PART_BYTES,
            ));
        }
        let unpacked = frame.unpack().map_err(damaged)?;
        for entry in frames::entries(&unpacked) {
            reader.add(entry.map_err(damaged)?)?;
        }
    }
    Ok(reader.finish(rest.is_empty()))
}

pub fn ends_with_whole_frame(bytes: &[u8]) -> bool {
    after_header(bytes).is_ok_and(|mut rest| {
        while CaptureFrame::take(&mut rest).is_some() {}
        rest.is_empty()
    })
}

fn after_header(bytes: &[u8]) -> Result<&[u8], Malformed> {
    let header = bytes.strip_prefix(frames::MAGIC).and_then(<[u8]>::split_first_chunk);
    let (version, rest) = header.ok_or_else(|| damaged("its header is incomplete"))?;
    match u32::from_le_bytes(*version) {
        frames::VERSION => Ok(rest),
        version => Err(Malformed::Refused(format!(
            "the capture has format {version}, and this sasslens reads format {}; use a newer sasslens",
            frames::VERSION
        ))),
    }
}

fn damaged(fault: impl std::fmt::Display) -> Malformed {
    Malformed::Refused(format!("the capture is damaged ({fault}); copy or record it again"))
}
