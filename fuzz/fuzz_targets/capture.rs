//! The records of a capture, with their checksum put right, and then its frames as they are.

#![no_main]

use std::ops::Range;

use sasslens_capture::frames::{self, Frame};
use sasslens_fuzz::*;

/// Larger records are the cubin and the sources, which other targets cover.
const LARGEST_RECORD: usize = 8 << 10;

fn records(capture: Vec<u8>) -> (Vec<u8>, Vec<Range<usize>>) {
    let mut rest = &capture[frames::header().len()..];
    let records: Vec<u8> =
        std::iter::from_fn(|| Frame::take(&mut rest)).flat_map(|frame| frame.unpack().unwrap()).collect();
    let (mut parts, mut start) = (Vec::new(), 0);
    while let Ok(length) = prost::decode_length_delimiter(&records[start..]) {
        let end = start + prost::length_delimiter_len(length) + length;
        parts.extend((length <= LARGEST_RECORD).then_some(start..end));
        start = end;
    }
    (records, parts)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let records = changed(input, &["recordings/mesh.capture"], records);
    answer_everything(&[frames::header(), frames::pack(&records)].concat());
    _ = sasslens::capture::read(&[&frames::header(), input].concat());
    _ = sasslens::capture::read(&[frames::header(), frames::pack(input)].concat());
});
