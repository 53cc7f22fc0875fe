//! The syntax of expressions. Offsets count bytes from the start of the text that was parsed.

mod lexer;
mod parser;

use fathom_protocol::Value;

pub(crate) use lexer::escape;
pub(crate) use parser::{parse, parse_prefix};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SyntaxError {
    pub offset: usize,
    pub message: String,
}

impl SyntaxError {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }
}

/// Tells the nodes of one expression apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(usize);

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub id: NodeId,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// A primitive or `null`.
    Literal(Value),
    Text(Vec<u16>),
    Name(String),
    This,
    Super,
    Class(TypeName),
    Field(Box<Expr>, String),
    Index(Box<Expr>, Box<Expr>),
    Call(Option<Box<Expr>>, String, Vec<Expr>),
    New(TypeName, Vec<Expr>),
    /// The whole array's type, and the lengths of its outer dimensions.
    NewArray(TypeName, Vec<Expr>),
    ArrayOf(TypeName, Vec<Expr>),
    Unary(Unary, Box<Expr>),
    Binary(Binary, Box<Expr>, Box<Expr>),
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Cast(TypeName, Box<Expr>),
    InstanceOf(Box<Expr>, TypeName),
}

impl Expr {
    /// The text of a name such as `a.b.c`, which may be a variable, a type or a package.
    pub fn dotted_name(&self) -> Option<String> {
        match &self.kind {
            Kind::Name(name) => Some(name.clone()),
            Kind::Field(owner, name) => Some(format!("{}.{name}", owner.dotted_name()?)),
            _ => None,
        }
    }

    pub fn is_assignable(&self) -> bool {
        matches!(self.kind, Kind::Name(_) | Kind::Field(..) | Kind::Index(..))
    }
}

/// A type as it was written, without its type arguments.
#[derive(Clone, Debug)]
pub(crate) struct TypeName {
    pub name: String,
    pub dimensions: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Plus,
    Minus,
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Or,
    And,
    BitOr,
    Xor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// The precedence of `<` and of `instanceof`.
const RELATIONAL: u8 = 7;

/// Each operator with its symbol and its precedence.
const BINARY: [(Binary, &str, u8); 19] = [
    (Binary::Or, "||", 1),
    (Binary::And, "&&", 2),
    (Binary::BitOr, "|", 3),
    (Binary::Xor, "^", 4),
    (Binary::BitAnd, "&", 5),
    (Binary::Equal, "==", 6),
    (Binary::NotEqual, "!=", 6),
    (Binary::Less, "<", RELATIONAL),
    (Binary::LessOrEqual, "<=", RELATIONAL),
    (Binary::Greater, ">", RELATIONAL),
    (Binary::GreaterOrEqual, ">=", RELATIONAL),
    (Binary::ShiftLeft, "<<", 8),
    (Binary::ShiftRight, ">>", 8),
    (Binary::ShiftRightUnsigned, ">>>", 8),
    (Binary::Add, "+", 9),
    (Binary::Subtract, "-", 9),
    (Binary::Multiply, "*", 10),
    (Binary::Divide, "/", 10),
    (Binary::Remainder, "%", 10),
];

impl Binary {
    pub fn symbol(self) -> &'static str {
        BINARY.iter().find(|entry| entry.0 == self).expect("every operator is listed").1
    }

    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }
}
