//! Lists the memory that a launch could change, and refuses a launch whose changes could not be undone.
//!
//! All of the context's memory is listed, since a kernel may compute any address. Memory that others use too
//! is judged by whether the kernel can reach it, as a conservative garbage collector would judge: through any
//! chain of words that look like pointers, from its arguments and its module's variables.

use std::collections::BTreeMap;
use std::ops::Range;

use cudarc::driver::sys::{self, CUmemorytype, CUpointer_attribute as Attribute};
use sasslens_capture::replay::ObstacleKind;

use super::allocations::{Allocation, Allocations};
use super::halt::Halt;
use super::kernel::ModuleVariable;
use super::tools::Tools;
use crate::driver::cu;

/// Who can use a region, besides this context's kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sharing {
    Private,
    /// Pinned, registered or managed memory.
    HostThreads,
    /// Another GPU's memory, or memory that another process has mapped.
    Foreign,
}

#[derive(Clone)]
pub(super) struct MemoryRegion {
    pub span: Range<u64>,
    pub sharing: Sharing,
    /// Worked out only if some region is not private.
    pub is_reachable: bool,
}

impl MemoryRegion {
    pub fn size(&self) -> u64 {
        self.span.end - self.span.start
    }
}

/// The regions to copy before a launch with these arguments is replayed.
pub(super) fn find(
    tools: &Tools,
    allocations: &Allocations,
    variables: &[ModuleVariable],
    arguments: &[Vec<u8>],
) -> Result<Vec<MemoryRegion>, Halt> {
    let mut device = 0;
    // SAFETY: the pointer is to a local.
    unsafe { cu!(cuCtxGetDevice(&mut device)) }?;
    let mut regions = Regions { device, by_start: BTreeMap::new() };
    for (address, allocation) in allocations.iter() {
        regions.add_allocation(address, allocation);
    }
    for variable in variables {
        if regions.around(variable.address).is_none() {
            let span = variable.address..variable.address + variable.size;
            regions.insert(MemoryRegion {
                sharing: regions.sharing_of(span.start),
                span,
                is_reachable: false,
            });
        }
        if variable.is_used {
            regions.reach(variable.address);
        }
    }
    for argument in arguments {
        // Every offset is tried, since a structure may be packed.
        for word in argument.windows(8).filter_map(|bytes| Some(u64::from_le_bytes(bytes.try_into().ok()?))) {
            if regions.reach(word) {
                continue;
            }
            // Some memory comes from no call that we follow, such as that of a graph's allocation node.
            if let Some(span) = span_around(word).filter(|_| device_address(word) == Some(word)) {
                regions.insert(MemoryRegion { sharing: regions.sharing_of(word), span, is_reachable: true });
            } else if argument.len() == 8 && is_pageable(device, word) {
                return Err(ObstacleKind::PageableMemory.into());
            }
        }
    }

    let mut regions: Vec<MemoryRegion> = regions.by_start.into_values().collect();
    if regions.iter().any(|region| region.sharing != Sharing::Private) {
        follow_pointers(tools, &mut regions)?;
    }
    regions.retain(|region| region.sharing != Sharing::Foreign);
    Ok(regions)
}

struct Regions {
    device: sys::CUdevice,
    by_start: BTreeMap<u64, MemoryRegion>,
}

impl Regions {
    fn insert(&mut self, region: MemoryRegion) {
        self.by_start.insert(region.span.start, region);
    }

    /// Leaves out what this context's kernels cannot use.
    fn add_allocation(&mut self, address: u64, allocation: Allocation) {
        let Some(start) = device_address(address) else { return };
        let access = || attribute(address, Attribute::CU_POINTER_ATTRIBUTE_ACCESS_FLAGS);
        if allocation.mapped_handle.is_some() && access() == Some(0) {
            return;
        }
        let span = match allocation.size {
            0 => span_around(start).unwrap_or(start..start + 1),
            size => start..start + size,
        };
        let sharing = if allocation.is_shared { Sharing::Foreign } else { self.sharing_of(address) };
        self.insert(MemoryRegion { span, sharing, is_reachable: false });
    }

