//! Follows the driver calls that give the program memory which a kernel can address.

use std::collections::{BTreeMap, HashSet};
use std::ffi::c_void;

use cudarc::cupti::sys::CUpti_driver_api_trace_cbid_enum as Api;

use crate::driver::Context;
use crate::subscription::DriverCall;

#[derive(Clone, Copy)]
pub(super) struct Allocation {
    pub size: u64,
    /// Whether another process, or a graphics API, has it too.
    pub is_shared: bool,
    /// The context that takes it along when it ends. Pools and mappings outlive contexts.
    owner: Option<Context>,
    /// The physical memory behind a range that `cuMemMap` made.
    pub mapped_handle: Option<u64>,
}

/// What a call does to memory. A number is the position of a parameter.
#[derive(Clone, Copy)]
enum MemoryEvent {
    /// Stores an address through its first parameter.
    Allocates {
        size: usize,
    },
    AllocatesPitched,
    AllocatesFromPool,
    /// Stores an address and a size through its first two parameters.
    GivesVariable,
    RegistersHostMemory,
    Maps,
    Unmaps,
    Frees,
    /// Stores the address of somebody else's memory through its first parameter.
    Imports,
    Exports {
        address: usize,
    },
    /// Stores the handle of shared physical memory through its first parameter.
    ImportsHandle,
    ExportsHandle {
        handle: usize,
    },
}

const EFFECTS: [(Api, MemoryEvent); 32] = [
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, MemoryEvent::Allocates { size: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged, MemoryEvent::Allocates { size: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2, MemoryEvent::Allocates { size: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc, MemoryEvent::Allocates { size: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2, MemoryEvent::AllocatesPitched),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync, MemoryEvent::AllocatesFromPool),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz, MemoryEvent::AllocatesFromPool),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync, MemoryEvent::AllocatesFromPool),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz, MemoryEvent::AllocatesFromPool),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuModuleGetGlobal_v2, MemoryEvent::GivesVariable),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLibraryGetGlobal, MemoryEvent::GivesVariable),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLibraryGetManaged, MemoryEvent::GivesVariable),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2, MemoryEvent::RegistersHostMemory),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemMap, MemoryEvent::Maps),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemUnmap, MemoryEvent::Unmaps),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2, MemoryEvent::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync, MemoryEvent::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz, MemoryEvent::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost, MemoryEvent::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister, MemoryEvent::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuIpcCloseMemHandle, MemoryEvent::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuIpcOpenMemHandle, MemoryEvent::Imports),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuIpcOpenMemHandle_v2, MemoryEvent::Imports),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemPoolImportPointer, MemoryEvent::Imports),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuExternalMemoryGetMappedBuffer, MemoryEvent::Imports),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuGraphicsResourceGetMappedPointer_v2, MemoryEvent::Imports),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuIpcGetMemHandle, MemoryEvent::Exports { address: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemPoolExportPointer, MemoryEvent::Exports { address: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemImportFromShareableHandle, MemoryEvent::ImportsHandle),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMulticastCreate, MemoryEvent::ImportsHandle),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemExportToShareableHandle, MemoryEvent::ExportsHandle { handle: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMulticastBindMem, MemoryEvent::ExportsHandle { handle: 2 }),
];

/// The program's allocations, by address. They never overlap.
#[derive(Clone, Default)]
pub(super) struct Allocations {
    by_address: BTreeMap<u64, Allocation>,
    shared_handles: HashSet<u64>,
}

impl Allocations {
    /// An imported allocation has the size 0, since its call does not tell it.
    pub fn iter(&self) -> impl Iterator<Item = (u64, Allocation)> {
        self.by_address.iter().map(|(&address, &allocation)| {
            let is_handle_shared =
                allocation.mapped_handle.is_some_and(|handle| self.shared_handles.contains(&handle));
            (address, Allocation { is_shared: allocation.is_shared || is_handle_shared, ..allocation })
        })
    }

    pub fn end_context(&mut self, context: Context) {
        self.by_address.retain(|_, allocation| allocation.owner != Some(context));
    }

    /// Memory is forgotten as its call begins, since another thread may get the address before that call returns.
    pub fn on_call(&mut self, call: &DriverCall) {
        let Some(&(_, effect)) = EFFECTS.iter().find(|(id, _)| *id as u32 == call.id) else { return };
        let is_release = matches!(effect, MemoryEvent::Frees | MemoryEvent::Unmaps);
        if is_release != call.is_entry || !(is_release || call.has_succeeded()) {
            return;
        }
        // SAFETY: the effect tells which parameters the call has.
        let parameter = |index: usize| unsafe { call.parameter(index) } as u64;
        // SAFETY: the call has succeeded, so it has stored a word through each such pointer that is not null.
        let stored = |index: usize| {
            unsafe { (parameter(index) as *const c_void).cast::<u64>().as_ref() }.map_or(0, |word| *word)
        };
        let owned =
            |size| Allocation { size, is_shared: false, owner: Some(call.context), mapped_handle: None };
        match effect {
            MemoryEvent::Allocates { size } => self.insert(stored(0), owned(parameter(size))),
            MemoryEvent::AllocatesPitched => self.insert(stored(0), owned(stored(1) * parameter(3))),
            MemoryEvent::AllocatesFromPool => {
                self.insert(stored(0), Allocation { owner: None, ..owned(parameter(1)) })
            }
            MemoryEvent::GivesVariable if stored(1) > 0 => self.insert(stored(0), owned(stored(1))),
            MemoryEvent::GivesVariable => {}
            MemoryEvent::RegistersHostMemory => self.insert(parameter(0), owned(parameter(1))),
            MemoryEvent::Maps => {
                let mapped_handle = Some(parameter(3));
                self.insert(parameter(0), Allocation { owner: None, mapped_handle, ..owned(parameter(1)) });
            }
            MemoryEvent::Unmaps => self.remove(parameter(0), parameter(1)),
            MemoryEvent::Frees => _ = self.by_address.remove(&parameter(0)),
            MemoryEvent::Imports => self.insert(stored(0), Allocation { is_shared: true, ..owned(0) }),
            MemoryEvent::Exports { address } => {
                if let Some((_, allocation)) = self.by_address.range_mut(..=parameter(address)).next_back() {
                    allocation.is_shared = true;
                }
            }
            MemoryEvent::ImportsHandle => _ = self.shared_handles.insert(stored(0)),
            MemoryEvent::ExportsHandle { handle } => _ = self.shared_handles.insert(parameter(handle)),
        }
    }

    /// What the new allocation overlaps is gone, as the variables of an unloaded module are.
    fn insert(&mut self, address: u64, allocation: Allocation) {
        if address != 0 {
            self.remove(address, allocation.size);
            self.by_address.insert(address, allocation);
        }
    }

    fn remove(&mut self, address: u64, size: u64) {
        while let Some((&start, allocation)) =
            self.by_address.range(..address.saturating_add(size)).next_back()
            && (start >= address || start + allocation.size > address)
        {
            self.by_address.remove(&start);
        }
    }
}
