//! Puts a function together from its analyses, its lines and its samples.

use std::sync::{Arc, OnceLock};

use super::context::SessionContext;
use super::filter::Heading;
use super::opened::Opened;
use super::options::{Fold, Options};
use super::recordings::Recordings;
use super::repair::{self, NamedCall};
use crate::analysis::occupancy::{self, Launch};
use crate::analysis::{self, Analysed};
use crate::cubin::{CodeSection, Cubin};
use crate::diagnostic::{Diagnostics, Problem};
use crate::model::*;

pub(super) fn function(opened: &Arc<Opened>, heading: &Heading, recordings: &Recordings) -> SassFunction {
    let (cubin, position) = (opened.cubin(), heading.id.section as usize);
    let (section, options) = (&cubin.sections[position], &opened.context.options);
    let (linkage, charges) = opened.links(recordings);
    let analysed = analysis::analyse(cubin, position, linkage, options.spike);
    let knows_spills = knows_spills(cubin, section, &analysed);
    let Analysed { instructions, liveness, calls, local_accesses } = analysed;

    let mut resources = section.resources;
    // Without -rdc the compiler gives the stack of one turn of a recursion.
    if calls.iter().any(|call| call.cause == CallCause::Recursion) {
        resources.stack = Stack::Unbounded;
    }
    let named_calls: Arc<[NamedCall]> = repair::named_calls(&instructions, &calls).into();
    let frames = |fold| {
        let (opened, named_calls) = (opened.clone(), named_calls.clone());
        lazy(move || frames(&opened, position, &named_calls, fold))
    };
    let counted = liveness.is_ok().then(|| opened.clone());
    let mut function = SassFunction {
        resources,
        routines: opened.routines(section, &heading.name),
        jump_tables: section.jump_tables.clone(),
        knows_spills,
        chains: section.routines.iter().map(|_| OnceLock::new()).collect(),
        nvdisasm_counts: lazy(move || counted.map_or(Vec::new(), |opened| opened.nvdisasm_counts(position))),
        frames: frames(options.fold),
        unfolded_frames: frames(Fold::Nothing),
        instructions,
        liveness,
        calls,
        local_accesses,
        ..without_code(heading, opened.module.clone())
    };
    if cubin.has_lines() {
        analysis::frameworks::discount_loops(&mut function);
    }
    let charges = charges.get(&position).map_or(&[][..], Vec::as_slice);
    add_measurements(&mut function, recordings, charges, options);
    diagnose(&function, &opened.context.diagnostics);
    function
}

/// A recorded kernel whose code is not there. It still has its launches and its samples.
pub(super) fn codeless(heading: &Heading, recordings: &Recordings, context: &SessionContext) -> SassFunction {
    let module = Module {
        id: heading.id.cubin,
        origin: heading.origin.to_string(),
        arch: heading.arch,
        linked: true,
        toolchain: Toolchain::default(),
        triton: None,
        bytes: Default::default(),
        fatbin_ptx: lazy(|| None),
        parameters: lazy(Default::default),
        ptx_widths: lazy(Vec::new),
        ptx_lines: lazy(Vec::new),
    };
    let mut function = without_code(heading, Arc::new(module));
    add_measurements(&mut function, recordings, &[], &context.options);
    diagnose(&function, &context.diagnostics);
    function
}

fn without_code(heading: &Heading, module: Arc<Module>) -> SassFunction {
    SassFunction {
        id: heading.id,
        name: heading.name.clone(),
        label: heading.label.clone(),
        kind: heading.kind,
        module,
        resources: Resources::default(),
        instructions: Vec::new(),
        routines: vec![Routine { name: heading.name.clone(), instructions: 0..0 }],
        jump_tables: Vec::new(),
        liveness: Err(Undecoded::NoCode),
        calls: Vec::new(),
        local_accesses: Vec::new(),
        knows_spills: false,
        occupancy: None,
        chains: Vec::new(),
        nvdisasm_counts: lazy(Vec::new),
        frames: lazy(Frames::default),
        unfolded_frames: lazy(Frames::default),
        launched_lambda: heading.launched_lambda.clone(),
        samples: None,
    }
}

