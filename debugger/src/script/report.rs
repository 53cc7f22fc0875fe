//! The reports that a script produces. These declarations define the JSON format.

use serde::Serialize;

use super::escape::escape_where;
use crate::{Place, Redefinition, Shown};

/// One thing that a script has to tell. In JSON, the variant's name is the `event`.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Report {
    /// The program has stopped.
    Stop {
        /// Such as `breakpoint`, `step` or `exception`.
        reason: &'static str,
        /// The name of the stopped thread.
        thread: String,
        /// Its innermost frame.
        #[serde(flatten)]
        at: Position,
        /// How many frames it has.
        depth: i32,
        /// How many invokes are in progress.
        level: usize,
        /// The exception that is thrown, the write that is due, or the value that was returned.
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
        /// In a replay: what `goto` takes to come back here.
        #[serde(skip_serializing_if = "Option::is_none")]
        moment: Option<String>,
        /// The lines around the stop. Not in JSON.
        #[serde(skip)]
        source: Vec<SourceLine>,
    },
    /// Another frame or thread has been chosen.
    Frame {
        /// The thread's name.
        thread: String,
        /// Zero is the innermost frame.
        index: usize,
        /// Where the frame is.
        #[serde(flatten)]
        at: Position,
        /// The lines around it. Not in JSON.
        #[serde(skip)]
        source: Vec<SourceLine>,
    },
    /// The value of an expression.
    Value(Evaluated),
    /// The answer of `depth`.
    Depth {
        /// The depth that the VM has counted.
        counter: i32,
        /// The frames that a stack walk has found.
        walk: i32,
    },
    /// A line that the program has written.
    Output {
        /// `stdout` or `stderr`.
        stream: &'static str,
        /// With its line end, if it had one.
        text: String,
    },
    /// The program has ended.
    Exit {
        /// Known only for a launched program.
        status: Option<i32>,
    },
    /// A command has failed.
    Error {
        /// Why.
        message: String,
    },
    /// A log point has been reached.
    Log {
        /// Its message, with the values filled in.
        text: String,
    },
    /// A traced method has been entered or left.
    Trace {
        /// `entry` or `exit`.
        kind: &'static str,
        /// The thread's name.
        thread: String,
        /// The method.
        #[serde(flatten)]
        at: Position,
        /// How many frames the thread has.
        depth: i32,
        /// What the method returns.
        #[serde(skip_serializing_if = "Option::is_none")]
        value: Option<String>,
    },
    /// A breakpoint has been set.
    Breakpoint(BreakpointState),
    /// The answer of `breaks`.
    Breakpoints {
        /// In the order of their numbers.
        breakpoints: Vec<BreakpointState>,
    },
    /// At the end, for a breakpoint that was never hit.
    Unhit(BreakpointState),
    /// The answer of `where`.
    Stack {
        /// Innermost first.
        frames: Vec<StackEntry>,
    },
    /// The answer of `threads`.
    Threads {
        /// The live threads, and the owners of the locks that they wait for.
        threads: Vec<ThreadEntry>,
        /// The names of the threads in each cycle.
        deadlocks: Vec<Vec<String>>,
        /// Whether there are more virtual threads than these.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        shortened: bool,
    },
    /// The answer of `locals`.
    Locals {
        /// In slot order.
        locals: Vec<Evaluated>,
    },
    /// The answer of `history`.
    History {
        /// The variable.
        expression: String,
        /// Oldest first.
        writes: Vec<WriteEntry>,
        /// Whether there are more than these.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        shortened: bool,
    },
    /// The answer of `heap`.
    Heap {
        /// Those that retain the most, in falling order.
        classes: Vec<ClassEntry>,
        /// How many live objects there are in all.
        instances: u64,
        /// What those take.
        bytes: u64,
    },
    /// The answer of `instances` and `referrers`.
    Objects {
        /// The first ones.
        objects: Vec<ObjectEntry>,
        /// How many there are.
        count: u64,
    },
    /// The answer of `why-alive`.
    Path {
        /// The root comes first. There are none if only the debugger holds the object.
        steps: Vec<PathEntry>,
        /// False if no path of strong references leads to the object.
        strong: bool,
    },
    /// The answer of `dump`.
    Dump {
        /// The file.
        path: String,
        /// Its size.
        bytes: u64,
    },
    /// A search in a replay is taking long. It is reported only to a person.
    Progress {
        /// How much of the run has been searched, if its length is known.
        percent: Option<u64>,
    },
    /// The answer of `list`.
    Source {
        /// Those around the frame's line.
        lines: Vec<SourceLine>,
        /// The file that they are from.
        #[serde(flatten)]
        source: SourceFile,
    },
    /// The answer of `help`.
    Help {
        /// One line for each command.
        text: String,
    },
    /// The answer of `redefine`.
    #[serde(rename = "ok")]
    Redefined {
        /// The command's name.
        command: &'static str,
        /// What it has changed.
        #[serde(flatten)]
        changes: Redefinition,
    },
    /// The answer of a command that has nothing else to say.
    Ok {
        /// The command's name.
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
    escape_where(&json, char::is_control)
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
    /// Whether a source map has named it in place of the class's own.
    #[serde(skip)]
    pub is_foreign: bool,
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

#[derive(Clone, Debug, Serialize)]
pub struct WriteEntry {
    pub moment: String,
    pub thread: String,
    #[serde(flatten)]
    pub at: Position,
    pub value: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct ClassEntry {
    pub class: String,
    pub instances: u64,
    pub bytes: u64,
    pub retained: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct ObjectEntry {
    /// Its `expression` is the `$` variable that now holds it.
    #[serde(flatten)]
    pub object: Evaluated,
    /// For a referrer, its field or element.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PathEntry {
    pub via: String,
    pub object: String,
    /// How many steps are left out before this one.
    pub skipped: i32,
}
