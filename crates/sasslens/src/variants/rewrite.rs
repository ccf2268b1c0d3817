//! Writes a kernel's PTX module again, with a variant's changes.

use super::call_sequence::{self, CallSequence, Parameters, unusual_call};
use super::kernel_ptx::KernelPtx;
use super::{Change, Operation, SiteId, Variant, VariantError, forms};
use crate::ptx::{Item, Ptx, PtxFunction, PtxInstruction, StatementKind};

/// The `.global .u32` that [`Rebuilder::build_printf_probe`](super::Rebuilder::build_printf_probe) sets to 1
/// where the kernel would print.
pub const PRINTF_FLAG: &str = "sasslens_would_print";

pub(super) const PRINTF: &str = "vprintf";
pub(super) const ASSERT: &str = "__assertfail";
/// The directives that a cap takes the place of. `__maxnreg__` and `__launch_bounds__` exclude each other.
const BOUNDS: [&str; 3] = [".maxntid", ".minnctapersm", ".maxnreg"];
/// Inlining can multiply code without bound.
const MOST_BYTES_ADDED: usize = 256 << 20;
const DEEPEST_INLINING: usize = 64;

pub(super) struct Rewriter<'a> {
    kernel: &'a KernelPtx,
    variant: &'a Variant,
    /// Whether a removed printf sets [`PRINTF_FLAG`].
    flags_printf: bool,
    text: String,
    /// The function that is being written, and then those that are being inlined into it.
    open: Vec<&'a str>,
    /// Numbers the replaced calls, to keep their registers and labels apart.
    replaced_calls: usize,
}

/// The copy of a callee that is being written in place of a call.
struct Inlined<'a> {
    parameters: Parameters<'a>,
    end_label: String,
}

impl<'a> Rewriter<'a> {
    pub fn new(kernel: &'a KernelPtx, variant: &'a Variant, flags_printf: bool) -> Self {
        Self { kernel, variant, flags_printf, text: String::new(), open: Vec::new(), replaced_calls: 0 }
    }

    /// The module's text. Debug information is left out, since a cubin's copy has lost most of it.
    pub fn module(mut self, with_other_kernels: bool) -> Result<String, VariantError> {
        let ptx = self.kernel.ptx();
        let reachable: rustc_hash::FxHashSet<&str> =
            self.kernel.reachable().map(|each| &*each.symbol).collect();
        let mut needs_flag = self.flags_printf;
        for item in &ptx.items {
            match item {
                Item::DebugInfo => {}
                Item::Other(bytes) => self.line(&ptx.text()[bytes.clone()]),
                Item::Function(position) => {
                    if std::mem::take(&mut needs_flag) {
                        self.line(&format!(".visible .global .u32 {PRINTF_FLAG};"));
                    }
                    let function = &ptx.functions[*position];
                    if reachable.contains(&*function.symbol) {
                        self.function(function)?;
                    } else if with_other_kernels || !function.is_kernel {
                        copy_function(&mut self.text, ptx, function);
                    }
                }
            }
        }
        Ok(self.text)
    }

    fn line(&mut self, text: &str) {
        self.text += text;
        self.text.push('\n');
    }

    fn has(&self, change: &Change) -> bool {
        self.variant.changes.contains(change)
    }

    fn function(&mut self, function: &'a PtxFunction) -> Result<(), VariantError> {
        let text = self.kernel.ptx().text();
        let is_entry = function.symbol == self.kernel.entry().symbol;
        let cap = self.variant.cap().filter(|_| is_entry);
        self.line(&text[function.signature.clone()]);
        for directive in function.directives.iter().map(|bytes| &text[bytes.clone()]) {
            if cap.is_none() || !BOUNDS.iter().any(|bound| directive.starts_with(bound)) {
                self.line(directive);
            }
        }
        if let Some(cap) = cap {
            self.line(&format!(".maxnreg {cap}"));
        }
        if is_entry && self.has(&Change::NoUnroll) {
            self.line(".pragma \"nounroll\";");
        }
        self.line("{");
        if is_entry && self.has(&Change::SharedSpills) {
            self.line(".pragma \"enable_smem_spilling\";");
        }
        self.body(function, None)?;
        self.line("}");
        Ok(())
    }