fn knows_spills(cubin: &Cubin, section: &CodeSection, analysed: &Analysed) -> bool {
    let accesses = &analysed.local_accesses;
    if !cubin.marks_spills {
        // Code that never touches local memory has no spill, marked or not.
        return analysed.liveness.is_ok()
            && accesses.iter().all(|access| access.class != LocalAccessKind::Unknown);
    }
    let is_found = |&offset: &u32| {
        accesses.binary_search_by_key(&cubin.arch.instructions_before(offset), |access| access.index).is_ok()
    };
    section.spills.iter().all(is_found)
}

fn frames(opened: &Opened, position: usize, named_calls: &[NamedCall], fold: Fold) -> Frames {
    let (section, context) = (&opened.cubin().sections[position], &opened.context);
    let routines = opened.routines(section, &opened.headings[position].name);
    let mut frames = opened.lines().frames(section, opened.cubin().arch, &routines, fold);
    if frames.all.is_empty() && !section.symbol.starts_with("__") {
        context.diagnostics.add(Problem::NoLines, &opened.module.origin);
    }
    if fold != Fold::AsRecorded {
        repair::move_calls_to_their_lines(&mut frames, named_calls, &context.sources);
    }
    if fold == Fold::Libraries { frames.folded() } else { frames }
}

fn add_measurements(
    function: &mut SassFunction,
    recordings: &Recordings,
    charges: &[(usize, Stalls)],
    options: &Options,
) {
    let mut chip = function.arch();
    if !recordings.all.is_empty() {
        let key = KernelKey { cubin: function.id.cubin, symbol: function.name.symbol.clone() };
        function.samples = recordings.samples(&key, function, charges);
        analysis::sequences::add_samples(function);
        // Code for sm_80 also runs on sm_89, which holds fewer warps.
        chip = recordings.chip_of(&key).filter(|ran_on| ran_on.number != chip.number).unwrap_or(chip);
    }
    if function.kind == FunctionKind::Kernel {
        function.occupancy = launch(function, options)
            .and_then(|launch| occupancy::occupancy(chip, &function.resources, launch));
    }
}

/// What the user gave counts before what was recorded. `None` if the kernel ran in a shape that is not known.
fn launch(function: &SassFunction, options: &Options) -> Option<Launch> {
    let shape = function.samples.as_ref().and_then(|samples| samples.recorded.usual_shape());
    let shape = shape.filter(|shape| shape.threads_per_block() > 0);
    let block = match (options.block_size, shape) {
        (Some(threads), _) => Some((threads, BlockSource::Given)),
        (None, Some(shape)) => Some((shape.threads_per_block(), BlockSource::Recorded)),
        (None, None) if function.samples.is_some() => return None,
        (None, None) => None,
    };
    let known_shared =
        shape.map(|shape| shape.dynamic_shared_bytes).or(function.module.triton.map(|triton| triton.shared));
    Some(Launch { block, dynamic_shared_bytes: options.dynamic_shared_bytes.or(known_shared).unwrap_or(0) })
}

fn diagnose(function: &SassFunction, diagnostics: &Diagnostics) {
    const LONGEST_LABEL: usize = 60;
    let origin = &function.module.origin;
    let name = if function.label.len() > LONGEST_LABEL { &function.name.short } else { &function.label };
    match function.liveness {
        Err(Undecoded::Architecture(arch)) => diagnostics.add(Problem::UnknownArch(arch), origin),
        Err(Undecoded::NoCode) => diagnostics.add(Problem::NoCode, name),
        Err(reason) => diagnostics
            .add(Problem::NotDecoded, &format!("{} ({}: {reason})", function.name.short, function.arch())),
        Ok(_) if !function.knows_spills => diagnostics.add(Problem::UnknownSpills, origin),
        Ok(_) => {}
    }
    if !function.module.linked {
        diagnostics.add(Problem::Unlinked, origin);
    }
    if function.sampled().is_some_and(|samples| samples.count() < Samples::ENOUGH) {
        diagnostics.add(Problem::FewSamples, name);
    }
}
