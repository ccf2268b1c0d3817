//! Sets of registers.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

/// A set of register numbers of one register file.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(align(32))]
pub struct RegisterSet([u64; 4]);

/// For each register, those below it.
static BELOW: [RegisterSet; 256] = {
    let mut sets = [RegisterSet::EMPTY; 256];
    let mut register = 1;
    while register < 256 {
        sets[register] = sets[register - 1];
        sets[register].0[(register - 1) / 64] |= 1 << ((register - 1) % 64);
        register += 1;
    }
    sets
};

impl RegisterSet {
    pub const EMPTY: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);
    /// R1, which holds the stack pointer from a kernel's first instruction to its last.
    pub const STACK_POINTER: Self = Self([1 << 1, 0, 0, 0]);

    /// Registers `first` to `first + count - 1`, cut off at the end of the file.
    #[inline]
    pub fn range(first: u8, count: u8) -> Self {
        Self::below(first.saturating_add(count)) - Self::below(first)
    }

    /// The registers from 0 to `end - 1`.
    #[inline]
    pub fn below(end: u8) -> Self {
        BELOW[usize::from(end)]
    }

    #[inline]
    pub fn insert(&mut self, register: u8) {
        self.0[usize::from(register / 64)] |= 1 << (register % 64);
    }

    #[inline]
    pub fn remove(&mut self, register: u8) {
        self.0[usize::from(register / 64)] &= !(1 << (register % 64));
    }

    #[inline]
    pub fn insert_range(&mut self, first: u8, count: u8) {
        *self |= Self::range(first, count);
    }

    #[inline]
    pub fn contains(self, register: u8) -> bool {
        self.0[usize::from(register / 64)] >> (register % 64) & 1 == 1
    }

    #[inline]
    pub fn len(self) -> u16 {
        self.0.iter().map(|word| word.count_ones() as u16).sum()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn highest(self) -> Option<u8> {
        let word = self.0.iter().rposition(|&word| word != 0)?;
        Some((word as u32 * 64 + self.0[word].ilog2()) as u8)
    }

    /// The registers in rising order.
    pub fn iter(mut self) -> impl Iterator<Item = u8> {
        std::iter::from_fn(move || {
            let word = self.0.iter().position(|&word| word != 0)?;
            let bit = self.0[word].trailing_zeros();
            self.0[word] &= self.0[word] - 1;
            Some((word as u32 * 64 + bit) as u8)
        })
    }
}

macro_rules! set_operator {
    ($Operator:ident $method:ident, $Assign:ident $assign:ident, $combine:expr) => {
        impl $Operator for RegisterSet {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let combine: fn(u64, u64) -> u64 = $combine;
                Self(std::array::from_fn(|word| combine(self.0[word], other.0[word])))
            }
        }

        impl $Assign for RegisterSet {
            #[inline]
            fn $assign(&mut self, other: Self) {
                *self = $Operator::$method(*self, other);
            }
        }
    };
}

set_operator!(BitOr bitor, BitOrAssign bitor_assign, |a, b| a | b);
set_operator!(BitAnd bitand, BitAndAssign bitand_assign, |a, b| a & b);
set_operator!(Sub sub, SubAssign sub_assign, |a, b| a & !b);

impl FromIterator<u8> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = u8>>(registers: I) -> Self {
        let mut set = Self::EMPTY;
        registers.into_iter().for_each(|register| set.insert(register));
        set
    }
}

/// General registers as runs: `R4-R7, R20`.
impl fmt::Display for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let registers: Vec<u8> = self.iter().collect();
        let runs = registers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("R{first}-R{last}"),
            _ => format!("R{}", run[0]),
        });
        f.pad(&runs.collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{self}}}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_crosses_words_and_stops_before_the_zero_register() {
        let set = RegisterSet::range(62, 4) | RegisterSet::range(254, 8);
        assert_eq!(set.to_string(), "R62-R65, R254");
        assert_eq!((set.len(), set.highest()), (5, Some(254)));
    }
}
