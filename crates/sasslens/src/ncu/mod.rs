//! Reads Nsight Compute's reports, one message at a time.
//!
//! After the magic come a file header and blocks. Every message is preceded by its length, in four bytes. A
//! `.ncu-repz` is the same, compressed with Zstandard.

mod messages;
mod metrics;
mod reader;

use std::io::{self, BufRead, BufReader, Read};

use messages::BlockHeader;
use prost::Message;
use prost::bytes::Bytes;
use reader::ReportReader;

use crate::error::Malformed;
use crate::limits;
use crate::model::Recording;

const MAGIC: &[u8; 4] = b"NVR\0";
const ZSTANDARD_MAGIC: &[u8; 4] = b"\x28\xb5\x2f\xfd";
/// A header lists metric names. Those of `--set full` take under 200 kB.
const HEADER_BYTES: u64 = 16 << 20;

pub fn is_report(file: impl BufRead) -> bool {
    after_magic(file).is_some()
}

/// Merges the launches of each kernel, or reads only the one with this ID, which `ncu` counts from 0.
pub fn read(bytes: &[u8], launch: Option<usize>) -> Result<Recording, Malformed> {
    read_from(bytes, bytes.len() as u64, launch)
}

/// Like [`read`], for a file of `size` bytes that need not fit in memory.
pub fn read_from(file: impl BufRead, size: u64, launch: Option<usize>) -> Result<Recording, Malformed> {
    let stream =
        after_magic(file).ok_or_else(|| Malformed::Refused("this is no Nsight Compute report".into()))?;
    let mut stream = stream.take(size.saturating_mul(limits::REPORT_COMPRESSION));
    let mut reader = ReportReader::new(launch);
    match read_blocks(&mut stream, &mut reader) {
        _ if stream.limit() == 0 => Err(Malformed::Refused(format!(
            "the report unpacks to over {} times its size; if it is genuine, unpack it with `zstd -d`",
            limits::REPORT_COMPRESSION
        ))),
        Ok(()) => reader.finish(true),
        Err(ReadStop::CutShort) => reader.finish(false),
        Err(ReadStop::Refused(fault)) => Err(fault),
    }
}

fn after_magic<'a>(mut file: impl BufRead + 'a) -> Option<Box<dyn BufRead + 'a>> {
    let mut stream: Box<dyn BufRead> = if file.fill_buf().ok()?.starts_with(ZSTANDARD_MAGIC) {
        Box::new(BufReader::new(zstd::Decoder::with_buffer(file).ok()?))
    } else {
        Box::new(file)
    };
    let mut magic = [0; 4];
    stream.read_exact(&mut magic).ok()?;
    (magic == *MAGIC).then_some(stream)
}

/// Why a report was not read to its end.
enum ReadStop {
    /// What came before is good, as when `ncu` was interrupted.
    CutShort,
    Refused(Malformed),
}

impl ReadStop {
    fn damaged(fault: impl std::fmt::Display) -> Self {
        Self::Refused(Malformed::Refused(format!(
            "the report is damaged ({fault}); copy or profile it again"
        )))
    }
}

impl From<io::Error> for ReadStop {
    fn from(fault: io::Error) -> Self {
        if fault.kind() == io::ErrorKind::UnexpectedEof { Self::CutShort } else { Self::damaged(fault) }
    }
}

impl From<prost::DecodeError> for ReadStop {
    fn from(fault: prost::DecodeError) -> Self {
        Self::damaged(fault)
    }
}

fn read_blocks(stream: &mut dyn BufRead, reader: &mut ReportReader) -> Result<(), ReadStop> {
    let _file_header = next_message(stream, HEADER_BYTES)?;
    while !stream.fill_buf()?.is_empty() {
        let header = next_message(stream, HEADER_BYTES)?;
        // An endless run of zeroes would otherwise be an endless run of empty blocks.
        if header.is_empty() {
            return Err(ReadStop::damaged("a block has no header"));
        }
        let mut header = BlockHeader::decode(header)?;
        let mut payload = (&mut *stream).take(header.payload_bytes.into());
        reader.begin_block(&mut header).map_err(ReadStop::Refused)?;
        for _ in 0..header.modules {
            reader
                .add_module(Message::decode(next_message(&mut payload, limits::RECORDING_PART_BYTES)?)?)
                .map_err(ReadStop::Refused)?;
        }
        for _ in 0..header.launches {
            reader.add_launch(next_message(&mut payload, limits::RECORDING_PART_BYTES)?)?;
        }
        reader.skip_results([header.ranges, header.command_lists, header.graphs]);
        io::copy(&mut payload, &mut io::sink())?;
        if payload.limit() > 0 {
            return Err(ReadStop::CutShort);
        }
    }
    Ok(())
}

fn next_message(stream: &mut (impl Read + ?Sized), limit: u64) -> Result<Bytes, ReadStop> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u64::from(u32::from_le_bytes(length));
    if length > limit {
        return Err(ReadStop::Refused(Malformed::over_limit(
            format_args!("a message of {length} bytes"),
            limit,
        )));
    }
    let mut message = Vec::new();
    if stream.take(length).read_to_end(&mut message)? as u64 == length {
        Ok(message.into())
    } else {
        Err(ReadStop::CutShort)
    }
}
