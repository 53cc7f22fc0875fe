//! The records of the log.
//!
//! A block has two parts: the records, and the changes to off-heap memory (see `shadow`). It starts with the length
//! of the first. A record is an [`Event`], the ticks since the record before it, and a payload whose type the
//! event's call site knows. All is in postcard's encoding. A log is only ever read by the build that wrote it.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// The kind of a record.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Event {
    /// Another thread runs from here on. The ticks are those of the thread that has run so far.
    Switch,
    /// A tick at which the thread has stopped.
    Tick,
    /// A hunt has switched threads at an access to memory.
    Preemption,
    Yield,
    Wake,
    Clock,
    Timeout,
    ThreadStart,
    Signal,
    ClassFile,
    Properties,
    Symbol,
    Intern,
    Allocation,
    References,
    Statistics,
    Address,
    /// C has called one of the VM's functions.
    CallFromC,
    /// The VM has read an argument of such a call from C's memory.
    Argument,
    /// The VM has given C a reference or an id.
    Name,
    ArrayWrite,
    ReturnFromC,
    Result,
    Output,
    /// A hunt has found that the program cannot go on.
    Deadlock,
    End,
}

impl fmt::Display for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Switch => "a switch to another thread",
            Self::Tick => "the end of a time slice",
            Self::Preemption => "a preemption",
            Self::Deadlock => "a deadlock",
            Self::Yield => "a yield",
            Self::Wake => "the end of a wait",
            Self::Clock => "a reading of a clock",
            Self::Timeout => "a test for a time-out",
            Self::ThreadStart => "the start of a thread",
            Self::Signal => "a signal",
            Self::ClassFile => "the loading of a boot class",
            Self::Properties => "a reading of the VM's properties",
            Self::Symbol => "the search for a native method",
            Self::Intern => "the interning of a string",
            Self::Allocation => "an allocation that may fail",
            Self::References => "the clearing of references",
            Self::Statistics => "a reading of the VM's statistics",
            Self::Address => "the allocation of native memory",
            Self::CallFromC => "a call from C",
            Self::Argument => "an argument from C",
            Self::Name => "a reference or an id for C",
            Self::ArrayWrite => "a write from C to an array",
            Self::ReturnFromC => "a return from C",
            Self::Result => "a result from C",
            Self::Output => "a write to a file or a socket",
            Self::End => "the end of the run",
        })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Header {
    pub event: Event,
    pub ticks: u64,
}

/// Numbers the program's threads in the order of their creation. Hidden threads have none.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, Serialize, Deserialize)]
pub struct ThreadNumber(pub u64);

/// The payload of [`Event::Switch`].
#[derive(Serialize, Deserialize)]
pub struct Switch {
    pub to: ThreadNumber,
    /// Whether C has made the thread, so that no Java code starts it.
    pub attaches: bool,
    /// The real time since the last switch or tick.
    pub micros: u64,
}

/// Appends the encoding of a value.
pub fn encode(to: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    postcard::to_io(value, to).expect("a vector takes any value");
}

/// What a block of the log begins with. Its records follow, and then the changes to memory.
#[derive(Serialize, Deserialize)]
pub struct BlockHeader {
    /// In the last block, the time at which the run ends.
    pub end: Option<u64>,
    /// The bytes of the records.
    pub length: usize,
    pub printed: Vec<Printed>,
}

/// What C code has printed. It needs no baton for that, so this is not a record.
#[derive(Serialize, Deserialize)]
pub struct Printed {
    /// How many records the log had by then.
    pub after: u64,
    pub descriptor: i32,
    pub bytes: ByteBuf,
}
