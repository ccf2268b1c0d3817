//! The architecture that a cubin is for, and the compiler that wrote it.

use std::ffi::CStr;

use object::LittleEndian as Le;

use super::attributes;
use super::elf::{Elf, words};
use crate::error::Malformed;
use crate::model::{Arch, ArchSuffix, Toolchain};

/// The first toolkit known to annotate spills, as ABI 7 numbers it.
const FIRST_TO_MARK_SPILLS: u32 = 126;
const COMPAT_SPECIFIC: u8 = 9;

pub(super) struct Target {
    pub arch: Arch,
    pub toolchain: Toolchain,
    pub marks_spills: bool,
}

pub(super) fn read(elf: &Elf) -> Result<Target, Malformed> {
    let flags = elf.header.e_flags.get(Le).0;
    let mut toolchain = noted_toolchain(elf).unwrap_or_default();
    let (number, is_specific, marks_spills) = match elf.header.e_ident.abi_version {
        ..=7 => {
            let toolkit = elf.header.e_version.get(Le);
            toolchain.version.get_or_insert_with(|| format!("{}.{}", toolkit / 10, toolkit % 10));
            (flags & 0xff, flags & 0x800 != 0, toolkit >= FIRST_TO_MARK_SPILLS)
        }
        8 => {
            let compat = attributes::parse(elf.data_of(".nv.compat")?)?;
            let is_specific = compat.iter().any(|record| record.id == COMPAT_SPECIFIC && record.value == 1);
            (flags >> 8 & 0xff, is_specific || flags & 8 != 0, true)
        }
        abi => {
            return Err(Malformed::Refused(format!(
                "cubin ABI {abi} is newer than this sasslens; upgrade it"
            )));
        }
    };
    let is_family =
        toolchain.options.as_ref().is_some_and(|options| options.contains(&format!("sm_{number}f")));
    let suffix = match (is_family, is_specific) {
        (true, _) => ArchSuffix::Family,
        (_, true) => ArchSuffix::Specific,
        _ => ArchSuffix::None,
    };
    Ok(Target { arch: Arch { number: number as u16, suffix }, toolchain, marks_spills })
}

/// The note holds a version, five offsets (object, tool, version, build, options), then their strings.
fn noted_toolchain(elf: &Elf) -> Option<Toolchain> {
    let (offsets, strings) = elf.note(".note.nv.tkinfo")?.split_at_checked(24)?;
    let string = |field| {
        let offset = words(offsets).nth(field)? as usize;
        CStr::from_bytes_until_nul(strings.get(offset..)?).ok()?.to_str().ok()
    };
    // "Cuda compilation tools, release 13.0, V13.0.88"
    let version = string(3).and_then(|text| text.rsplit_once(", V")).map(|(_, version)| version.to_owned());
    Some(Toolchain { version, options: string(5).map(|options| options.trim().to_owned()) })
}
