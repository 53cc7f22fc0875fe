//! What a script tells its reader. These declarations are the JSON format.

use serde::Serialize;

use crate::{Place, Shown};

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Report {
    Stop {
        reason: &'static str,
        thread: String,
        #[serde(flatten)]
        at: Position,
        depth: i32,
        level: usize,
        /// The exception that is thrown, the write that is due, or the value that was returned.
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
        #[serde(skip)]
        source: Vec<SourceLine>,
    },
    Frame {
        thread: String,
        index: usize,
        #[serde(flatten)]
        at: Position,
        #[serde(skip)]
        source: Vec<SourceLine>,
    },
    Value(Evaluated),
    Depth {
        counter: i32,
        walk: i32,
    },
    Output {
        stream: &'static str,
        text: String,
    },
    /// The status is known only of a launched program.
    Exit {
        status: Option<i32>,
    },
    Error {
        message: String,
    },
    Log {
        text: String,
    },
    Trace {
        kind: &'static str,
        thread: String,
        #[serde(flatten)]
        at: Position,
        depth: i32,
        #[serde(skip_serializing_if = "Option::is_none")]
        value: Option<String>,
    },
    Breakpoint(BreakpointState),
    Breakpoints {
        breakpoints: Vec<BreakpointState>,
    },
    /// At the end, for a breakpoint that was never hit.
    Unhit(BreakpointState),
    Stack {
        frames: Vec<StackEntry>,
    },
    Threads {
        threads: Vec<ThreadEntry>,
        deadlocks: Vec<Vec<String>>,
        /// Whether there are more virtual threads than these.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        shortened: bool,
    },
    Locals {
        locals: Vec<Evaluated>,
    },
    Source {
        lines: Vec<SourceLine>,
        #[serde(flatten)]
        source: SourceFile,
    },
    Help {
        text: String,
    },
    /// The answer of a command that has nothing else to say.
    Ok {
        command: &'static str,
    },
}

impl Report {
    /// One line. Every control character in it is escaped.
    pub fn to_json(&self) -> String {
        json_line(self)
    }

    /// The same, marked as the last of a command's answer.
    pub fn to_last_json(&self) -> String {
        #[derive(Serialize)]
        struct Last<'a> {
            #[serde(flatten)]
            report: &'a Report,
            done: bool,
        }
        json_line(&Last { report: self, done: true })
    }
}

fn json_line(report: &impl Serialize) -> String {
    let json = serde_json::to_string(report).expect("a report has only text for keys");
    super::text::escape_where(&json, char::is_control)
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Position {
    pub class: Option<String>,
    pub method: Option<String>,
    pub line: Option<i32>,
    #[serde(flatten)]
    pub source: SourceFile,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct SourceFile {
    /// With its package's folders, if the class file names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Absolute, if it was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl From<Place> for Position {
    fn from(place: Place) -> Self {
        Self {
            class: Some(place.class),
            method: Some(place.method),
            line: place.line,
            source: SourceFile::default(),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Evaluated {
    pub expression: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub value: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shortened: bool,
    #[serde(skip)]
    pub display: String,
}

impl Evaluated {
    pub(super) fn new(expression: &str, shown: Shown) -> Self {
        let Shown { type_name, text, display, is_shortened: shortened } = shown;
        Self { expression: expression.to_owned(), type_name, value: text, shortened, display }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct BreakpointState {
    pub number: usize,
    pub command: String,
    pub hits: u64,
    pub placed: bool,
    /// Why it has not been placed or hit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// The full name of a loaded class that may have been meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StackEntry {
    /// `java`, `native`, `break` or `c`.
    pub kind: &'static str,
    #[serde(flatten)]
    pub at: Position,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<i32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ThreadEntry {
    pub name: String,
    #[serde(rename = "virtual", skip_serializing_if = "std::ops::Not::not")]
    pub is_virtual: bool,
    pub state: &'static str,
    pub lock: Option<String>,
    pub owner: Option<String>,
    /// Only of a thread in a deadlock.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<StackEntry>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SourceLine {
    pub line: i32,
    pub text: String,
    pub current: bool,
}
