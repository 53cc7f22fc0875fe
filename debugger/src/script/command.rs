//! The commands, as parsed.

use std::num::NonZeroI32;
use std::path::PathBuf;

use crate::Spot;
use crate::expression::syntax::Expr;

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub line: usize,
    pub command: Command,
}

/// An expression with its source text.
#[derive(Clone, Debug)]
pub(super) struct Written {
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
    Step(Stride),
    Filter(bool),
    Print(Written),
    Set(Written, Written),
    Call(Written),
    Assert(Written),
    Let(String, Written),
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
    Return(Option<Written>),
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
    pub condition: Option<Written>,
    pub message: Option<Vec<Piece>>,
}

#[derive(Clone, Debug)]
pub(super) enum Repetition {
    Times(usize),
    While(Written),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stride {
    Into,
    Over,
    Out,
    Bytecode,
}

/// A part of a `log` message.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    Text(Vec<u16>),
    Value(Written),
}
