//! The parameters, variables and statements of one function or lambda.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Expression;

/// One function or lambda, without the lambdas inside it.
pub struct Definition {
    pub parameters: Vec<Declaration>,
    pub is_python: bool,
    statements: Vec<SourceStatement>,
    /// The positions of the statements that reach over each line.
    by_line: FxHashMap<u32, Vec<usize>>,
    /// In the order of the text.
    locals: FxHashMap<String, Vec<Declaration>>,
    /// For a variable, those that it is copied into, or that refer to it.
    copies: FxHashMap<String, Vec<String>>,
    /// For a variable that is returned, its position in a returned tuple.
    returned: FxHashMap<String, Option<usize>>,
    /// For each name, how many others were mentioned before it.
    mention_order: FxHashMap<String, usize>,
    /// What a lambda is written in.
    outer: Option<Arc<Definition>>,
    file_variables: Arc<FxHashMap<String, Declaration>>,
}

/// A parameter, a variable or a member.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub name: String,
    pub line: u32,
    /// Where it stands in the file, in bytes.
    pub position: usize,
    /// Without qualifiers, pointers and array bounds.
    pub type_name: String,
    pub is_pointer: bool,
    pub is_reference: bool,
    /// The bounds of an array, where they are plain numbers.
    pub bounds: Vec<Option<u32>>,
    pub is_const: bool,
    pub is_shared: bool,
    /// A `tl.constexpr` parameter, which takes no place among a kernel's.
    pub is_compile_time: bool,
}

/// An assignment, an initialised declaration, a `return`, a condition or another expression that stands alone.
#[derive(Clone, Debug)]
pub struct SourceStatement {
    pub lines: RangeInclusive<u32>,
    pub effect: Effect,
    /// What is assigned. A tuple is a list.
    pub target: Option<Expression>,
    /// For `x += y` this is `x + y`.
    pub value: Expression,
    names: FxHashSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Assigns,
    /// Its value goes on into another statement, as `term = x` does in `sum += term = x`.
    AssignsInside,
    /// Sets or steps the variable of a `for` loop.
    Counts,
    Returns,
    Other,
}

impl Declaration {
    /// The size of its type, or of its elements, if that is a built-in one.
    pub fn number_bytes(&self) -> Option<u32> {
        match self.type_name.trim_start_matches("std::").trim_start_matches("unsigned ") {
            "char" | "bool" | "int8_t" | "uint8_t" => Some(1),
            "short" | "half" | "__half" | "int16_t" | "uint16_t" => Some(2),
            "int" | "unsigned" | "float" | "int32_t" | "uint32_t" => Some(4),
            "double" | "long" | "long long" | "size_t" | "ptrdiff_t" | "int64_t" | "uint64_t" => Some(8),
            _ => None,
        }
    }

    /// Whether it is a floating-point type, if it is a built-in one.
    pub fn is_float(&self) -> Option<bool> {
        self.is_number().then_some(matches!(self.type_name.as_str(), "float" | "double" | "half" | "__half"))
    }

    pub fn is_number(&self) -> bool {
        self.number_bytes().is_some()
    }
}

impl SourceStatement {
    pub fn mentions(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The variable that it assigns or assigns into, unless that is a tuple.
    pub fn variable(&self) -> Option<&str> {
        self.target.as_ref()?.root()
    }
}

impl Definition {
    /// More statements on one line than this are generated code, in which a line tells nothing.
    const MOST_ON_A_LINE: usize = 64;

    pub(super) fn new(outer: Option<Arc<Self>>, file_variables: Arc<FxHashMap<String, Declaration>>) -> Self {
        Self {
            parameters: Vec::new(),
            is_python: false,
            statements: Vec::new(),
            by_line: FxHashMap::default(),
            locals: FxHashMap::default(),
            copies: FxHashMap::default(),
            returned: FxHashMap::default(),
            mention_order: FxHashMap::default(),
            outer,
            file_variables,
        }
    }

