//! A copy of one launch's shape and arguments, with which any variant of its kernel can be launched.

use std::ffi::c_void;
use std::ptr::null_mut;

use cudarc::cupti::sys::{self as cupti, CUpti_driver_api_trace_cbid_enum as Api};
use cudarc::driver::sys::{self, CUfunction, CUlaunchAttributeID as Attribute, CUstream};

use crate::driver::{DriverError, cu};
use crate::subscription::DriverCall;

/// `CUlaunchAttribute`, with a plain number for its kind, since newer drivers have more kinds.
#[derive(Clone, Copy)]
#[repr(C)]
struct LaunchAttribute {
    id: u32,
    value: [u64; 8],
}

/// The attributes that bear on how a kernel runs. The others tie it to the program's streams and events.
const KEPT_ATTRIBUTES: [Attribute; 7] = [
    Attribute::CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
    Attribute::CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
    Attribute::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
    Attribute::CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    Attribute::CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
    Attribute::CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
    Attribute::CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
];

/// Where one parameter lies among all of a kernel's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Parameter {
    offset: usize,
    size: usize,
}

/// # Safety
/// The function must be loaded.
pub(super) unsafe fn parameters_of(function: CUfunction) -> Result<Vec<Parameter>, DriverError> {
    let mut parameters = Vec::new();
    loop {
        let (mut offset, mut size) = (0, 0);
        // SAFETY: the caller vouches for the function, and the pointers are to locals.
        match unsafe { cu!(cuFuncGetParamInfo(function, parameters.len(), &mut offset, &mut size)) } {
            Ok(()) => parameters.push(Parameter { offset, size }),
            // The driver's way of saying that there are no more.
            Err(error) if error.is(sys::CUresult::CUDA_ERROR_INVALID_VALUE) => return Ok(parameters),
            Err(error) => return Err(error),
        }
    }
}

#[derive(Clone)]
pub(super) struct SavedLaunch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u32,
    attributes: Vec<LaunchAttribute>,
    /// The addresses of the call's `kernelParams` and `extra`, of which one is null.
    argument_lists: (usize, usize),
    /// The bytes of each argument, once they have been read.
    pub arguments: Vec<Vec<u8>>,
}

impl SavedLaunch {
    /// Reads all but the arguments.
    ///
    /// # Safety
    /// The call must be a kernel launch that is under way.
    pub unsafe fn of(call: &DriverCall) -> Option<Self> {
        let is_one_of = |ids: [Api; 2]| ids.iter().any(|id| *id as u32 == call.id);
        // SAFETY: each branch reads the parameters as the type that its calls have.
        unsafe {
            if is_one_of([
                Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
                Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
            ]) {
                let config = (call.parameter(0) as *const sys::CUlaunchConfig).as_ref()?;
                let given = (0..config.numAttrs as usize)
                    .map(|index| *config.attrs.cast::<LaunchAttribute>().add(index));
                return Some(Self {
                    grid: [config.gridDimX, config.gridDimY, config.gridDimZ],
                    block: [config.blockDimX, config.blockDimY, config.blockDimZ],
                    dynamic_shared_bytes: config.sharedMemBytes,
                    attributes: given
                        .filter(|given| KEPT_ATTRIBUTES.iter().any(|id| *id as u32 == given.id))
                        .collect(),
                    argument_lists: (call.parameter(2), call.parameter(3)),
                    arguments: Vec::new(),
                });
            }
            // A plain launch has the parameters of a cooperative one, and then `extra`.
            let common = call.parameters::<cupti::cuLaunchCooperativeKernel_params>();
            let mut launch = Self {
                grid: [common.gridDimX, common.gridDimY, common.gridDimZ],
                block: [common.blockDimX, common.blockDimY, common.blockDimZ],
                dynamic_shared_bytes: common.sharedMemBytes,
                attributes: Vec::new(),
                argument_lists: (common.kernelParams as usize, 0),
                arguments: Vec::new(),
            };
            if is_one_of([
                Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                Api::CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
            ]) {
                launch.argument_lists.1 = call.parameters::<cupti::cuLaunchKernel_params>().extra as usize;
            } else {
                let id = Attribute::CU_LAUNCH_ATTRIBUTE_COOPERATIVE as u32;
                launch.attributes.push(LaunchAttribute { id, value: [1, 0, 0, 0, 0, 0, 0, 0] });
            }
            Some(launch)
        }
    }

    /// # Safety
    /// The launch must still be under way, and these must be its kernel's parameters.
    pub unsafe fn read_arguments(&mut self, parameters: &[Parameter]) {
        let (pointers, extra) = self.argument_lists;
        // SAFETY: the driver is about to read the same bytes.
        unsafe {
            let packed = packed_arguments(extra as *const usize);
            for (index, &Parameter { offset, size }) in parameters.iter().enumerate() {
                let mut argument = if pointers == 0 {
                    packed.iter().skip(offset).take(size).copied().collect()
                } else {
                    std::slice::from_raw_parts(*(pointers as *const *const u8).add(index), size).to_vec()
                };
                argument.resize(size, 0);
                self.arguments.push(argument);
            }
        }
    }

    /// # Safety
    /// The function must be loaded, and have the parameters of the kernel that was launched.
    pub unsafe fn launch(&self, function: CUfunction, stream: CUstream) -> Result<(), DriverError> {
        let config = sys::CUlaunchConfig {
            gridDimX: self.grid[0],
            gridDimY: self.grid[1],
            gridDimZ: self.grid[2],
            blockDimX: self.block[0],
            blockDimY: self.block[1],
            blockDimZ: self.block[2],
            sharedMemBytes: self.dynamic_shared_bytes,
            hStream: stream,
            attrs: self.attributes.as_ptr().cast_mut().cast(),
            numAttrs: self.attributes.len() as u32,
        };
        let mut pointers: Vec<*mut c_void> =
            self.arguments.iter().map(|argument| argument.as_ptr().cast_mut().cast()).collect();
        // SAFETY: the caller vouches for the function, and the driver only reads what the pointers lead to.
        unsafe { cu!(cuLaunchKernelEx(&config, function, pointers.as_mut_ptr(), null_mut())) }
    }
}

/// The buffer of arguments that a launch's `extra` list names, if it has one.
///
/// # Safety
/// The pointer must be null or such a list, whose buffer outlives the result.
unsafe fn packed_arguments<'a>(mut extra: *const usize) -> &'a [u8] {
    let (mut buffer, mut size) = (0, 0);
    // SAFETY: the list holds pairs of a key and a value, up to a key of 0.
    unsafe {
        while !extra.is_null() && *extra != 0 {
            match *extra as u32 {
                sys::CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT => buffer = *extra.add(1),
                sys::CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT => size = *(*extra.add(1) as *const usize),
                _ => {}
            }
            extra = extra.add(2);
        }
        if buffer == 0 { &[] } else { std::slice::from_raw_parts(buffer as *const u8, size) }
    }
}
