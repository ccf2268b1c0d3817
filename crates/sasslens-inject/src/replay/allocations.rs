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
enum Effect {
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

const EFFECTS: [(Api, Effect); 32] = [
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, Effect::Allocates { size: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged, Effect::Allocates { size: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2, Effect::Allocates { size: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc, Effect::Allocates { size: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2, Effect::AllocatesPitched),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync, Effect::AllocatesFromPool),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz, Effect::AllocatesFromPool),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync, Effect::AllocatesFromPool),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz, Effect::AllocatesFromPool),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuModuleGetGlobal_v2, Effect::GivesVariable),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLibraryGetGlobal, Effect::GivesVariable),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuLibraryGetManaged, Effect::GivesVariable),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2, Effect::RegistersHostMemory),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemMap, Effect::Maps),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemUnmap, Effect::Unmaps),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2, Effect::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync, Effect::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz, Effect::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost, Effect::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister, Effect::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuIpcCloseMemHandle, Effect::Frees),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuIpcOpenMemHandle, Effect::Imports),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuIpcOpenMemHandle_v2, Effect::Imports),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemPoolImportPointer, Effect::Imports),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuExternalMemoryGetMappedBuffer, Effect::Imports),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuGraphicsResourceGetMappedPointer_v2, Effect::Imports),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuIpcGetMemHandle, Effect::Exports { address: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemPoolExportPointer, Effect::Exports { address: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemImportFromShareableHandle, Effect::ImportsHandle),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMulticastCreate, Effect::ImportsHandle),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMemExportToShareableHandle, Effect::ExportsHandle { handle: 1 }),
    (Api::CUPTI_DRIVER_TRACE_CBID_cuMulticastBindMem, Effect::ExportsHandle { handle: 2 }),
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
        let is_release = matches!(effect, Effect::Frees | Effect::Unmaps);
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
            Effect::Allocates { size } => self.insert(stored(0), owned(parameter(size))),
            Effect::AllocatesPitched => self.insert(stored(0), owned(stored(1) * parameter(3))),
            Effect::AllocatesFromPool => {
                self.insert(stored(0), Allocation { owner: None, ..owned(parameter(1)) })
            }
            Effect::GivesVariable if stored(1) > 0 => self.insert(stored(0), owned(stored(1))),
            Effect::GivesVariable => {}
            Effect::RegistersHostMemory => self.insert(parameter(0), owned(parameter(1))),
            Effect::Maps => {
                let mapped_handle = Some(parameter(3));
                self.insert(parameter(0), Allocation { owner: None, mapped_handle, ..owned(parameter(1)) });
            }
            Effect::Unmaps => self.remove(parameter(0), parameter(1)),
            Effect::Frees => _ = self.by_address.remove(&parameter(0)),
            Effect::Imports => self.insert(stored(0), Allocation { is_shared: true, ..owned(0) }),
            Effect::Exports { address } => {
                if let Some((_, allocation)) = self.by_address.range_mut(..=parameter(address)).next_back() {
                    allocation.is_shared = true;
                }
            }
            Effect::ImportsHandle => _ = self.shared_handles.insert(stored(0)),
            Effect::ExportsHandle { handle } => _ = self.shared_handles.insert(parameter(handle)),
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
