//! The library's stable face. It copies what it shows, so that everything behind it can change.

use std::path::Path;

use crate::error::Error;
use crate::model::{self, FunctionKind, LocalAccessKind};
use crate::session::{Filter, Options, Session};

/// The figures of every kernel in some files.
#[derive(Clone, Debug)]
pub struct Analysis {
    functions: Vec<Function>,
    warnings: Vec<String>,
    is_complete: bool,
}

/// A kernel with the callees copied into it, or a separately compiled function. What is unknown is `None`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Function {
    /// Demangled, such as `cell_flux<false>`.
    pub name: String,
    /// As the compiler wrote it.
    pub symbol: String,
    /// Such as `sm_90a`.
    pub arch: String,
    /// False for a separately compiled function.
    pub is_kernel: bool,
    /// Without padding.
    pub instructions: usize,
    /// What the compiler gave each thread.
    pub registers: Option<u16>,
    /// The most registers that are live at once, callees included.
    pub peak_live: Option<u16>,
    /// `None` also under recursion.
    pub stack_bytes: Option<u32>,
    /// True spills to local memory, each store counted once.
    pub spill_store_bytes: Option<u32>,
    /// The same for loads.
    pub spill_load_bytes: Option<u32>,
    /// In address order, with those that copied callees make.
    pub calls: Vec<Call>,
}

/// One `CALL` instruction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// In bytes from the start of the function.
    pub offset: u32,
    /// Such as `printf`. For a call through a pointer, the candidates joined by `or`.
    pub callee: Option<String>,
    /// Why there is a call, such as `double division`.
    pub cause: &'static str,
    /// Registers that are live across it.
    pub held: Option<u16>,
    /// The most registers that are live during it, the held ones included.
    pub peak: Option<u16>,
    /// Its place and those that it was inlined at, innermost first. Empty without `-lineinfo`.
    pub frames: Vec<Frame>,
}

/// A function and a line in it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// Without template arguments.
    pub function: String,
    /// As the compiler recorded it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

impl Analysis {
    /// Analyses anything that the command reads, in parallel on rayon's current pool.
    ///
    /// # Errors
    ///
    /// If an input cannot be read, or if there is no kernel in any.
    pub fn of(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        let session = Session::open(inputs, Options::default())?;
        let functions = session.scan(&Filter::default(), |function| Function::of(&function))?;
        let diagnostics = session.diagnostics();
        let warnings =
            diagnostics.iter().filter(|each| !each.problem.is_note()).map(ToString::to_string).collect();
        let is_complete =
            !diagnostics.iter().any(|each| matches!(each.problem, crate::diagnostic::Problem::Malformed(_)));
        Ok(Self { functions, warnings, is_complete })
    }

    /// In a fixed order, with identical cubins counted once.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// What the command would print on stderr.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// False if a damaged part of the input was left out.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }
}

impl Function {
    fn of(function: &model::Function) -> Self {
        let frame = |frame: &model::Frame| Frame {
            function: frame.function.short.clone(),
            file: frame.at.file.path.clone(),
            line: frame.at.line,
        };
        let call = |call: &model::Call| Call {
            offset: function.offset(call.index),
            callee: crate::wording::callees(call),
            cause: crate::wording::cause(call.cause),
            held: call.pressure.map(|pressure| pressure.held.len()),
            peak: call.pressure.map(|pressure| pressure.peak),
            frames: function.frames.stack(call.index).map(frame).collect(),
        };
        let spills = function.local_accesses_of(LocalAccessKind::Spill);
        Self {
            name: function.label.clone(),
            symbol: function.name.symbol.clone(),
            arch: function.arch().to_string(),
            is_kernel: function.kind == FunctionKind::Kernel,
            instructions: function.code().count(),
            registers: function.resources.registers,
            peak_live: function.peak(),
            stack_bytes: function.resources.stack.bytes(),
            spill_store_bytes: spills.map(|spills| spills.store_bytes),
            spill_load_bytes: spills.map(|spills| spills.load_bytes),
            calls: function.calls.iter().map(call).collect(),
        }
    }
}
