//! The syntax of expressions. Offsets count bytes from the start of the text that was parsed.

mod lexer;
mod parser;
mod statements;
mod switches;

use fathom_protocol::Value;

pub(crate) use lexer::escape;
pub(crate) use parser::{parse, parse_assigning_prefix, parse_prefix};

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
    /// An `instanceof` with a pattern.
    Matches(Box<Expr>, Pattern),
    /// With the operator of a compound assignment.
    Assign(Option<Binary>, Box<Expr>, Box<Expr>),
    /// `++` adds, and `--` subtracts.
    Increment(Binary, Fix, Box<Expr>),
    Lambda(Vec<Declared>, Body),
    /// A constructor is called `new`.
    Reference(Box<Expr>, String),
    /// A method reference whose type cannot be read as a name, such as `int[]::new`.
    TypeReference(TypeName, String),
    Switch(Box<Expr>, Vec<Case>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fix {
    Prefix,
    Postfix,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Expression(Box<Expr>),
    Block(Vec<Statement>),
}

/// A variable, whose type may be left out or written as `var`.
#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub written: Option<TypeName>,
    pub name: String,
    pub is_final: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Expression(Expr),
    Declare(Declared, Option<Expr>),
    Block(Vec<Statement>),
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// `while`, or `for` without its first part: the condition, the body and the updates.
    While(Option<Expr>, Vec<Statement>, Vec<Statement>),
    DoWhile(Vec<Statement>, Expr),
    ForEach(Declared, Expr, Vec<Statement>),
    Switch(Expr, Vec<Case>),
    /// The last part is the `finally`.
    Try(Vec<Statement>, Vec<Catch>, Vec<Statement>),
    Break,
    Continue,
    Return(Option<Expr>),
    Yield(Expr),
    Throw(Expr),
}

#[derive(Clone, Debug)]
pub(crate) struct Catch {
    pub types: Vec<TypeName>,
    pub name: String,
    pub body: Vec<Statement>,
}

/// It falls through to the next. One with an arrow ends in a `yield` or a `break`.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub labels: Vec<Label>,
    pub guard: Option<Expr>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub(crate) enum Label {
    Default,
    Constant(Expr),
    Pattern(Pattern),
}

#[derive(Clone, Debug)]
pub(crate) enum Pattern {
    Binding(Declared),
    Record(TypeName, Vec<Pattern>),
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

    /// Whether this or an operand in it is of some kind. Lambdas and switches are not looked into.
    pub fn has(&self, is_wanted: fn(&Kind) -> bool) -> bool {
        let has = |operand: &Expr| operand.has(is_wanted);
        is_wanted(&self.kind)
            || match &self.kind {
                Kind::Field(only, _)
                | Kind::Unary(_, only)
                | Kind::Cast(_, only)
                | Kind::InstanceOf(only, _)
                | Kind::Matches(only, _)
                | Kind::Increment(.., only)
                | Kind::Reference(only, _) => has(only),
                Kind::Index(left, right)
                | Kind::Binary(_, left, right)
                | Kind::Assign(_, left, right) => has(left) || has(right),
                Kind::Conditional(test, then, otherwise) => {
                    has(test) || has(then) || has(otherwise)
                }
                Kind::Call(target, _, list) => {
                    target.as_deref().is_some_and(has) || list.iter().any(has)
                }
                Kind::New(_, list) | Kind::NewArray(_, list) | Kind::ArrayOf(_, list) => {
                    list.iter().any(has)
                }
                _ => false,
            }
    }
}

/// A type as it was written.
#[derive(Clone, Debug)]
pub(crate) struct TypeName {
    pub name: String,
    /// A wildcard counts as its bound, and one without a bound has the name `?`.
    pub arguments: Vec<TypeName>,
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
