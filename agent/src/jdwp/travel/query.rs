//! What a pass looks for. A pass that finds nothing hands the query back, with what earlier windows need to know.

use fathom_vm::tool::replay::{Moment, ObjectName};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub enum Query {
    /// Nothing: the pass only goes somewhere.
    Nothing,
    Step(StepQuery),
    Frames(FrameQuery),
    /// A hit of one of the requests with these ids.
    Hit(Vec<i32>),
    Write(WriteQuery),
    /// Every store to a local of a frame that is still live. `call` is the moment of the call that pushed the frame.
    Stores {
        local: FrameQuery,
        call: Option<Moment>,
        present: Moment,
    },
}

/// Where a step into calls would stop.
#[derive(Clone, Serialize, Deserialize)]
pub struct StepQuery {
    /// `None` for whichever thread has run last.
    pub thread: Option<ObjectName>,
    pub excluded: Vec<String>,
    pub by_lines: bool,
    /// Places that are nested deeper than this in the VM's own work, such as class loading, are skipped.
    pub vm_work_depth: u32,
    pub mid_line: Option<MidLine>,
}

/// A place in mid-line. It is a stop only if the thread's previous place had another depth or line.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct MidLine {
    pub moment: Moment,
    pub depth: usize,
    pub line: Option<u16>,
}

/// A place in one of the frames that the thread has at present.
#[derive(Clone, Serialize, Deserialize)]
pub struct FrameQuery {
    pub thread: ObjectName,
    pub excluded: Vec<String>,
    /// The innermost frame that counts. It falls as the search goes back past the frames' calls.
    pub depth: usize,
    pub rule: FrameRule,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum FrameRule {
    /// Where the frame comes to another line.
    Lines,
    Bytecodes,
    /// A store to this local, and any bytecode further out.
    Stores(Local),
}

/// A local variable of one frame.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Local {
    pub slot: u16,
    pub depth: usize,
    /// Where the frame is at present. That tells which of the variables that share the slot is meant.
    pub bci: u16,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WriteQuery {
    pub cell: Cell,
    pub excluded: Vec<String>,
    pub writing: Writing,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Cell {
    /// By its class's id and its index there. A static field has no object.
    Field {
        class: u32,
        index: usize,
        object: Option<ObjectName>,
    },
    Element {
        array: ObjectName,
        index: usize,
    },
    /// A whole object, of which only the allocation is looked for.
    Object(ObjectName),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Writing {
    /// The last write, or else the allocation.
    Last,
    /// The allocation.
    None,
    /// A list of all.
    All,
}