    fn sharing_of(&self, address: u64) -> Sharing {
        let has = |which, value: u64| attribute(address, which) == Some(value);
        if has(Attribute::CU_POINTER_ATTRIBUTE_IS_MANAGED, 1)
            || has(Attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CUmemorytype::CU_MEMORYTYPE_HOST as u64)
        {
            return Sharing::HostThreads;
        }
        match attribute(address, Attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) {
            Some(device) if device != self.device as u64 => Sharing::Foreign,
            _ => Sharing::Private,
        }
    }

    fn around(&mut self, address: u64) -> Option<&mut MemoryRegion> {
        self.by_start
            .range_mut(..=address)
            .next_back()
            .map(|(_, region)| region)
            .filter(|region| region.span.contains(&address))
    }

    /// Marks the region around an address as reachable, and tells whether there is one.
    fn reach(&mut self, address: u64) -> bool {
        self.around(address).map(|region| region.is_reachable = true).is_some()
    }
}

fn follow_pointers(tools: &Tools, regions: &mut [MemoryRegion]) -> Result<(), Halt> {
    let spans: Vec<_> = regions.iter().map(|region| region.span.clone()).collect();
    let mut frontier: Vec<_> = regions.iter().filter(|region| region.is_reachable).cloned().collect();
    while !frontier.is_empty() {
        if frontier.iter().any(|region| region.sharing == Sharing::Foreign) {
            return Err(ObstacleKind::SharedMemory.into());
        }
        let sources: Vec<_> = frontier.drain(..).map(|region| region.span).collect();
        for (region, is_pointed_to) in regions.iter_mut().zip(tools.find_pointers(&sources, &spans)?) {
            if is_pointed_to && !region.is_reachable {
                region.is_reachable = true;
                frontier.push(region.clone());
            }
        }
    }
    Ok(())
}

fn attribute(address: u64, which: Attribute) -> Option<u64> {
    let mut value = 0u64;
    // SAFETY: none of the attributes that we ask for is larger than the local.
    unsafe { cu!(cuPointerGetAttribute((&raw mut value).cast(), which, address)) }.ok().map(|()| value)
}

/// The address at which this context's kernels find some memory, if they can.
fn device_address(address: u64) -> Option<u64> {
    let is_unmapped = attribute(address, Attribute::CU_POINTER_ATTRIBUTE_MAPPED) == Some(0);
    attribute(address, Attribute::CU_POINTER_ATTRIBUTE_DEVICE_POINTER).filter(|_| !is_unmapped)
}

fn span_around(address: u64) -> Option<Range<u64>> {
    let (mut start, mut size) = (0, 0);
    // SAFETY: the pointers are to locals, and the driver checks the address.
    unsafe { cu!(cuMemGetAddressRange_v2(&mut start, &mut size, address)) }.ok()?;
    Some(start..start + size as u64).filter(|span| span.contains(&address))
}

/// Whether an address is in writable host memory that the driver does not know, on a GPU that can use such memory.
fn is_pageable(device: sys::CUdevice, address: u64) -> bool {
    // A program that is not position-independent has data at addresses as low as ordinary integer arguments.
    const LOWEST_POINTER: u64 = 1 << 40;
    let mut has_access = 0;
    let which = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS;
    // SAFETY: the pointer is to a local.
    let _ = unsafe { cu!(cuDeviceGetAttribute(&mut has_access, which, device)) };
    if has_access == 0 || address < LOWEST_POINTER {
        return false;
    }
    let holds_address = |mapping: &str| {
        let (start, rest) = mapping.split_once('-')?;
        let (end, permissions) = rest.split_once(' ')?;
        let span = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        Some(span.contains(&address) && permissions.starts_with("rw"))
    };
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    String::from_utf8_lossy(&maps).lines().any(|mapping| holds_address(mapping) == Some(true))
}
