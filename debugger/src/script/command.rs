//! The commands, as parsed.

use std::path::PathBuf;

use fathom_protocol::Moment;

use crate::Spot;
use crate::expression::syntax::Expr;
use crate::session::Scope;

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub line: usize,
    pub command: Command,
}

/// An expression with its source text.
#[derive(Clone, Debug)]
pub(crate) struct SourceExpr {
    pub text: String,
    pub tree: Expr,
}

#[derive(Clone, Debug)]
pub(crate) enum Command {
    /// `break`, `log`, `watch` and `catch`.
    Break(Break),
    Trace(String),
    Breaks,
    Delete(usize),
    Continue,
    Resume,
    Wait,
    Pause,
    Step(StepKind),
    ReverseContinue,
    ReverseStep(StepKind),
    LastWrite(SourceExpr),
    History(SourceExpr),
    Born(SourceExpr),
    /// These three list so many at most.
    Heap(usize),
    Instances(String, usize),
    Referrers(SourceExpr, usize),
    /// The text, and what it is as an expression. It may name a class.
    WhyAlive(String, Option<SourceExpr>),
    Dump(PathBuf),
    Mark(String),
    Goto(Destination),
    Filter(bool),
    Print(SourceExpr),
    Set(SourceExpr, SourceExpr),
    Call(SourceExpr),
    Assert(SourceExpr),
    Let(String, SourceExpr),
    Loop(Repetition, Vec<Statement>),
    Depth,
    Where {
        native: bool,
        most: usize,
    },
    Up(usize),
    Down(usize),
    Threads,
    Thread(String),
    Frame(usize),
    Locals,
    List,
    Pop,
    Return(Option<SourceExpr>),
    Redefine(PathBuf),
    Detach,
    Quit,
    Help(Option<String>),
}

#[derive(Clone, Debug)]
pub(crate) struct Break {
    pub text: String,
    pub spot: Spot,
    pub scope: Scope,
    /// The name of the one thread that it applies to.
    pub thread: Option<String>,
    /// Whether exceptions that the JDK throws and catches by itself are passed over.
    pub skips_jdk: bool,
    pub condition: Option<SourceExpr>,
    pub every: Option<Arrivals>,
    pub message: Option<Vec<Piece>>,
}

impl Break {
    pub fn at(spot: Spot, text: String) -> Self {
        let scope = Scope::default();
        Self {
            text,
            spot,
            scope,
            thread: None,
            skips_jdk: false,
            condition: None,
            every: None,
            message: None,
        }
    }
}

/// Which arrivals count, of those whose thread and condition fit.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Arrivals {
    Only(u64),
    /// Each copy of a line and each overload has its own count, as in the VM.
    OnlyAtEachLocation(u64),
    From(u64),
    MultiplesOf(u64),
}

impl Arrivals {
    pub fn includes(self, arrival: u64) -> bool {
        match self {
            Self::Only(number) | Self::OnlyAtEachLocation(number) => arrival == number,
            Self::From(number) => arrival >= number,
            Self::MultiplesOf(number) => arrival.is_multiple_of(number),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Repetition {
    Times(usize),
    While(SourceExpr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepKind {
    Into,
    Over,
    Out,
    Bytecode,
}

/// A part of a `log` message.
#[derive(Clone, Debug)]
pub(crate) enum Piece {
    Text(Vec<u16>),
    Value(SourceExpr),
}

/// What `goto` is given.
#[derive(Clone, Debug)]
pub(crate) enum Destination {
    Moment(Moment),
    Mark(String),
}
