//! Counts how often each instruction of one launch is executed, with CUPTI's SASS metrics.

use std::ffi::CStr;
use std::mem::{offset_of, zeroed};
use std::sync::Mutex;

use cudarc::cupti::sys;
use libloading::os::unix::{Library, RTLD_LAZY};
use sasslens_capture::replay::Executions;

use super::halt::Halt;
use crate::cupti::{Cupti, Status};
use crate::driver::{Context, DriverError};
use crate::host::lock;

/// The warps that got to an instruction, whatever its predicate.
const METRIC: &CStr = c"smsp__sass_inst_executed";

/// Calls a CUPTI function with a structure that has these fields and otherwise zeros, and gives the structure.
macro_rules! call {
    ($library:expr, $function:ident, $parameters:ident { $($field:ident $(: $value:expr)?),* }) => {
        call!($library, $function, $parameters { $($field $(: $value)?),* }, size_of::<sys::$parameters>())
    };
    ($library:expr, $function:ident, $parameters:ident { $($field:ident $(: $value:expr)?),* }, $size:expr) => {{
        let mut parameters = sys::$parameters { structSize: $size, $($field $(: $value)?,)* ..zeroed() };
        let failed = |cause: &dyn ToString| Halt::Refused(format!("{}: {}", stringify!($function), cause.to_string()));
        match $library.get::<unsafe extern "C" fn(*mut sys::$parameters) -> Status>(stringify!($function)) {
            Ok(function) => function(&mut parameters).check().map(|()| parameters).map_err(|status| failed(&status)),
            Err(error) => Err(failed(&error)),
        }
    }};
}

/// The devices whose metric has been chosen. CUPTI refuses a second choice, even after the first is undone.
static CONFIGURED: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// Counts the instructions of a kernel that `run` launches and waits for.
pub(super) fn count(
    cupti: &Cupti,
    context: Context,
    symbol: &CStr,
    run: impl FnOnce() -> Result<(), DriverError>,
) -> Result<Executions, Halt> {
    let device = cupti.device_of(context).ok_or(Halt::Refused("CUPTI does not know the GPU".into()))?;
    let ctx = context.raw();
    // SAFETY: the library is CUPTI, and is loaded already. Each structure is the one that its function takes,
    // with a size that ends at its last field.
    unsafe {
        let library =
            Library::open(Some(&cupti.path), RTLD_LAZY).map_err(|error| Halt::Refused(error.to_string()))?;
        if !lock(&CONFIGURED).contains(&device) {
            configure(&library, device)?;
            lock(&CONFIGURED).push(device);
        }
        let size = offset_of!(sys::CUpti_SassMetricsEnable_Params, enableLazyPatching) + size_of::<u8>();
        call!(
            library,
            cuptiSassMetricsEnable,
            CUpti_SassMetricsEnable_Params { ctx, enableLazyPatching: 1 },
            size
        )?;
        let counted = run().map_err(Halt::refused).and_then(|()| fetch(&library, context, symbol));
        call!(library, cuptiSassMetricsDisable, CUpti_SassMetricsDisable_Params { ctx })?;
        counted
    }
}

/// # Safety
/// The library must be CUPTI.
unsafe fn configure(library: &Library, device: u32) -> Result<(), Halt> {
    // SAFETY: as in `count`, and the pointers are to locals and constants.
    unsafe {
        call!(library, cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params {})?;
        let chip = call!(
            library,
            cuptiDeviceGetChipName,
            CUpti_Device_GetChipName_Params { deviceIndex: device as usize }
        )?;
        let properties = call!(
            library,
            cuptiSassMetricsGetProperties,
            CUpti_SassMetrics_GetProperties_Params {
                pChipName: chip.pChipName,
                pMetricName: METRIC.as_ptr()
            }
        )?;
        let mut config =
            sys::CUpti_SassMetrics_Config { metricId: properties.metric.metricId, outputGranularity: 0 };
        let size = offset_of!(sys::CUpti_SassMetricsSetConfig_Params, deviceIndex) + size_of::<u32>();
        call!(
            library,
            cuptiSassMetricsSetConfig,
            CUpti_SassMetricsSetConfig_Params {
                numOfMetricConfig: 1,
                pConfigs: &mut config,
                deviceIndex: device
            },
            size
        )
        .map(drop)
    }
}

/// # Safety
/// The library must be CUPTI, with SASS metrics enabled on this context.
unsafe fn fetch(library: &Library, context: Context, symbol: &CStr) -> Result<Executions, Halt> {
    let ctx = context.raw();
    // SAFETY: the buffers have the sizes that CUPTI has asked for, and it gives each record a name or null.
    unsafe {
        let sizes = call!(
            library,
            cuptiSassMetricsGetDataProperties,
            CUpti_SassMetricsGetDataProperties_Params { ctx }
        )?;
        let (count, instances) = (sizes.numOfPatchedInstructionRecords, sizes.numOfInstances);
        if count == 0 || instances == 0 {
            return Err(Halt::Refused("CUPTI counted nothing".into()));
        }
        let mut values: Vec<sys::CUpti_SassMetrics_InstanceValue> = vec![zeroed(); count * instances];
        // NVIDIA's header leaves the last field out of this size, and gives it to the records as well.
        let size = offset_of!(sys::CUpti_SassMetricsFlushData_Params, pMetricsData);
        let record = |values: &mut [sys::CUpti_SassMetrics_InstanceValue]| sys::CUpti_SassMetrics_Data {
            structSize: size,
            pInstanceValues: values.as_mut_ptr(),
            ..zeroed()
        };
        let mut records: Vec<_> = values.chunks_mut(instances).map(record).collect();
        call!(
            library,
            cuptiSassMetricsFlushData,
            CUpti_SassMetricsFlushData_Params {
                ctx,
                numOfPatchedInstructionRecords: count,
                numOfInstances: instances,
                pMetricsData: records.as_mut_ptr()
            },
            size
        )?;
        let mut executions = Executions::default();
        for (record, values) in records.iter().zip(values.chunks(instances)) {
            if !record.functionName.is_null() && CStr::from_ptr(record.functionName) == symbol {
                executions.offsets.push(record.pcOffset);
                executions.warps.push(values.iter().map(|instance| instance.value).sum());
            }
        }
        Ok(executions)
    }
}
