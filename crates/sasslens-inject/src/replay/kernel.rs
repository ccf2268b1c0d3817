//! The program's own kernel, and variants of it in modules of ours.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;

use cudarc::driver::sys::{CUfunction, CUfunction_attribute as Attribute, CUmodule};
use sasslens_capture::replay::{Begin, Obstacle, ObstacleKind};

use super::halt::Halt;
use super::launch::{Parameter, parameters_of};
use super::tools::OwnModule;
use crate::driver::{DriverError, Function, cu};

/// What a program can set on a function.
const SETTABLE_ATTRIBUTES: [Attribute; 7] = [
    Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    Attribute::CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    Attribute::CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
    Attribute::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
    Attribute::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
    Attribute::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
    Attribute::CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
];

/// A `__device__`, `__managed__` or `__constant__` variable. Each module has a copy of its own.
#[derive(Clone)]
pub(super) struct ModuleVariable {
    name: CString,
    /// Where this kernel's copy is.
    pub address: u64,
    /// Where the program's copy is.
    pub original: u64,
    pub size: u64,
    /// Whether the kernel's code names it.
    pub is_used: bool,
}

pub(super) struct ReplayedKernel {
    pub function: CUfunction,
    pub parameters: Vec<Parameter>,
    pub variables: Vec<ModuleVariable>,
    module: CUmodule,
    _loaded: Option<OwnModule>,
}

impl ReplayedKernel {
    /// # Safety
    /// The program must be launching this handle, in the current context.
    pub unsafe fn original(handle: Function, begin: &Begin) -> Result<Self, Halt> {
        let (mut function, mut module) = (handle.0 as CUfunction, null_mut());
        // SAFETY: the driver tells a `CUkernel` from a `CUfunction`, and refuses the wrong one.
        let parameters = unsafe {
            if cu!(cuFuncGetModule(&mut module, function)).is_err() {
                cu!(cuKernelGetFunction(&mut function, handle.0 as _))?;
                cu!(cuFuncGetModule(&mut module, function))?;
            }
            parameters_of(function)?
        };
        let mut kernel = Self { function, parameters, variables: Vec::new(), module, _loaded: None };
        for (position, text) in begin.used_variables.iter().chain(&begin.other_variables).enumerate() {
            let name = CString::new(text.as_str()).unwrap_or_default();
            let is_used = position < begin.used_variables.len();
            match kernel.find_variable(&name) {
                Ok((address, size)) => {
                    kernel.variables.push(ModuleVariable { name, address, original: address, size, is_used })
                }
                Err(_) if is_used => {
                    return Err(Halt::Declined(Obstacle::with(ObstacleKind::HiddenVariable, text)));
                }
                Err(_) => {}
            }
        }
        Ok(kernel)
    }

    /// Loads a cubin that has a kernel with this one's symbol, and sets that kernel up like this one.
    pub fn load_variant(&self, cubin: &[u8], symbol: &CStr) -> Result<Self, Halt> {
        let module = OwnModule::load(cubin).map_err(Halt::refused)?;
        let function = module.function(symbol).map_err(Halt::refused)?;
        // SAFETY: the function was just loaded.
        let parameters = unsafe { parameters_of(function) }.map_err(Halt::refused)?;
        if parameters != self.parameters {
            return Err(Halt::Refused("its parameters differ from those of the program's kernel".into()));
        }
        let mut variant =
            Self { function, parameters, variables: Vec::new(), module: module.0, _loaded: Some(module) };
        for variable in &self.variables {
            // A variant need not use every variable.
            let Ok((address, size)) = variant.find_variable(&variable.name) else { continue };
            if size != variable.size {
                let name = variable.name.to_string_lossy();
                return Err(Halt::Refused(format!(
                    "its variable {name} has another size than the program's"
                )));
            }
            variant.variables.push(ModuleVariable { address, ..variable.clone() });
        }
        for attribute in SETTABLE_ATTRIBUTES {
            // A value that does not suit the variant is left out. If the launch needs it, the launch is refused.
            if let Some(value) = self.attribute(attribute)
                && variant.attribute(attribute) != Some(value)
            {
                // SAFETY: the function is loaded.
                let _ = unsafe { cu!(cuFuncSetAttribute(function, attribute, value)) };
            }
        }
        Ok(variant)
    }

    fn attribute(&self, attribute: Attribute) -> Option<i32> {
        let mut value = 0;
        // SAFETY: the function is loaded, and the pointer is to a local.
        unsafe { cu!(cuFuncGetAttribute(&mut value, attribute, self.function)) }.ok().map(|()| value)
    }

    /// A variable's address and size.
    pub fn find_variable(&self, name: &CStr) -> Result<(u64, u64), DriverError> {
        let (mut address, mut size) = (0, 0);
        // SAFETY: the module is loaded, and the pointers are to locals and a C string.
        unsafe { cu!(cuModuleGetGlobal_v2(&mut address, &mut size, self.module, name.as_ptr())) }?;
        Ok((address, size as u64))
    }

    /// The variables of which this kernel's module has a copy apart from the program's.
    pub fn own_variables(&self) -> impl Iterator<Item = &ModuleVariable> {
        self.variables.iter().filter(|variable| variable.address != variable.original)
    }
}
