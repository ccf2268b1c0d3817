//! How records are laid out in a capture: a header, then compressed frames that each stand alone, so that a
//! file cut at any point is readable up to its last whole frame.

use prost::Message;
use xxhash_rust::xxh3::xxh3_64;

use crate::records::{Entry, Record};

pub const MAGIC: &[u8; 12] = b"SASSLENS\0CAP";
/// Raised only by a change that older readers would misread. New fields and records are no such change.
pub const VERSION: u32 = 1;
/// LZ4 cannot pack more bytes than this into one.
const BEST_RATIO: usize = 255;

pub fn header() -> Vec<u8> {
    [MAGIC.as_slice(), &VERSION.to_le_bytes()].concat()
}

/// One frame that holds these records.
pub fn encode(entries: impl IntoIterator<Item = Entry>) -> Vec<u8> {
    let mut records = Vec::new();
    for entry in entries {
        records.append(&mut Record { entry: Some(entry) }.encode_length_delimited_to_vec());
    }
    pack(&records)
}

/// One frame around records that are already encoded.
pub fn pack(records: &[u8]) -> Vec<u8> {
    let payload = lz4_flex::compress_prepend_size(records);
    [&(payload.len() as u32).to_le_bytes()[..], &xxh3_64(&payload).to_le_bytes(), &payload].concat()
}

/// A whole frame whose checksum is right.
pub struct CaptureFrame<'a> {
    /// The size of its records, for the reader to judge before it unpacks them.
    pub unpacked_bytes: usize,
    packed: &'a [u8],
}

impl<'a> CaptureFrame<'a> {
    /// Takes a frame off the front. `None`, with `bytes` untouched, if it is cut short or damaged.
    pub fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let (length, rest) = bytes.split_first_chunk()?;
        let (checksum, rest) = rest.split_first_chunk()?;
        let (payload, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        let (unpacked_bytes, packed) = payload.split_first_chunk()?;
        let unpacked_bytes = u32::from_le_bytes(*unpacked_bytes) as usize;
        let is_possible = unpacked_bytes / BEST_RATIO <= packed.len();
        (is_possible && xxh3_64(payload) == u64::from_le_bytes(*checksum)).then(|| {
            *bytes = rest;
            Self { unpacked_bytes, packed }
        })
    }

    /// Length-delimited [`Record`]s, for [`entries`] to read.
    pub fn unpack(&self) -> Result<Vec<u8>, lz4_flex::block::DecompressError> {
        lz4_flex::decompress(self.packed, self.unpacked_bytes)
    }
}

/// The entries of an unpacked frame, without the kinds that a later release added. Stop at the first error.
pub fn entries(mut records: &[u8]) -> impl Iterator<Item = Result<Entry, prost::DecodeError>> {
    let decoded = std::iter::from_fn(move || {
        if records.is_empty() { None } else { Some(Record::decode_length_delimited(&mut records)) }
    });
    decoded.filter_map(|record| record.map(|record| record.entry).transpose())
}
