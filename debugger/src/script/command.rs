//! The commands, as parsed.

use std::num::NonZeroI32;
use std::path::PathBuf;

use fathom_protocol::Moment;

use crate::Spot;
use crate::expression::syntax::Expr;

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub line: usize,
    pub command: Command,
}

/// An expression with its source text.
#[derive(Clone, Debug)]
pub(super) struct SourceExpr {
    pub text: String,
    pub tree: Expr,
}

#[derive(Clone, Debug)]
pub(super) enum Command {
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
    },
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
pub(super) struct Break {
    pub text: String,
    pub spot: Spot,
    /// Which arrival at a place is the one that counts, if not all do.
    pub hit: Option<NonZeroI32>,
    pub condition: Option<SourceExpr>,
    pub message: Option<Vec<Piece>>,
}

#[derive(Clone, Debug)]
pub(super) enum Repetition {
    Times(usize),
    While(SourceExpr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StepKind {
    Into,
    Over,
    Out,
    Bytecode,
}

/// A part of a `log` message.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    Text(Vec<u16>),
    Value(SourceExpr),
}

/// What `goto` is given.
#[derive(Clone, Debug)]
pub(super) enum Destination {
    Moment(Moment),
    Mark(String),
}
