//! The records in `.nv.info` and `.nv.compat`.

use super::elf::words;
use crate::error::Malformed;

pub(super) const MAX_THREADS: u8 = 0x05;
pub(super) const REQUIRED_THREADS: u8 = 0x10;
pub(super) const FRAME_SIZE: u8 = 0x11;
pub(super) const MIN_STACK_SIZE: u8 = 0x12;
pub(super) const REGISTER_CAP: u8 = 0x1b;
pub(super) const REGISTER_COUNT: u8 = 0x2f;
pub(super) const JUMP_TABLES: u8 = 0x34;
pub(super) const TENSOR_MEMORY: u8 = 0x4a;
pub(super) const BARRIERS: u8 = 0x4c;
pub(super) const ANNOTATIONS: u8 = 0x55;

const FORMAT_PAYLOAD: u8 = 4;

pub(super) struct Attribute<'data> {
    pub id: u8,
    /// The value of a record that has no payload.
    pub value: u16,
    pub payload: &'data [u8],
}

impl Attribute<'_> {
    /// The payload as pairs of u32.
    pub fn pairs(&self) -> impl Iterator<Item = (u32, u32)> {
        words(self.payload).step_by(2).zip(words(self.payload).skip(1).step_by(2))
    }

    /// The instructions that the record names. nvdisasm starts a block at each.
    pub fn instruction_offsets(&self) -> impl Iterator<Item = u32> {
        let (payload, first, stride) = match self.id {
            0x1c | 0x28 | 0x31 | 0x46 => (self.payload, 0, 1),
            0x44 => (self.payload, 0, 2),
            ANNOTATIONS => (self.payload, 1, 2),
            0x39 => (self.payload, 0, 4),
            _ => (&[][..], 0, 1),
        };
        words(payload).skip(first).step_by(stride)
    }
}

pub(super) fn parse(mut bytes: &[u8]) -> Result<Vec<Attribute<'_>>, Malformed> {
    let cut_short = || Malformed::new("a record in .nv.info is cut short");
    let mut attributes = Vec::new();
    while !bytes.is_empty() {
        let (&[format, id, low, high], rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
        let value = u16::from_le_bytes([low, high]);
        let length = if format == FORMAT_PAYLOAD { usize::from(value) } else { 0 };
        let (payload, rest) = rest.split_at_checked(length).ok_or_else(cut_short)?;
        attributes.push(Attribute { id, value, payload });
        bytes = rest;
    }
    Ok(attributes)
}
