//! Textures and surfaces.
//!
//! The handle is in a constant bank, in uniform registers (keys with bit 91), or in a general register
//! ("bindless", an opcode of its own).

use super::vocabulary::*;

/// A texture instruction takes its arguments in two runs of registers.
struct Arguments {
    first: u8,
    second: u8,
}

impl Arguments {
    fn of(word: Word) -> Self {
        let opcode = word.field(0, 9);
        let handle = u8::from(matches!(opcode, 0x161 | 0x164 | 0x167 | 0x16d));
        let is_new = word.sm >= 100;
        let offsets = word.field(if is_new { 56 } else { 76 }, 1) as u8;
        let level_mode = if is_new { word.field(59, 1) | word.field(87, 2) << 1 } else { word.field(87, 3) };
        let (level, clamp) =
            (u8::from(matches!(level_mode, 2 | 3 | 5)), u8::from(matches!(level_mode, 4 | 5)));
        let depth = word.field(78, 1) as u8;
        // 1D, 2D, 3D and cube, then arrays of them.
        let dimensions = [1, 2, 3, 3][word.field(61, 2) as usize];
        let layer = u8::from(word.bit(63) && !has_uniform_layer(word));
        let (first, second) = match opcode {
            0x160 | 0x161 => (dimensions + layer + clamp, handle + level + offsets + depth),
            0x163 | 0x164 => {
                // One offset, one for each texel, or one in a uniform register.
                let offsets = [0, 1, 2, 0][word.field(76, 2) as usize];
                (dimensions + layer, handle + offsets + depth)
            }
            0x166 | 0x167 => {
                let sample = word.field(if is_new { 77 } else { 78 }, 1) as u8;
                (dimensions + layer, handle + level + offsets + sample)
            }
            // With gradients, a layer, offsets and a clamp share one register.
            _ => {
                return Self {
                    first: handle + dimensions + (layer | offsets | word.field(87, 1) as u8),
                    second: 2 * dimensions,
                };
            }
        };
        // `.SCR` splits up to four arguments evenly.
        match first + second {
            _ if !word.bit(60) => Self { first, second: second.max(1) },
            all @ ..=4 => Self { first: all.div_ceil(2), second: (all / 2).max(1) },
            _ => Self { first: ILLEGAL, second: ILLEGAL },
        }
    }
}

fn has_uniform_layer(word: Word) -> bool {
    word.sm >= 120 && word.bit(58)
}

/// The channels in the mask come back two to a run of registers. Two halves share a register.
fn channels(word: Word, skipped: u32) -> u8 {
    let is_query = matches!(word.field(0, 9), 0x16f | 0x170);
    let is_half = word.field(79, 2) != 0 && !is_query;
    word.field(72, 4).count_ones().saturating_sub(skipped).clamp(1, if is_half { 1 } else { 2 }) as u8
}

const FIRST_CHANNELS: Field = RESULT.sized_by(|word| channels(word, 0));
const LAST_CHANNELS: Field = REGISTER_C.written().sized_by(|word| channels(word, 2));
const UNIFORM_LAYER: Field = uniform(48).since(120);

const fn texture(handle: Field) -> [Field; 7] {
    let first = A.sized_by(|word| Arguments::of(word).first);
    let second = REGISTER_B.sized_by(|word| Arguments::of(word).second);
    [FIRST_CHANNELS, LAST_CHANNELS, TEST_RESULT, first, second, handle, UNIFORM_LAYER]
}

const TEXTURE: &[Field] = &texture(uniform(40).pair().when(set(91)).when(set(9)));
/// A fetch without a sampler needs only half of the handle.
const UNSAMPLED: &[Field] =
    &texture(uniform(40).sized_by(|word| if word.sm >= 120 { 1 } else { 2 }).when(set(91)).when(set(9)));

/// 1D, buffer, 1D array, 2D, 2D array and 3D.
const COORDINATES: Field =
    A.sized_by(|word| match [1, 1, 2, 2, 3, 3, ILLEGAL, ILLEGAL][word.field(61, 3) as usize] {
        count @ 2..=3 if has_uniform_layer(word) => count - 1,
        count => count,
    });

/// The handle of a bindless access is a general register.
const fn surface(data: Field, is_bindless: bool) -> [Field; 5] {
    [data, COORDINATES, REGISTER_C.wide(is_bindless as u8), uniform(40).if_uniform(), UNIFORM_LAYER]
}

const fn surface_load(data: Field, is_bindless: bool) -> [Field; 6] {
    let [data, coordinates, handle, uniform_handle, layer] = surface(data, is_bindless);
    [data, TEST_RESULT, coordinates, handle, uniform_handle, layer]
}

fn formatted(word: Word) -> u8 {
    word.field(72, 4).count_ones() as u8
}

const RAW: &[u8] = &[1, 1, 1, 1, 1, 2, 4, 4];
const REDUCED: &[u8] = &[1, 1, 2, 1, 1, 2, 1, 2];

#[rustfmt::skip]
pub const ROWS: &[OpcodeRow] = &[
    row("TEX", &[0xb60, 0x1f60, 0x361, 0x1d61], TEXTURE),
    row("TLD4", &[0xb63, 0x1f63, 0x364, 0x1d64], TEXTURE),
    row("TLD", &[0xb66, 0x1f66, 0x367, 0x1d67], UNSAMPLED),
    row("TXD", &[0xb6c, 0x1f6c, 0x36d, 0x1d6d], TEXTURE),
    row("TXQ", &[0xb6f, 0x1f6f], &[FIRST_CHANNELS, LAST_CHANNELS, A, uniform(40).pair().if_uniform()]),
    row("TXQ", &[0x370], &[FIRST_CHANNELS, LAST_CHANNELS, A.sized(62, &[2, 1, 1, 1])]),

    row("SULD", &[0xb97, 0x1f97], &surface_load(RESULT.sized_by(formatted), false)),
    row("SULD", &[0x998], &surface_load(RESULT.sized_by(formatted), true)),
    row("SULD", &[0xb99, 0x1f99], &surface_load(RESULT.sized(73, RAW), false)),
    row("SULD", &[0x99a], &surface_load(RESULT.sized(73, RAW), true)),
    row("SUST", &[0xb9b, 0x1f9b], &surface(REGISTER_B.sized_by(formatted), false)),
    row("SUST", &[0x99c], &surface(REGISTER_B.sized_by(formatted), true)),
    row("SUST", &[0xb9d, 0x1f9d], &surface(REGISTER_B.sized(73, RAW), false)),
    row("SUST", &[0x99e], &surface(REGISTER_B.sized(73, RAW), true)),
    row("SURED", &[0x59f, 0x1f9f], &surface(REGISTER_B.sized(73, REDUCED), false)),
    row("SURED", &[0x3a0], &surface(REGISTER_B.sized(73, REDUCED), true)),
];