    fn body(&mut self, function: &'a PtxFunction, inlined: Option<&Inlined>) -> Result<(), VariantError> {
        let statements = self.kernel.ptx().body(function)?;
        let mut sequences =
            call_sequence::find(&statements, |callee| self.replaces(callee))?.into_iter().peekable();
        self.open.push(&function.symbol);
        let mut current: Option<(CallSequence, Parameters)> = None;
        for (position, statement) in statements.iter().enumerate() {
            if let Some(sequence) = sequences.next_if(|sequence| sequence.scope.start == position) {
                self.replaced_calls += 1;
                let parameters = sequence.parameters(self.replaced_calls);
                self.line(&parameters.declare());
                current = Some((sequence, parameters));
            }
            current.take_if(|(sequence, _)| sequence.scope.end == position);

            let in_sequence = current.as_ref().map(|(_, parameters)| parameters);
            let lowered = [in_sequence, inlined.map(|inlined| &inlined.parameters)];
            if let Some(parameters) = lowered.into_iter().flatten().find(|each| each.are_named_in(statement))
            {
                self.line(&parameters.lower(statement)?);
                continue;
            }
            let instruction = match &statement.kind {
                StatementKind::Instruction(instruction) => instruction,
                StatementKind::Directive(".loc") => continue,
                StatementKind::Directive(".shared" | ".global" | ".const") if inlined.is_some() => {
                    return Err(unusual_call(&function.symbol, "its copies would not share its variables"));
                }
                _ => {
                    self.line(statement.text);
                    continue;
                }
            };
            let guard = instruction.guard.unwrap_or_default();
            match (&current, inlined) {
                (Some((sequence, parameters)), _) if sequence.call == position => {
                    self.replace_call(sequence, parameters)?;
                }
                (_, Some(inlined)) if instruction.name() == "ret" => {
                    self.line(&format!("{guard} bra {};", inlined.end_label));
                }
                _ => match self.rewritten(SiteId::new(function, position), instruction) {
                    Some(text) => self.line(&text),
                    None => self.line(statement.text),
                },
            }
        }
        self.open.pop();
        Ok(())
    }

    fn rewritten(&self, site: SiteId, instruction: &PtxInstruction) -> Option<String> {
        let operation = Operation::of_opcode(instruction.opcode)?;
        let (guard, operands) = (instruction.guard.unwrap_or_default(), &instruction.operands);
        Some(match self.variant.change_at(site, operation)? {
            Change::ApproximateF32 => {
                format!("{guard} {} {};", forms::approximate(instruction.opcode), operands.join(", "))
            }
            _ => forms::expand(operation, guard, operands),
        })
    }

    fn replaces(&self, callee: &str) -> bool {
        match callee {
            PRINTF => self.has(&Change::NoPrintf),
            ASSERT => self.has(&Change::NoAssert),
            _ => self.has(&Change::Inline(callee.into())),
        }
    }

    fn replace_call(&mut self, sequence: &CallSequence, parameters: &Parameters) -> Result<(), VariantError> {
        let ptx = self.kernel.ptx();
        let Some(callee) = ptx.function(sequence.callee) else {
            self.line(&parameters.clear(&sequence.results));
            if self.flags_printf && sequence.callee == PRINTF {
                self.line(&format!("st.global.u32 [{PRINTF_FLAG}], 1;"));
            }
            return Ok(());
        };
        if self.open.contains(&sequence.callee) {
            return Err(unusual_call(sequence.callee, "it is recursive"));
        }
        if self.open.len() > DEEPEST_INLINING || self.text.len() > ptx.text().len() + MOST_BYTES_ADDED {
            return Err(unusual_call(sequence.callee, "the inlined code would be too large"));
        }
        let inlined = Inlined {
            parameters: parameters.as_seen_by(callee, sequence),
            end_label: format!("$sasslens_return{}", self.replaced_calls),
        };
        self.line("{");
        self.body(callee, Some(&inlined))?;
        self.line(&format!("{}:\n}}", inlined.end_label));
        Ok(())
    }
}

/// A whole module as it is, for linking with a changed one.
pub(super) fn without_debug_info(ptx: &Ptx) -> String {
    let mut text = String::new();
    for item in &ptx.items {
        match item {
            Item::DebugInfo => {}
            Item::Other(bytes) => text += &format!("{}\n", &ptx.text()[bytes.clone()]),
            Item::Function(position) => copy_function(&mut text, ptx, &ptx.functions[*position]),
        }
    }
    text
}

/// `.loc` is a directive that takes a line of its own, and needs the `.file` that is left out.
fn copy_function(text: &mut String, ptx: &Ptx, function: &PtxFunction) {
    for line in ptx.text()[function.signature.start..=function.body.end].lines() {
        if line.split_whitespace().next() != Some(".loc") {
            *text += line;
            text.push('\n');
        }
    }
}
