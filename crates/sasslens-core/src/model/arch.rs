//! GPU architectures, such as `sm_90a`.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// The architecture that code was compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Arch {
    /// Ten times the major version plus the minor one: 90 for `sm_90a`.
    pub number: u16,
    pub suffix: ArchSuffix,
}

/// How narrowly the code is tied to its chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ArchSuffix {
    None,
    /// `a`: this chip only.
    Specific,
    /// `f`: this chip's family.
    Family,
}

impl Arch {
    pub const fn sm(number: u16) -> Self {
        Self { number, suffix: ArchSuffix::None }
    }

    /// The offset of an instruction in its section.
    pub fn instruction_offset(self, index: usize) -> u32 {
        let index = index as u32;
        match self.instructions_per_control_word() {
            Some(group) => 8 * (index + index / group + 1),
            None => index * super::INSTRUCTION_BYTES,
        }
    }

    /// How many instructions lie before `offset`, which is the index of the one there.
    pub fn instructions_before(self, offset: u32) -> usize {
        let count = match self.instructions_per_control_word() {
            Some(group) => offset / 8 - (offset / 8).div_ceil(group + 1),
            None => offset / super::INSTRUCTION_BYTES,
        };
        count as usize
    }

    /// Before sm_70 an instruction has 8 bytes, and a word of scheduling bits leads each group of them.
    fn instructions_per_control_word(self) -> Option<u32> {
        (self.number < 70).then_some(if self.number < 50 { 7 } else { 3 })
    }

    /// Whether a user who asks for `self` means `other`: `sm_90` covers `sm_90a`, but not the reverse.
    pub fn covers(self, other: Self) -> bool {
        self.number == other.number && (self.suffix == ArchSuffix::None || self.suffix == other.suffix)
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.suffix {
            ArchSuffix::None => "",
            ArchSuffix::Specific => "a",
            ArchSuffix::Family => "f",
        };
        f.pad(&format!("sm_{}{suffix}", self.number))
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rest = text.strip_prefix("sm_").unwrap_or(text);
        let (digits, suffix) = match (rest.strip_suffix('a'), rest.strip_suffix('f')) {
            (Some(digits), _) => (digits, ArchSuffix::Specific),
            (_, Some(digits)) => (digits, ArchSuffix::Family),
            _ => (rest, ArchSuffix::None),
        };
        let number = digits
            .parse()
            .map_err(|_| format!("`{text}` is no architecture; write it like sm_90 or sm_90a"))?;
        Ok(Self { number, suffix })
    }
}

impl Serialize for Arch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_request_covers_the_variants_of_its_chip() {
        let arch = |text: &str| text.parse::<Arch>().unwrap();
        assert!(arch("sm_90").covers(arch("sm_90a")));
        assert!(!arch("sm_90a").covers(arch("sm_90")));
        assert!(!arch("100f").covers(arch("sm_100a")));
        assert_eq!(arch("100f").to_string(), "sm_100f");
        assert!("hopper".parse::<Arch>().is_err());
    }
}
