//! Loads and stores that stand in for registers.

use serde::Serialize;

#[derive(Clone, Copy, Debug)]
pub struct LocalAccess {
    pub index: usize,
    pub class: LocalAccessKind,
    pub is_store: bool,
    pub bytes: u8,
    pub loop_depth: u8,
}

impl LocalAccess {
    pub fn is_loop_spill(&self) -> bool {
        self.class.is_spill() && self.loop_depth > 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LocalAccessKind {
    /// A spill to local memory.
    Spill,
    SharedSpill,
    CalleeSave,
    LocalArray,
    CallArguments,
    /// A spill or a local array. The compiler did not say which.
    Unknown,
}

impl LocalAccessKind {
    pub const ALL: [Self; 6] = [
        Self::Spill,
        Self::SharedSpill,
        Self::CalleeSave,
        Self::LocalArray,
        Self::CallArguments,
        Self::Unknown,
    ];

    pub fn is_spill(self) -> bool {
        matches!(self, Self::Spill | Self::SharedSpill)
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Spill => "spill",
            Self::SharedSpill => "spill to shared memory",
            Self::CalleeSave => "callee save",
            Self::LocalArray => "local array",
            Self::CallArguments => "call arguments",
            Self::Unknown => "spill or local array",
        }
    }
}

/// Static counts: each instruction once, however often it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct LocalAccesses {
    pub stores: u32,
    pub store_bytes: u32,
    pub loads: u32,
    pub load_bytes: u32,
    /// The most loops around any of them.
    pub loop_depth: u8,
}

impl LocalAccesses {
    pub fn add(&mut self, traffic: &LocalAccess) {
        let (count, bytes) = match traffic.is_store {
            true => (&mut self.stores, &mut self.store_bytes),
            false => (&mut self.loads, &mut self.load_bytes),
        };
        *count += 1;
        *bytes += u32::from(traffic.bytes);
        self.loop_depth = self.loop_depth.max(traffic.loop_depth);
    }

    pub fn merge(&mut self, other: &Self) {
        self.stores += other.stores;
        self.store_bytes += other.store_bytes;
        self.loads += other.loads;
        self.load_bytes += other.load_bytes;
        self.loop_depth = self.loop_depth.max(other.loop_depth);
    }

    pub fn instructions(&self) -> u32 {
        self.stores + self.loads
    }
}
