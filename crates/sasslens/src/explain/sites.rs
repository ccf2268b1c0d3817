//! Finds the source statements behind an instruction, in each function that it was inlined through.

use std::sync::Arc;

use super::evidence::Evidence;
use crate::model::FrameId;
use crate::source::{Declaration, Definition, Expression, Scope, ScopeKind, SourceStatement};

/// A frame whose function was found in the source.
#[derive(Clone)]
pub(super) struct Site {
    pub frame: FrameId,
    pub line: u32,
    pub definition: Arc<Definition>,
}

impl Site {
    pub fn statements(&self) -> impl Iterator<Item = &SourceStatement> + Clone {
        self.definition.statements_at(self.line)
    }

    pub fn declaration(&self, name: &str) -> Option<&Declaration> {
        self.definition.declaration(name, self.line)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.statements().any(|statement| statement.mentions(name))
    }

    /// What the line passes to `callee` for one of its `count` parameters, once for each call.
    pub fn arguments(&self, callee: &str, position: usize, count: usize) -> Vec<&Expression> {
        let calls =
            self.statements().flat_map(|statement| statement.value.all()).filter(|each| each.calls(callee));
        let mut passed = Vec::new();
        for call in calls {
            // An operator that is a member takes its left operand as `this`.
            let is_member_operator =
                matches!(call, Expression::Operation { .. }) && count < call.arguments().len();
            passed.extend(call.arguments().get(position + usize::from(is_member_operator)));
        }
        passed
    }
}

impl Evidence<'_> {
    pub fn site(&self, id: FrameId) -> Option<Site> {
        self.sites.get(id, || {
            let frame = self.function.frames.get(id);
            let (source, line) = (self.sources.peek(&frame.at.file)?, frame.at.line);
            let lambda = frame.function.lambda.as_deref();
            let kind = if lambda.is_some() { ScopeKind::Lambda } else { ScopeKind::Function };
            let is_the_one = |scope: &Scope| {
                scope.kind == kind
                    && match lambda {
                        Some(lambda) => lambda.at.as_ref().is_some_and(|at| at.line == *scope.lines.start()),
                        None => scope.name == self.function_name(id),
                    }
            };
            let outline = source.outline();
            let definition = outline
                .definition(line, is_the_one)
                .or_else(|| outline.definition(line, |scope| scope.kind == kind))
                .or_else(|| outline.definition(line, |_| true))?;
            Some(Site { frame: id, line, definition })
        })
    }

    /// As a call spells it: no scope and no template arguments.
    pub fn function_name(&self, id: FrameId) -> &str {
        let name = &self.function.frames.get(id).function;
        match name.base() {
            _ if name.is_lambda() => "operator()",
            operator if operator.starts_with("operator") => operator,
            base => base.split('<').next().unwrap_or(base),
        }
    }

    /// An instruction's frames, innermost first, without the library code that the user's code calls.
    pub fn levels(&self, index: usize) -> Vec<FrameId> {
        let frames = &self.function.frames;
        let mut chain: Vec<FrameId> = frames.chain(frames.innermost_at(index)).collect();
        let first_own = chain.iter().position(|&id| !frames.get(id).is_library);
        chain.drain(..first_own.unwrap_or(0));
        chain
    }

    /// The frame of an instruction in the same inlined copy of a function as `beside`. `None` if it lies outside that.
    pub fn project(&self, index: usize, beside: FrameId) -> Option<FrameId> {
        let frames = &self.function.frames;
        let own = frames.get(beside);
        let is_same_copy =
            |&id: &FrameId| frames.get(id).caller == own.caller && frames.get(id).function == own.function;
        frames.chain(frames.innermost_at(index)).find(is_same_copy)
    }

    /// The line of an instruction in the same copy of a function as `beside`.
    pub fn line_beside(&self, index: usize, beside: FrameId) -> Option<u32> {
        let frames = &self.function.frames;
        let at = &frames.get(self.project(index, beside)?).at;
        (at.file == frames.get(beside).at.file).then_some(at.line)
    }

    /// Follows a parameter to what the caller passes for it. `None` if `name` is no parameter, or the line has several
    /// calls that pass different things.
    pub fn passed_for(&self, site: &Site, name: &str) -> Option<(Site, Expression)> {
        let position = site.definition.parameter_position(name, site.line)?;
        let caller = self.site(self.function.frames.get(site.frame).caller?)?;
        let passed =
            caller.arguments(self.function_name(site.frame), position, site.definition.parameters.len());
        let first = (*passed.first()?).clone();
        let agree = passed.iter().all(|each| each.last_name() == first.last_name());
        agree.then_some((caller, first))
    }

    /// The variable that a parameter stands for, in the outermost caller that passes it on as one.
    pub fn in_callers(&self, mut site: Site, name: &str) -> (Site, String) {
        let mut name = name.to_owned();
        while let Some((caller, passed)) = self.passed_for(&site, &name) {
            match passed.root().filter(|root| caller.declaration(root).is_some()) {
                Some(root) => (name, site) = (root.to_owned(), caller),
                None => break,
            }
        }
        (site, name)
    }
}

/// The item that all of a list are, if there is one.
pub(super) fn only<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    let first = items.next()?;
    items.all(|other| other == first).then_some(first)
}