    pub(super) fn declare(&mut self, local: Declaration) {
        self.locals.entry(local.name.clone()).or_default().push(local);
    }

    pub(super) fn note_mention(&mut self, name: String) {
        let count = self.mention_order.len();
        self.mention_order.entry(name).or_insert(count);
    }

    pub(super) fn add(
        &mut self,
        lines: RangeInclusive<u32>,
        effect: Effect,
        target: Option<Expression>,
        value: Expression,
    ) {
        let mut names = FxHashSet::default();
        for part in target.iter().chain([&value]).flat_map(Expression::all) {
            if let Expression::Name(name) | Expression::Member { field: name, .. } = part {
                names.insert(name.clone());
                self.note_mention(name.clone());
            }
        }
        let elements = if let Expression::List(elements) = &value {
            &elements[..]
        } else {
            std::slice::from_ref(&value)
        };
        for (position, element) in elements.iter().enumerate() {
            let is_plain = !matches!(element, Expression::Operation { .. } | Expression::Call { .. });
            let Some(source) = element.root().filter(|_| is_plain) else { continue };
            if effect == Effect::Returns {
                self.returned.insert(source.to_owned(), (elements.len() > 1).then_some(position));
            } else if let Some(copy) =
                target.as_ref().and_then(Expression::root).filter(|&copy| copy != source)
            {
                self.copies.entry(source.to_owned()).or_default().push(copy.to_owned());
            }
        }
        for line in lines.clone() {
            self.by_line.entry(line).or_default().push(self.statements.len());
        }
        self.statements.push(SourceStatement { lines, effect, target, value, names });
    }

    pub fn statements(&self) -> impl Iterator<Item = &SourceStatement> {
        self.statements.iter()
    }

    /// The statements that reach over a line.
    pub fn statements_at(&self, line: u32) -> impl Iterator<Item = &SourceStatement> + Clone {
        let positions = self.by_line.get(&line).filter(|all| all.len() <= Self::MOST_ON_A_LINE);
        positions.into_iter().flatten().map(|&position| &self.statements[position])
    }

    /// What a name means on a line: a local variable, a parameter, a captured variable, a member or a global.
    pub fn declaration(&self, name: &str, line: u32) -> Option<&Declaration> {
        let outside = || match &self.outer {
            Some(outer) => outer.declaration(name, line),
            None => self.file_variables.get(name),
        };
        self.local(name, line)
            .or_else(|| Some(&self.parameters[self.parameter_position(name, line)?]))
            .or_else(outside)
    }

    /// The latest declaration of a local variable up to a line.
    pub fn local(&self, name: &str, line: u32) -> Option<&Declaration> {
        let all = self.locals.get(name)?;
        all.get(all.partition_point(|local| local.line <= line).checked_sub(1)?)
    }

    /// Which parameter a name means on a line, if it means one.
    pub fn parameter_position(&self, name: &str, line: u32) -> Option<usize> {
        let position = self.parameters.iter().position(|parameter| parameter.name == name)?;
        self.local(name, line).is_none().then_some(position)
    }

    /// The variables that `name`, or a part of it, is copied into.
    pub fn copies_of(&self, name: &str) -> &[String] {
        self.copies.get(name).map_or(&[], Vec::as_slice)
    }

    /// `Some` if the variable, or a part of it, is returned; then with its position, if that is in a list or tuple.
    pub fn returns(&self, name: &str) -> Option<Option<usize>> {
        self.returned.get(name).copied()
    }

    /// A key that sorts variables as they lie in a lambda's closure or a functor: a lambda captures them in the order in
    /// which it first mentions them, and members lie in the order of their declaration.
    pub fn layout_order(&self, name: &str, line: u32) -> Option<usize> {
        match &self.outer {
            Some(outer) if outer.outer.is_some() => outer.layout_order(name, line),
            Some(_) => self.mention_order.get(name).copied(),
            None => self.declaration(name, line).map(|declaration| declaration.position),
        }
    }
}
