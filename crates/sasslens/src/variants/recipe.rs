//! How a kernel's PTX becomes a cubin again: which ptxas, with which options, and linked with what.

use bytes::Bytes;

use super::kernel_ptx::KernelPtx;
use super::{Ptxas, VariantError};
use crate::model::{Arch, SassFunction};

/// The recorded options that shape code. They come from an input, so no others are passed on: ptxas also has
/// options that name files.
const FLAGS: &[&str] = &[
    "-astoolspatch",
    "-disable-optimizer-consts",
    "-ewp",
    "-g-tmem-access-check",
    "-gno-tmem-access-check",
    "-legacy-bar-warp-wide-behavior",
    "-make-errors-visible-at-exit",
    "-no-bb-merge",
    "-opt-fp-atomics",
    "-preserve-relocs",
    "-ret-end",
    "-sp-bounds-check",
];
const OPTIONS_WITH_VALUE: &[&str] = &[
    "-O",
    "-Ofc",
    "-allow-expensive-optimizations",
    "-device-stack-protector",
    "-dlcm",
    "-dscm",
    "-flcm",
    "-fmad",
    "-fscm",
    "-func-maxrregcount",
    "-maxntid",
    "-maxrregcount",
    "-minnctapersm",
    "-pic",
    "-regAllocOptLevel",
    "-regUsageLevel",
];

#[derive(Clone)]
pub(super) struct Recipe {
    pub ptxas: Ptxas,
    /// Whether the module's other kernels are assembled too, which takes longer. They decide where printf's
    /// strings lie and what a function pointer can reach.
    pub whole_module: bool,
    arch: Arch,
    options: Vec<String>,
    /// For linked `-rdc` code: the objects that the kernel's own needs.
    link_with: Option<Vec<Bytes>>,
}

impl Recipe {
    pub fn new(function: &SassFunction, kernel: &KernelPtx, ptxas: &Ptxas) -> Result<Self, VariantError> {
        let (arch, toolchain) = (function.arch(), &function.module.toolchain);
        let mut options = vec!["-arch".to_owned(), arch.to_string(), "-lineinfo".into()];
        options.extend(code_options(toolchain.options.as_deref().unwrap_or_default()));

        // Older cubins record no options. A cap that the PTX does not explain came from the command line.
        let bounds = kernel.entry().bounds;
        let has_bounds = bounds.max_threads.or(bounds.required_threads).or(bounds.max_registers).is_some();
        if let Some(cap) = function.resources.register_cap
            && !has_bounds
            && !options.iter().any(|option| option.starts_with("-maxrregcount"))
        {
            options.push(format!("-maxrregcount={cap}"));
        }

        let is_relocatable = kernel.is_relocatable || !function.module.linked;
        if is_relocatable {
            options.push("--compile-only".into());
        }
        let mut link_with = None;
        if is_relocatable && function.module.linked {
            let objects = kernel
                .needed_units()
                .into_iter()
                .map(|unit| ptxas.assemble(&super::rewrite::without_debug_info(unit), &options));
            link_with = Some(objects.collect::<Result<_, _>>()?);
        }
        Ok(Self { ptxas: ptxas.clone(), whole_module: is_relocatable, arch, options, link_with })
    }

    pub fn with_whole_module(self) -> Self {
        Self { whole_module: true, ..self }
    }

    pub fn is_relocatable(&self) -> bool {
        self.options.iter().any(|option| option == "--compile-only")
    }

    pub fn build(&self, ptx: &str) -> Result<Bytes, VariantError> {
        let cubin = self.ptxas.assemble(ptx, &self.options)?;
        match &self.link_with {
            Some(others) => self.ptxas.link(&[&[cubin], &others[..]].concat(), self.arch),
            None => Ok(cubin),
        }
    }
}

fn code_options(recorded: &str) -> Vec<String> {
    let is_plain = |value: &&str| value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b',');
    let mut options = Vec::new();
    let mut words = recorded.split_whitespace().peekable();
    while let Some(word) = words.next() {
        if FLAGS.contains(&word) {
            options.push(word.to_owned());
        } else if OPTIONS_WITH_VALUE.contains(&word)
            && let Some(value) = words.next_if(is_plain)
        {
            options.push(format!("{word}={value}"));
        }
    }
    options
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_options_that_shape_code_are_passed_on() {
        let recorded =
            "-maxrregcount 64 -o /home/x -optf y -O 2 -arch sm_90 -dlcm -optf -ret-end -fmad false";
        assert_eq!(super::code_options(recorded).join(" "), "-maxrregcount=64 -O=2 -ret-end -fmad=false");
    }
}
