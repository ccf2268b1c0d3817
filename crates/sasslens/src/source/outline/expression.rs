//! An expression of CUDA C++ or Python, with no more detail than it takes to name a value.

use tree_sitter::Node;

/// Deeper expressions are cut off, so that no walk over one can overflow the stack. A long sum is one level.
pub(super) const DEEPEST: usize = 48;

/// Parentheses, casts and signs are left out.
#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Name(String),
    Literal,
    /// `of.field`. `of->field` is a member of a dereference.
    Member {
        of: Box<Expression>,
        field: String,
    },
    /// `of[indexes]`, or `*of` with no index. `line` is where it starts.
    Index {
        of: Box<Expression>,
        indexes: Vec<Expression>,
        line: u32,
    },
    Call {
        callee: Box<Expression>,
        arguments: Vec<Expression>,
        line: u32,
    },
    /// A run of one operator has all its operands here. `symbol` is the last one as written.
    Operation {
        operator: Operator,
        symbol: &'static str,
        operands: Vec<Expression>,
    },
    /// `{a, b}`, or a tuple.
    List(Vec<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `+` or `-`.
    Add,
    Multiply,
    /// `&x`.
    AddressOf,
    Other,
}

impl Operator {
    pub(super) fn of(symbol: &str) -> Self {
        match symbol.trim_end_matches('=') {
            "+" | "-" | "++" | "--" => Self::Add,
            "*" => Self::Multiply,
            _ => Self::Other,
        }
    }
}

impl Expression {
    pub(super) fn other(operands: Vec<Self>) -> Self {
        Self::Operation { operator: Operator::Other, symbol: "", operands }
    }

    /// The expressions directly inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let (first, rest): (Option<&Self>, &[Self]) = match self {
            Self::Name(_) | Self::Literal => (None, &[]),
            Self::Member { of, .. } => (Some(of), &[]),
            Self::Index { of, indexes, .. } => (Some(of), indexes),
            Self::Call { callee, arguments, .. } => (Some(callee), arguments),
            Self::Operation { operands, .. } | Self::List(operands) => (None, operands),
        };
        first.into_iter().chain(rest)
    }

    /// It and all expressions inside it, in the order of the text.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            let start = pending.len();
            pending.extend(next.parts());
            pending[start..].reverse();
            Some(next)
        })
    }

    /// The variable that it is, or is a part of, or points into: `p` in `p[i].x`, `&p[i]`, `p(i, j)` and `p + i`.
    pub fn root(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::Member { of, field } if of.is_this() => Some(field),
            Self::Member { of, .. } | Self::Index { of, .. } | Self::Call { callee: of, .. } => of.root(),
            Self::Operation { operator: Operator::Add | Operator::AddressOf, operands, .. } => {
                operands.first()?.root()
            }
            _ => None,
        }
    }

    /// The name just before its subscripts: `xyz` in `mesh.xyz[i][j]`, and a call's function.
    pub fn last_name(&self) -> Option<&str> {
        match self {
            Self::Name(name) | Self::Member { field: name, .. } => Some(name),
            Self::Index { of, .. } | Self::Call { callee: of, .. } => of.last_name(),
            Self::Operation { operator: Operator::Add | Operator::AddressOf, operands, .. } => {
                operands.first()?.last_name()
            }
            _ => None,
        }
    }

    fn is_this(&self) -> bool {
        matches!(self, Self::Index { of, .. } if matches!(&**of, Self::Name(name) if name == "this"))
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.all()
            .any(|each| matches!(each, Self::Name(own) | Self::Member { field: own, .. } if own == name))
    }

    /// Whether it is a call of, or an operator for, the function with this unqualified name.
    pub fn calls(&self, function: &str) -> bool {
        match (self, function.strip_prefix("operator")) {
            (Self::Call { .. }, Some("()")) | (Self::Index { .. }, Some("[]")) => true,
            (Self::Call { callee, .. }, _) => callee.last_name() == Some(function),
            (Self::Operation { symbol, .. }, Some(own)) => *symbol == own,
            _ => false,
        }
    }

    /// The arguments of a call, or the operands of an operator.
    pub fn arguments(&self) -> &[Self] {
        match self {
            Self::Call { arguments, .. } | Self::Operation { operands: arguments, .. } => arguments,
            Self::Index { indexes, .. } => indexes,
            _ => &[],
        }
    }
}

/// Reads `a + b - c`, which the grammars nest to the left, as one operation.
pub(super) fn run_of_operators<'tree>(
    node: Node<'tree>,
    field_of: impl Fn(Node<'tree>, &str) -> Option<Node<'tree>>,
    read: impl Fn(Node<'tree>) -> Expression,
) -> Expression {
    let symbol_of = |node| field_of(node, "operator").map_or("", |each| each.kind());
    let symbol = symbol_of(node);
    let operator = Operator::of(symbol);
    let (mut operands, mut left) = (Vec::new(), Some(node));
    while let Some(inner) =
        left.filter(|&each| each.kind() == node.kind() && Operator::of(symbol_of(each)) == operator)
    {
        operands.extend(field_of(inner, "right").map(&read));
        left = field_of(inner, "left");
    }
    operands.extend(left.map(&read));
    operands.reverse();
    Expression::Operation { operator, symbol, operands }
}
