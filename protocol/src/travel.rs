//! The data of the vendor commands that move about in a replay.

use std::fmt;
use std::str::FromStr;

use crate::{
    Event, FieldId, FrameId, ObjectId, ReferenceTypeId, RequestId, StepDepth, StepSize, ThreadId,
    Value,
};

records! {
    /// A point in a recorded run. It is written `TIME:PATH`, with the path in hexadecimal, or as a time alone.
    #[derive(Copy, Eq, Hash)]
    Moment {
        /// The ticks and the records of the log that lie before it.
        time: u64,
        /// A hash of the running thread's frames. Zero stands for the first place at or after the time.
        path: u32,
    }

    /// Where a replay is.
    Arrival {
        /// How the move has ended.
        reached: Reached,
        /// The thread whose turn it is, or null if that has no `java.lang.Thread`.
        thread: ThreadId,
        /// The present.
        moment: Moment,
        /// The hits of a [`Goal::Hit`].
        events: Vec<Event>,
    }

    /// One write to a variable. Its class may not be loaded at present, so it has names in place of ids.
    Write {
        /// Just before it.
        moment: Moment,
        /// The thread's name.
        thread: String,
        /// The binary name of the method's class.
        class: String,
        /// The method's name.
        method: String,
        /// The line, or -1.
        line: i32,
        /// A primitive value, or else `Void`.
        value: Value,
        /// A description of a reference.
        text: String,
    }

    /// The writes to a variable.
    Writes {
        /// Oldest first.
        writes: Vec<Write>,
        /// False if there were more than [`Writes::LIMIT`].
        is_complete: bool,
    }

    /// How far a move has come, in units of time.
    #[derive(Copy, Eq, Default)]
    Progress {
        /// What has been searched.
        done: u64,
        /// The most that there may be to search, or zero if that is unknown.
        total: u64,
    }
}

constants! {
    /// How a move in a replay has ended.
    Reached: u8 {
        /// At its goal.
        Goal = 0,
        /// At the start of the run, since nothing before the present was its goal.
        Start = 1,
        /// At the end of the run.
        End = 2,
        /// Where the object is made, since the variable has not been written.
        Allocation = 3,
        /// Where it began, since it was cancelled.
        Cancelled = 4,
    }
}

variants! {
    /// A variable of the program.
    Storage "variable" {
        /// The object is null for a static field.
        1 Field { class: ReferenceTypeId, field: FieldId, object: ObjectId }
        /// An element of an array.
        2 Element { array: ObjectId, element: i32 }
        /// A local variable of one frame.
        3 Local { thread: ThreadId, frame: FrameId, slot: i32 }
    }
}

variants! {
    /// Where a move in a replay is to lead. Classes that match one of `excluded` are passed over.
    Goal "goal" {
        /// Any moment, earlier or later.
        1 Moment { moment: Moment }
        /// The latest place where such a step would have stopped. A step out leads to the call.
        2 Step { thread: ThreadId, size: StepSize, depth: StepDepth, excluded: Vec<String> }
        /// The latest hit of one of these breakpoints, watchpoints or exception requests, whatever its count.
        3 Hit { requests: Vec<RequestId> }
        /// Just before the latest write. One that native code has made counts as its caller's.
        4 Write { variable: Storage, excluded: Vec<String> }
        /// Just before the object's allocation. One that native code has made counts as its caller's.
        5 Birth { object: ObjectId, excluded: Vec<String> }
    }
}

impl Moment {
    /// Before the main class is loaded.
    pub const START: Self = Self { time: 0, path: 0 };
    /// Just before the VM ends.
    pub const END: Self = Self { time: u64::MAX, path: 0 };
}

impl Writes {
    /// The most that one reply lists.
    pub const LIMIT: usize = 100_000;
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path {
            0 => write!(f, "{}", self.time),
            path => write!(f, "{}:{path:x}", self.time),
        }
    }
}

impl FromStr for Moment {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (time, path) = text.split_once(':').unwrap_or((text, "0"));
        Ok(Self { time: time.parse()?, path: u32::from_str_radix(path, 16)? })
    }
}
