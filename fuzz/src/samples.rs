//! Real files, and the changes that a fuzzer's input stands for.

use std::ops::Range;

use object::{Object, ObjectSection};

/// Reads a test file, and unpacks it if it is compressed as a whole.
pub fn testdata(name: &str) -> Vec<u8> {
    let bytes = std::fs::read(format!("{}/../testdata/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    if name.ends_with("repz") { zstd::decode_all(&bytes[..]).unwrap() } else { bytes }
}

/// A valid file, and the parts of it that may be changed.
pub struct Sample {
    bytes: Vec<u8>,
    parts: Vec<Range<usize>>,
}

impl Sample {
    pub fn new(bytes: Vec<u8>, mut parts: Vec<Range<usize>>) -> Self {
        parts.retain(|part| !part.is_empty());
        Self { bytes, parts }
    }

    pub fn whole(bytes: Vec<u8>) -> Self {
        let all = 0..bytes.len();
        Self::new(bytes, vec![all])
    }

    /// A cubin, of which the sections whose names start with one of `prefixes` may be changed.
    pub fn sections(name: &str, prefixes: &[&str]) -> Self {
        let (bytes, mut parts) = (testdata(name), Vec::new());
        for section in object::File::parse(&bytes[..]).unwrap().sections() {
            if prefixes.iter().any(|prefix| section.name().unwrap().starts_with(prefix))
                && let Some((start, size)) = section.file_range()
            {
                parts.push(start as usize..(start + size) as usize);
            }
        }
        Self::new(bytes, parts)
    }

    /// A capture's records without their frames, whose checksums would reject every change.
    pub fn records(name: &str, keeps_code: bool) -> Self {
        use prost::Message;
        use sasslens_capture::frames::{self, CaptureFrame};
        use sasslens_capture::records::{Entry, Record};

        let (capture, mut bytes, mut parts) = (testdata(name), Vec::new(), Vec::new());
        let mut rest = &capture[frames::header().len()..];
        while let Some(frame) = CaptureFrame::take(&mut rest) {
            for entry in frames::entries(&frame.unpack().unwrap()) {
                let mut entry = entry.unwrap();
                let is_code = matches!(entry, Entry::Cubin(_) | Entry::Source(_));
                if let (Entry::Cubin(cubin), false) = (&mut entry, keeps_code) {
                    cubin.clear();
                }
                let start = bytes.len();
                Record { entry: Some(entry) }.encode_length_delimited(&mut bytes).unwrap();
                // Other targets change cubins and sources.
                if !is_code {
                    parts.push(start..bytes.len());
                }
            }
        }
        Self::new(bytes, parts)
    }

    /// The first byte of `input` chooses a sample. Each further five name a part, an offset and a new byte.
    pub fn changed(samples: &[Self], input: &[u8]) -> Vec<u8> {
        let (choice, changes) = input.split_first().unwrap_or((&0, &[]));
        let sample = &samples[usize::from(*choice) % samples.len()];
        let mut bytes = sample.bytes.clone();
        for &[part, low, middle, high, value] in changes.as_chunks().0 {
            let part = &sample.parts[usize::from(part) % sample.parts.len()];
            bytes[part.start + u32::from_le_bytes([low, middle, high, 0]) as usize % part.len()] = value;
        }
        bytes
    }

    /// For text: the first three bytes of `input` say which stretch of the file the rest replaces.
    pub fn spliced(text: &str, input: &[u8]) -> Option<String> {
        let (&[low, high, length], new) = input.split_first_chunk()?;
        let (before, after) =
            text.split_at_checked(usize::from(u16::from_le_bytes([low, high])) % text.len())?;
        Some([before, str::from_utf8(new).ok()?, after.get(usize::from(length)..).unwrap_or("")].concat())
    }
}
